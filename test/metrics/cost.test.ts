import { join } from "node:path";
import { expect, test } from "vitest";
import { frontierOf } from "../../src/metrics/frontier.ts";
import { loadPrices } from "../../src/model/prices.ts";
import { scratch } from "../support/cli.ts";
import { summaryOf } from "../support/runs.ts";
import { near } from "../support/vectors.ts";

const pricesOf = (text) => loadPrices(join(scratch({ "prices.yaml": text }), "prices.yaml"));
const cached = { input: 3, cacheRead: 0, cacheWrite: 12_304, output: 550 };

test("field fault 13: cached tokens are charged once, by our list and by the user's", async () => {
  const prices = await pricesOf("mine: { input: 3, cacheWrite: 3.75, output: 15 }");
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
  await expect(pricesOf("mine:\n  input: 3\n  output: -1\n")).rejects.toThrow(/prices\.yaml:3.*output/);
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
