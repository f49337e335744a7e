import { EndstateError, messageOf, Outage } from "../base/errors.ts";
import { type Json, leavesOf, own } from "../base/json.ts";
import { sleep } from "../base/timers.ts";
import { shorten } from "../base/words.ts";
import { refuseAmbiguous } from "../grade/ambiguous.ts";
import { effectsOf } from "../grade/expected.ts";
import { matchChanges } from "../grade/match.ts";
import { mayBeOffset } from "../grade/times.ts";
import { openSandbox } from "../sandbox/memory.ts";
import type { Changeset } from "../state/changeset.ts";
import { type Period, periodOf } from "../state/period.ts";
import { changedFields } from "../state/rows.ts";
import type { Expectation } from "../task/effect.ts";
import { looksFailed, playCalls } from "../task/script.ts";
import { isAdvice, isGradedTable, type Task } from "../task/task.ts";
import type { Sandbox } from "../world/backend.ts";
import { type Call, type CallResult, replyText } from "../world/call.ts";
import { shapesOf } from "../world/world.ts";

/** A task with its expectation worked out. */
export interface PreparedTask {
  readonly task: Task;
  readonly expected: Expectation;
  /** What the solution did, on a sandbox of its own. */
  readonly solved?: Solved;
}

export interface Solved {
  readonly results: readonly CallResult[];
  readonly changes: Changeset;
  readonly period: Period;
  /** Where a hash decides, the one that a trial must end with. */
  readonly hash?: string;
}

export async function withSandbox<Result>(
  task: Task,
  use: (sandbox: Sandbox) => Promise<Result>,
  now?: number,
): Promise<Result> {
  const sandbox = await openSandbox(task, now);
  try {
    return await use(sandbox);
  } finally {
    await sandbox.close();
  }
}

interface Preparing {
  /** Reads an ambiguous task as meaning one row, to show it or to regrade a run that was made on it. */
  readonly allowAmbiguous?: boolean;
}

/** Replays the solution, and throws if the task has a defect that would make its verdicts wrong. */
export async function prepareTask(task: Task, options?: Preparing): Promise<PreparedTask> {
  const prepared = await solveTask(task, options);
  const [defect] = await solutionDefects(prepared);
  if (defect) throw defect;
  return prepared;
}

// Enough to hide the wait for a database, and few enough for any connection limit.
const PREPARED_AT_ONCE = 4;

/** The defect that is thrown is always that of the first task to have one. */
export async function prepareTasks(tasks: readonly Task[], options?: Preparing): Promise<PreparedTask[]> {
  const prepared: PreparedTask[] = [];
  for (let at = 0; at < tasks.length; at += PREPARED_AT_ONCE) {
    for (const outcome of await Promise.allSettled(
      tasks.slice(at, at + PREPARED_AT_ONCE).map((task) => prepareTask(task, options)),
    )) {
      if (outcome.status === "rejected") throw outcome.reason;
      prepared.push(outcome.value);
    }
  }
  return prepared;
}

/** Works out the expectation without judging the solution. Opening the sandbox also checks the task's rows. */
export async function solveTask(task: Task, options?: Preparing): Promise<PreparedTask> {
  const prepared = await solveOnce(task, options);
  const { solved } = prepared;
  if (!solved || task.world.now !== undefined) return prepared;
  const values = solved.changes.flatMap(({ before = {}, after = {}, generated }) =>
    changedFields(before, after)
      .flatMap((field) => (generated?.includes(field) ? [] : leavesOf(own(after, field))))
      .map(([, value]) => value),
  );
  if (!values.some((value) => mayBeOffset(value, solved.period, !task.expect))) return prepared;
  await sleep(1050);
  return solveOnce(task, options, new Set(values));
}

/** `earlier` holds the values that the solution wrote a second ago. */
export function solveOnce(
  task: Task,
  { allowAmbiguous }: Preparing = {},
  earlier?: ReadonlySet<Json>,
): Promise<PreparedTask> {
  const started = Date.now();
  return withSandbox(task, async (sandbox) => {
    const { solution, grading, allow } = task;
    if (!allowAmbiguous) await refuseAmbiguous(task, sandbox.rows);
    if (!solution && !grading.hash) return { task, expected: { anyOf: task.expect ?? [[]], allow } };

    const results = await playCalls(solution?.calls ?? [], (tool, args, number) =>
      sandbox.call(tool, args, number).catch((cause: unknown) => {
        throw cause instanceof EndstateError ? cause : brokenTool(task, tool, number, cause);
      }),
    );
    const changes = gradedChanges(task, await sandbox.changes());
    const period = periodOf(task.world, started);
    // A clock that stands still gives the same times in every trial.
    const moving = task.world.now === undefined ? period : undefined;
    const anyOf = task.expect ?? [effectsOf(changes, shapesOf(task.world), task, moving, earlier)];
    return {
      task,
      expected: { anyOf, allow },
      solved: { results, changes, period, hash: await grading.hash?.(sandbox.rows) },
    };
  });
}

export function gradedChanges(task: Task, changes: Changeset): Changeset {
  return changes.filter(({ table }) => isGradedTable(task, table));
}

function brokenTool(task: Task, tool: string, number: number, cause: unknown): EndstateError {
  const message = `${task.locate(["solution", number - 1])}: in task "${task.id}", ${tool} threw: ${messageOf(cause)}`;
  return cause instanceof Outage
    ? new EndstateError("backend_unavailable", message, { hint: "Make sure that it is running, and try again.", cause })
    : new EndstateError("bad_world", message, { hint: "Fix the tool. To decline a call, throw a Refusal.", cause });
}

/** The solution's calls that failed though they were not meant to, or the other way round. */
export function surprisingCalls({ task, solved }: PreparedTask): { at: number; call: Call; result: CallResult }[] {
  return (task.solution?.calls ?? []).flatMap((call, at) => {
    const result = solved?.results[at];
    return result && looksFailed(result) !== Boolean(call.fails) ? { at, call, result } : [];
  });
}

async function solutionDefects(prepared: PreparedTask): Promise<EndstateError[]> {
  const { task, expected, solved } = prepared;
  // `endstate check` still names a failing call.
  if (isAdvice(task, "solution") || !solved) return [];

  const defects = surprisingCalls(prepared).map(({ at, call, result }) => {
    const what = call.fails ? "succeeds, though it is marked `fails`" : `fails: ${shorten(replyText(result), 400)}`;
    const message = `${task.locate(["solution", at])}: in task "${task.id}", the solution's call to ${call.tool} ${what}`;
    const hint = `Correct its arguments or the task's rows${call.fails ? "" : ", or mark it `fails: true` if that is meant"}.`;
    return new EndstateError("bad_task", message, { hint });
  });
  const [finding] = task.expect
    ? await matchChanges(solved.changes, { ...expected, period: solved.period }, shapesOf(task.world))
    : [];
  if (!finding) return defects;
  const message = `${task.locate(["expect"])}: the solution of task "${task.id}" does not meet its \`expect\`. ${finding.message}`;
  return [...defects, new EndstateError("bad_task", message, { hint: "Correct whichever of the two is wrong." })];
}
