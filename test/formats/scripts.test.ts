// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithShared, shared } from "../support/needs.ts";

async function passedBy(agent) {
  const out = scratch();
  const { code, stdout } = await endstate([
    "run",
    shared("thinkingbox-data"),
    "--agent",
    agent,
    "-k",
    "1",
    "--out",
    out,
    "--json",
  ]);
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { tasks: 507, graded: 507, errors: 0 }]);
  const verdicts = readFileSync(join(out, "verdicts.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return verdicts.filter(({ status }) => status === "pass").map(({ task }) => task);
}

describeWithShared("the whole of ThinkingBox-Bench", () => {
  test("scripted:solver passes all 507 tasks", async () => {
    expect(await passedBy("scripted:solver")).toHaveLength(507);
  });

  test("scripted:idle passes exactly one", async () => {
    expect(await passedBy("scripted:idle")).toEqual(["sandbox_neobank_support_v1_group1.py:test_he_017"]);
  });
});
