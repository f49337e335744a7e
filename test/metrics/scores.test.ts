import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { passAtK, passHatK, plugInPassHatK } from "../../src/metrics/estimators.ts";
import { estimate, taskInterval, wilson } from "../../src/metrics/intervals.ts";
import { scoresOf } from "../../src/metrics/scores.ts";
import { passing, summaryOf, tasksPassing, wrongStatus } from "../support/runs.ts";
import { A, drawPasses, drawRate, near, range } from "../support/vectors.ts";

describe("estimators", () => {
  test.each([
    [5, 3, 1, 0.6, 0.6, 0.6],
    [5, 3, 2, 0.9, 0.3, 0.36],
    [5, 3, 3, 1, 0.1, 0.216],
    [5, 3, 4, 1, 0, 0.1296],
    [20, 15, 5, 0.999936, 0.193692, 0.237305],
    [20, 19, 20, 1, 0, 0.358486],
    [20, 20, 20, 1, 1, 1],
    [20, 0, 5, 0, 0, 0],
  ])("n = %i, c = %i, k = %i gives the published values", (n, c, k, ...expected) => {
    expect([passAtK(c, n, k), passHatK(c, n, k), plugInPassHatK(c, n, k)]).toEqual(expected.map(near));
  });

  test("pass^k is at most the plug-in, which is at most pass@k, at any size", () => {
    const counts = fc.integer({ min: 1, max: 2000 });
    const cases = counts.chain((n) => fc.tuple(fc.constant(n), fc.nat(n), fc.integer({ min: 1, max: n })));
    fc.assert(
      fc.property(cases, ([n, c, k]) => {
        expect(passHatK(c, n, k)).toBeLessThanOrEqual(plugInPassHatK(c, n, k) + 1e-12);
        expect(plugInPassHatK(c, n, k)).toBeLessThanOrEqual(passAtK(c, n, k) + 1e-12);
      }),
    );
  });

  test("the lower bounds equal ThinkingBox's figures, which count errors as failures", async () => {
    const summary = await summaryOf({
      a: passing(20, 20),
      b: passing(13, 20),
      c: `${passing(2, 17)}EEE`,
      d: passing(0, 20),
    });
    const at = (curve) => [1, 5, 10, 20].map((k) => curve[k - 1]);
    expect(at(summary.passAt)).toEqual([0.4375, 0.611503483, 0.6907894737, 0.75].map(near));
    expect(at(summary.plugInPassHat)).toEqual([0.4375, 0.2790097656, 0.2533656859, 0.2500453114].map(near));
    expect((await summaryOf(tasksPassing([3, 4, 1], 4))).passAt1).toEqual(near(0.6666666667));
  });
});

