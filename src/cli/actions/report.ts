import { createWriteStream, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { EndstateError, messageOf, systemCode } from "../../base/errors.ts";
import { quotedPath } from "../../base/words.ts";
import { checkRequirements, exitCodeOf } from "../../metrics/check-requirements.ts";
import { compareRuns, pairRuns } from "../../metrics/compare.ts";
import { EarlyStop } from "../../metrics/early-stop.ts";
import { type Frontier, frontierOf } from "../../metrics/frontier.ts";
import { partingGroups } from "../../metrics/parting/collect.ts";
import { summarize } from "../../metrics/summary.ts";
import { renderComparison, renderFrontier } from "../../report/across-runs.ts";
import type { Reported } from "../../report/reported.ts";
import { type RunView, renderRequirements, renderRun } from "../../report/terminal.ts";
import { readRun } from "../../run/read.ts";
import type { Io } from "../io.ts";
import { type Chunks, planReport, type ReportOptions, type ReportPlan } from "./plan-report.ts";

export async function report(folders: readonly string[], options: ReportOptions, io: Io): Promise<number> {
  return printReport(folders, await planReport(options), io, { full: true });
}

interface Printing {
  readonly full?: boolean;
  readonly moreJson?: object;
  /** Why the verdicts in the folder are not those that were asked for. No requirement is then met. */
  readonly unfinished?: string;
}

/** Writes the plan's files, prints the figures, and returns the exit code. */
export async function printReport(
  folders: readonly string[],
  plan: ReportPlan,
  io: Io,
  { full = false, moreJson = {}, unfinished }: Printing = {},
): Promise<number> {
  const reports: Reported[] = [];
  for (const folder of folders) {
    const run = await readRun(folder);
    const summary = await summarize(run, plan);
    const baseline = summary.complete ? plan.baseline : undefined;
    const early = summary.stoppedEarly && EarlyStop.of(summary, { ...plan, ...summary.stoppedEarly });
    const comparison = baseline && !early ? compareRuns(baseline, summary) : undefined;
    const pairing = comparison ?? (baseline && pairRuns(baseline, summary));
    const requirements = checkRequirements(plan.requirements, summary, pairing, early?.assess.bind(early)).map(
      (result) => (unfinished ? { ...result, met: false, found: unfinished } : result),
    );
    reports.push({ run, summary, comparison, requirements, baseline: plan.baseline?.folder });
  }
  const frontier = reports.length > 1 ? frontierOf(reports.map(({ summary }) => summary)) : undefined;
  if (!plan.json) io.print(await textOutput(reports, frontier, { ...io.screen, full, show: plan.show }));
  try {
    for (const { file, render } of plan.files) await writeReport(file, await render(reports, frontier));
  } finally {
    // After the files, since the HTML report finds the partings on its way.
    if (plan.json) io.printJson({ ...(await jsonOutput(reports, frontier, full)), ...moreJson });
  }
  return unfinished ? 3 : Math.max(...reports.map(({ summary, requirements }) => exitCodeOf(summary, requirements)));
}

export function noteSaved(folder: string, io: Io): void {
  io.note(`\nThe run is saved. To browse every trial:\n  npx endstate report ${quotedPath(folder)} --html report.html`);
}

async function jsonOutput(reports: readonly Reported[], frontier: Frontier | undefined, full: boolean) {
  const runs = [];
  for (const { run, summary, requirements, comparison } of reports) {
    // They take a pass over the transcripts, which the end of a run does not wait for.
    const partings = full ? await partingGroups(run, summary) : undefined;
    runs.push({ ...summary, requirements, comparison, partings });
  }
  return { ...runs[0], ...(frontier && { runs, frontier }) };
}

async function textOutput(
  reports: readonly Reported[],
  frontier: Frontier | undefined,
  view: RunView,
): Promise<string> {
  const parts: string[] = [];
  for (const { run, summary, requirements, comparison } of reports) {
    parts.push(await renderRun(run, summary, frontier ? { ...view, full: false } : view));
    if (comparison) parts.push(renderComparison(comparison, view));
    if (requirements.length > 0) parts.push(renderRequirements(requirements, view));
  }
  if (frontier)
    parts.push(
      renderFrontier(
        frontier,
        reports.map(({ summary }) => summary),
        view,
      ),
    );
  return parts.join("\n");
}

async function writeReport(file: string, chunks: Chunks): Promise<void> {
  try {
    mkdirSync(dirname(file), { recursive: true });
    await pipeline(chunks, createWriteStream(file));
  } catch (cause) {
    if (cause instanceof EndstateError || systemCode(cause) === undefined) throw cause;
    throw new EndstateError("cannot_write", `${file} cannot be written: ${messageOf(cause)}`, {
      hint: "The run's results are safe. Give `endstate report` its folder and another file.",
      cause,
    });
  }
}
