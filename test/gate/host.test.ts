import { expect, onTestFinished, test } from "vitest";
import { connectPostgres } from "../../src/db/postgres/connect.ts";
import { defineWorld, Refusal, rulesFor } from "../../src/index.ts";
import { describeWithPostgres, scratchPostgres } from "../support/postgres.ts";
import { drafted, gateOn, looseTool, onBothDatabases, refund, rule, rulesOf, shopWith, submitted } from "./support.ts";

const tools = {
  add: looseTool((_, { db }) => db.notes.insert({ body: "new" })),
  remove: looseTool(({ id }, { db }) => db.notes.delete(id)),
  time: looseTool((_, { now }) => now.getFullYear()),
};

onBothDatabases("beside the host's own code", (newDatabase, dialect) => {
  const serial = dialect === "sqlite" ? "integer primary key autoincrement" : "serial primary key";
  const open = async (world = {}, options = {}) =>
    gateOn(await newDatabase(`create table notes (id ${serial}, body text)`), {
      world: defineWorld({ name: "notes", tools, ...world }),
      ...options,
    });

  test("the host's inserts pass over an id that a draft holds", async () => {
    const { gate, sql } = await open();
    for (const key of ["while empty", "later"]) {
      const draft = await drafted(gate, key, ["add"]);
      await sql("insert into notes (body) values ('host')");
      expect((await draft.submit()).done).toBe(true);
    }
  });

  test("a table and a column that are added while the gate is open are used and watched", async () => {
    const { gate, sql } = await open();
    expect((await submitted(gate, "a", ["add"])).done).toBe(true);
    await sql("alter table notes add column mood text default 'calm'");
    await sql("create table pins (id integer primary key, note integer references notes on delete cascade)");
    await sql("insert into pins values (1, 1)");
    const { effects } = await submitted(gate, "b", ["remove", { id: 1 }]);
    expect(effects.map(({ change }) => change.before)).toEqual(
      expect.arrayContaining([
        { id: 1, body: "new", mood: "calm" },
        { id: 1, note: 1 },
      ]),
    );
  });

  test("tools and rules get the real time, though the world's tests fix it", async () => {
    const over = rulesFor().changeset({ name: "offer", holds: ({ now }) => now.getFullYear() === 2001 });
    const draft = await drafted((await open({ now: "2001-06-01", rules: [over] })).gate, "a", ["add"]);
    expect((await draft.agent.call("time")).result).toBeGreaterThan(2001);
    expect(rulesOf(await draft.submit())).toEqual(["offer"]);
  });

  test.each([
    [false, { outcome: "rejected" }],
    [true, { outcome: "committed", wouldHave: "rejected" }],
  ])("a rule that asks for an unknown column has thrown (observing: %s)", async (observeOnly, expected) => {
    const typo = rulesFor().changeset({ name: "typo", holds: async ({ db }) => !(await db.notes.count({ bdy: "" })) });
    const { gate } = await open({ rules: [typo] }, { observeOnly });
    expect(await submitted(gate, "a", ["add"])).toMatchObject({ ...expected, findings: [{ threw: true }] });
  });

  test("a password in a rule's error or in a reason reaches no receipt", async () => {
    const address = "postgres://app:open-sesame@localhost/shop";
    const holds = () => Promise.reject(new Error(`No answer from ${address}`));
    const { gate } = await open({ rules: [rulesFor().changeset({ name: "remote", holds })] });
    const draft = await drafted(gate, "a", ["add"]);
    await draft.submit();
    await draft.cancel(`Gave up on ${address}`);
    const stored = JSON.stringify(await gate.receipts());
    expect([stored.includes("open-sesame"), stored.includes("app:***@")]).toEqual([false, true]);
  });

  test("what waits for a person is listed before what is still being tried", async () => {
    const email = ({ to }) => Promise.reject(to === "nobody" ? new Refusal("No such address.") : new Error("Down."));
    const { gate } = await gateOn(await newDatabase(), { senders: { email } });
    for (const to of ["somebody", "nobody"]) await submitted(gate, to, ["email", { to }]);
    expect(await gate.outbox({ limit: 1 })).toMatchObject([{ refused: true }]);
  });
});

describeWithPostgres("a host that keeps the same limit", () => {
  test("cannot break it together with a commit if its transaction is serializable", async () => {
    // The host's refund lands after the gate has added up the order's refunds, and before it commits.
    const meanwhile = rule.changeset({
      name: "meanwhile",
      async holds() {
        if (host.inTransaction()) await host.exec("insert into refunds values ('X', 'ORD-2', 60); commit");
        return true;
      },
    });
    const { gate, database, sql } = await gateOn(await scratchPostgres(), { world: shopWith({ rules: [meanwhile] }) });
    const host = await connectPostgres(database);
    onTestFinished(() => host.close());
    await host.exec("begin isolation level serializable; select sum(amount) from refunds");
    expect(rulesOf(await submitted(gate, "a", refund(60, "ORD-2")))).toEqual(["no-more-than-was-paid"]);
    expect(await sql("select id from refunds")).toEqual([{ id: "X" }]);
  });
});
