import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { postTo } from "../../examples/gate/webhook.mjs";
import { defineWorld, Refusal } from "../../src/index.ts";
import {
  drafted,
  gateOn,
  looseTool,
  onBothDatabases,
  refund,
  rule,
  rulesOf,
  shopWith,
  submitted,
  timePasses,
} from "./support.ts";

const hold = ["set_status", { id: "TKT-1", status: "hold" }];
const refusing = { senders: { payment: () => Promise.reject(new Refusal("Card closed")) } };
const tomorrow = () => new Date(Date.now() + 86_400_000);

onBothDatabases("running a gate", (newDatabase, dialect) => {
  const open = async (options) => gateOn(await newDatabase(), options);

  test("a review and its expiry are events, and one that the host could not take is given again", async () => {
    const onEvent = vi.fn().mockRejectedValueOnce(new Error("The webhook is down"));
    const onError = vi.fn();
    const { gate } = await open({ onEvent, onError, reviewSeconds: 600 });
    const { draft } = await submitted(gate, "a", refund(700));
    for (const seconds of [0, 100, 900, 9000]) {
      timePasses(seconds);
      await gate.sweep();
    }
    const [lost, ...taken] = onEvent.mock.calls.map(([event]) => event);
    expect(taken).toEqual([lost, expect.objectContaining({ type: "expired", key: "a" })]);
    expect(lost).toMatchObject({ type: "review", draft, key: "a", message: expect.stringContaining("700") });
    expect(onError).toHaveBeenCalledOnce();
  });

  test("the example posts an event to a webhook until it is taken", async () => {
    const posted = [];
    const server = createServer(async (request, response) => {
      response.statusCode = posted.push(await json(request)) === 1 ? 503 : 200;
      response.end();
    }).listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    const { gate } = await open({ onEvent: postTo(`http://127.0.0.1:${server.address().port}`), onError() {} });
    await submitted(gate, "a", refund(700));
    for (const seconds of [0, 100, 900]) {
      timePasses(seconds);
      await gate.sweep();
    }
    expect(posted).toMatchObject(Array(2).fill({ text: expect.stringMatching(/^a: It waits/), event: { key: "a" } }));
  });

  test("with no onEvent, a refusal and an expired review go to onError", async () => {
    const onError = vi.fn();
    const { gate } = await open({ ...refusing, onEvent: undefined, onError, reviewSeconds: 600 });
    await submitted(gate, "a", refund(20));
    await submitted(gate, "b", refund(700));
    await drafted(gate, "c");
    // An event that is still being handed over when its time runs out is given again.
    await gate.sweep();
    timePasses(9000);
    await gate.sweep();
    expect(onError.mock.calls.map(([{ message }]) => message).sort()).toEqual([
      expect.stringMatching(/"a".*Card closed/),
      expect.stringMatching(/"b".*expired/),
    ]);
  });

  test("the counts are in Prometheus's format", async () => {
    const { gate } = await open(refusing);
    await submitted(gate, "a", refund(20), ["email", { to: "x" }]);
    await submitted(gate, "b", refund(700));
    const lines = (await gate.metrics()).split("\n");
    expect(lines).toEqual(
      expect.arrayContaining([
        "# TYPE endstate_gate_drafts gauge",
        'endstate_gate_drafts{world="shop",status="review"} 1',
        'endstate_gate_drafts{world="shop",status="expired"} 0',
        'endstate_gate_outbox_effects{world="shop",status="refused"} 1',
        'endstate_gate_outbox_effects{world="shop",status="waiting"} 1',
        'endstate_gate_outbox_stuck{world="shop"} 1',
        "endstate_gate_receipts_total 3",
      ]),
    );
    expect(lines.filter((line) => !/^(# (HELP|TYPE) .+|\w+(\{.+\})? [\d.]+)$/.test(line))).toEqual([""]);
  });

  test("a revert puts the rows back once, by a draft of its own", async () => {
    const { gate, sql } = await open();
    const before = await sql("SELECT * FROM tickets");
    await submitted(gate, "a", hold, refund(20), ["open_ticket", { order: "ORD-2" }]);
    const receipt = await gate.revert("a", { reviewer: "sam", reason: "Wrong order" });

    expect(receipt).toMatchObject({ done: true, request: { revert: "a", reviewer: "sam", reason: "Wrong order" } });
    expect([await sql("SELECT * FROM tickets"), await sql("SELECT * FROM refunds")]).toEqual([before, []]);
    expect(await gate.receipt("a")).toMatchObject({ revertedBy: receipt.key, done: false });
    expect((await gate.revert("a")).draft).toBe(receipt.draft);
    expect((await gate.verify()).problems).toEqual([]);
    await expect(gate.draft({ key: receipt.key, request: "Mine" })).rejects.toThrow("form of the gate's own");
    expect((await (await drafted(gate, "b")).agent.call("_revert", { rows: [] })).outcome).toBe("unknown_tool");
  });

  test("a revert never overwrites a later change, and can be asked for again", async () => {
    const { gate, sql } = await open();
    await submitted(gate, "a", hold);
    await sql("UPDATE tickets SET status = 'solved'");
    await expect(gate.revert("a")).rejects.toThrow("The status of tickets TKT-1 has changed since");
    await sql(`UPDATE tickets SET status = 'hold', "order" = 'ORD-2'`);
    await gate.revert("a");
    expect(await sql("SELECT * FROM tickets")).toEqual([{ id: "TKT-1", order: "ORD-2", status: "open" }]);
    await submitted(gate, "b", refund(700));
    await expect(gate.revert("b")).rejects.toThrow("It is review");
  });

  test("a revert is held to the rules, and one that they reject leaves the refusal before a person", async () => {
    const allow = [
      { actor: "agent", tools: "*", write: { refunds: { ops: ["insert"] } }, send: true },
      { actor: "finance", write: { refunds: { ops: ["delete"] } } },
    ];
    const world = shopWith({ rules: [rule.permissions({ allow })] });
    const { gate, database, sql } = await open({ ...refusing, world });
    await submitted(gate, "a", refund(20));
    expect(rulesOf(await gate.revert("a"))).toEqual(["permissions"]);
    expect(await gate.outbox()).toMatchObject([{ status: "refused" }]);

    const finance = await gateOn(database, { world, revertAs: "finance" });
    expect((await finance.gate.revert("a")).outcome).toBe("committed");
    expect([await sql("SELECT * FROM refunds"), await gate.outbox()]).toEqual([[], []]);
  });

  test("a revert brings back what a cascade deleted, parents first", async () => {
    const database = await newDatabase(`
      create table carts (id integer primary key, name text);
      create table lines (id integer primary key, cart integer not null references carts (id) on delete cascade);
      insert into carts values (1, 'Mine'); insert into lines values (1, 1), (2, 1);`);
    const world = defineWorld({ name: "carts", tools: { drop: looseTool((_, { db }) => db.carts.delete(1)) } });
    const { gate, sql } = await gateOn(database, { world });
    await submitted(gate, "a", ["drop", {}]);
    expect((await gate.revert("a")).done).toBe(true);
    expect(await sql("select l.id, name from lines l join carts c on c.id = cart order by 1")).toEqual([
      { id: 1, name: "Mine" },
      { id: 2, name: "Mine" },
    ]);
  });

  test("a revert leaves a trigger's total right, and its audit records in place", async () => {
    const body = "update totals set sum = sum + new.amount - old.amount; insert into audit values (new.amount);";
    const trigger = {
      sqlite: `create trigger keep after update on lines begin ${body} end;`,
      postgres: `create function keep() returns trigger language plpgsql as $$ begin ${body} return null; end $$;
                 create trigger keep after update on lines for each row execute function keep();`,
    };
    const database = await newDatabase(`
      create table lines (id integer primary key, amount integer); insert into lines values (1, 10);
      create table totals (id integer primary key, sum integer); insert into totals values (1, 10);
      create table audit (amount integer); ${trigger[dialect]}`);
    const tools = { raise: looseTool((_, { db }) => db.lines.update(1, { amount: 25 })) };
    const { gate, sql } = await gateOn(database, { world: defineWorld({ name: "lines", tools }) });
    await submitted(gate, "a", ["raise", {}]);
    expect((await gate.revert("a")).outcome).toBe("committed");
    expect(await sql("select amount, sum from lines, totals")).toEqual([{ amount: 10, sum: 10 }]);
    expect(await sql("select amount from audit order by 1")).toEqual([{ amount: 10 }, { amount: 25 }]);
  });

  const everything = async (sql) => {
    const tables = ["drafts", "log", "receipts", "outbox", "scenes", "events"];
    return JSON.stringify(await Promise.all(tables.map((table) => sql(`SELECT * FROM _endstate_gate_${table}`))));
  };

  test("erasure leaves nothing of a request but its key, and a chain that verifies", async () => {
    const { gate, sql, sent } = await open();
    const request = { key: "a", request: "I am Ada", facts: { name: "Ada" } };
    const draft = await drafted(gate, request, refund(900));
    await draft.heard("Ada here");
    await draft.submit();
    await draft.agent.call("email", { to: "Ada" });
    await draft.agent.call(...hold);
    await draft.submit();
    const { head } = await gate.verify();
    await submitted(gate, "b", refund(20));
    await gate.revert("a");

    expect(await gate.erase("a")).toMatchObject({ key: "a", outcome: "committed", request: null, effects: [] });
    expect(await everything(sql)).not.toMatch(/Ada|TKT-1/);
    expect((await gate.verify(head)).problems).toEqual([]);
    expect((await gate.verify({ ...head, hash: "0" })).problems[0].message).toContain("rewritten");
    expect((await submitted(gate, request, ["email", { to: "x" }])).erased).toBeDefined();
    expect(sent).toHaveLength(2);
    await gate.erase("a");
    expect((await gate.verify(head)).problems).toEqual([]);
    expect((await gate.history()).map(({ key }) => key)).toEqual(["b"]);
  });

  test("a receipt that was removed beside erased ones is still missed", async () => {
    const { gate, sql } = await open();
    await submitted(gate, "a", refund(20));
    await submitted(gate, "b", refund(20));
    await gate.erase("a");
    await sql("DELETE FROM _endstate_gate_receipts WHERE sequence = 3");
    expect((await gate.verify()).problems).toEqual([{ sequence: 3, message: "Receipt 3 is missing." }]);
  });

  test("pruning erases what is old and finished, and nothing that still needs someone", async () => {
    const { gate } = await open(refusing);
    await submitted(gate, "old", hold);
    await submitted(gate, "refused", refund(20));
    await submitted(gate, "waiting", refund(700));
    const before = tomorrow();
    timePasses(2 * 86_400);
    await submitted(gate, "new", ["open_ticket", { order: "ORD-1" }]);

    expect(await gate.prune({ before })).toEqual({ erased: 1, unfinished: 2 });
    expect((await gate.history()).map(({ key }) => key)).toEqual(["new", "waiting", "refused"]);
    await expect(gate.erase("refused")).rejects.toThrow("has effects that are not through");
    expect((await gate.verify()).problems).toEqual([]);
  });
});
