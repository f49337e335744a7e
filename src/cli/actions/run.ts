import { EndstateError } from "../../base/errors.ts";
import { plural } from "../../base/words.ts";
import type { UsageRecord } from "../../episode/records.ts";
import { isModelName } from "../../model/connect.ts";
import type { Prices } from "../../model/prices.ts";
import { showProgress } from "../../report/progress.ts";
import { printable } from "../../report/text.ts";
import { Budget } from "../../run/budget.ts";
import { localRunner, type Runner } from "../../run/capacity.ts";
import { describeProfileCost } from "../../run/conditions.ts";
import { latestLike, newFolder, storedK } from "../../run/folders.ts";
import { Ledger } from "../../run/ledger.ts";
import type { RunQueue } from "../../run/queue/open.ts";
import { type Run, readRun } from "../../run/read.ts";
import { runTrials, type Stop } from "../../run/schedule.ts";
import type { Tracing } from "../../run/tracing.ts";
import { type ReadyTrials, type TrialOptions, withTrials } from "../../run/trials.ts";
import { type RunPlan, startRun } from "../../run/write.ts";
import { withSuite } from "../../suites/load.ts";
import type { Suite } from "../../task/task.ts";
import type { Io } from "../io.ts";
import { checkBaseline, noteSaved, planReport, printReport, type ReportOptions } from "./report.ts";

export interface RunOptions extends TrialOptions, ReportOptions {
  readonly k?: number;
  readonly out?: string;
  readonly resume?: boolean;
  readonly concurrency?: number;
  readonly budget?: number;
  /** The address of an OpenTelemetry collector. */
  readonly otel?: string;
}

const DEFAULT_K = 5;

const STOPPED: Readonly<Record<Stop, string>> = {
  interrupted: "Interrupted. Every finished trial is kept: add --resume to carry on.",
  budget: "The budget is used up. To carry on, raise --budget and add --resume.",
  outages: "Stopped, because trial after trial met an outage. Once that is over, add --resume to carry on.",
};

export async function run(options: RunOptions, io: Io): Promise<number> {
  const reportPlan = await planReport(options, {
    k: options.k ?? (options.resume ? undefined : DEFAULT_K),
    hasProfile: options.profile === true,
  });
  noteIdleOptions(options, io);
  const signal = io.catchInterrupt();
  const tracing =
    options.otel === undefined ? undefined : await (await import("../../run/tracing.ts")).startTracing(options.otel);
  const queue =
    options.queue === undefined
      ? undefined
      : await (await import("../../run/queue/open.ts")).openQueue(options.queue, options, io);
  const { folder, stop } = await withSuite(options, (suite) => {
    noteUngradable(suite, io);
    return withTrials(suite, options, (trials) => {
      checkBaseline(reportPlan, trials.plan.suite.record);
      return fillFolder(trials, options, { io, signal, tracing, queue, ...reportPlan });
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

interface Surroundings {
  readonly io: Io;
  readonly signal: AbortSignal;
  readonly prices?: Prices;
  readonly tracing?: Tracing;
  readonly queue?: RunQueue;
}

async function fillFolder(
  trials: ReadyTrials,
  options: RunOptions,
  { io, signal, prices, tracing, queue }: Surroundings,
): Promise<{ folder: string; stop: Stop | undefined }> {
  const { resume, failFast } = options;
  const folder = options.out ?? (resume ? latestLike(trials.plan) : newFolder(trials.plan.agent.name));
  const k = options.k ?? (resume ? storedK(folder) : undefined) ?? DEFAULT_K;
  const plan: RunPlan = { ...trials.plan, k, failFast };
  const budget = options.budget === undefined ? undefined : await budgetFor(plan, options.budget, prices);
  if (budget && plan.agent.kind === "custom")
    io.note("--budget counts your agent only as far as it reports its usage.");
  if (options.profile) io.note(await describeProfileCost(plan, prices));

  const writer = startRun(folder, plan, { resume });
  try {
    const earlier = await readRun(folder);
    const ledger = await Ledger.of(earlier);
    await chargeEarlierCalls(budget, earlier);
    const tasks = plan.suite.record.tasks.map(({ id }) => id);
    const { conditions } = plan;
    const under = conditions.length > 1 ? ` × ${conditions.length} conditions` : "";
    const progress = await showProgress(
      `${plural(tasks.length, "task")} × ${plural(k, "trial")}${under}`,
      process.stderr,
    );
    const schedule = { tasks, conditions, k, failFast, budget, signal, onProgress: progress.update };
    const settled = ledger.counts.pass + ledger.counts.fail;
    if (settled > 0) io.note(`Resuming ${folder}, which holds ${plural(settled, "graded trial")}.`);
    const runOn = ({ execute, capacity }: Runner) =>
      runTrials({ ...schedule, capacity }, tracing?.traced(execute) ?? execute, { writer, ledger });
    const recordLateUsage = (usage: UsageRecord) => {
      writer.addUsage(usage);
      budget?.charge(usage);
    };
    const running = queue
      ? queue.dispatch(earlier, recordLateUsage, runOn)
      : runOn(localRunner(trials.execute, isModelName(options.agent), options.concurrency));
    return { folder, stop: await running.finally(progress.close) };
  } finally {
    writer.close();
  }
}

/** A price that is not known must not count as nothing, or the budget would never run out. */
async function budgetFor({ agent, user, judge }: RunPlan, dollars: number, given?: Prices): Promise<Budget> {
  const prices = given ?? (await (await import("../../model/prices.ts")).loadPrices());
  const priceOf = (usage: Parameters<Prices>[0]) => {
    const price = prices(usage);
    if (price !== undefined) return price;
    throw new EndstateError("bad_option", `--budget cannot be kept: the cost of a call to ${usage.model} is unknown.`, {
      hint: "Give its price with --prices, and use a provider that reports its tokens. Or leave out --budget.",
    });
  };
  for (const actor of [agent, user, judge]) {
    if (actor?.kind === "model") priceOf({ model: actor.name, input: 1000, cacheRead: 0, cacheWrite: 0, output: 1000 });
  }
  return new Budget(dollars, priceOf);
}

async function chargeEarlierCalls(budget: Budget | undefined, earlier: Run): Promise<void> {
  if (budget) for await (const usage of earlier.usage()) budget.charge(usage);
}

export function noteUngradable({ ungradable }: Suite, io: Io): void {
  for (const { id, reason } of ungradable) io.note(printable(`Left out, as it cannot be graded: ${id}: ${reason}.`));
}