describe("intervals", () => {
  test.each([
    ["pass^1", passHatK, 1, 0.625, 0.138551, 0.297379, 0.952621],
    ["pass^2", passHatK, 2, 0.5, 0.161466, 0.118192, 0.881808],
    ["pass^3", passHatK, 3, 0.4375, 0.171065, 0.032994, 0.842006],
    ["pass@2", passAtK, 2, 0.75, 0.130931, 0.440398, 1],
  ])("%s takes the task as the unit", (_, estimator, k, mean, standardError, low, high) => {
    const scores = A.map((passed) => ({ score: estimator(passed, 5, k) }));
    expect(estimate(scores)).toMatchObject({ mean: near(mean), standardError: near(standardError) });
    expect(taskInterval(scores)).toEqual(range(low, high));
  });

  test("tasks of one family count as one piece of evidence", async () => {
    const family = (at) => `family:${Math.floor(at / 3)}`;
    const scores = A.map((passed, at) => ({ score: passed / 5, family: family(at) }));
    expect(estimate(scores).standardError).toEqual(near(0.218325));
    const tasks = Object.fromEntries(A.map((c, at) => [`t${at}`, { trials: passing(c, 5), tags: [family(at)] }]));
    const summary = await summaryOf(tasks);
    expect(summary).toMatchObject({ units: 3, intervals: { passAt1: range(0, 1) } });
    expect(summary.byTag[0].intervals.passAt1.low).toBeGreaterThan(0.6);
  });

  test.each([
    [20, 20, 0.838875, 1],
    [15, 20, 0.531299, 0.888138],
    [0, 5, 0, 0.434482],
  ])("a single task with %i of %i gets Wilson's interval", async (passed, k, low, high) => {
    expect((await summaryOf({ only: passing(passed, k) })).intervals.passAt1).toEqual(range(low, high));
  });

  test("equal scores do not give an interval of no width", async () => {
    expect(wilson(1, 8)).toEqual(range(0.675592, 1));
    expect((await summaryOf(tasksPassing(Array(8).fill(3), 3))).intervals.passAt1).toEqual(range(0.675592, 1));
  });

  test.each([
    [507, 20],
    [50, 4],
  ])(
    "with %i tasks of %i trials, the 95% interval covers the truth 93 to 97% of the time",
    (count, k) => {
      const random = seededRandom("coverage");
      const runs = 1000;
      let covered = 0;
      for (let run = 0; run < runs; run++) {
        const scores = Array.from({ length: count }, () => ({ score: drawPasses(random, drawRate(random), k) / k }));
        const { low, high } = taskInterval(scores);
        covered += Number(low <= 0.5 && 0.5 <= high);
      }
      expect(covered / runs).toBeGreaterThanOrEqual(0.93);
      expect(covered / runs).toBeLessThanOrEqual(0.97);
    },
    30_000,
  );

  test("with 40 families of unequal size it covers as often, where ignoring the families would not", () => {
    const random = seededRandom("families");
    const runs = 1000;
    const covered = { grouped: 0, ungrouped: 0 };
    for (let run = 0; run < runs; run++) {
      const scores = Array.from({ length: 40 }, (_, at) => {
        const rate = drawRate(random);
        return Array.from({ length: 8 + (at % 9) }, () => ({
          score: drawPasses(random, rate, 5) / 5,
          family: `${at}`,
        }));
      }).flat();
      const covers = ({ low, high }) => Number(low <= 0.5 && 0.5 <= high);
      covered.grouped += covers(taskInterval(scores));
      covered.ungrouped += covers(taskInterval(scores.map(({ score }) => ({ score }))));
    }
    expect(covered.grouped / runs).toBeGreaterThanOrEqual(0.93);
    expect(covered.grouped / runs).toBeLessThanOrEqual(0.97);
    expect(covered.ungrouped / runs).toBeLessThan(0.6);
  });
});

