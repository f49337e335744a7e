import { expect, test, vi } from "vitest";
import { existingTool } from "../../src/gate/index.ts";
import {
  drafted,
  gateOn,
  onBothDatabases,
  refund,
  rule,
  rulesOf,
  shopWith,
  stagesOf,
  submitted,
  timePasses,
} from "./support.ts";

const CLAIM = "Your refund of $20 has been issued.";
const down = () => Promise.reject(new Error("503 from postgres://me:hunter2hunter2@localhost/pay"));

onBothDatabases("the outbox", (newDatabase) => {
  const open = async (options) => gateOn(await newDatabase(), options);

  test("a failed send is tried again under the same id, and nothing overtakes it", async () => {
    const [payment, email] = [vi.fn().mockImplementationOnce(down).mockResolvedValue({ charge: 7 }), vi.fn()];
    const { gate } = await open({ senders: { payment, email } });
    const first = await submitted(gate, "a", refund(20), ["email", { to: "x" }]);
    expect([first.done, stagesOf(first)]).toEqual([false, ["verified", "attempted", "intended"]]);
    expect(JSON.stringify(first)).not.toContain("hunter2");
    expect(await gate.outbox()).toMatchObject([{ stage: "attempted", tries: 1 }, { stage: "intended" }]);

    timePasses(10);
    await gate.sweep();
    const later = await gate.receipt("a");
    expect([later.done, stagesOf(later), later.effects[1].result]).toEqual([
      false,
      ["verified", "accepted", "accepted"],
      { charge: 7 },
    ]);
    expect(payment.mock.calls.map(([, { id }]) => id)).toEqual([first.effects[1].id, first.effects[1].id]);
    timePasses(9000);
    await gate.sweep();
    expect([await gate.outbox(), payment.mock.calls.length, email.mock.calls.length]).toEqual([[], 2, 1]);
  });

  test("a gate without the sender leaves the effect to one that has it", async () => {
    const { gate, database } = await open({ senders: {} });
    expect((await submitted(gate, "a", refund(20))).unconfirmed[0]).toContain('no sender for "payment"');
    const host = await gateOn(database, { sweepSeconds: 0.02 });
    await vi.waitFor(async () => expect((await gate.receipt("a")).done).toBe(true), { timeout: 60_000 });
    expect(host.sent).toHaveLength(1);
  });

  test("a reply may claim only what is verified", async () => {
    let arrived = false;
    const { gate } = await open({ senders: { payment: { send() {}, verify: () => arrived } } });
    const draft = await drafted(gate, "a", refund(20));
    expect(await draft.checkReply(CLAIM)).toMatchObject([
      { kind: "false_claim", message: expect.stringContaining("Nothing has been committed") },
    ]);
    await draft.submit();
    expect(await draft.checkReply(CLAIM)).toMatchObject([
      { kind: "pending_effect", message: expect.stringContaining("payment to ORD-1 is only accepted") },
    ]);

    arrived = true;
    timePasses(10);
    await gate.sweep();
    expect(await draft.checkReply(CLAIM.replace("20", "25"))).toMatchObject([
      { message: expect.stringContaining("not $25") },
    ]);
    expect(await draft.checkReply(CLAIM)).toEqual([]);
    expect((await gate.receipt("a")).reply).toEqual({ text: CLAIM, findings: [] });
    expect((await gate.verify()).problems).toEqual([]);
  });

  test("a reply may not claim work that waits or was rejected", async () => {
    const { gate } = await open();
    const waiting = await drafted(gate, "a", refund(700));
    await waiting.submit();
    expect(await waiting.checkReply("Your refund has been issued.")).toHaveLength(1);
    expect(await waiting.checkReply("Your refund of $700 is waiting for approval.")).toEqual([]);

    const mended = await drafted(gate, "b", refund(900));
    await mended.submit();
    await mended.agent.call("set_status", { id: "TKT-1", status: "hold" });
    await mended.submit();
    expect(await mended.checkReply("Your refund has been issued.")).toHaveLength(1);
  });

  const wrapped = () => {
    const run = vi.fn(({ amount }) => ({ credited: amount }));
    const input = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
    const tools = {
      credit: existingTool({ description: "Credit.", input, run, verify: (_, { result }) => result.credited > 0 }),
      balance: existingTool({ description: "Balance.", input: { type: "object" }, readOnly: true, run: () => 12 }),
    };
    return {
      run,
      world: shopWith({ tools, rules: [rule.limit({ name: "credit", tool: "credit", sum: "amount", max: 50 })] }),
    };
  };

  test("a wrapped tool is held, checked by its arguments, and run after the commit", async () => {
    const { run, world } = wrapped();
    const { gate } = await open({ world });
    const draft = await drafted(gate, { key: "a", allow: [{ insert: "$calls", with: { tool: "credit" } }] }, [
      "credit",
      { amount: 60 },
    ]);
    expect((await draft.agent.call("balance")).result).toBe(12);
    expect((await draft.agent.call("credit", {})).outcome).toBe("invalid_arguments");
    expect(rulesOf(await draft.submit())).toEqual(["credit"]);
    expect((await draft.agent.call("credit", { amount: 40 })).result.status).toBe("held");
    expect(run).not.toHaveBeenCalled();

    expect(await draft.submit()).toMatchObject({ done: true, effects: [{ result: { credited: 40 } }] });
    expect(run.mock.calls).toMatchObject([[{ amount: 40 }, { id: `${draft.id}-1` }]]);
  });

  test("a call that an observed attempt ran is on the receipt, though the draft was started over", async () => {
    const { run, world } = wrapped();
    const { gate } = await open({ world, observeOnly: true });
    await drafted(gate, "a", ["credit", { amount: 1 }]);
    const { effects, done } = await submitted(gate, "a", ["credit", { amount: 2 }]);
    expect([effects.map(({ result }) => result), done]).toEqual([[{ credited: 1 }, { credited: 2 }], true]);
    expect([run.mock.calls.length, (await gate.verify()).problems]).toEqual([2, []]);
  });

  test("observing changes nothing for the agent, and records what would have been stopped", async () => {
    const { run, world } = wrapped();
    const { gate, sql } = await open({ world, observeOnly: true });
    const draft = await drafted(gate, "a", ["set_status", { id: "TKT-1", status: "solved" }]);
    expect(draft.agent.tools.map(({ name }) => name)).toEqual(Object.keys(world.tools));
    expect((await draft.agent.call("credit", { amount: 60 })).result).toEqual({ credited: 60 });

    const receipt = await draft.submit();
    expect([receipt.done, receipt.wouldHave, rulesOf(receipt)]).toEqual([true, "rejected", ["ticket-flow", "credit"]]);
    await draft.agent.call("credit", { amount: 60 });
    expect(run).toHaveBeenCalledOnce();
    expect(await sql("select status from tickets")).toEqual([{ status: "solved" }]);
    expect((await submitted(gate, "b", refund(700))).wouldHave).toBe("review");
    expect(await gate.regressionTask(draft.id)).toContain("status: open");
  });
});
