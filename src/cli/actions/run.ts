import { EndstateError } from "../../base/errors.ts";
import { isModelName } from "../../model/connect.ts";
import { eraseProgress, showProgress } from "../../report/progress.ts";
import { printable } from "../../report/text.ts";
import { runIntoFolder } from "../../run/run.ts";
import type { Stop } from "../../run/schedule.ts";
import { DEFAULT_K, type RunSpec } from "../../run/spec.ts";
import { ungradableNotices, withTrials } from "../../run/trials.ts";
import { lazyMcpHost } from "../../serve/lazy-mcp-host.ts";
import { withSuite } from "../../suites/load.ts";
import type { Suite } from "../../task/task.ts";
import type { Io } from "../io.ts";
import { checkBaseline, noteSaved, planReport, printReport, type ReportOptions } from "./report.ts";

export interface RunOptions extends RunSpec, ReportOptions {
  /** The address of an OpenTelemetry collector. */
  readonly otel?: string;
}

const STOPPED: Readonly<Record<Stop, string>> = {
  interrupted: "Interrupted. Every finished trial is kept: add --resume to carry on.",
  budget: "The budget is used up. To carry on, raise --budget and add --resume.",
  outages: "Stopped, because trial after trial met an outage. Once that is over, add --resume to carry on.",
};

export async function run(options: RunOptions, io: Io): Promise<number> {
  if (options.allowChanges && !options.resume) {
    throw new EndstateError("bad_option", "--allow-changes has no run to apply to.", { hint: "Add --resume." });
  }
  const reportPlan = await planReport(options, {
    k: options.k ?? (options.resume ? undefined : DEFAULT_K),
    hasProfile: options.profile === true,
  });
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
  const { folder, stop } = await withSuite(options, (suite) => {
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
