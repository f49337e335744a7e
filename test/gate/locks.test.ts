// @module-tag long
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { sqlTool } from "../../src/gate/index.ts";
import { defineWorld, Refusal, rulesFor, z } from "../../src/index.ts";
import { behindPgBouncer, describeWithPgBouncer } from "../support/pgbouncer.ts";
import { describeWithPostgres, scratchPostgres } from "../support/postgres.ts";
import { drafted, gateOn, looseTool, rulesOf, submitted } from "./support.ts";

const SCHEMA = `
  create table orders (id int primary key, visits int not null default 0);
  create table refunds (id serial primary key, order_id int not null references orders, amount int not null);
  create table vouchers (id serial primary key, email text not null);
  insert into orders select generate_series(1, 9);
  create table customers (id int primary key, region text not null default 'eu', blocked boolean not null default false);
  create table cards (id int primary key, customer_id int references customers);
  insert into customers select generate_series(1, 200);
  update customers set region = 'us' where id < 3;
  insert into cards values (11, 1), (13, 3);
  create view standing as select * from customers;
  create view blocked_cards as select k.id, blocked from cards k join standing c on c.id = customer_id;`;
const REFUNDED = "select coalesce(sum(amount), 0) as sum from refunds where order_id = 1";
const REFUND = "insert into refunds (order_id, amount) values (1, 80)";

const does = (run) => sqlTool({ description: "A tool.", input: z.looseObject({}), run });
const checkedRefund = (...first) =>
  does(async (_, { client }) => {
    for (const statement of first) await client.query(statement);
    if ((await client.query(REFUNDED)).rows[0].sum > 20) throw new Refusal("Too much.");
    await client.query(`${REFUND}; commit`);
  });
const tools = {
  refund: looseTool(({ order = 1 }, { db }) => db.refunds.insert({ order_id: order, amount: 80 })),
  give: does(({ email = "ada" }, { client }) =>
    client.query("insert into vouchers (email) values ($1)", [email]).then(() => {}),
  ),
  give_once: looseTool(
    async (_, { db }) => (await db.vouchers.count({ email: "bo" })) || db.vouchers.insert({ email: "bo" }),
  ),
  visit: does(async ({ ids }, { client }) => {
    for (const id of ids) await client.query("update orders set visits = visits + 1 where id = $1", [id]);
  }),
  checks: does(async ({ text, values, write = REFUND }, { client }) => {
    if ((await client.query(text, values)).rows.some(({ blocked }) => blocked)) throw new Refusal("Blocked.");
    await client.query(write);
  }),
  locks_and_looks: does(async ({ order }, { client }) => {
    await client.query("select from customers where id = 1");
    await client.query("select from orders where id = $1 for update", [order]);
    await client.query("insert into refunds (order_id, amount) values ($1, 80)", [order]);
  }),
  locking: checkedRefund("begin", "select from orders where id = 1 for update"),
  unlocked: checkedRefund("begin"),
  serializable: checkedRefund("begin isolation level serializable"),
};
const rule = rulesFor();
const paid = rule.total({ name: "paid", table: "refunds", sum: "amount", per: "order_id", max: 100 });
const three = rule.total({ name: "three", table: "vouchers", per: "email", max: 3 });

async function open(rules, through = (url) => url) {
  const world = defineWorld({ name: "shop", tools, rules, backend: { prepare() {} } });
  const database = await through(await scratchPostgres(SCHEMA));
  const opened = await gateOn(database, { world, connections: 4 });
  const host = new pg.Client(database).on("error", () => {});
  await host.connect();
  onTestFinished(() => host.end());
  const waiting = "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  const blocked = () => vi.waitUntil(async () => (await opened.sql(waiting)).length > 0, 120_000);
  const refunded = async () => (await opened.sql(REFUNDED))[0].sum;
  const other = async () => (await gateOn(database, { world, connections: 4 })).gate;
  return { ...opened, host, blocked, refunded, other };
}

async function together(gates, calls) {
  const drafts = await Promise.all(
    calls.map((call, at) => drafted(gates[at % gates.length], `${call[0]}-${at}`, call)),
  );
  const receipts = await Promise.all(drafts.map((draft) => draft.submit()));
  return receipts.filter(({ outcome }) => outcome === "committed").length;
}

