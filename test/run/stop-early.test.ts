// @module-tag long
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { EarlyStop } from "../../src/metrics/early-stop.ts";
import { passAtK, passHatK } from "../../src/metrics/estimators.ts";
import { parseRequirements } from "../../src/metrics/require.ts";
import { endstate, scratch } from "../support/cli.ts";
import { drive, mean, simulate } from "../support/early-stop.mjs";
import { jsonLines } from "../support/project.ts";

test("a figure is decided as the full run would decide it", () => {
  const k = 4;
  const figures = { "pass@1": [passAtK, 1], "pass@3": [passAtK, 3], "pass^2": [passHatK, 2], passAllK: [passHatK, k] };
  const results = fc.array(fc.array(fc.boolean(), { minLength: k, maxLength: k }), { minLength: 1, maxLength: 12 });
  const bar = fc.tuple(fc.constantFrom(...Object.keys(figures)), fc.constantFrom(">=", ">", "<", "<=", "="), fc.nat(8));
  fc.assert(
    fc.property(results, bar, (trials, [name, sign, eighths]) => {
      const [requirement] = parseRequirements([`${name}${sign}${eighths / 8}`]);
      const tasks = trials.map((_, at) => ({ id: String(at), ownDigest: "" }));
      const early = new EarlyStop({ requirements: [requirement], tasks, k, margin: 0.05 });
      drive(early, (task, trial) => trials[task][trial - 1], seededRandom(1));
      const [estimator, draws] = figures[name];
      const inFull = mean(trials.map((one) => estimator(one.filter(Boolean).length, k, draws)));
      expect(early.assess(requirement).met).toBe(requirement.holds(inFull));
    }),
    { numRuns: 400 },
  );
});

test.each([
  ["unchanged", (failed) => failed <= 0.1],
  ["a fall of 5 points", (failed) => failed >= 0.9],
  ["one task collapses", (failed) => failed >= 0.9],
])("no-regression on 507 tasks takes under a tenth of the trials: %s", (change, isRight) => {
  const { used, failed } = simulate({ tasks: 507, change, jobs: 10 });
  expect(used).toBeLessThan(0.1);
  expect(failed).toSatisfy(isRight);
});

const project = (more = {}) =>
  scratch({
    "endstate.config.mjs": `import { defineSuite, defineWorld } from "endstate";
      export default defineSuite({ worlds: [defineWorld({ name: "desk" })] });`,
    "tasks/all.json": JSON.stringify(
      Array.from({ length: 40 }, (_, at) => ({
        id: `t${at}`,
        user: { says: `t${at}` },
        reply: { mentions: ["yes"], ...more[at] },
      })),
    ),
  });

/** An agent that answers over HTTP, and gets the tasks in `broken` wrong. */
async function agent() {
  const broken = new Set();
  const server = createServer(async (request, response) => {
    const { message } = await json(request);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ text: broken.has(message) ? "no" : "yes", done: true }));
  });
  await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
  onTestFinished(() => server.close());
  const run = async (cwd, ...flags) => {
    const url = `http://127.0.0.1:${server.address().port}/turn`;
    const { code, stdout, stderr } = await endstate(["run", ".", "--agent", url, "-k", "8", "--json", ...flags], {
      cwd,
    });
    return { code, stderr, ...(stdout && JSON.parse(stdout)) };
  };
  return { broken, run };
}

test("a pull request stops early, says what it showed, and resumes to the full k", async () => {
  const [cwd, { broken, run }] = [project(), await agent()];
  const check = ["--baseline", "base", "--require", "no-regression"];
  await run(cwd, "--out", "base");

  const same = await run(cwd, "--out", "same", ...check, "--stop-early", "--junit", "junit.xml");
  expect(same).toMatchObject({ code: 0, passAt1: null, passAllK: null, stoppedEarly: { margin: 0.05 } });
  expect(same.requirements[0].found).toMatch(/^no fall of over 5 points on 40 tasks/);
  expect(same.graded).toBe(jsonLines(cwd, "same/verdicts.jsonl").length);
  expect(same.graded).toBeLessThan(320);
  expect(readFileSync(join(cwd, "junit.xml"), "utf8")).toMatch(/Stopped early after \d+ of 320 trials/);

  const other = await endstate(["report", "same", "--require", "pass^8>=50%", "--html", "r.html"], { cwd });
  expect([other.code, other.stdout]).toEqual([1, expect.stringMatching(/withheld.*stopped early, before/s)]);
  const asBaseline = await run(cwd, "--baseline", "same");
  expect([asBaseline.code, asBaseline.stderr]).toEqual([2, expect.stringContaining("--resume")]);
  expect(await run(cwd, "--out", "same", "--resume")).toMatchObject({ graded: 320, passAt1: 1, stoppedEarly: null });

  broken.add("t39");
  const fell = await run(cwd, "--out", "fell", ...check, "--stop-early");
  expect([fell.code, fell.requirements[0].found]).toEqual([1, expect.stringMatching(/fell .* t39$/)]);
  const again = await run(cwd, "--only-failed", "fell");
  expect(again.byTask.map(({ id, failed }) => [id, failed])).toEqual([["t39", 8]]);
});

test("a rubric that nobody reads holds back a requirement, though the figure is decided before its task", async () => {
  const [cwd, { run }] = [project({ 39: { rubrics: ["Is it polite?"] } }), await agent()];
  const flags = ["--require", "pass@1>=1%", "--stop-early", "--concurrency", "1"];
  expect(await run(cwd, ...flags)).toMatchObject({ code: 1, graded: 5 });
  expect(await run(cwd, ...flags, "--judge", "none")).toMatchObject({ code: 0, graded: 4 });
});
