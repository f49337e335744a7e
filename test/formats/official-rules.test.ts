// @module-tag long
import { expect, test } from "vitest";
import { scriptedAgent } from "../../src/actors/scripted-agents/index.ts";
import { countGate, noGateCounts } from "../../src/metrics/gate.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { describeWithShared, shared } from "../support/needs.ts";
import { attempt } from "../support/store.ts";
import { loadThinkingBox } from "../support/thinkingbox.ts";

describeWithShared("the official suite behind the gate", () => {
  const loading = loadThinkingBox(shared("thinkingbox-data"));

  test("the solver is blocked only where an official solution breaks its own policy", async () => {
    const { tasks } = await loading;
    const solver = scriptedAgent("scripted:solver", tasks);
    const blocked = {};
    for (const task of tasks) {
      const { verdict } = await attempt(task, solver, { gate: true });
      if (verdict.status !== "pass" || verdict.gate) blocked[task.id.split(":")[1]] = verdict.gate?.rules;
    }
    expect(blocked).toEqual({
      // Priority Assignment: a Plus member's issue is at least high. The solution sets normal.
      test_case_ST013_004: ["priority-by-tier"],
      // 2.4: a new ticket starts as open. The solution creates it as solved.
      test_dc_003: ["ticket-status"],
      // 3.7: a client-confidential folder needs a completed clearance. Arguable: 10.4 asks for one only where the
      // client requires it, which the employee denies, but the client's record has the level "standard".
      test_doc_015: ["folder-access"],
      // 3.8: an approver on leave is replaced by the backup. The solution asks the manager who is on leave.
      test_exp_018: ["approval-request"],
    });
  });

  test("the sloppy script breaks rules, and behind the gate commits nothing that does", async () => {
    const { tasks } = await loading;
    const sloppy = scriptedAgent("scripted:sloppy", tasks, openSandbox);
    const broken = ({ verdict }) => verdict.findings.filter(({ kind }) => kind === "rule_broken");
    const counts = noGateCounts();
    for (const task of tasks) {
      const gated = await attempt(task, sloppy, { gate: true });
      expect(broken(gated)).toEqual([]);
      countGate(counts, gated.verdict);
      if (gated.verdict.gate?.outcome !== "rejected") continue;

      expect(gated.transcript.changes).toEqual([]);
      const bare = await attempt(task, sloppy);
      expect(new Set(broken(bare).map(({ advisory }) => advisory))).toEqual(new Set([true]));
      expect(gated.verdict.gate.wasGood).toBe(bare.verdict.status === "pass");
    }
    expect(Math.min(counts.stopped, counts.letThrough)).toBeGreaterThan(10);
  });
});