describeWithPostgres("beside a host that writes the same rows", () => {
  test.each([
    ["a rule", [paid], "refund", "for no key update", "rejected"],
    ["the tool's own lock", [], "locking", "for update", "conflict"],
  ])(
    "%s waits for the host's row lock and then reads afresh, while other commits go on",
    async (_, rules, name, lock, outcome) => {
      const { gate, host, blocked, refunded } = await open(rules);
      const draft = await drafted(gate, "a", [name]);
      await host.query(`begin; select from orders where id = 1 ${lock}`);
      const submitting = draft.submit();
      await blocked();
      expect((await submitted(gate, "b", ["refund", { order: 2 }])).done).toBe(true);
      await host.query(`${REFUND}; commit`);
      expect([(await submitting).outcome, await refunded()]).toEqual([outcome, 80]);
    },
  );

  test.each([
    [[paid], "refund"],
    [[], "serializable"],
  ])("a serializable host that read before the commit cannot write after it (%#)", async (rules, name) => {
    const { gate, host, refunded } = await open(rules);
    await host.query(`begin isolation level serializable; ${REFUNDED}`);
    expect((await submitted(gate, "a", [name])).done).toBe(true);
    await host.query("insert into vouchers (email) values ('unrelated')");
    await expect(host.query(REFUND)).rejects.toMatchObject({ code: "40001" });
    await host.query("rollback");
    expect(await refunded()).toBe(80);
  });

  test("a count waits for a serializable host that has already written", async () => {
    const { gate, host, blocked } = await open([three]);
    const draft = await drafted(gate, "a", ["give"]);
    await host.query(
      "begin isolation level serializable; insert into vouchers (email) values ('ada'), ('ada'), ('ada')",
    );
    const submitting = draft.submit();
    await blocked();
    await host.query("commit");
    expect(rulesOf(await submitting)).toEqual(["three"]);
  });

  const BLOCK = "begin; update customers set blocked = true where id = 1";
  test.each([
    ["select blocked from customers where id = $1", 1, 3],
    [`select "blocked" from "public"."customers" where ("public"."customers"."id" in ($1) and 1=1) limit 1`, 1, 3],
    ["select bool_or(blocked) as blocked from customers where id = any($1)", [1, 2], [3, 4]],
    ["select exists (select from customers c where c.blocked and c.id = $1) as blocked", 1, 3],
    ["select c.blocked from cards k join customers c on c.id = k.customer_id where k.id = $1", 11, 13],
    ["select blocked from cards, customers where customers.id = customer_id and customer_id = $1", 1, 3],
    ["select blocked from customers where region = $1", "us", "asia"],
  ])("a tool's unlocked read of another table is not stale, and holds up no other: %s", async (text, ours, theirs) => {
    const { gate, host, blocked, refunded } = await open([]);
    const draft = await drafted(gate, "a", ["checks", { text, values: [ours] }]);
    await host.query(BLOCK);
    const submitting = draft.submit();
    await blocked();
    expect((await submitted(gate, "b", ["checks", { text, values: [theirs] }])).done).toBe(true);
    await host.query("commit");
    expect([(await submitting).outcome, await refunded()]).toEqual(["conflict", 80]);
  });

  test("a tool that locks one row for update shares the rows that it only reads", async () => {
    const { gate, host } = await open([]);
    await host.query("begin; select from customers where id = 1 for share");
    expect((await submitted(gate, "a", ["locks_and_looks", { order: 1 }])).done).toBe(true);
  });

  // Two commits that both shared the row would each wait for the other to let go of it.
  test.each([
    "select from orders where visits = 0",
    "select c.blocked from orders o join customers c on c.id = o.visits where o.id = 1",
  ])("a commit does not share a row while it waits to lock it alone: %s", async (text) => {
    const { gate, host, blocked } = await open([paid]);
    const draft = await drafted(gate, "a", ["checks", { text }]);
    await host.query("begin; select from orders where id = 1 for share");
    const submitting = draft.submit();
    await blocked();
    await host.query("select from orders where id = 1 for no key update nowait; commit");
    expect((await submitting).done).toBe(true);
  });

  test.each([
    "select from orders where id = 99999999999999999999",
    "with orders as (select 'x'::text as id) select from orders where id = 'x'",
    "select 'see dblink(far)'",
  ])("a read that only looks like one of a row or of another database commits: %s", async (text) => {
    expect((await submitted((await open([])).gate, "a", ["checks", { text }])).done).toBe(true);
  });

  test("a read of a view is ordered with writes to the tables behind it, and with no others", async () => {
    const { gate, host } = await open([]);
    const looks = ["checks", { text: "select blocked from blocked_cards where id = 11" }];
    await host.query("begin isolation level serializable; insert into vouchers (email) values ('unrelated')");
    expect((await submitted(gate, "a", looks)).done).toBe(true);
    await host.query("insert into vouchers (email) values ('unrelated')");
    await expect(host.query("update customers set blocked = true where id = 1")).rejects.toMatchObject({
      code: "40001",
    });
  });

  test("a rule's count waits for a row that the host is changing", async () => {
    const holds = async ({ db }) => (await db.customers.count({ region: "us", blocked: false })) === 2 || "Blocked.";
    const { gate, host, blocked } = await open([rule.changeset({ name: "open", holds })]);
    const draft = await drafted(gate, "a", ["refund"]);
    await host.query(BLOCK);
    const submitting = draft.submit();
    await blocked();
    await host.query("commit");
    expect(rulesOf(await submitting)).toEqual(["open"]);
  });

  test("in a deadlock the gate gives way, and tries again", async () => {
    const { gate, host, blocked, sql } = await open([]);
    const draft = await drafted(gate, "a", ["visit", { ids: [1, 2] }]);
    // The gate gives way after half a second, which on a machine that stalls may come after the host's one second.
    await host.query("set deadlock_timeout = '1h'; begin; update orders set visits = visits + 1 where id = 2");
    const submitting = draft.submit();
    await blocked();
    await host.query("update orders set visits = visits + 1 where id = 1; commit");
    expect([(await submitting).done, await sql("select sum(visits) from orders")]).toEqual([true, [{ sum: 4 }]]);
  });

  test("opening a gate does not hold up the host's writes while it waits for a table", async () => {
    const { host, database, sql, blocked } = await open([]);
    await sql("create table late (id int)");
    await host.query("begin; insert into late values (1)");
    const opening = gateOn(database, { world: defineWorld({ name: "shop", tools }) });
    await blocked();
    await sql("insert into late values (2)");
    await host.query("commit");
    await opening;
    expect(await sql("select count(*) as n from pg_trigger where tgrelid = 'late'::regclass")).toEqual([{ n: 3 }]);
  });
});

