import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { compareRuns } from "../../src/metrics/compare.ts";
import { estimate } from "../../src/metrics/intervals.ts";
import { pairedDifference, smallestDetectable, studentP, tasksNeeded } from "../../src/metrics/paired.ts";
import { regressionOf } from "../../src/metrics/regression.ts";
import { testLong } from "../support/needs.ts";
import { passing, summaryOf, tasksPassing } from "../support/runs.ts";
import { A, B, drawPasses, drawRate, near, range } from "../support/vectors.ts";

const compare = async (before, after, { was = {}, is = {} } = {}) =>
  compareRuns(await summaryOf(before, was), await summaryOf(after, is));
const ids = (pairs) => pairs.map(({ id }) => id);

describe("the paired difference", () => {
  test("gives the published vector, and with eight tasks trusts the sign-flip test", async () => {
    const { passAt1, sentence } = await compare(tasksPassing(B, 5), tasksPassing(A, 5));
    expect(passAt1).toMatchObject({
      ...{ before: near(0.45), after: near(0.625), difference: near(0.175), standardError: near(0.05901) },
      ...{ interval: range(0.035464, 0.314536), test: "sign-flip", pValue: 0.0625, real: false },
    });
    expect(passAt1.difference / passAt1.standardError).toEqual(near(2.965615));
    expect(studentP(2.965615, 7)).toEqual(near(0.020938));
    expect(estimate(B.map((passed) => ({ score: passed / 5 }))).standardError).toEqual(near(0.12956));
    expect(sentence).toBe(
      "The difference may be chance: pass@1 rose by 17.5 points on 8 tasks (p = 0.063). " +
        "It would take about 4 more tasks to tell.",
    );
  });

  test("plans as published", () => {
    expect([tasksNeeded(1 / 9, 0.03), tasksNeeded(0.04 + 0.2 / 5, 0.05)]).toEqual([969, 252]);
    expect([1, 20].map((n) => smallestDetectable(0.04 + 0.2 / n, 507))).toEqual([0.060954, 0.027822].map(near));
  });

  test.each([12, 60])(
    "between two runs of one agent on %i tasks, about one in twenty at most is called real",
    (tasks) => {
      const random = seededRandom("null");
      const real = Array.from({ length: 1000 }, () => {
        const rates = Array.from({ length: tasks }, () => drawRate(random));
        const scores = rates.map((rate) => ({
          score: (drawPasses(random, rate, 5) - drawPasses(random, rate, 5)) / 5,
        }));
        return pairedDifference(scores).real;
      });
      expect(real.filter(Boolean).length).toBeLessThanOrEqual(65);
    },
  );

  test("a gain in one family alone is not real, though the same gain in as many separate tasks is", async () => {
    const run = (passes, tagged) =>
      Object.fromEntries(
        Array.from({ length: 40 }, (_, at) => {
          const tags = tagged ? [`family:${Math.floor(at / 10)}`] : [];
          return [`t${at}`, { trials: passing(at < 10 ? passes : 1, 2), tags }];
        }),
      );
    expect((await compare(run(0, false), run(2, false))).sentence).toMatch(
      /^The difference is real: pass@1 rose by 25/,
    );
    expect((await compare(run(0, true), run(2, true))).sentence).toMatch(/may be chance.* 4 families.*in new families/);
  });

  test("says when an agent is as often right, but less dependable", async () => {
    const steady = tasksPassing([...Array(20).fill(4), ...Array(20).fill(0)], 4);
    expect((await compare(steady, tasksPassing(Array(40).fill(2), 4))).sentence).toBe(
      "There is no difference in pass@1 on 40 tasks. But pass^4 fell by 50.0 points, and that is real.",
    );
  });
});

