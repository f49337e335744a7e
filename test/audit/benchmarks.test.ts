// @module-tag long
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { describeWithData, shared } from "../support/needs.ts";

async function check(suite) {
  const { code, stdout } = await endstate(["check", shared(suite), "--json"]);
  const { tasks, problems } = JSON.parse(stdout);
  const tasksWith = (kind) => problems.filter((problem) => problem.kind === kind).map(({ task }) => task);
  return { code, tasks, tasksWith };
}

describeWithData("thinkingbox-data", "tau-bench")("check on the benchmarks", () => {
  test("names the one ThinkingBox task that an idle agent passes, and e-mails that must go in order", async () => {
    const { code, tasks, tasksWith } = await check("thinkingbox-data");
    expect([code, tasks]).toEqual([0, 507]);
    expect(tasksWith("idle_passes")).toEqual(["sandbox_neobank_support_v1_group1.py:test_he_017"]);
    expect(tasksWith("order_dependent")).toContain("sandbox_neobank_support_v1_group1.py:test_ie_001");
  });

  test("finds the 19 airline tasks that an idle agent passes", async () => {
    expect((await check("tau-bench")).tasksWith("idle_passes")).toHaveLength(19);
  });
});
