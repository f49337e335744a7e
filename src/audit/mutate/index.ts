// Tests for the tests: spoils each task's right outcome, and reports what the task would still pass.

import { solutionOf } from "../../actors/scripted-agents/index.ts";
import { Outage } from "../../base/errors.ts";
import { groupBy } from "../../base/maps.ts";
import { gradeTrial } from "../../episode/grade.ts";
import { type PreparedTask, solveTask, withSandbox } from "../../episode/prepare.ts";
import { stateAfter } from "../../episode/stored-state.ts";
import type { Finding } from "../../grade/finding.ts";
import { failsState } from "../../grade/finding.ts";
import { meetsExpectation } from "../../grade/match.ts";
import type { Changeset } from "../../state/changeset.ts";
import { type Period, periodOf } from "../../state/period.ts";
import { checksState } from "../../task/task.ts";
import type { Entry } from "../../task/transcript.ts";
import type { RowReader } from "../../world/db.ts";
import { valueAt } from "../../world/issues.ts";
import { shapesOf } from "../../world/world.ts";
import { advice, defect, type Problem } from "../problem.ts";
import { failsByCounting } from "./counts.ts";
import { describeMutant } from "./describe.ts";
import { Fixes } from "./fix.ts";
import { type Mutant, Mutants } from "./mutants.ts";
import { type RightOutcome, solvedOutcome } from "./outcome.ts";
import { statedOutcome } from "./stated.ts";
import { type Untouched, untouchedBy } from "./untouched.ts";

/** `mutation` in `check --json`, so its names are a contract. */
export interface Mutation {
  /** The share of the wrong outcomes that fail. Null if there were none to try. */
  readonly score: number | null;
  readonly mutants: number;
  readonly caught: number;
  /** How many tasks could not be tried. */
  readonly skipped: number;
  readonly untouched: readonly Untouched[];
}

interface Tried {
  readonly mutants: number;
  readonly passed: number;
  readonly problems: readonly Problem[];
}

/** `unplayable` counts the tasks that did not get as far as this. */
export async function mutateTasks(tasks: readonly PreparedTask[], unplayable: number) {
  const tried: Tried[] = [];
  for (const prepared of tasks) {
    if (!checksState(prepared.task)) continue;
    const period = prepared.solved?.period ?? periodOf(prepared.task.world);
    tried.push(...(await withSandbox(prepared.task, ({ rows }) => mutateTask(prepared, rows, period), period.from)));
  }
  const problems = tried.flatMap((one) => one.problems);
  const mutants = tried.reduce((sum, one) => sum + one.mutants, 0);
  const caught = tried.reduce((left, one) => left - one.passed, mutants);
  const skipped = unplayable + new Set(problems.flatMap(({ kind, task }) => (kind === "not_mutated" ? task : []))).size;
  const score = mutants > 0 ? caught / mutants : null;
  const mutation: Mutation = { score, mutants, caught, skipped, untouched: untouchedBy(tasks) };
  return { problems, mutation };
}

async function mutateTask(prepared: PreparedTask, start: RowReader, period: Period): Promise<Tried[]> {
  const { task, expected } = prepared;
  const tried: Tried[] = [];
  const mutator = new Mutants(task, start, period);
  for (const [at, effects] of expected.anyOf.entries()) {
    const solved = await solvedOutcome(prepared, effects, period);
    const outcome = solved ?? (await statedOutcome(task, effects, start, period));
    const passes = outcome && (await graderFor(prepared, outcome, start, period));
    if (!outcome || !passes) {
      const which = expected.anyOf.length > 1 ? `Outcome ${at + 1} of its \`anyOf\`` : "Its outcome";
      const problem = advice(
        task,
        "not_mutated",
        `${which} could not be built: no starting row fits it, or its \`check\` needs a real trial.`,
      );
      tried.push({ mutants: 0, passed: 0, problems: [problem] });
      continue;
    }
    // A field counts once, however many wrong values are tried in it.
    const mistakes = groupBy(await mutator.of(outcome), (mutant) => ("path" in mutant ? mutant.path : mutant));
    const surelyFails = await failsByCounting(outcome, expected.allow, shapesOf(task.world), period);
    const passing: Mutant[] = [];
    for (const variants of mistakes.values()) {
      for (const mutant of variants) {
        if (surelyFails(mutant)) continue;
        const changes = outcome.parts.flatMap((part) => (part === mutant.part ? mutant.instead : part.change));
        if (!(await passes(changes))) continue;
        passing.push(mutant);
        break;
      }
    }
    const holes = solved ? await withoutVarying(prepared, passing) : passing;
    const fixes = new Fixes(task, outcome, holes, period);
    const alike = groupBy(holes, (hole) =>
      JSON.stringify([hole.kind, "path" in hole && hole.kind === "value" && hole.path, fixes.for(hole)]),
    );
    const problems = [...alike.values()].flatMap(([hole]) =>
      hole ? { ...defect(task, "weak", describeMutant(hole)), fix: fixes.for(hole) } : [],
    );
    tried.push({ mutants: mistakes.size - passing.length + holes.length, passed: holes.length, problems });
  }
  return tried;
}

