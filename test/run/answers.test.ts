// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { jsonLines, shopProject } from "../support/project.ts";

// It says which files of the run folder hold the status that the task expects, and ends the run when told to.
const SEARCHER = `import { readdirSync, readFileSync } from "node:fs";
const read = (name) => readFileSync("out/" + name, "utf8");
const found = readdirSync("out").filter((name) => read(name).includes("cancel" + "led"));
if (process.env.KILL && read("verdicts.jsonl")) process.kill(process.ppid, "SIGKILL");
console.log(JSON.stringify({ text: "Found [" + found + "]", done: true }));`;

const args = (k) => [
  ...["run", ".", "--agent", "cmd:node searcher.mjs", "--task", "cancel-order", "--concurrency", "1"],
  ...["--out", "out", "--resume", "--json", "-k", k],
];
const said = (cwd) => jsonLines(cwd, "out/transcripts.jsonl").map(({ entries }) => entries.at(-1).text);

test("an agent that searches its folder finds no answer in the run, new, regraded or resumed", async () => {
  const cwd = shopProject({ "searcher.mjs": SEARCHER });
  await endstate(args("2"), { cwd });
  for (const name of ["suite.json", "verdicts.jsonl"]) {
    expect(readFileSync(join(cwd, "out", name), "utf8")).toContain("cancelled");
  }
  await endstate(["regrade", "out"], { cwd });
  await endstate(args("3"), { cwd });
  expect(said(cwd)).toEqual(Array(3).fill("Found []"));
});

test("a run that is killed meanwhile still reports and resumes, and ends as plain JSON", async () => {
  const cwd = shopProject({ "searcher.mjs": SEARCHER });
  expect((await endstate(args("3"), { cwd, env: { KILL: "1" } })).code).toBe(null);
  const report = await endstate(["report", "out"], { cwd });
  expect([report.code, report.stdout]).toEqual([3, expect.stringContaining("cancelled")]);

  expect(JSON.parse((await endstate(args("3"), { cwd })).stdout)).toMatchObject({ graded: 3 });
  expect(said(cwd)).toEqual(Array(3).fill("Found []"));
});
