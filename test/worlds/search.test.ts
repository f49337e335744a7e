import { expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { searchPolicy } from "../../src/suites/companies/search/index.ts";
import { defineWorld } from "../../src/task/authoring.ts";
import { bareTask } from "../support/tasks.ts";

const knowledge = [
  { source: "Borrowing", text: "# Loans\nA book is lent for three weeks.\n# Renewals\nRenew a loan twice, online." },
  { source: "Charges", text: String.raw`# Late books\nFines are 20 cents a day.\n# Lost books\nPay for a new copy.` },
  { source: "meeting_rooms.md", text: "Cancellation is free until the day before." },
  ...Array.from({ length: 12 }, (_, at) => ({ source: `Branch ${at}`, text: `Opens at ${at} o'clock.` })),
];

async function search(args) {
  const world = defineWorld({ name: "library", tools: { searchPolicy }, knowledge });
  return (await (await openSandbox(bareTask(world))).call("searchPolicy", args, 1)).result.snippets;
}

test.each([
  ["Can I get my books renewed?", "Borrowing"],
  ["what is the fine", "Charges"],
  ["I am cancelling a room", "meeting_rooms.md"],
  ["borowing", "Borrowing"],
])("asking %j finds %s first", async (query, source) => {
  expect((await search({ query }))[0].source).toBe(source);
});

test("passages come back whole, once each, by rising distance", async () => {
  expect(await search({ query: "late or lost books" })).toEqual([
    { ...knowledge[1], score: 100, vector_distance: 0 },
    { ...knowledge[0], score: expect.any(Number), vector_distance: expect.toSatisfy((distance) => distance > 0) },
  ]);
});

test.each([
  [undefined, 3],
  [null, 3],
  [0, 3],
  ["1", 1],
  [50, 10],
])("max_results %j gives %i passages", async (max_results, count) => {
  expect(await search({ query: "branch opening", max_results })).toHaveLength(count);
});

test.each(["", "the", "zebra", "__proto__ constructor", "x".repeat(100_000)])(
  "query %# finds nothing",
  async (query) => {
    expect(await search({ query })).toEqual([]);
  },
);