describe("which tasks are paired", () => {
  test("names those that broke, were mended, or only moved", async () => {
    const { broke, mended, worse, better } = await compare(
      { a: "PPP", b: "PPP", c: "PFF", d: "PPF", e: "FFF", f: "PPP" },
      { a: "PPF", b: "FFF", c: "PPP", d: "PFF", e: "PFF", f: "PPP" },
    );
    expect([broke, mended, worse, better].map(ids)).toEqual([["b", "a"], ["c"], ["d"], ["e"]]);
  });

  test("with different k, uses the lower, and a short lucky streak is no mend", async () => {
    const found = await compare({ a: passing(19, 20), b: passing(2, 20) }, { a: "PPPPP", b: "PPPPP" });
    expect(found).toMatchObject({ k: 5, passAllK: { before: near(0.375), after: 1 } });
    expect(ids(found.mended)).toEqual(["b"]);
    expect(ids(found.better)).toEqual(["a"]);
    expect(found.caveats).toEqual([expect.stringContaining("differ in k")]);
  });

  test("leaves out a task whose content differs, but pairs one whose world's policy alone does", async () => {
    const found = await compare(
      { same: "P", edited: "P", retold: "F", gone: "P", lost: "P" },
      {
        ...{ same: "P", added: "P", lost: "E" },
        edited: { trials: "F", digest: "new" },
        retold: { trials: "P", digest: "new", ownDigest: "retold" },
      },
    );
    expect(found).toMatchObject({
      tasks: 2,
      leftOut: { onlyBefore: ["gone"], onlyAfter: ["added"], changed: ["edited"], ungraded: ["lost"] },
      caveats: [expect.stringContaining("is incomplete"), "The world's policy or knowledge differs for 1 task."],
    });
  });

  test("refuses runs with no task in common, and says why", async () => {
    await expect(compare({ a: "P" }, { b: "P" })).rejects.toThrow(/have no task in common\.$/);
    await expect(compare({ a: "P" }, { a: { trials: "P", digest: "x" } })).rejects.toThrow("content differs in 1 task");
    await expect(compare({ a: "P" }, { a: "E" })).rejects.toThrow("graded in both");
  });

  test("warns when only one of the runs had faults", async () => {
    const is = { manifest: { conditions: ["faults"] } };
    const { caveats } = await compare({ a: "P" }, { a: [{ status: "pass", condition: "faults" }] }, { is });
    expect(caveats).toEqual(["The condition differs: baseline before, faults after."]);
  });

  test("warns when the faults, the gate or the limits differ", async () => {
    const tasks = { a: [{ status: "pass", condition: "faults" }] };
    const under = (rate, gate, limits) => ({
      manifest: { conditions: ["faults"], options: { faults: { kinds: ["500"], rate }, gate }, limits },
    });
    expect((await compare(tasks, tasks, { was: under(0.5), is: under(0.1, true, { steps: 9 }) })).caveats).toEqual([
      "The mix of faults differs: 500 at a rate of 0.5 before, 500 at a rate of 0.1 after.",
      "The gate differs: off before, on after.",
      'The set of limits differs: {} before, {"steps":9} after.',
    ]);
  });

  test("refuses an unfinished fail-fast run, whose settled tasks are its worst", async () => {
    const is = { manifest: { failFast: true, k: 3 } };
    await expect(compare({ a: "PPP", b: "PPP" }, { a: "P", b: "F" }, { is })).rejects.toThrow("unfinished --fail-fast");
  });

  test("a fail-fast run is compared on k of k alone, and only at its own k", async () => {
    const is = { manifest: { failFast: true } };
    expect(await compare({ a: "PPP", b: "PPP" }, { a: "PPP", b: "F" }, { is })).toMatchObject({
      passAt1: null,
      passAllK: { before: 1, after: 0.5 },
      broke: [{ id: "b" }],
    });
    await expect(compare({ a: "PP" }, { a: "PPP", b: "F" }, { is })).rejects.toThrow("different k");
  });
});

describe("a regression on these very tasks", () => {
  const pair = (id, before, after, k) => ({
    id,
    before: { passed: before, failed: k - before },
    after: { passed: after, failed: k - after },
  });

  test("for one task is Fisher's exact test", () => {
    expect(regressionOf([pair("a", 5, 0, 5)])).toEqual({ regressed: true, pValue: near(1 / 252), tasks: ["a"] });
    expect(regressionOf([pair("a", 5, 3, 5)])).toEqual({ regressed: false, pValue: near(56 / 252), tasks: [] });
  });

  test("one broken task is not hidden by gains elsewhere", () => {
    const gains = Array.from({ length: 30 }, (_, at) => pair(`t${at}`, 10, 13, 20));
    expect(regressionOf([...gains, pair("broken", 20, 2, 20)])).toMatchObject({ regressed: true, tasks: ["broken"] });
  });

  testLong("is seldom found in a plain rerun, and mostly found when a tenth of the passes are lost", () => {
    const random = seededRandom("rerun");
    const share = (kept) => {
      const found = Array.from({ length: 400 }, () => {
        const rates = Array.from({ length: 50 }, () => drawRate(random));
        const draw = (rate) => drawPasses(random, rate, 20);
        return regressionOf(rates.map((rate, at) => pair(`${at}`, draw(rate), draw(rate * kept), 20))).regressed;
      });
      return found.filter(Boolean).length / found.length;
    };
    expect(share(1)).toBeLessThan(0.08);
    expect(share(0.9)).toBeGreaterThan(0.8);
  });
});
