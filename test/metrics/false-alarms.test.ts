// @module-tag long
import { expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { compareRuns } from "../../src/metrics/compare.ts";
import { summaryOf } from "../support/runs.ts";

const RERUNS = 2000;

/** How often `compare` and `no-regression` raise an alarm, when each task's chance of a pass falls by `fall`. */
async function alarms({ tasks, k, fall = 0, reruns = RERUNS }) {
  const random = seededRandom(`alarms ${tasks} ${k}`);
  const template = await summaryOf({ a: "P".repeat(k) });
  const run = (less) => ({
    ...template,
    byTask: Array.from({ length: tasks }, (_, at) => {
      const passed = Array.from({ length: k }, () => random.chance(0.55 + (0.4 * at) / tasks - less)).filter(
        Boolean,
      ).length;
      return { ...template.byTask[0], id: `t${at}`, passed, failed: k - passed };
    }),
  });
  const compared = Array.from({ length: reruns }, () => compareRuns(run(0), run(fall)));
  const share = (alarmed) => compared.filter(alarmed).length / reruns;
  return {
    compare: share(({ passAt1, passAllK }) => passAt1.real || passAllK.real),
    noRegression: share(({ regression }) => regression.regressed),
  };
}

test.each([
  { tasks: 60, k: 5 },
  { tasks: 8, k: 20 },
  { tasks: 3, k: 50 },
])("an unchanged agent raises an alarm at most one time in 20: $tasks tasks, k = $k", async (size) => {
  const { compare, noRegression } = await alarms(size);
  // Two standard errors of the simulation itself.
  expect(Math.max(compare, noRegression)).toBeLessThan(0.05 + 2 * Math.sqrt((0.05 * 0.95) / RERUNS));
});

test("a fall of 15 points on 60 tasks is still found nine times in ten", async () => {
  const { compare, noRegression } = await alarms({ tasks: 60, k: 5, fall: 0.15, reruns: 200 });
  expect(Math.min(compare, noRegression)).toBeGreaterThan(0.9);
});
