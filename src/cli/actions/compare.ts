import { compareRuns } from "../../metrics/compare.ts";
import { summarize } from "../../metrics/summary.ts";
import { renderComparison } from "../../report/across-runs.ts";
import { readRun } from "../../run/read.ts";
import type { Io } from "../io.ts";

/** Pairs two run folders by task. The exit code is 3 if either run is incomplete. */
export async function compare(before: string, after: string, { json }: { json?: boolean }, io: Io): Promise<number> {
  const comparison = compareRuns(await summarize(await readRun(before)), await summarize(await readRun(after)));
  if (json) io.printJson(comparison);
  else io.print(renderComparison(comparison, io.screen));
  return comparison.before.complete && comparison.after.complete ? 0 : 3;
}
