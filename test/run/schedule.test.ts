import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Budget } from "../../src/run/budget.ts";
import { Capacity } from "../../src/run/capacity.ts";
import { runTrials } from "../../src/run/schedule.ts";
import { TrialTracker } from "../../src/run/tracker.ts";

const writer = { addTranscript() {}, addVerdict() {}, addUsage() {} };
const PASSED = { transcript: {}, verdict: { status: "pass" }, retry: false };

test("a call made just as a trial is admitted does not end the run with half of its budget left", async () => {
  const budget = new Budget(8, ({ dollars }) => dollars);
  const firstEnds = sleep(50);
  async function execute(attempt, { recordUsage }) {
    await firstEnds;
    if (attempt.trial > 1) await nextTick();
    recordUsage({ ...attempt, dollars: 1 });
    if (attempt.trial > 1) await sleep(5);
    recordUsage({ ...attempt, dollars: 1 });
    return PASSED;
  }
  const schedule = { tasks: ["a"], conditions: ["baseline"], k: 10, capacity: new Capacity(8), budget };
  expect(await runTrials(schedule, execute, { writer, tracker: new TrialTracker() })).toBe("budget");
  expect(budget.spent).toBe(8);
});

// How many finish depends on the order of the answers, which sockets do not keep. Here they come as they were asked for.
test("money that is short goes to finishing the older trials", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const budget = new Budget(500, ({ input }) => input / 100);
  async function execute(attempt, { reserve, recordUsage }) {
    // Two trials end at once. The others take ten steps, which cost 100 together.
    for (let step = 0; step < (attempt.trial <= 2 ? 1 : 10); step++) {
      const input = 100 + 200 * step;
      const release = await reserve({ role: "agent", model: "mock", characters: 3 * input });
      await nextTick();
      recordUsage({ ...attempt, role: "agent", input, cacheRead: 0, cacheWrite: 0, output: 0 });
      release();
    }
    return PASSED;
  }
  const tracker = new TrialTracker();
  const schedule = { tasks: ["a"], conditions: ["baseline"], k: 40, capacity: new Capacity(64), budget };
  expect(await runTrials(schedule, execute, { writer, tracker })).toBe("budget");
  expect(tracker.counts.pass).toBeGreaterThanOrEqual(2 + 3);
  expect(budget.spent).toBeLessThanOrEqual(500);
});
