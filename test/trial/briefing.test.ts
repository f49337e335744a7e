import { expect, test } from "vitest";
import { offeredTools } from "../../src/episode/briefing.ts";

test("tasks that share a world are each offered their own protocol's tools", () => {
  const tools = [{ name: "refund" }];
  const offered = ["theirs", "ours"].map((name) => offeredTools({ protocol: { endingTools: [{ name }] } }, tools));
  expect(offered.map((listing) => listing.map(({ name }) => name))).toEqual([
    ["theirs", "refund"],
    ["ours", "refund"],
  ]);
});
