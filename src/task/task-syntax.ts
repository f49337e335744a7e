import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import type { Locate, Path } from "../base/files/document.ts";
import { isRecord, mapFields, own } from "../base/json.ts";
import { suggest } from "../base/words.ts";
import type { Call } from "../world/call.ts";
import { readAs } from "../world/issues.ts";
import { isStep } from "../world/steps.ts";
import { toolNamesOf, type World, worldAmong } from "../world/world.ts";
import { effectSchema, readExpectation } from "./effect-syntax.ts";
import type { Refuse } from "./effect-values.ts";
import { withTimeForms } from "./given-times.ts";
import { mailStep, readOutgoingStep, requestStep } from "./request-syntax.ts";
import { readSqlStep, sqlStep } from "./sql-syntax.ts";
import { type Check, TASK_DEFAULTS, type Task } from "./task.ts";

const text = z.string().regex(/\S/, "expected some text");
const phrase = z.union([text, z.number()]);
const effects = z.array(effectSchema);
const toolStep = z.strictObject({
  tool: z.string(),
  args: z.record(z.string(), z.unknown()).optional(),
  fails: z.boolean().optional().describe("The call is meant to fail."),
});
const calls = z.array(z.union([toolStep, sqlStep, requestStep, mailStep]));

/** Raise this if a key ever has to change its meaning. A task with no `format` has format 1. */
const TASK_FORMAT = 1;

/** @usedFromDist */
export const taskSchema = z.strictObject({
  $schema: z.string().optional(),
  format: z.literal(TASK_FORMAT).optional().describe("The version of the task format. Left out, it is 1."),
  id: z.union([text, z.number()]).describe("Unique in the suite."),
  world: z.string().optional().describe("Needed when the suite has several worlds."),
  tags: z
    .array(text)
    .optional()
    .describe("Reports group by tag. Tasks with one family:NAME count as one in intervals."),
  given: z
    .record(z.string(), z.array(z.record(z.string(), z.unknown())))
    .optional()
    .describe("Rows by table, laid over the world's seed rows. A time can be { now: -10d }."),
  user: z.strictObject({
    says: text.describe("The opening message."),
    knows: z
      .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
      .optional()
      .describe("Facts by topic, told only when asked."),
    brief: text.optional().describe("Private directions for a simulated user that is a model."),
    followUps: z.array(text).optional().describe("Further messages, each sent once the one before is answered."),
    verbatim: z.boolean().optional().describe("The customer says these messages and no others, whatever is asked."),
  }),
  instructions: text.optional().describe("Added to the world's policy for this task."),
  expect: z
    .union([effects, z.strictObject({ anyOf: z.array(effects).min(1) })])
    .optional()
    .describe("What must happen. Any other change fails, unless it is allowed."),
  allow: effects.optional().describe("What may happen, but need not."),
  solution: calls
    .optional()
    .describe("Calls, SQL and requests that solve the task. Without `expect`, their changes are expected."),
  answer: text.optional().describe("What scripted:solver says at the end."),
  pitfalls: z
    .array(z.strictObject({ calls, answer: text.optional() }))
    .optional()
    .describe("Known wrong ways through the task. `endstate check` makes sure that each fails."),
  reply: z
    .strictObject({
      mentions: z
        .array(z.union([phrase, z.array(phrase).min(1)]))
        .optional()
        .describe("Each must occur in what the agent wrote. A list inside stands for any one of its items."),
      never: z.array(phrase).optional().describe("None may occur. Both match whole words and numbers, in any case."),
      rubrics: z.array(text).optional().describe("Questions that a judge must answer with yes."),
    })
    .optional(),
  limits: z
    .strictObject({
      steps: z.int().min(1).optional(),
      turns: z.int().min(1).optional(),
      seconds: z.number().positive().optional(),
    })
    .optional(),
});

export const taskWithCheck = taskSchema.extend({
  check: z.custom<Check>((value) => typeof value === "function", "expected a function").optional(),
});

