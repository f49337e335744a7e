import { type Comparison, compareRuns } from "../metrics/compare.ts";
import { summarize } from "../metrics/summary.ts";
import { readRun } from "../run/read.ts";

/** Pairs two run folders by task. The exit code is 3 if either run is incomplete. */
export async function compareFolders(
  before: string,
  after: string,
): Promise<{ comparison: Comparison; exitCode: 0 | 3 }> {
  const comparison = compareRuns(await summarize(await readRun(before)), await summarize(await readRun(after)));
  return { comparison, exitCode: comparison.before.complete && comparison.after.complete ? 0 : 3 };
}
