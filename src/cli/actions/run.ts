import { readsOtherTasks } from "../../actors/scripted-agents/index.ts";
import { EndstateError } from "../../base/errors.ts";
import { badOption } from "../../base/options.ts";
import { EarlyStop } from "../../metrics/early-stop.ts";
import { DEFAULT_MARGIN } from "../../metrics/sequential.ts";
import { isModelName } from "../../model/connect.ts";
import { eraseProgress, showProgress } from "../../report/progress.ts";
import { printable } from "../../report/text.ts";
import type { RunPlan } from "../../run/plan.ts";
import { readRun } from "../../run/read.ts";
import { type RunContext, runIntoFolder } from "../../run/run.ts";
import type { Stop } from "../../run/schedule.ts";
import { DEFAULT_K, type RunSpec } from "../../run/spec.ts";
import { ungradableNotices, withTrials } from "../../run/trials.ts";
import { lazyMcpHost } from "../../serve/lazy-mcp-host.ts";
import { withSuite } from "../../suites/load.ts";
import type { Suite } from "../../task/task.ts";
import type { Io } from "../io.ts";
import { tuneForTrials } from "../optimizer.ts";
import { checkBaseline, planReport, type ReportOptions, type ReportPlan } from "./plan-report.ts";
import { noteSaved, printReport } from "./report.ts";

export interface RunOptions extends RunSpec, ReportOptions {
  /** The address of an OpenTelemetry collector. */
  readonly otel?: string;
  readonly stopEarly?: boolean;
  /** In points. */
  readonly margin?: number;
  /** A run folder. */
  readonly onlyFailed?: string;
}

const STOPPED: Readonly<Record<Stop, string>> = {
  interrupted: "Interrupted. Every finished trial is kept: add --resume to carry on.",
  budget: "The budget is used up. To carry on, raise --budget and add --resume.",
  outages: "Stopped, because trial after trial met an outage. Once that is over, add --resume to carry on.",
};

export async function run(given: RunOptions, io: Io): Promise<number> {
  const options = given.onlyFailed === undefined ? given : { ...given, ids: await failedIn(given.onlyFailed) };
  if (options.ids?.length === 0) {
    const message = `No task failed in ${options.onlyFailed}, so there is nothing to run.`;
    if (options.require)
      throw new EndstateError("bad_option", message, { hint: "Leave out --only-failed or --require." });
    io.note(printable(message));
    return 0;
  }
  if (options.allowChanges && !options.resume) {
    throw new EndstateError("bad_option", "--allow-changes has no run to apply to.", { hint: "Add --resume." });
  }
  const reportPlan = await planReport(options, {
    k: options.k ?? (options.resume ? undefined : DEFAULT_K),
    hasProfile: options.profile === true,
  });
  const early = earlyStopFor(options, reportPlan, io);
  noteIdleOptions(options, io);
  const signal = io.catchInterrupt();
  const tracing =
    options.otel === undefined ? undefined : await (await import("../../run/tracing.ts")).startTracing(options.otel);
  const note = (line: string) => {
    eraseProgress();
    io.note(printable(line));
  };
  const queue =
    options.queue === undefined
      ? undefined
      : await (await import("../../run/queue/open.ts")).openQueue(options.queue, options, note);
  const { folder, stop } = await withSuite({ ...options, wholeWorlds: readsOtherTasks(options.agent) }, (suite) => {
    tuneForTrials();
    noteUngradable(suite, io);
    return withTrials(suite, options, { mcp: lazyMcpHost() }, (trials) => {
      checkBaseline(reportPlan, trials.plan.suite.record);
      return runIntoFolder(trials, options, {
        signal,
        note,
        showProgress: (title) => showProgress(title, process.stderr),
        prices: reportPlan.prices,
        ownFiles: [options.prices ?? [], reportPlan.files.map(({ file }) => file)].flat(),
        tracing,
        queue,
        early,
      });
    });
  }).finally(queue?.close);
  const unsent = await tracing?.close();
  if (unsent) io.note(printable(`Some spans did not reach the collector: ${unsent}`));
  const exitCode = await printReport([folder], reportPlan, io);
  if (stop) io.note(`\n${STOPPED[stop]}`);
  noteSaved(folder, io);
  return exitCode;
}

/** A trial that was never run has not passed. */
async function failedIn(folder: string): Promise<string[]> {
  const { manifest, suite, verdicts } = await readRun(folder);
  const [failed, passes] = [new Set<string>(), new Map<string, number>()];
  for await (const { task, status, condition } of verdicts()) {
    if (status !== "pass") failed.add(task);
    else if (condition === manifest.conditions[0]) passes.set(task, (passes.get(task) ?? 0) + 1);
  }
  // These have fewer than k trials of a task by design.
  const due = manifest.stoppedEarly || manifest.options.imported ? 1 : manifest.k;
  return suite.tasks.flatMap(({ id }) => (failed.has(id) || (passes.get(id) ?? 0) < due ? id : []));
}

function earlyStopFor(options: RunOptions, { requirements, baseline }: ReportPlan, io: Io): RunContext["early"] {
  if (!options.stopEarly) {
    if (options.margin === undefined) return undefined;
    throw badOption("--margin has no test to apply to.", "Add --stop-early.");
  }
  const margin = options.margin === undefined ? DEFAULT_MARGIN : options.margin / 100;
  if (margin >= 1) throw badOption(`--margin ${options.margin} is not under 100 points.`, "Write 5 for five points.");
  if (requirements.length === 0)
    throw badOption("--stop-early has nothing to decide.", "Add --require, such as --require no-regression.");
  if (options.profile || options.failFast) {
    throw badOption(
      `--stop-early cannot be used with ${options.profile ? "--profile" : "--fail-fast"}.`,
      "Leave one of them out.",
    );
  }
  if (baseline?.skipped)
    throw badOption(
      `--stop-early needs a whole baseline, and ${baseline.folder} is a --fail-fast run.`,
      "Finish it with --resume.",
    );
  for (const one of requirements) {
    if (one.kind === "threshold" && !one.figure.ofTask)
      io.note(printable(`Only all the trials can decide ${one.text}, so --stop-early will save none.`));
  }
  const pickerFor = ({ k, conditions: [condition], suite: { record }, judge, checksOff = [] }: RunPlan) => {
    const areUnread = !judge && ![...checksOff, ...(options.allowUnchecked ?? [])].includes("rubrics");
    const unjudged = record.tasks.flatMap(({ id, reply }) => (areUnread && reply.rubrics.length > 0 ? id : []));
    return new EarlyStop({
      requirements,
      baseline,
      margin,
      k,
      condition,
      tasks: record.tasks,
      unjudged: new Set(unjudged),
    });
  };
  return { margin, pickerFor };
}

function noteIdleOptions(options: RunOptions, io: Io): void {
  const { agent, user = "", judge = "", baseUrl, temperature, reasoningEffort, maxTokens } = options;
  if (!isModelName(agent) && (temperature ?? reasoningEffort ?? maxTokens) !== undefined) {
    io.note("--temperature, --reasoning-effort and --max-tokens have no effect, since the agent is not a model.");
  }
  if (baseUrl !== undefined && ![agent, user, judge].some(isModelName)) {
    io.note("--base-url has no effect, since no model is named. It is not passed on to your own agent.");
  }
}

export function noteUngradable(suite: Suite, io: Io): void {
  for (const notice of ungradableNotices(suite)) io.note(printable(notice));
}