/** Checks a written task against the suite's worlds. */
export function readTask(input: unknown, worlds: readonly World[], locate: Locate): Task {
  const refuse: Refuse = (path, problem, hint) => {
    throw new EndstateError("bad_task", `${locate(path)}: ${problem}`, { hint });
  };
  if (!isRecord(input)) refuse([], "this is not a task.", "A task has an `id`, a `user`, and `expect` or `solution`.");
  if (typeof input.format === "number" && input.format > TASK_FORMAT) {
    const problem = `the task has format ${input.format}, and this endstate reads formats up to ${TASK_FORMAT}.`;
    refuse(["format"], problem, "Upgrade endstate to run it.");
  }
  const hint = "Correct it. docs/reference/tasks.md shows every key of a task.";
  const parsed = readAs(taskWithCheck, input, { locate, hint, code: "bad_task" });
  const { user, reply = {}, answer, check, instructions, ...written } = parsed;

  const world = worldOf(written.world, worlds, refuse);
  for (const name of Object.keys(written.given ?? {})) {
    if (own(world.tables, name)) continue;
    refuse(["given", name], `world "${world.name}" has no table "${name}".`, suggest(name, Object.keys(world.tables)));
  }
  checkGivenFields(written.given ?? {}, world, refuse);

  const { expect, allow, uncounted } = readExpectation(written, world, locate);

  const { mentions = [], never = [], rubrics = [] } = reply;
  if (!expect && !written.solution?.length && !check && mentions.length + never.length + rubrics.length === 0) {
    const hint = "Add `expect`, `solution` or `reply`. To require that nothing changes, write `expect: []`.";
    refuse([], `task "${written.id}" checks nothing.`, hint);
  }

  return {
    ...TASK_DEFAULTS,
    id: String(written.id),
    world,
    tags: written.tags ?? [],
    locate,
    given: withTimeForms(JSON.parse(JSON.stringify(written.given ?? {})), world.tables, refuse),
    user: {
      ...user,
      knows: mapFields(user.knows ?? {}, String),
      followUps: user.followUps ?? [],
    },
    instructions,
    expect,
    uncounted,
    allow,
    solution: written.solution && { calls: readCalls(written.solution, world, ["solution"], refuse), answer },
    pitfalls: (written.pitfalls ?? []).map((pitfall, at) => ({
      ...pitfall,
      calls: readCalls(pitfall.calls, world, ["pitfalls", at, "calls"], refuse),
    })),
    reply: {
      mentions: mentions.map((mention) => (Array.isArray(mention) ? mention.map(String) : String(mention))),
      never: never.map(String),
      rubrics,
    },
    check,
    limits: written.limits ?? {},
  };
}

function worldOf(name: string | undefined, worlds: readonly World[], refuse: Refuse): World {
  const names = worlds.map((world) => world.name);
  const world = worldAmong(worlds, name);
  if (world) return world;
  if (name === undefined)
    return refuse([], "the task names no world.", `Add \`world:\` with one of ${names.join(", ")}.`);
  return refuse(["world"], `the suite has no world "${name}".`, suggest(name, names));
}

/** A row's schema would drop a misspelt field in silence, and the task would start from the wrong state. */
function checkGivenFields(given: Readonly<Record<string, readonly object[]>>, world: World, refuse: Refuse): void {
  for (const [name, rows] of Object.entries(given)) {
    if (world.tables[name]?.["~open"]) continue;
    const fields = Object.keys(world.tables[name]?.row.shape ?? {});
    rows.forEach((row, at) => {
      const stray = Object.keys(row).find((field) => !fields.includes(field));
      if (stray !== undefined)
        refuse(["given", name, at, stray], `${name} has no field "${stray}".`, suggest(stray, fields));
    });
  }
}

function readCalls(written: z.output<typeof calls>, world: World, path: Path, refuse: Refuse): Call[] {
  const names = toolNamesOf(world);
  const read = written.map((step, at) => {
    const refuseStep: Refuse = (inner, problem, hint) => refuse([...path, at, ...inner], problem, hint);
    if ("sql" in step) return readSqlStep(step, world, refuseStep);
    if (!("tool" in step)) return readOutgoingStep(step, world, refuseStep);
    const { tool } = step;
    if (names.includes(tool) || isStep(tool)) return step;
    return refuseStep(["tool"], `world "${world.name}" has no tool "${tool}".`, suggest(tool, names));
  });
  return JSON.parse(JSON.stringify(read));
}