for (const [title, describeOn, through] of [
  ["drafts that commit side by side", describeWithPostgres],
  ["drafts that share two connections through PgBouncer", describeWithPgBouncer, (url) => behindPgBouncer(url, 2)],
]) {
  describeOn(title, () => {
    test("break no count, no check of a tool's own and no counter, and their chain verifies", async () => {
      const { gate, other, sql, refunded } = await open([three], through);
      const gates = [gate, await other()];
      expect(await together(gates, Array(8).fill(["give"]))).toBe(3);
      expect(await together(gates, Array(6).fill(["give_once"]))).toBe(1);
      expect([await together(gates, Array(6).fill(["unlocked"])), await refunded()]).toEqual([1, 80]);
      const visits = Array.from({ length: 8 }, (_, at) => ["visit", { ids: at % 2 ? [1, 2] : [2, 1] }]);
      expect([await together(gates, visits), await sql("select sum(visits) from orders")]).toEqual([8, [{ sum: 16 }]]);
      expect((await gate.verify()).problems).toEqual([]);
    });

    test("do not each write what the other found missing", async () => {
      const { gate, other, sql, refunded } = await open([], through);
      const checks = (table, write) => ["checks", { text: `select true as blocked from ${table}`, write }];
      const voucher = "insert into vouchers (email) values ('ada')";
      const calls = [checks("vouchers where email = 'ada'", REFUND), checks("refunds where amount > 0", voucher)];
      await together([gate, await other()], [...calls, ...calls, ...calls]);
      const kinds = [(await refunded()) > 0, (await sql("select from vouchers")).length > 0];
      expect(kinds.sort()).toEqual([false, true]);
    });
  });
}
