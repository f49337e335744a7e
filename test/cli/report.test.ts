// @module-tag long
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { onMock, shopProject, solvesShop } from "../support/project.ts";
import { writeRun } from "../support/runs.ts";

function edit(file, from, to) {
  writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
}

test.each([
  ["empty", "manifest.json", (file) => rmSync(file), /is not a run folder: it has no manifest\.json/],
  ["torn", "manifest.json", (file) => edit(file, /.{20}$/, ""), /manifest\.json is damaged/],
  ["newer", "manifest.json", (file) => edit(file, '"format":2', '"format":3'), /has run format 3.*\n.*Upgrade/],
  ["edited", "manifest.json", (file) => edit(file, '"user"', '"usr"'), /"user" is missing or wrong/],
  ["emptied", "suite.json", (file) => writeFileSync(file, ""), /suite\.json is damaged/],
  ["torn midway", "verdicts.jsonl", (file) => edit(file, /.{9}\n/, "\n"), /verdicts\.jsonl:1: this line is damaged/],
  ["misspelt", "verdicts.jsonl", (file) => edit(file, '"pass"', '"passed"'), /verdicts\.jsonl:1: this line is damaged/],
])("report and compare explain a run folder that is %s, in %s", async (_, name, spoil, message) => {
  const [good, bad] = [writeRun({ a: "PF" }), writeRun({ a: "PF" })];
  spoil(join(bad, name));
  for (const result of await Promise.all([endstate(["report", bad]), endstate(["compare", good, bad, "--json"])])) {
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  }
});

test("a half-written last line, or no verdict at all, makes the run incomplete", async () => {
  const torn = writeRun({ a: "PP", b: "P" });
  appendFileSync(join(torn, "verdicts.jsonl"), '{"task":"b","tri');
  const [partly, none] = await Promise.all([torn, writeRun({ a: "" })].map((run) => endstate(["report", run])));
  expect(partly).toMatchObject({ code: 3, stdout: expect.stringContaining("3 of 4 planned trials graded; 1 not run") });
  expect(none).toMatchObject({ code: 3, stdout: expect.stringContaining("0 of 1 planned trial graded") });
});

test("a worse agent misses no-regression, and the files for CI are written all the same", async () => {
  const cwd = shopProject();
  await endstate(["run", ".", "--agent", "scripted:solver", "--out", "baseline"], { cwd });
  const gate = ["--baseline", "baseline", "--require", "no-regression"];
  const files = ["--junit", "ci/junit.xml", "--markdown", "ci/summary.md", "--csv", "ci/trials.csv"];
  const [same, worse] = await Promise.all([
    endstate(["run", ".", "--agent", "scripted:solver", "--out", "same", ...gate], { cwd }),
    endstate(["run", ".", "--agent", "scripted:idle", "--out", "worse", ...gate, ...files], { cwd }),
  ]);
  expect(same).toMatchObject({ code: 0, stdout: expect.stringMatching(/✓ met +no-regression/) });
  expect(worse).toMatchObject({ code: 1, stdout: expect.stringMatching(/✗ missed no-regression: 2 tasks fell/) });
  for (const file of ["junit.xml", "summary.md", "trials.csv"]) {
    expect(readFileSync(join(cwd, "ci", file), "utf8")).toContain("late-parcel");
  }
});

test("runs are still paired after a change of policy, but not after a change of the task", async () => {
  const cwd = shopProject();
  const run = (out) => endstate(["run", ".", "--agent", "scripted:solver", "-k", "1", "--out", out], { cwd });
  await run("before");
  edit(join(cwd, "endstate.config.ts"), "policy: `", "policy: `Be brief. ");
  edit(join(cwd, "tasks/late-parcel.yaml"), /status: hold/g, "status: open");
  await run("after");
  expect(JSON.parse((await endstate(["compare", "before", "after", "--json"], { cwd })).stdout)).toMatchObject({
    tasks: 1,
    leftOut: { changed: ["late-parcel"] },
    caveats: ["The world's policy or knowledge differs for 1 task."],
  });
});

test("a baseline of other tasks stops a run before any model is called", async () => {
  const [cwd, model] = [shopProject(), await mockModel(solvesShop)];
  const result = await endstate(onMock(model, "--baseline", writeRun({ other: "P" })), { cwd });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("has no task in common with this run") });
  expect([model.requests, existsSync(join(cwd, "out"))]).toEqual([[], false]);
});

test("a fail-fast run with another k than its baseline is stopped before any model is called", async () => {
  const [cwd, model] = [shopProject(), await mockModel(solvesShop)];
  await endstate(["run", ".", "--agent", "scripted:solver", "-k", "2", "--out", "base"], { cwd });
  const result = await endstate(onMock(model, "--baseline", "base", "--fail-fast", "-k", "3"), { cwd });
  expect([result.code, result.stderr, model.requests]).toEqual([2, expect.stringContaining("different k"), []]);
});

test("a model's run is priced from the user's file, and can be held to a cost", async () => {
  const [cwd, model] = [shopProject(), await mockModel(solvesShop)];
  const prices = join(scratch({ "prices.yaml": "mock: { input: 1000, output: 5000 }" }), "prices.yaml");
  const flags = ["-k", "2", "--judge", "none", "--prices", prices, "--require", "costPerSuccess<$0.01"];
  const { code, stdout } = await endstate(onMock(model, ...flags), { cwd });
  // The mock reports 100 tokens in and 10 out for each call.
  const dollars = model.requests.length * 0.15;
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({
    code: 1,
    cost: { total: { dollars: expect.closeTo(dollars) }, perDependableTask: expect.closeTo(dollars / 2) },
  });
});
