import { setMaxListeners } from "node:events";
import { nextTick } from "../base/timers.ts";
import type { TrialId, UsageRecord, VerdictRecord } from "../episode/records.ts";
import type { AttemptRecords } from "../episode/trial.ts";
import { type Budget, OverBudget } from "./budget.ts";
import type { Capacity, Executor } from "./capacity.ts";
import type { TrialTracker } from "./tracker.ts";
import type { RunWriter } from "./write.ts";

// Each model call has been retried already, so one more attempt at the whole trial is enough.
const ATTEMPTS = 2;
// So many outages in a row mean that something is down, and the rest of the run would only wait for it.
const OUTAGES_IN_A_ROW = 50;
// How many apps may be started ahead of their trials.
const TRIALS_AHEAD = 2;
// Scripts never wait for anything, and would starve signals and the progress display.
const YIELD_EVERY_MS = 25;

export interface Progress {
  readonly planned: number;
  readonly pass: number;
  readonly fail: number;
  readonly error: number;
  readonly running: number;
}

/** Chooses each trial from the verdicts so far, and may leave some out. */
export interface Picker {
  readonly hasLeftOut: boolean;
  record(verdict: VerdictRecord): void;
  /** Nothing if no trial is wanted until one that is running has ended. */
  next(): TrialId | undefined;
  /** The tasks of the trials that are likely to come next. */
  upcoming(most: number): string[];
}

export interface Schedule {
  readonly tasks: readonly string[];
  readonly conditions: readonly string[];
  readonly k: number;
  readonly capacity: Capacity;
  /** Leaves a task at its first failure. */
  readonly failFast?: boolean;
  readonly picker?: Picker;
  readonly budget?: Budget;
  readonly signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

/** Why a run ended before all its trials had been tried. */
export type Stop = "interrupted" | "budget" | "outages";

/** Runs every trial that the tracker has not settled, and writes each result as it comes. */
export async function runTrials(
  schedule: Schedule,
  execute: Executor,
  { writer, tracker }: { writer: Pick<RunWriter, "addTranscript" | "addVerdict" | "addUsage">; tracker: TrialTracker },
): Promise<Stop | undefined> {
  const { budget, failFast, capacity, picker } = schedule;
  const planned = schedule.tasks.length * schedule.conditions.length * schedule.k;
  const halt = new AbortController();
  setMaxListeners(0, halt.signal);
  const interrupt = () => halt.abort(new Interrupted());
  schedule.signal?.addEventListener("abort", interrupt);
  if (schedule.signal?.aborted) interrupt();

  let [running, errors, outages] = [0, 0, 0];
  let onChange = () => {};
  capacity.onChange(() => onChange());
  const somethingChanges = () =>
    new Promise<void>((resolve) => {
      onChange = resolve;
    });
  const report = () => schedule.onProgress?.({ planned, ...tracker.counts, error: errors, running });

  const recordUsage = (usage: UsageRecord) => {
    try {
      writer.addUsage(usage);
      budget?.charge(usage);
    } catch (error) {
      halt.abort(error);
    }
  };

  const settle = (verdict: VerdictRecord, log?: string) => {
    writer.addVerdict(verdict, log);
    tracker.settle(verdict, verdict.status);
    picker?.record(verdict);
  };
  const keep = ({ transcript, verdict }: AttemptRecords) => {
    writer.addTranscript(transcript);
    if (verdict.status !== "error") settle(verdict);
  };

  const amend = (verdict: VerdictRecord) => writer.addVerdict(verdict);

  async function runOne(id: TrialId): Promise<void> {
    for (let tries = 1; ; tries++) {
      const attempt = tracker.nextAttempt(id);
      const { transcript, verdict, retry, log } = await (budget
        ? budget.during(id, halt.signal, (control) =>
            execute(attempt, { ...control, upcoming, recordUsage, keep, amend }),
          )
        : execute(attempt, { signal: halt.signal, upcoming, recordUsage, keep, amend }));
      writer.addTranscript(transcript);
      if (retry && tries < ATTEMPTS) continue;
      settle(verdict, log);
      if (verdict.status === "error") errors++;
      outages = retry ? outages + 1 : 0;
      return;
    }
  }

  const affordable = () =>
    budget?.admits({ running, finished: tracker.counts.pass + tracker.counts.fail + errors }) ?? true;
  let stop: Stop | undefined;
  let wasCut = false;
  let yieldedAt = performance.now();
  report();
  const trials = picker ?? unsettledTrials(schedule, tracker);
  const upcoming = () => trials.upcoming(TRIALS_AHEAD);
  for (;;) {
    if (performance.now() - yieldedAt > YIELD_EVERY_MS) yieldedAt = await nextTick().then(() => performance.now());
    // Nothing is awaited after this, or a call made meanwhile could turn the budget's yes into the end of the run.
    while (running >= capacity.size || (running > 0 && !affordable())) await somethingChanges();
    const id = trials.next();
    if (!id) {
      if (running === 0) break;
      await somethingChanges();
      continue;
    }
    if (failFast && tracker.hasFailed(id.task)) continue;
    stop = !affordable() ? "budget" : outages >= OUTAGES_IN_A_ROW ? "outages" : undefined;
    if (stop || halt.signal.aborted) break;
    running++;
    report();
    void runOne(id)
      .catch((error: unknown) => {
        if (error instanceof OverBudget) wasCut = true;
        else halt.abort(error);
      })
      .then(() => {
        running--;
        report();
        onChange();
      });
  }
  while (running > 0) await somethingChanges();

  schedule.signal?.removeEventListener("abort", interrupt);
  if (!halt.signal.aborted) return wasCut ? "budget" : stop;
  if (halt.signal.reason instanceof Interrupted) return "interrupted";
  throw halt.signal.reason;
}

class Interrupted extends Error {
  override readonly name = "Interrupted";
}

function unsettledTrials(schedule: Schedule, tracker: TrialTracker): Pick<Picker, "next" | "upcoming"> {
  const pending = [...inOrder(schedule)].filter((id) => !tracker.isSettled(id));
  let at = 0;
  return { next: () => pending[at++], upcoming: (most) => pending.slice(at, at + most).map(({ task }) => task) };
}

/**
 * A task's trials run together, so that they find its prompt in the provider's cache. With `failFast` they run
 * a round apart instead, so that a failure is known before the next trial is paid for.
 */
function* inOrder({ tasks, conditions, k, failFast }: Schedule): Generator<TrialId> {
  for (const condition of conditions) {
    if (failFast) {
      for (let trial = 1; trial <= k; trial++) for (const task of tasks) yield { task, condition, trial };
    } else {
      for (const task of tasks) for (let trial = 1; trial <= k; trial++) yield { task, condition, trial };
    }
  }
}
