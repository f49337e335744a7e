import { join } from "node:path";
import { plural } from "../base/words.ts";
import type { UsageRecord } from "../episode/records.ts";
import { isModelName } from "../model/connect.ts";
import type { Prices } from "../model/prices.ts";
import { budgetFor } from "./budget.ts";
import { type Executor, localRunner, type Runner } from "./capacity.ts";
import { Fingerprint } from "./fingerprint.ts";
import { reportingEarly } from "./first-trials.ts";
import { latestLike, newFolder, storedK } from "./folders.ts";
import { FILES } from "./format.ts";
import type { RunPlan } from "./plan.ts";
import { describeProfileCost } from "./profile-cost.ts";
import type { RunQueue } from "./queue/open.ts";
import { readRun } from "./read.ts";
import { type Picker, type Progress, runTrials, type Stop } from "./schedule.ts";
import { DEFAULT_K, type RunSpec } from "./spec.ts";
import { startRun } from "./start.ts";
import type { Tracing } from "./tracing.ts";
import { TrialTracker } from "./tracker.ts";
import type { ReadyTrials } from "./trials.ts";
import { writeJson } from "./write.ts";

export interface RunContext {
  readonly signal: AbortSignal;
  note(line: string): void;
  showProgress(title: string): Promise<{ update(progress: Progress): void; close(): void }>;
  readonly prices?: Prices;
  /** Reports and the like, which are no part of the agent wherever they lie. */
  readonly ownFiles: readonly string[];
  readonly tracing?: Tracing;
  readonly queue?: RunQueue;
  /** For --stop-early. */
  readonly early?: { readonly margin: number; pickerFor(plan: RunPlan): Picker };
}

/** Starts or resumes a run folder, and runs the trials that it lacks. */
export async function runIntoFolder(
  trials: ReadyTrials,
  spec: RunSpec,
  { signal, note, showProgress, prices, ownFiles, tracing, queue, early }: RunContext,
): Promise<{ folder: string; stop: Stop | undefined }> {
  const { resume, allowChanges, failFast } = spec;
  const folder = spec.out ?? (resume ? latestLike(trials.plan) : newFolder(trials.plan.agent.name));
  const k = spec.k ?? (resume ? storedK(folder) : undefined) ?? DEFAULT_K;
  const plan: RunPlan = { ...trials.plan, k, failFast };
  const isCustom = plan.agent.kind === "custom";
  const budget = spec.budget === undefined ? undefined : budgetFor(plan, spec.budget, prices);
  if (budget && isCustom) note("--budget counts your agent only as far as it reports its usage.");
  if (spec.profile) note(describeProfileCost(plan, prices));

  const fingerprint = new Fingerprint(trials.paths, [folder, ...ownFiles]);
  const saveFingerprint = () => writeJson(join(folder, FILES.sources), fingerprint.digests);
  const writer = startRun(folder, plan, { resume, allowChanges, fingerprint });
  try {
    saveFingerprint();
    const earlier = await readRun(folder);
    const tracker = await TrialTracker.of(earlier);
    if (budget) for await (const usage of earlier.usage()) budget.charge(usage);
    const picker = early?.pickerFor(plan);
    if (picker) for await (const verdict of earlier.verdicts()) if (verdict.status !== "error") picker.record(verdict);
    const settled = tracker.counts.pass + tracker.counts.fail;
    if (settled > 0) note(`Resuming ${folder}, which holds ${plural(settled, "graded trial")}.`);

    const tasks = plan.suite.record.tasks.map(({ id }) => id);
    const { conditions } = plan;
    const under = conditions.length > 1 ? ` × ${conditions.length} conditions` : "";
    const progress = await showProgress(`${plural(tasks.length, "task")} × ${plural(k, "trial")}${under}`);
    const schedule = { tasks, conditions, k, failFast, picker, budget, signal, onProgress: progress.update };
    const first = { trials: tasks.length * conditions.length * k - settled, prices, note };
    const runOn = ({ execute, capacity }: Runner) => {
      const traced = reportingEarly(tracing?.traced(execute) ?? execute, first);
      // Before each verdict, so that a killed run knows the agent's data too.
      const watched: Executor = (...args) =>
        traced(...args).finally(() => fingerprint.dropWritten() && saveFingerprint());
      return runTrials({ ...schedule, capacity }, watched, { writer, tracker }).finally(trials.findLateWrites);
    };
    const recordLateUsage = (usage: UsageRecord) => {
      writer.addUsage(usage);
      budget?.charge(usage);
    };
    const runAll = () =>
      queue
        ? queue.dispatch(earlier, isCustom ? fingerprint.sharedDigests : {}, recordLateUsage, runOn)
        : runOn(localRunner(trials.execute, isModelName(spec.agent), spec.concurrency));
    const stop = await (isCustom ? writer.hidingAnswers(runAll) : runAll()).finally(progress.close);
    if (fingerprint.dropWritten({ now: true })) saveFingerprint();
    if (early && !stop && picker?.hasLeftOut) {
      writeJson(join(folder, FILES.manifest), { ...earlier.manifest, stoppedEarly: { margin: early.margin } });
    }
    return { folder, stop };
  } finally {
    writer.close();
  }
}
