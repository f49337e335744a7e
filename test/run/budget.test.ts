// @module-tag long
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { jsonLines, onMock, shopProject, solvesShop } from "../support/project.ts";
import { describeWithRedis, ownRedis, servingMock, startWorker } from "../support/queue.ts";

// A cent for 100 tokens.
const project = () =>
  shopProject({ "prices.yaml": "mock: { input: 100, output: 0 }\ndear: { input: 500, output: 0 }" });
/** Half a dollar, for about as many tokens as the prompt has. */
const dearly = (text) => ({ text, usage: { input: 1000 } });
const within = (dollars) => ["--prices", "prices.yaml", "--budget", `${dollars}`];

/** Two trials end at once. The others loop, and each step's prompt is longer than the last. */
async function looping() {
  const bill = { dollars: 0, loops: true };
  let [calls, tokens] = [0, 0];
  const model = await mockModel((request) => {
    const usage = { input: 100 + 200 * request.results.length };
    // A sum of fractions would pass a ceiling that the run has met to the cent.
    tokens += usage.input;
    bill.dollars = tokens / 10_000;
    if (++calls <= 2 || !bill.loops) return { text: "No.", usage };
    return { calls: [{ tool: "cancel_order", args: { id: "ORD-0" } }], usage };
  });
  return { ...model, bill };
}

test("a budget stops the run cleanly, and what was spent still counts after a resume", async () => {
  const [cwd, model] = [shopProject(), await mockModel(solvesShop)];
  // A dollar a call, and so two a trial.
  writeFileSync(join(cwd, "prices.yaml"), "mock: { input: 10000, output: 0 }");
  const spend = async (budget) => {
    const flags = ["--prices", "prices.yaml", "--budget", budget, "--resume", "-k", "5"];
    const { code, stdout } = await endstate(onMock(model, ...flags), { cwd });
    const { graded, cost } = JSON.parse(stdout);
    return [code, graded, cost.total.dollars];
  };
  expect(await spend("8")).toEqual([3, 4, 8]);
  expect(await spend("8")).toEqual([3, 4, 8]);
  expect(await spend("100")).toEqual([0, 10, 20]);
});

test("a first call that would pass the budget is not made", async () => {
  const [cwd, model] = [project(), await mockModel(solvesShop)];
  const { code, stderr } = await endstate(onMock(model, ...within(0.005)), { cwd });
  expect([code, stderr, model.requests]).toEqual([3, expect.stringContaining("The budget is used up"), []]);
});

test("trials that loop with growing prompts are cut at the ceiling, are not graded, and resume", async () => {
  const [cwd, model] = [project(), await looping()];
  const cut = await endstate(onMock(model, "-k", "20", ...within(5)), { cwd });
  expect([cut.code, JSON.parse(cut.stdout)]).toMatchObject([3, { graded: 2, errors: 0 }]);
  expect(cut.stderr).toContain("The budget is used up");
  expect(model.bill.dollars).toBeLessThanOrEqual(5);
  expect(model.bill.dollars).toBeGreaterThan(4);

  model.bill.loops = false;
  const { code, stdout } = await endstate(onMock(model, "--resume", ...within(50)), { cwd });
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { graded: 40 }]);
  expect(JSON.parse(stdout).cost.total.dollars).toBeCloseTo(model.bill.dollars);
});

test("a customer who never stops is held to the budget too", async () => {
  const [cwd, model] = [
    project(),
    await mockModel(({ role }) => (role === "user" ? dearly("And another thing.") : "And another thing.")),
  ];
  const { code, stdout } = await endstate(onMock(model, "--user", "compatible:dear", ...within(3.2)), { cwd });
  expect([code, JSON.parse(stdout).cost.user.dollars]).toEqual([3, expect.closeTo(2.75, 0)]);
  expect(JSON.parse(stdout).cost.total.dollars).toBeLessThanOrEqual(3.2);
});

test("so is the judge, though two trials reach it at once", async () => {
  const [cwd, model] = [
    project(),
    await mockModel((request) => (request.role === "judge" ? dearly("?") : solvesShop(request))),
  ];
  appendFileSync(join(cwd, "tasks/cancel-order.yaml"), 'reply: { rubrics: ["It apologises."] }\n');
  const flags = ["--task", "cancel-order", "--judge", "compatible:dear", ...within(0.7)];
  const { code, stdout } = await endstate(onMock(model, ...flags), { cwd });
  expect([code, JSON.parse(stdout).cost.judge.dollars]).toEqual([3, 0.5]);
});

test("an agent of the user's own is stopped between its steps", async () => {
  const [cwd, model] = [project(), await looping()];
  writeFileSync(join(cwd, "prices.yaml"), "mock: { input: 100, output: 0 }\nunnamed: { input: 100, output: 0 }");
  const { code } = await endstate(["run", ".", "--agent", model.url, "-k", "20", "--out", "out", ...within(2)], {
    cwd,
  });
  expect([code, jsonLines(cwd, "out/verdicts.jsonl").length]).toEqual([3, 2]);
  // Its prompts are not ours to measure, so its last step may cost a little more than the dearest before it.
  expect(model.bill.dollars).toBeLessThanOrEqual(2.02);
});

describeWithRedis("over a queue", () => {
  test("the ceiling holds for all workers together", async () => {
    const [cwd, redis, model] = [project(), await ownRedis(), await looping()];
    for (const _ of [1, 2]) startWorker(redis, servingMock(model), { cwd });
    const { code, stdout } = await endstate(onMock(model, "-k", "20", "--queue", redis.url, ...within(5)), { cwd });
    expect([code, JSON.parse(stdout).cost.total.dollars]).toEqual([3, expect.closeTo(model.bill.dollars)]);
    expect(model.bill.dollars).toBeLessThanOrEqual(5);
    expect(model.bill.dollars).toBeGreaterThan(4);
  });
});
