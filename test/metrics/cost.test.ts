import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { frontierOf } from "../../src/metrics/frontier.ts";
import { loadPrices } from "../../src/model/prices.ts";
import { Budget } from "../../src/run/budget.ts";
import { scratch } from "../support/cli.ts";
import { summaryOf } from "../support/runs.ts";
import { near } from "../support/vectors.ts";

const pricesOf = (text) => loadPrices(join(scratch({ "prices.yaml": text }), "prices.yaml"));
const cached = { input: 3, cacheRead: 0, cacheWrite: 12_304, output: 550 };

test("field fault 13: cached tokens are charged once, by our list and by the user's", async () => {
  const prices = pricesOf("mine: { input: 3, cacheWrite: 3.75, output: 15 }");
  for (const model of ["compatible:mine", "anthropic:claude-sonnet-4-5"]) {
    const { cost } = await summaryOf({ a: "P" }, { prices, usage: [{ model, ...cached }] });
    expect(cost.total).toEqual({ calls: 1, tokens: cached, dollars: near(0.054399) });
  }
});

test("field fault 13: an unknown price is unknown, not zero", async () => {
  const usage = [{ dollars: 2 }, { role: "judge", model: "compatible:home-made", input: 10 }];
  expect((await summaryOf({ a: "P" }, { usage })).cost).toMatchObject({
    ...{ agent: { dollars: 2 }, judge: { dollars: null }, total: { dollars: null } },
    ...{ unpriced: ["compatible:home-made"], perTrial: 2 },
  });
});

test("a slip in the prices file is named", async () => {
  expect(() => pricesOf("mine:\n  input: 3\n  output: -1\n")).toThrow(/prices\.yaml:3.*output/);
});

test("the unit costs are the agent's alone, with its abandoned attempts", async () => {
  const usage = [{ dollars: 5 }, { dollars: 1, attempt: 2 }, { role: "user", dollars: 3 }];
  expect((await summaryOf({ a: "PP", b: "PF" }, { usage })).cost).toMatchObject({
    ...{ total: { dollars: 9 }, user: { dollars: 3 } },
    ...{ perTrial: 1.5, perSuccess: 2, perDependableTask: 6 },
  });
  expect((await summaryOf({ a: "FF" }, { usage })).cost).toMatchObject({ perSuccess: null, perDependableTask: null });
});

test("the frontier holds the runs that no other beats, at the least k, and says why a run is left out", async () => {
  const run = (tasks, dollars) => summaryOf(tasks, { usage: dollars ? [{ dollars }] : [] });
  const runs = await Promise.all([
    run({ a: "PP", b: "FF" }, 4),
    run({ a: "PPPP", b: "PPPP" }, 80),
    run({ a: "PP", b: "PF" }, 8),
    run({ a: "PP", b: "PP" }),
    run({ a: "PP", b: "PE" }, 1),
    run({ a: "PP", c: "PP" }, 1),
  ]);
  const { k, points } = frontierOf(runs);
  expect(k).toBe(2);
  expect(points.map(({ onFrontier, leftOut }) => leftOut ?? onFrontier)).toEqual([
    ...[true, true, false],
    ...["cost unknown", "incomplete", "other tasks"],
  ]);
});

test("trials that a lower k set aside, and the confidence question, are paid for but are no cost of a trial", async () => {
  const usage = [{ dollars: 1 }, { dollars: 4, trial: 2 }, { dollars: 2, asked: "confidence" }];
  const { cost } = await summaryOf({ a: "PP" }, { usage, manifest: { k: 1 } });
  expect(cost).toMatchObject({ total: { dollars: 7 }, perTrial: 1 });
});

test("an agent that leaves usage unreported has an unknown cost, unless the trial was cut short", async () => {
  const manifest = { agent: { name: "./agent.ts", kind: "custom" } };
  const costOf = async (trials, usage) => (await summaryOf({ a: trials }, { manifest, usage })).cost;
  const unknown = { agent: { dollars: null }, total: { dollars: null }, perTrial: null };
  expect(await costOf("PP", [{ role: "user", dollars: 1 }])).toMatchObject({ ...unknown, unreported: 2 });
  expect(await costOf("PP", [{ dollars: 1 }, { dollars: 1 }])).toMatchObject({ ...unknown, unreported: 1 });
  expect(await costOf("PP", [{ dollars: 1 }, { dollars: 0, trial: 2 }])).toMatchObject({ perTrial: 0.5 });
  const timedOut = { status: "fail", facts: { ending: "time_limit" } };
  expect(await costOf(["P", timedOut], [{ dollars: 1 }])).toMatchObject({ unreported: 0, total: { dollars: 1 } });
});

test("a run that had an easier test is kept off the frontier", async () => {
  const run = (fields, manifest = {}) =>
    summaryOf({ a: [{ status: "pass", ...fields }] }, { manifest, usage: [{ dollars: 1, ...fields }] });
  const faulted = (rate) =>
    run({ condition: "faults" }, { conditions: ["faults"], options: { faults: { kinds: ["500"], rate } } });
  const leftOut = async (...runs) => frontierOf(await Promise.all(runs)).points.map((point) => point.leftOut);
  expect(await leftOut(faulted(0.5), faulted(0.5), faulted(0.1))).toEqual([null, null, "other faults"]);
  expect(await leftOut(run({}), run({ stateOnly: true }))).toEqual([null, "other grading"]);
});

describe("a budget", () => {
  const spend = (budget, trials, dollars) => {
    for (let trial = 1; trial <= trials; trial++) budget.charge({ task: "a", condition: "baseline", trial, dollars });
    return budget;
  };
  const budgetOf = (dollars) => new Budget(dollars, (usage) => usage.dollars ?? 0);

  test("starts a trial only if that one fits too", () => {
    expect(spend(budgetOf(2), 6, 0.3).admits({ running: 0, finished: 6 })).toBe(false);
    expect(spend(budgetOf(2), 5, 0.3).admits({ running: 0, finished: 5 })).toBe(true);
    expect(spend(budgetOf(2), 5, 0.3).admits({ running: 1, finished: 5 })).toBe(false);
    expect(spend(budgetOf(0.3), 2, 0.1).admits({ running: 0, finished: 2 })).toBe(true);
  });

  test("carries on after a kill that left many trials paid for and one finished", () => {
    expect(spend(budgetOf(50), 100, 0.3).admits({ running: 0, finished: 1 })).toBe(true);
  });
});
