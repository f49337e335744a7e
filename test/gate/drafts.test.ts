import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { SqliteProcess } from "../../src/db/sqlite/process.ts";
import {
  drafted,
  gateOn,
  inDraft,
  looseTool,
  noting,
  onBothDatabases,
  refund,
  rule,
  rulesOf,
  shopWith,
  stagesOf,
  submitted,
  timePasses,
} from "./support.ts";

onBothDatabases("drafts", (newDatabase, kind) => {
  const open = async (options) => gateOn(await newDatabase(), options);

  test("a draft sees its own writes, and nobody else does until it commits", async () => {
    const { gate, sql, sent } = await open({ versions: { agent: "v7" } });
    const mine = await drafted(gate, "a", refund(20));
    const other = await drafted(gate, "b");

    const row = { id: "REF-1", order: "ORD-1", amount: 20 };
    expect((await mine.agent.call("list_refunds", { order: "ORD-1" })).result).toEqual([row]);
    expect((await other.agent.call("list_refunds", { order: "ORD-1" })).result).toEqual([]);
    expect([await sql("select * from refunds"), sent]).toEqual([[], []]);

    const receipt = await mine.submit();
    expect(receipt).toMatchObject({ outcome: "committed", done: true, unconfirmed: [], request: "Help me" });
    expect(receipt.versions.agent).toBe("v7");
    expect(receipt.readBack.hash).toMatch(/^[\da-f]{64}$/);
    expect(receipt.effects).toMatchObject([
      { stage: "verified", change: { op: "insert", table: "refunds", after: row, call: 1 } },
      { stage: "verified", id: `${mine.id}-1`, change: { table: "$messages", after: { to: "ORD-1" } } },
    ]);
    expect(await sql("select id from refunds")).toEqual([{ id: "REF-1" }]);
    expect(sent).toEqual([{ channel: "payment", to: "ORD-1", amount: 20, id: `${mine.id}-1` }]);
  });

  test("a call takes as many round trips after ten writes as after one", async () => {
    // A check of the schema is due only once the clock has moved.
    vi.useFakeTimers({ toFake: ["Date"] });
    const trips = kind === "sqlite" ? vi.spyOn(SqliteProcess.prototype, "ask") : vi.spyOn(pg.Client.prototype, "query");
    onTestFinished(() => {
      trips.mockRestore();
      vi.useRealTimers();
    });
    const { gate } = await open();
    const after = async (writes) => {
      const draft = await drafted(gate, `${writes} writes`, ...Array(writes).fill(refund(1)));
      trips.mockClear();
      expect((await draft.agent.call("list_refunds", { order: "ORD-1" })).result).toHaveLength(writes);
      return trips.mock.calls.length;
    };
    const few = await after(1);
    expect(few).toBeGreaterThan(0);
    expect(await after(10)).toBe(few);
  });

  test("a refused call leaves nothing in the draft", async () => {
    const { gate } = await open();
    const draft = await drafted(gate, "a");
    expect((await draft.agent.call(...refund(5, "ORD-9"))).outcome).toBe("refused");
    expect(await draft.changes()).toEqual([]);
  });

  test("drafts in two gates never mint the same id", async () => {
    const first = await open();
    const second = await gateOn(first.database);
    const drafts = await Promise.all(
      Array.from({ length: 10 }, (_, at) =>
        drafted([first, second][at % 2].gate, `k${at}`, ["open_ticket", { order: "ORD-2" }]),
      ),
    );
    const receipts = await Promise.all(drafts.map((draft) => draft.submit()));
    expect(receipts.map(({ done }) => done)).toEqual(Array(10).fill(true));
    expect(await first.sql("select count(*) as n from tickets")).toEqual([{ n: 11 }]);
  });

  test("a draft survives a restart", async () => {
    const { gate, database } = await open();
    await drafted(gate, "a", refund(20));
    await gate.close();
    const again = await gateOn(database);
    expect(stagesOf(await (await again.gate.resume("a")).submit())).toEqual(["verified", "verified"]);
    await expect(again.gate.resume("b")).rejects.toMatchObject({ code: "not_found" });
  });

  test("a draft expires, whether or not a sweep has come by", async () => {
    const { gate, sql } = await open({ draftSeconds: 600 });
    const late = await drafted(gate, "a", refund(20));
    await drafted(gate, "b", refund(20));
    timePasses(601);
    expect((await late.agent.call(...refund(1))).result.error).toMatch(/already expired/);
    expect((await late.submit()).outcome).toBe("expired");
    await gate.sweep();
    expect((await gate.receipt("b")).outcome).toBe("expired");
    expect(await sql("select * from refunds")).toEqual([]);
  });

  test("a rejection says what to mend, drops the work, and lets the agent try again", async () => {
    const { gate, sql, sent } = await open();
    const draft = await drafted(
      gate,
      "a",
      ["set_status", { id: "TKT-1", status: "solved" }],
      ["email", { to: "a@example.com" }],
    );
    const rejected = await draft.submit();
    expect(rejected).toMatchObject({
      outcome: "rejected",
      done: false,
      findings: [{ rule: "ticket-flow", tool: "set_status" }],
    });
    expect(rejected.message).toContain("Put it on hold.");
    expect(await draft.submit()).toEqual(rejected);

    await draft.agent.call("set_status", { id: "TKT-1", status: "hold" });
    expect(await draft.submit()).toMatchObject({ outcome: "committed", decision: 2 });
    expect([await sql("select status from tickets"), sent]).toEqual([[{ status: "hold" }], []]);
  });

  test("the agent can discard its work, and the host can cancel it", async () => {
    const { gate } = await open();
    const draft = await drafted(gate, "a", refund(20), ["discard_draft"], refund(30));
    expect(await draft.changes()).toMatchObject([{ after: { amount: 30 } }, { after: { amount: 30 } }]);
    const cancelled = await draft.cancel("The customer left");
    expect(cancelled).toMatchObject({ outcome: "cancelled", reason: "The customer left" });
    expect(await draft.submit()).toEqual(cancelled);
  });

  test("the host's expected outcome is a closed world", async () => {
    const { gate } = await open();
    const asked = { expect: [{ insert: "refunds", with: { amount: { max: 50 } } }], allow: [{ send: "payment" }] };
    const kinds = async (key, ...calls) =>
      (await submitted(gate, { key, ...asked }, ...calls)).findings.map(({ kind }) => kind);
    expect(await kinds("idle")).toEqual(["missing_effect"]);
    expect(await kinds("wrong", refund(60))).toEqual(["wrong_value"]);
    expect(await kinds("extra", refund(5), ["email", { to: "x" }])).toEqual(["extra_effect"]);
    expect(await kinds("right", refund(5))).toEqual([]);
    await expect(drafted(gate, { key: "x", expect: [{ insert: "refund" }] })).rejects.toThrow(/no table "refund"/);
  });

  test("a tool that the actor may not call is neither offered nor run", async () => {
    const allow = [{ tools: ["email"], send: { to: (to, { facts }) => to === facts.email } }];
    const { gate } = await open({ world: shopWith({ rules: [rule.permissions({ allow })] }) });
    const draft = await drafted(gate, { key: "a", facts: { email: "me@example.com" } }, [
      "email",
      { to: "you@example.com" },
    ]);
    expect(draft.agent.tools.map(({ name }) => name)).toEqual(["email", "ask_for_review", "discard_draft"]);
    expect((await draft.agent.call("get_order", { id: "ORD-1" })).outcome).toBe("unknown_tool");
    expect(rulesOf(await draft.submit())).toEqual(["permissions"]);
    await draft.agent.call("email", { to: "me@example.com" });
    expect((await draft.submit()).done).toBe(true);
  });

  test("a rule that throws denies, even one that would only ask for a review", async () => {
    const broken = rule.changeset({ name: "broken", action: "review", holds: ({ facts }) => facts.no.such });
    const { gate } = await open({ world: shopWith({ rules: [broken] }) });
    expect(await submitted(gate, "a", refund(5))).toMatchObject({ outcome: "rejected", findings: [{ threw: true }] });
  });

  test("reads in a draft follow its updates and deletes", async () => {
    const tools = {
      remove: looseTool(({ id }, { db }) => db.tickets.delete(id)),
      census: looseTool(async (_, { db }) => [
        await db.tickets.count(),
        await db.tickets.count({ status: "open" }),
        (await db.tickets.find({ status: "hold" })).map(({ id }) => id),
      ]),
    };
    const { gate } = await open({ world: shopWith({ tools }) });
    const draft = await drafted(gate, "a", ["open_ticket", { order: "ORD-2" }]);
    const census = async () => (await draft.agent.call("census")).result;
    expect(await census()).toEqual([2, 2, []]);
    await draft.agent.call("set_status", { id: "TKT-1", status: "hold" });
    expect(await census()).toEqual([2, 1, ["TKT-1"]]);
    await draft.agent.call("remove", { id: "TKT-1" });
    expect(await census()).toEqual([1, 1, []]);
  });

  test("a password in a result or a message is kept out of the log", async () => {
    const url = "postgres://me:hunter2hunter2@localhost/shop";
    const { gate } = await open({ world: shopWith({ tools: { leak: looseTool(() => ({ url })) } }) });
    const draft = await drafted(gate, "a", ["leak"]);
    await draft.heard(url);
    expect((await draft.submit()).message).toContain("You changed nothing.");
    await draft.checkReply(url);
    const kept = JSON.stringify([await gate.conversation(draft.id), await gate.receipts()]);
    expect(kept.match(/me:.*?@/g)).toEqual(Array(4).fill("me:***@"));
  });

  test("a reply that cannot be read is withheld if the work does not stand, and otherwise noted as unread", async () => {
    const { gate } = await open();
    const reply = "Ich habe Ihre Erstattung veranlasst, und das Geld ist unterwegs.";
    const kinds = async (key, ...calls) => {
      const draft = await drafted(gate, key, ...calls);
      await draft.submit();
      return (await draft.checkReply(reply)).map(({ kind }) => kind);
    };
    expect([await kinds("waits", refund(300)), await kinds("paid", refund(5)), await kinds("asked")]).toEqual([
      ["unread_reply"],
      [],
      [],
    ]);
    expect((await gate.receipt("paid")).reply.unread).toContain("not in English");
  });

  test("awkward text is stored and hashed as it is", async () => {
    const { gate, sent } = await open();
    const text = "a\0b ? $1 '; drop table orders; -- \ud800 🙂";
    const draft = await drafted(gate, { key: "ключ ?", request: text }, ["email", { to: text }], [text]);
    await draft.heard(text);
    expect(await draft.submit()).toMatchObject({ done: true, request: text });
    expect(sent[0].to).toBe(text);
    expect((await gate.verify()).problems).toEqual([]);
  });
});

// Among the quick tests, since those also run on the newest Node, whose fetch is another.
test("a tool's POST by Node's own fetch does not leave", async () => {
  const [{ seen, url }, call] = [await noting("method"), await inDraft()];
  await expect(call(() => fetch(url, { method: "POST" }))).rejects.toThrow("made a POST request");
  expect(seen).toEqual([]);
});