describe("a run's summary", () => {
  test("is plain JSON with the contract's fields", async () => {
    const summary = await summaryOf(tasksPassing(A, 5));
    expect(summary).toMatchObject({
      ...{ tasks: 8, k: 5, planned: 40, graded: 40, errors: 0, complete: true, passedAllK: 3 },
      ...{ passAt1: near(0.625), passAtK: 0.875, passAllK: 0.375, survival: near(0.6), rerunNoise: near(0.055902) },
      passHat: [0.625, 0.5, 0.4375, 0.4, 0.375].map(near),
      intervals: { passAt1: range(0.297379, 0.952621) },
      cost: null,
      profile: null,
    });
    expect(JSON.parse(JSON.stringify(summary))).toEqual(summary);
  });

  test("has the figures of each world and each tag", async () => {
    const { byWorld, byTag } = await summaryOf({
      a: { trials: "PP", world: "shop", tags: ["refund"] },
      b: { trials: "PF", world: "hotel", tags: ["refund", "hard"] },
      c: { trials: "FF", world: "hotel" },
    });
    const brief = ({ name, tasks, passAt1, passAllK }) => [name, tasks, passAt1, passAllK];
    expect([...byWorld, ...byTag].map(brief)).toEqual([
      ["shop", 1, 1, 1],
      ["hotel", 2, 0.25, 0],
      ["refund", 2, 0.75, 0.5],
      ["hard", 1, 0.5, 0],
    ]);
  });

  test("field fault 9: one pass among errors is neither 100% nor 0%, and both bounds are given", async () => {
    expect(await summaryOf({ a: "PEEE" })).toMatchObject({
      ...{ complete: false, planned: 4, graded: 1, errors: 3, failed: 0, incompleteTasks: 1 },
      ...{ passAt1: 0.25, passAllK: 0, passedAllK: 0, survival: null },
      bounds: { passAt1: { low: 0.25, high: 1 }, passAtK: { low: 1, high: 1 }, passAllK: { low: 0, high: 1 } },
      errorCauses: [{ cause: "The provider answered 500.", trials: 3 }],
    });
  });

  test("keeps a task that was never tried, and has no score when nothing was graded", async () => {
    expect(await summaryOf({ a: "PP", b: "" })).toMatchObject({ tasks: 2, pending: 2, passAllK: 0.5, complete: false });
    expect(await summaryOf({ a: "EE" })).toMatchObject({ passAt1: null, passAllK: null, passHat: [null, null] });
  });

  test("however the ungraded trials turn out, the figures stay within the bounds", () => {
    const task = fc.array(fc.record({ passes: fc.boolean(), graded: fc.boolean() }), { minLength: 4, maxLength: 4 });
    const scores = (tasks) => {
      const tally = (trials) => ({
        passed: trials.filter((t) => t.passes).length,
        failed: trials.filter((t) => !t.passes).length,
      });
      return scoresOf(
        tasks.map((trials) => ({ tags: [], errors: 0, ...tally(trials) })),
        { k: 4 },
      );
    };
    fc.assert(
      fc.property(fc.array(task, { minLength: 1 }), (tasks) => {
        const [whole, part] = [scores(tasks), scores(tasks.map((trials) => trials.filter(({ graded }) => graded)))];
        for (const name of ["passAt1", "passAtK", "passAllK"]) {
          expect(part[name] ?? 0).toBeLessThanOrEqual(whole[name]);
          expect(part.bounds[name].high).toBeGreaterThanOrEqual(whole[name]);
        }
      }),
    );
  });

  test("under fail-fast, gives k of k and withholds what stopping early would bias", async () => {
    const options = { manifest: { failFast: true }, usage: [{ dollars: 2 }] };
    expect(await summaryOf({ a: "PPP", b: "F", c: "PF", d: "PPP" }, options)).toMatchObject({
      ...{ complete: true, skipped: 3, pending: 0, passAllK: 0.5, passAt1: null, passAtK: null, survival: null },
      passHat: [null, null, 0.5],
      plugInPassHat: [null, null, null],
      failures: { wrongValues: null, endedClean: null },
      cost: { total: { dollars: 2 }, perTrial: null, perDependableTask: null },
    });
    expect(await summaryOf({ a: "PPP", b: "PE" }, options)).toMatchObject({ complete: false, pending: 1 });
  });

  test("gives a lenient score beside the official one, but not for a trial that also missed a rubric", async () => {
    const equivalent = { status: "fail", equivalent: true, findings: [wrongStatus] };
    const alsoRude = { ...equivalent, findings: [wrongStatus, { kind: "reply", by: "judge", message: "No." }] };
    expect(await summaryOf({ a: ["P", equivalent], b: ["P", alsoRude] })).toMatchObject({
      passAt1: 0.5,
      lenient: { equivalent: 1, passAt1: 0.75, passAllK: 0.5 },
    });
  });

  test("counts a person's ruling in place of the verdict, and says how often the two agree", async () => {
    const ruling = (trial, status) => ({ task: "a", trial, status, source: "ruling" });
    const later = [ruling(1, "pass"), ruling(2, "fail"), ruling(3, "fail"), ruling(3, "pass"), ruling(4, "pass")];
    expect(await summaryOf({ a: "PPFFP" }, { later })).toMatchObject({
      passed: 4,
      agreement: { rulings: 4, agreed: 1, share: 0.25, falsePasses: 1, falseFails: 2 },
    });
  });
});
