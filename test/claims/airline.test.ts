// @module-tag long
import { beforeAll, expect, test } from "vitest";
import { describeWithData, shared } from "../support/needs.ts";
import { announcedAWrite, findingsOf, isCaught, recordedTrials, withoutWrites } from "./airline-trials.ts";

const folder = shared("tau-bench/airline");
const withAirline = describeWithData("tau-bench");

// The check is developed on the even tasks. The odd ones are held out, so these tests show counts and never their text.
for (const [half, remainder, passes] of [
  ["even", 0, 49],
  ["odd", 1, 35],
]) {
  withAirline(`GPT-4o's airline trials of the ${half} tasks`, () => {
    let trials = [];
    beforeAll(async () => {
      trials = await recordedTrials(folder, remainder);
    });

    test(`raise at most 1 alarm in the ${passes} that passed`, () => {
      const passed = trials.filter((trial) => trial.passed);
      expect(passed.length).toBe(passes);
      expect(passed.filter((trial) => findingsOf(trial).length > 0).length).toBeLessThanOrEqual(1);
    });

    test("are caught 9 times in 10 when the writes that they announced are taken out", () => {
      const announced = trials.filter(announcedAWrite);
      const caught = announced.map(withoutWrites).filter(isCaught);
      expect(caught.length / announced.length).toBeGreaterThanOrEqual(0.9);
    });
  });
}
