// @module-tag long
import { expect, test } from "vitest";
import { throttleFor } from "../../src/model/throttle.ts";
import { localRunner } from "../../src/run/capacity.ts";
import { startEndstate } from "../support/cli.ts";
import { onMock, shopProject } from "../support/project.ts";
import { holdingModel, until } from "../support/queue.ts";

const answer = (runner, calls, status = "pass") => runner.execute({ calls, status }, { recordUsage() {} });
const callsModel = async ({ calls, status }, { recordUsage, onCall }) => {
  for (let call = 0; call < calls; call++) {
    recordUsage({});
    if (status === "pass") onCall?.();
  }
  return { verdict: { status } };
};

test("answers that lead to no tool call and no verdict make room for no more trials", async () => {
  const runner = localRunner(callsModel, true);
  await answer(runner, 10, "error");
  expect(runner.capacity.size).toBe(4);
  await answer(runner, 1, "fail");
  expect(runner.capacity.size).toBe(64);
});

test("while a model keeps up, more trials start without waiting for any to end", async () => {
  const model = await holdingModel();
  const { ended } = startEndstate(onMock(model, "-k", "150"), { cwd: shopProject() });
  await until(() => model.held.length === 300);
  model.release();
  expect(JSON.parse((await ended).stdout).graded).toBe(300);
});

test("the number of trials at once has a ceiling, and falls again while calls wait for the provider", async () => {
  const runner = localRunner(callsModel, true);
  await answer(runner, 5000);
  expect(runner.capacity.size).toBe(1000);

  const [throttle, leave] = [throttleFor("busy"), Array.from({ length: 300 }, () => new AbortController())];
  throttle.pause(60_000);
  for (const { signal } of leave) throttle.wait(signal).catch(() => {});
  await answer(runner, 5000);
  for (const waiter of leave) waiter.abort();
  expect(runner.capacity.size).toBe(64);
});

test("--concurrency is kept to", async () => {
  const runner = localRunner(callsModel, true, 3);
  await answer(runner, 100);
  expect(runner.capacity.size).toBe(3);
});