/**
 * Grades changes as a trial would, but for the reply, which a wrong agent is free to word. Gives nothing if the right
 * changes fail. A rule that they break too, as made-up ones may, cannot tell the two apart and does not count.
 */
async function graderFor(prepared: PreparedTask, { parts, effects }: RightOutcome, start: RowReader, period: Period) {
  const { task, solved } = prepared;
  const shapes = shapesOf(task.world);
  const expected = { anyOf: [effects], allow: prepared.expected.allow, period };
  const { calls, answer = "" } = solutionOf(task);
  const entries: Entry[] = [
    ...(solved?.results ?? []).map((result, at): Entry => {
      const { tool = "", args = {} } = calls[at] ?? {};
      return { kind: "call", number: at + 1, tool, args, ...result };
    }),
    { kind: "agent", text: answer },
  ];
  const objections = async (changes: Changeset): Promise<Finding[] | undefined> => {
    const transcript = { entries, ending: "agent_done", period } as const;
    const evidence = { transcript, changes, rows: stateAfter(start, changes, shapes) };
    // A `check` that throws on these changes does not pass them.
    const verdict = await gradeTrial({ ...prepared, expected }, evidence).catch(unlessOutage);
    return verdict?.findings.filter(failsState);
  };

  const right = parts.map(({ change }) => change);
  if (!(await meetsExpectation(right, expected, shapes))) return undefined;
  let anyway: Finding[] | undefined;
  if (task.check) {
    anyway = await objections(right);
    if (!anyway || anyway.some(({ by }) => by === "check")) return undefined;
  }
  return async (changes: Changeset): Promise<boolean> => {
    if (!(await meetsExpectation(changes, expected, shapes))) return false;
    anyway ??= await objections(right);
    const isExcused = ({ by, rule }: Finding) => by === "rules" && anyway?.some((other) => other.rule === rule);
    return (await objections(changes))?.every(isExcused) ?? false;
  };
}

function unlessOutage(error: unknown): undefined {
  if (error instanceof Outage || (error instanceof Error && error.cause instanceof Outage)) throw error;
  return undefined;
}

/** A value that comes out otherwise when the solution is played again is the system's, and no agent could match it. */
async function withoutVarying({ task, solved }: PreparedTask, passing: readonly Mutant[]): Promise<readonly Mutant[]> {
  if (!passing.some(({ kind }) => kind === "value")) return passing;
  const again = (await solveTask(task)).solved?.changes ?? [];
  return passing.filter((mutant) => {
    // Times move with the clock, and new rows get new keys, but both can be stated.
    if (mutant.kind !== "value" || ["time", "reference"].includes(mutant.field.role)) return true;
    const { table, op } = mutant.part.change;
    const valuesIn = (changes: Changeset) =>
      changes.filter((one) => one.table === table && one.op === op).map(({ after }) => valueAt(after, mutant.path));
    return valuesIn(again).includes(mutant.right) || !valuesIn(solved?.changes ?? []).includes(mutant.right);
  });
}
