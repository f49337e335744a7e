import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Budget } from "../../src/run/budget.ts";
import { Capacity } from "../../src/run/capacity.ts";
import { runTrials } from "../../src/run/schedule.ts";
import { TrialTracker } from "../../src/run/tracker.ts";

test("a call made just as a trial is admitted does not end the run with half of its budget left", async () => {
  const budget = new Budget(8, ({ dollars }) => dollars);
  const writer = { addTranscript() {}, addVerdict() {}, addUsage() {} };
  const firstEnds = sleep(50);
  async function execute(attempt, { recordUsage }) {
    await firstEnds;
    if (attempt.trial > 1) await nextTick();
    recordUsage({ ...attempt, dollars: 1 });
    if (attempt.trial > 1) await sleep(5);
    recordUsage({ ...attempt, dollars: 1 });
    return { transcript: {}, verdict: { status: "pass" }, retry: false };
  }
  const schedule = { tasks: ["a"], conditions: ["baseline"], k: 10, capacity: new Capacity(8), budget };
  expect(await runTrials(schedule, execute, { writer, tracker: new TrialTracker() })).toBe("budget");
  expect(budget.spent).toBe(8);
});
