import { expect, test, vi } from "vitest";
import { existingTool, Revert } from "../../src/gate/index.ts";
import { defineWorld, Refusal } from "../../src/index.ts";
import { drafted, gateOn, onBothDatabases, refund, shopWith, stagesOf, submitted, timePasses } from "./support.ts";

const CLAIM = "Your refund of $20 has been issued.";
const mail = ["email", { to: "ada" }];
const never = () => new Promise(() => {});
const refusing = () => vi.fn().mockRejectedValueOnce(new Refusal("Card closed"));
const statusesOf = (effects) => effects.flatMap(({ status }) => status ?? []);
const eventually = (check) => vi.waitFor(check, 120_000);

async function sweepAfter(gate, ...pauses) {
  for (const seconds of pauses) {
    timePasses(seconds);
    await gate.sweep();
  }
}

/** A sender that answers when the test says so. */
function slowSender() {
  const send = vi.fn(() => new Promise((resolve, reject) => Object.assign(send, { resolve, reject })));
  return send;
}

onBothDatabases("effects that fail", (newDatabase) => {
  const open = async (options) => gateOn(await newDatabase(), options);
  const wrapping = (options, more) =>
    open({
      world: shopWith({ tools: { credit: existingTool({ description: "Credit.", input: {}, ...options }) } }),
      ...more,
    });

  test("a refusal stops what follows until a person retries it", async () => {
    const [payment, email] = [refusing(), vi.fn()];
    const { gate, events } = await open({ senders: { payment, email } });
    const draft = await drafted(gate, "a", refund(20), mail);
    expect((await draft.submit()).unconfirmed[0]).toContain("Card closed");
    await sweepAfter(gate, 9000);
    const [refused, behind] = await gate.outbox();

    expect([refused, behind]).toMatchObject([
      { key: "a", status: "refused", refused: true, stuck: true },
      { status: "waiting", stuck: false },
    ]);
    expect([payment.mock.calls.length, email.mock.calls.length]).toEqual([1, 0]);
    expect(events).toMatchObject([{ type: "refused", key: "a", effect: refused.id }]);
    expect(await draft.checkReply(CLAIM)).toMatchObject([{ kind: "false_claim" }]);
    await expect(gate.retry(behind.id)).rejects.toThrow("waits for the payment to ORD-1");

    const { effects } = await gate.retry(refused.id, { reviewer: "sam", reason: "New card", tries: 1 });
    expect(effects[1]).toMatchObject({ status: "sent", tries: 2, ruling: { action: "retry", reviewer: "sam" } });
    expect([payment.mock.calls.length, email.mock.calls.length, await gate.outbox()]).toEqual([2, 1, []]);
    await expect(gate.retry(refused.id)).rejects.toThrow("has already arrived");
    expect((await gate.verify()).problems).toEqual([]);
  });

  test("abandoning gives up what waits behind too, and one of those can still be sent", async () => {
    const email = vi.fn();
    const { gate } = await open({ senders: { payment: refusing(), email } });
    const [, payment, behind] = (await submitted(gate, "a", refund(20), mail)).effects;
    const receipt = await gate.abandon(payment.id);
    await sweepAfter(gate, 9000);

    expect([statusesOf(receipt.effects), receipt.done]).toEqual([["abandoned", "abandoned"], false]);
    expect([await gate.outbox(), email.mock.calls]).toEqual([[], []]);
    expect(statusesOf((await gate.retry(behind.id)).effects)).toEqual(["abandoned", "sent"]);
  });

  test("a wrapped tool that throws is not run again, even if verify says no, unless a person asks once", async () => {
    const run = vi.fn().mockRejectedValue(new Error("SMTP 421"));
    const { gate, events } = await wrapping({ run, verify: () => false });
    const [{ id }] = (await submitted(gate, "a", ["credit", {}])).effects;
    await sweepAfter(gate, 10, 9000, 9000);
    expect([run.mock.calls.length, await gate.outbox()]).toMatchObject([1, [{ status: "unknown", stuck: true }]]);
    expect(events).toMatchObject([{ type: "stuck", message: expect.stringContaining("SMTP 421") }]);

    const both = await Promise.allSettled([gate.retry(id, { tries: 1 }), gate.retry(id, { tries: 1 })]);
    expect([both.map(({ status }) => status).sort(), run.mock.calls.length]).toEqual([["fulfilled", "rejected"], 2]);
  });

  test("a person who finds the effect at its receiver confirms it, and the rest follows", async () => {
    const run = vi.fn().mockRejectedValue(new Error("SMTP 421"));
    const { gate, sent } = await wrapping({ run });
    const [{ id }] = (await submitted(gate, "a", ["credit", {}], mail)).effects;
    expect(sent).toEqual([]);
    expect((await gate.confirm(id, { reviewer: "sam" })).done).toBe(true);
    expect([run.mock.calls.length, sent.length]).toEqual([1, 1]);
  });

  test("a wrapped tool that is idempotent is run again, under the same id", async () => {
    const run = vi.fn().mockRejectedValueOnce(new Error("SMTP 421"));
    const { gate, events } = await wrapping({ run, idempotent: true });
    const [{ id }] = (await submitted(gate, "a", ["credit", {}])).effects;
    await sweepAfter(gate, 10);
    expect([run.mock.calls.map(([, context]) => context.id), await gate.outbox(), events]).toEqual([[id, id], [], []]);
  });

  test("after a crash in the middle of a send, only verify or a person sends it again", async () => {
    const { gate, database, sql } = await wrapping({ run: () => {} }, { senders: { payment() {}, email() {} } });
    for (const [key, call] of Object.entries({ credit: ["credit", {}], payment: refund(20), mail })) {
      await submitted(gate, key, call);
    }
    await sql("UPDATE _endstate_gate_outbox SET stage = 'attempted', status = 'sending'");
    await sql("UPDATE _endstate_gate_drafts SET due = 1");
    const [run, payment, email] = [vi.fn(), vi.fn(), vi.fn()];
    const verify = () => false;
    const world = shopWith({ tools: { credit: existingTool({ description: "Credit.", input: {}, run, verify }) } });
    const next = await gateOn(database, { world, senders: { payment, email: { send: email, verify } } });
    await next.gate.sweep();

    expect([run, payment, email].map(({ mock }) => mock.calls.length)).toEqual([0, 0, 1]);
    expect(next.events.map(({ key }) => key).sort()).toEqual(["credit", "payment"]);
  });

  test("submit does not wait for a slow sender, and a reply about it is pending, not false", async () => {
    const send = slowSender();
    const { gate } = await open({ senders: { payment: { send, verify: () => true } }, waitSeconds: 0.01 });
    const draft = await drafted(gate, "a", refund(20));
    const receipt = await draft.submit();
    expect([receipt.outcome, stagesOf(receipt)]).toEqual(["committed", ["verified", "attempted"]]);
    expect(await draft.checkReply(CLAIM)).toMatchObject([{ kind: "pending_effect" }]);
    await expect(gate.retry(receipt.effects[1].id)).rejects.toThrow("being sent at this moment");
    await expect(gate.revert("a")).rejects.toThrow("being sent at this moment");

    send.resolve({});
    await eventually(async () => expect((await gate.receipt("a")).done).toBe(true));
    expect(await draft.checkReply(CLAIM)).toEqual([]);
  });

  test("an answer that comes after sendSeconds still counts, and nothing is sent twice", async () => {
    const [payment, email] = [slowSender(), vi.fn()];
    const { gate } = await open({ senders: { payment, email }, sendSeconds: 0.05 });
    expect((await submitted(gate, "a", refund(20), mail)).unconfirmed[0]).toMatch(/may or may not.*No answer/);
    await sweepAfter(gate, 9000);
    payment.resolve({ charge: 7 });

    await eventually(async () => expect(statusesOf((await gate.receipt("a")).effects)).toEqual(["sent", "sent"]));
    expect((await gate.receipt("a")).effects[1].result).toEqual({ charge: 7 });
    expect([payment.mock.calls.length, email.mock.calls.length]).toEqual([1, 1]);
  });

  const reset = () =>
    Promise.reject(new TypeError("fetch failed", { cause: Object.assign(new Error(), { code: "ECONNRESET" }) }));
  test.each([never, reset])("with no answer, a no from verify is believed only much later", async (silent) => {
    const send = vi.fn().mockImplementationOnce(silent);
    const verify = () => send.mock.calls.length > 1;
    const { gate } = await open({ senders: { payment: { send, verify } }, sendSeconds: 0.05 });
    await submitted(gate, "a", refund(20));
    await sweepAfter(gate, 10, 300);
    expect(send).toHaveBeenCalledOnce();
    await sweepAfter(gate, 900);
    expect([send.mock.calls.length, (await gate.receipt("a")).done, await gate.outbox()]).toEqual([2, true, []]);
  });

  test("a send whose answer was lost is looked for, and not sent twice", async () => {
    const [send, verify] = [vi.fn(never), vi.fn().mockReturnValueOnce(false).mockReturnValue(true)];
    const { gate } = await open({ senders: { payment: { send, verify } }, sendSeconds: 0.05 });
    expect((await submitted(gate, "a", refund(20))).unconfirmed[0]).toMatch(/only attempted.*No answer/);
    timePasses(10);
    await Promise.all([gate.sweep(), gate.sweep()]);
    expect([(await gate.receipt("a")).done, send.mock.calls.length]).toEqual([true, 1]);
  });

  test("onResult is given the answer until it takes it, and the payment is made once", async () => {
    const send = vi.fn(() => ({ id: "re_1" }));
    const onResult = vi.fn().mockRejectedValueOnce(new Error("The database is down"));
    const { gate } = await open({ senders: { payment: { send, onResult } } });
    await submitted(gate, "a", refund(20));
    expect(await gate.outbox()).toMatchObject([{ status: "storing", note: expect.stringContaining("is down") }]);
    await sweepAfter(gate, 10, 9000);

    expect([send.mock.calls.length, onResult.mock.calls.length, await gate.outbox()]).toEqual([1, 2, []]);
    expect(onResult.mock.calls[1]).toMatchObject([
      { amount: 20 },
      { result: { id: "re_1" }, receipt: { key: "a", effects: [{ change: { key: "REF-1" } }, {}] } },
    ]);
  });

  test("what keeps failing, or has no sender, is reported once", async () => {
    const { gate, events } = await open({ senders: { payment: () => Promise.reject(new Error("503")) } });
    await submitted(gate, "a", refund(20));
    await submitted(gate, "b", mail);
    await sweepAfter(gate, 10);
    expect(events).toEqual([]);
    await sweepAfter(gate, 400, 9000);
    expect(events.map(({ type, key }) => `${type} ${key}`).sort()).toEqual(["stuck a", "stuck b"]);
  });

  test("in a world with no claims, a reply may announce a deed only once all of it has arrived", async () => {
    const { name, tables, tools, seed } = shopWith();
    const payment = refusing().mockRejectedValueOnce(new Error("503"));
    const { gate } = await open({ world: defineWorld({ name, tables, tools, seed }), senders: { payment } });
    const draft = await drafted(gate, "a", ["set_status", { id: "TKT-1", status: "hold" }], refund(80));
    const kinds = async (text = "I have refunded $80.") => (await draft.checkReply(text)).map(({ kind }) => kind);

    expect(await kinds()).toEqual(["false_claim"]);
    const { id } = (await draft.submit()).effects.at(-1);
    expect([await kinds(), await kinds("I could not refund it.")]).toEqual([["false_claim"], []]);
    await gate.retry(id);
    expect(await kinds()).toEqual(["pending_effect"]);
    await gate.retry(id);
    expect(await kinds()).toEqual([]);
  });

  test("a sender can ask for the revert", async () => {
    const email = vi.fn();
    const payment = () => Promise.reject(new Revert("charge_disputed"));
    const { gate, sql } = await open({ senders: { payment, email } });
    const draft = await drafted(gate, "a", refund(20), mail);
    const receipt = await draft.submit();

    expect([receipt.done, statusesOf(receipt.effects)]).toEqual([false, ["abandoned", "abandoned"]]);
    expect(await gate.receipt(receipt.revertedBy)).toMatchObject({
      done: true,
      request: { revert: "a", by: "sender", reason: "charge_disputed" },
    });
    expect([await sql("SELECT * FROM refunds"), await gate.outbox(), email.mock.calls]).toEqual([[], [], []]);
    expect(await draft.checkReply(CLAIM)).toMatchObject([{ kind: "false_claim" }]);
    await expect(gate.retry(receipt.effects[1].id)).rejects.toThrow("is reverted");
  });

  test("a sender's revert waits for a person if something has already gone out", async () => {
    const payment = vi.fn().mockReturnValueOnce({}).mockRejectedValue(new Revert("charge_disputed"));
    const { gate, sql } = await open({ senders: { payment } });
    await submitted(gate, "a", refund(20), refund(30, "ORD-2"));
    const [{ receipt }] = await gate.reviews();
    expect(receipt.reason).toBe("A revert cannot take back the payment to ORD-1.");
    expect(await sql("SELECT * FROM refunds")).toHaveLength(2);

    await gate.approve(receipt.draft, { reviewer: "sam", changeset: receipt.changeset });
    expect([await sql("SELECT * FROM refunds"), await gate.outbox()]).toEqual([[], []]);
  });
});
