import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import { requireSameK, requireUnbiased } from "../../metrics/compare.ts";
import type { Frontier } from "../../metrics/frontier.ts";
import { parseRequirements, type RequireContext, type Requirement } from "../../metrics/require.ts";
import { type Summary, type SummaryOptions, summarize } from "../../metrics/summary.ts";
import { csvLines } from "../../report/csv.ts";
import { renderJunit } from "../../report/junit.ts";
import { renderMarkdown } from "../../report/markdown.ts";
import type { Reported } from "../../report/reported.ts";
import type { RunView } from "../../report/terminal.ts";
import { FILES, type SuiteRecord } from "../../run/format.ts";
import { readRun } from "../../run/read.ts";
import { idMatcher } from "../../suites/select.ts";

export type Chunks = Iterable<string> | AsyncIterable<string>;

/** The files that a report can write, by the name of their flag. */
const FORMATS = {
  html: async (reports, frontier) => (await import("../../report/html/index.ts")).htmlChunks(reports, frontier),
  junit: async (reports) => [await renderJunit(reports)],
  markdown: async (reports, frontier) => [await renderMarkdown(reports, frontier)],
  csv: async (reports) => csvLines(reports),
} satisfies Record<string, (reports: readonly Reported[], frontier: Frontier | undefined) => Promise<Chunks>>;

/** The flags that `report`, `run` and `import` share. */
export interface ReportOptions extends Partial<Readonly<Record<keyof typeof FORMATS, string>>> {
  readonly json?: boolean;
  readonly require?: readonly string[];
  readonly baseline?: string;
  readonly prices?: string;
  /** The checks that requirements may do without. */
  readonly allowUnchecked?: readonly string[];
  /** Globs over the ids of the tasks whose failures come first. */
  readonly show?: readonly string[];
}

export interface ReportPlan extends SummaryOptions {
  readonly json: boolean;
  readonly files: readonly { readonly file: string; readonly render: (typeof FORMATS)[keyof typeof FORMATS] }[];
  readonly requirements: readonly Requirement[];
  readonly baseline?: Summary;
  readonly show?: RunView["show"];
}

/** Checks the flags and reads what they name. A run calls this first, so that a slip costs no model call. */
export async function planReport(
  options: ReportOptions & { readonly failFast?: boolean },
  { k, hasProfile }: Omit<RequireContext, "hasBaseline"> = {},
): Promise<ReportPlan> {
  const hasBaseline = options.baseline !== undefined;
  const requirements = parseRequirements(options.require ?? [], { k, hasBaseline, hasProfile });
  const named = new Map(Object.entries(options));
  const files = Object.entries(FORMATS).flatMap(([flag, render]) => {
    const file = named.get(flag);
    return typeof file === "string" ? { flag, file, render } : [];
  });
  for (const [at, { flag, file }] of files.entries()) {
    const taken = files.slice(0, at).some((earlier) => resolve(earlier.file) === resolve(file));
    const problem = taken ? "another report goes to the same file" : whyUnwritable(file);
    if (problem)
      throw new EndstateError("bad_option", `--${flag} ${file}: ${problem}.`, { hint: "Name another file." });
  }
  const prices =
    options.prices === undefined ? undefined : (await import("../../model/prices.ts")).loadPrices(options.prices);
  const baseline =
    options.baseline === undefined ? undefined : await summarize(await readRun(options.baseline), { prices });
  if (baseline) requireUnbiased(baseline);
  if (baseline && k !== undefined && (options.failFast || baseline.skipped > 0)) {
    requireSameK(baseline, { folder: "this run", k });
  }
  return {
    json: options.json ?? false,
    files,
    requirements,
    baseline,
    prices,
    checksOff: options.allowUnchecked,
    show: options.show && idMatcher(options.show),
  };
}

/** A run calls this once it knows its tasks, so that a baseline of other tasks costs no model call. */
export function checkBaseline({ baseline }: ReportPlan, { tasks }: SuiteRecord): void {
  const earlier = new Set(baseline?.byTask.map(({ ownDigest }) => ownDigest));
  if (!baseline || tasks.some(({ ownDigest }) => earlier.has(ownDigest))) return;
  throw new EndstateError("bad_option", `--baseline ${baseline.folder} has no task in common with this run.`, {
    hint: "Name a run of the same tasks, with the same content and --seed, or make a new baseline.",
  });
}

function whyUnwritable(file: string): string | undefined {
  if (file === "" || (existsSync(file) && statSync(file).isDirectory())) return "it is a folder";
  const ofRun = Object.values(FILES).some((name) => name === basename(file).toLowerCase());
  return ofRun && existsSync(join(dirname(file), FILES.manifest)) ? "it holds a run's results" : undefined;
}
