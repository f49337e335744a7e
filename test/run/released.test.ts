// What release 0.1.0 stored must open in every later one. Its "model" was a script behind a mock server.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRun } from "../../src/run/read.ts";
import { endstate, scratch } from "../support/cli.ts";
import { testLong } from "../support/needs.ts";
import { jsonLines } from "../support/project.ts";

function storedByRelease() {
  const cwd = scratch({ "prices.yaml": "a-script: { input: 1000, output: 0 }" });
  for (const name of ["run", "shop"]) {
    cpSync(new URL(`../fixtures/0.1.0/${name}`, import.meta.url), join(cwd, name), { recursive: true });
  }
  return cwd;
}

async function figures(cwd, ...args) {
  const { code, stdout, stderr } = await endstate([...args, "--json"], { cwd });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

const FIGURES = {
  tasks: 2,
  k: 3,
  graded: 6,
  errors: 0,
  passAt1: 0.5,
  passAllK: 0,
  falseClaims: 1,
  agreement: { rulings: 1 },
};

test("a run folder of 0.1.0 gives its figures, its cost, its transcripts and its report", async () => {
  const cwd = storedByRelease();
  const report = await figures(
    cwd,
    "report",
    "run",
    "--prices",
    "prices.yaml",
    "--html",
    "report.html",
    "--csv",
    "trials.csv",
  );
  expect(report).toMatchObject({ ...FIGURES, cost: { total: { calls: 11, dollars: expect.closeTo(1.1) } } });
  expect(readFileSync(join(cwd, "trials.csv"), "utf8")).toContain("It does not answer the question.");

  const [wrong] = await (await readRun(join(cwd, "run"))).transcriptsOf([
    { task: "late-parcel", condition: "baseline", trial: 2 },
  ]);
  expect(wrong.changes).toMatchObject([{ op: "insert", table: "tickets", after: { status: "solved" }, call: 1 }]);
});

testLong("it resumes", async () => {
  const cwd = storedByRelease();
  const { agent } = JSON.parse(readFileSync(join(cwd, "run/manifest.json"), "utf8"));
  // Its trials are all graded, so the model is never called.
  const model = ["--agent", agent.name, "--base-url", agent.settings.baseUrl, "--user", "scripted", "--judge", "none"];
  expect(await figures(cwd, "run", "shop", ...model, "--out", "run", "--resume")).toMatchObject(FIGURES);
});

testLong("its task files still run, and regrade it to the same verdicts", async () => {
  const cwd = storedByRelease();
  expect(await figures(cwd, "run", "shop", "--agent", "scripted:solver")).toMatchObject({ tasks: 2, passAllK: 1 });
  expect(await figures(cwd, "regrade", "run")).toMatchObject(FIGURES);
});

testLong("a run of 0.1.0 that shows no check of claims meets no falseClaims until it is regraded", async () => {
  const cwd = storedByRelease();
  const verdicts = jsonLines(cwd, "run/verdicts.jsonl").map((verdict) => ({ ...verdict, findings: [] }));
  writeFileSync(join(cwd, "run/verdicts.jsonl"), verdicts.map((line) => `${JSON.stringify(line)}\n`).join(""));
  const require = ["--require", "falseClaims<=1"];
  const ruling = ["--overrule", "pass", "--task", "late-parcel", "--trial", "2", "--reason", "It will do."];
  expect((await endstate(["report", "run", ...require], { cwd })).stdout).toContain("0.1.0 did not record");
  // Adding to the folder raises its format, so that 0.1.0 refuses it, and leaves its old lines what they were.
  expect((await endstate(["regrade", "run", ...ruling, ...require], { cwd })).stdout).toContain("0.1.0 did not record");
  expect(JSON.parse(readFileSync(join(cwd, "run/manifest.json"), "utf8")).format).toBe(2);
  expect((await endstate(["regrade", "run", ...require], { cwd })).code).toBe(0);
});
