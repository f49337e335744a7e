import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { VERSION } from "../../base/version.ts";
import type { Frontier } from "../../metrics/frontier.ts";
import { scoredCondition } from "../../metrics/summary.ts";
import { readRun } from "../../run/read.ts";
import type { Reported } from "../reported.ts";
import { Packer } from "./pack.ts";
import type { PageRun } from "./page.ts";
import { TrialWriter } from "./trials.ts";
import { changeIn, wordsFor } from "./words.ts";

/** The bytes of one report that conversations may take. Past that, a trial keeps its verdict and findings alone. */
const ROOM_FOR_CONVERSATIONS = 100e6;

/** One page that needs no other file. It is streamed, so no run is ever held in memory. */
export async function* htmlChunks(
  reports: readonly Reported[],
  frontier: Frontier | undefined,
  { room = ROOM_FOR_CONVERSATIONS } = {},
): AsyncGenerator<string> {
  const [script, style] = [built("report.js"), built("report.css")];
  yield head(script, style);

  const runs: PageRun[] = [];
  for (const [at, report] of reports.entries()) {
    const trials = new TrialWriter(report, at);
    const [first = report] = reports;
    const earlier = report.baseline
      ? { run: await readRun(report.baseline), name: report.baseline }
      : first === report
        ? undefined
        : { run: first.run, name: nameOf(first, reports), place: 0 };
    yield* trials.html(room / reports.length, earlier?.run);
    runs.push({
      name: nameOf(report, reports),
      createdAt: report.run.manifest.createdAt,
      summary: report.summary,
      words: wordsFor(report),
      requirements: report.requirements,
      change: changeIn(report, first, nameOf(first, reports)),
      scored: scoredCondition(report.run.manifest),
      rows: trials.rows,
      partings: trials.partings,
      earlier: earlier && { name: earlier.name, place: earlier.place },
      leftOut: trials.leftOut,
    });
  }

  const page = new Packer("page");
  yield await page.add("page", { version: VERSION, runs, frontier });
  yield await page.finish();
  yield `<script>${script}</script>\n</body>\n</html>\n`;
}

function built(name: string): string {
  return readFileSync(new URL(`../../../dist/ui/${name}`, import.meta.url), "utf8");
}

function nameOf(report: Reported, all: readonly Reported[]): string {
  const short = ({ run }: Reported) => basename(resolve(run.folder));
  return all.some((other) => other !== report && short(other) === short(report)) ? report.run.folder : short(report);
}

function head(script: string, style: string): string {
  const only = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${only(script)}`,
    `style-src ${only(style)}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>endstate report</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<p id="opening">Opening the report. If this stays, the file was cut short, or it is shown where scripts may not run:
download it, and open it in a browser.</p>
`;
}
