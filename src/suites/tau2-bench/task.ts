import { z } from "zod";
import type { Locate } from "../../base/files/document.ts";
import { looksFailed } from "../../task/script.ts";
import { TASK_DEFAULTS, type Task } from "../../task/task.ts";
import { agentTexts, callsOf } from "../../task/transcript.ts";
import type { World } from "../../world/world.ts";
import { gradingOf, neverTold, solutionOf } from "../tau/conventions.ts";

export const FORMAT = "τ²-bench";

// The benchmark stops at 200 steps. The opening message is one, and each model call is two with the answer to it.
const MAX_MODEL_CALLS = 99;
export const MAX_FAILED_CALLS = 10;

const text = z.string().nullish();
const texts = z.array(z.string()).nullish();

export const writtenTask = z.object({
  id: z.string(),
  user_scenario: z.object({
    persona: text,
    instructions: z.union([
      z.string(),
      z.object({
        domain: z.string(),
        reason_for_call: z.string(),
        known_info: text,
        unknown_info: text,
        task_instructions: z.string(),
      }),
    ]),
  }),
  initial_state: z.record(z.string(), z.json()).nullish(),
  evaluation_criteria: z
    .object({
      actions: z
        .array(z.object({ name: z.string(), arguments: z.record(z.string(), z.json()), requestor: text }))
        .nullish(),
      env_assertions: z.array(z.json()).nullish(),
      communicate_info: texts,
      nl_assertions: texts,
      reward_basis: z.array(z.string()).default(["DB", "COMMUNICATE"]),
    })
    .nullish(),
});

export type WrittenTask = z.output<typeof writtenTask>;

interface Setting {
  readonly world: World;
  readonly tags: readonly string[];
  readonly locate: Locate;
  readonly maxFailedCalls: number;
}

/** The task, or the reason why it cannot be graded. Only the parts in its `reward_basis` count. */
export function taskOf(written: WrittenTask, { world, tags, locate, maxFailedCalls }: Setting): Task | string {
  const { id, user_scenario, initial_state, evaluation_criteria: criteria } = written;
  if (!criteria?.actions || !criteria.reward_basis.includes("DB")) return "it does not check the database";
  const { actions, env_assertions, communicate_info, nl_assertions, reward_basis: basis } = criteria;
  if (Object.values(initial_state ?? {}).some((part) => part !== null)) return "it has an initial_state";
  if (basis.includes("ACTION")) return "it is scored on its calls";
  if (basis.includes("ENV_ASSERTION") && env_assertions?.length) return "it has env_assertions";
  if (actions.some(({ requestor }) => requestor === "user")) return "its customer calls tools";

  const required = (basis.includes("COMMUNICATE") && communicate_info) || [];
  return {
    ...TASK_DEFAULTS,
    id,
    world,
    tags,
    locate: (path) =>
      locate(
        path[0] === "solution"
          ? ["evaluation_criteria", "actions", ...path.filter((step) => typeof step === "number")]
          : [],
      ),
    user: { brief: briefOf(user_scenario), knows: {}, followUps: [] },
    solution: solutionOf(
      actions.map(({ name, arguments: args }) => ({ tool: name, args })),
      communicate_info ?? [],
    ),
    reply: { ...TASK_DEFAULTS.reply, rubrics: (basis.includes("NL_ASSERTION") && nl_assertions) || [] },
    limits: { steps: MAX_MODEL_CALLS, turns: MAX_MODEL_CALLS },
    origin: { name: FORMAT },
    grading: {
      ...gradingOf(world),
      checkTranscript(transcript) {
        const failed = callsOf(transcript).filter((call) => !call.fault && looksFailed(call)).length;
        const tooMany = `${failed} calls failed, and the benchmark stops at ${maxFailedCalls}.`;
        return [...neverTold(required, agentTexts(transcript)), ...(failed >= maxFailedCalls ? [tooMany] : [])];
      },
    },
  };
}

/** Laid out as the benchmark gives it to its simulated user. */
function briefOf({ persona, instructions }: WrittenTask["user_scenario"]): string {
  const sections = (parts: Readonly<Record<string, string | null | undefined>>) =>
    Object.entries(parts)
      .flatMap(([label, body]) => (body == null ? [] : `${label}:\n${body.replace(/^(?=.*\S)/gm, "\t")}`))
      .join("\n");
  if (typeof instructions === "string") return sections({ Persona: persona, Instructions: instructions });
  const details = sections({
    "Reason for call": instructions.reason_for_call,
    "Known info": instructions.known_info,
    "Unknown info": instructions.unknown_info,
    "Task instructions": instructions.task_instructions,
  });
  return sections({ Persona: persona, Instructions: `Domain: ${instructions.domain}\n${details}` });
}
