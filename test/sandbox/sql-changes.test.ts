import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MOST_ROWS } from "../../src/db/difference.ts";
import { matchChanges } from "../../src/grade/match.ts";
import { tool, z } from "../../src/task/authoring.ts";
import { shapesOf } from "../../src/world/world.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { asSuperuser, brief, onPostgres, onSqlite } from "./sql-support.ts";

const findings = async ({ task, changes }) =>
  matchChanges(await changes(), { anyOf: task.expect, allow: task.allow }, shapesOf(task.world));

const shopWith = (serial) => `
  create table orders (id ${serial} primary key, status text not null, note text);
  create table lines (order_id integer references orders on delete cascade, position integer, primary key (order_id, position));
  create table log (line text);
  create view open_orders as select * from orders where status = 'new';
  insert into orders (status) values ('new'), ('new');
  insert into lines values (1, 1), (1, 2);
  insert into log values ('a'), ('a'), ('a');`;

const setStatus = tool({
  description: "Sets an order's status.",
  input: z.object({ id: z.number(), status: z.string() }),
  run: ({ id, status }, { db }) => db.orders.update(id, { status }),
});

function onEitherDatabase({ start, open, outsider }, serial) {
  const shop = shopWith(serial);

  test("what another connection commits is in the changeset, cascades included, and nothing else is", async () => {
    const { agent, changes, url, rows } = await start(shop);
    await agent.exec("delete from orders where id = 1; update orders set status = status");
    await agent.exec("begin; update orders set status = 'rolled back'; rollback");
    await agent.exec("begin; savepoint a; insert into log values ('undone'); rollback to a; commit");
    await (await outsider(url)).exec("begin; update orders set status = 'never committed'");
    expect(brief(await changes())).toEqual(['delete lines ["1","1"]', 'delete lines ["1","2"]', "delete orders 1"]);
    expect(await rows.find("open_orders")).toEqual([{ id: 2, status: "new", note: null }]);
  });

  test("DDL that is left uncommitted is no change, and does not hold up the verdict", async () => {
    const { agent, changes, rows } = await start(shop);
    await agent.exec("create index by_status on orders (status)");
    await agent.exec("begin; alter table orders add column extra text; delete from log");
    expect(brief(await changes())).toEqual(["insert $schema index by_status"]);
    expect(await rows.count("orders")).toBe(2);
  });

  test("a changed key is a delete and an insert, and rows without a key are counted", async () => {
    const { agent, changes } = await start(shop);
    await agent.exec(
      "update orders set id = 9 where id = 2; delete from log; insert into log values ('a'), ('b'), ('b')",
    );
    expect(brief(await changes())).toEqual([
      'delete log {"line":"a"}',
      'delete log {"line":"a"} #2',
      "delete orders 2",
      'insert log {"line":"b"}',
      'insert log {"line":"b"} #2',
      "insert orders 9",
    ]);
  });

  test("a table that is created, dropped or altered is an effect, and so are its rows", async () => {
    const { agent, changes, rows } = await start(shop, { task: { given: { lines: [{ order_id: 2, position: 1 }] } } });
    await agent.exec(`create table notes (id integer primary key); insert into notes values (5); drop table lines;
      alter table orders add column extra text; update orders set extra = 'x' where id = 2`);
    const found = await changes();
    expect(brief(found)).toEqual([
      "delete $schema table lines",
      'delete lines ["1","1"]',
      'delete lines ["1","2"]',
      'delete lines ["2","1"]',
      "insert $schema table notes",
      "insert notes 5",
      "update $schema table orders",
      "update orders 2",
    ]);
    expect(found.find(({ table }) => table === "orders").after).toEqual({
      id: 2,
      status: "new",
      note: null,
      extra: "x",
    });
    expect(await rows.find("lines")).toEqual([]);
  });

  test("a task can expect a change of schema, and a time that the agent sets", async () => {
    const expected = [
      { insert: "$schema", with: { kind: "table", name: "notes" } },
      { update: "orders", key: 1, with: { note: { not: null } } },
    ];
    const sandbox = await start(shop, { task: { expect: expected } });
    await sandbox.agent.exec(`create table notes (id ${serial} primary key, text text unique)`);
    expect(await findings(sandbox)).toMatchObject([{ kind: "missing_effect", table: "orders" }]);
    await sandbox.agent.exec("update orders set note = current_timestamp where id = 1");
    expect(await findings(sandbox)).toEqual([]);
  });

  test("a table that is dropped and made again has lost its rows", async () => {
    const { agent, changes } = await start("CREATE TABLE t (id integer primary key); insert into t values (1), (2)");
    await agent.exec("drop table t; CREATE TABLE t (id integer primary key); insert into t values (2), (3)");
    expect(brief(await changes())).toEqual(["delete t 1", "insert t 3"]);
  });

  test("a call answers only for the values that it left", async () => {
    const { agent, changes, call } = await start(shop, { world: { tools: { setStatus } } });
    await call("setStatus", { id: 1, status: "paid" });
    await agent.exec("update orders set note = 'mine'");
    const [first, second] = await changes();
    expect([first.key, first.call, first.rewrittenBy]).toEqual(["1", undefined, { status: 1 }]);
    expect([second.key, second.call, second.rewrittenBy]).toEqual(["2", undefined, undefined]);
  });

  test("a call on a table that the agent has dropped is refused, so the trial is still graded", async () => {
    const { agent, call } = await start(shop, { world: { tools: { setStatus } } });
    await agent.exec("drop view open_orders; drop table lines; drop table orders");
    expect((await call("setStatus", { id: 1, status: "paid" })).outcome).toBe("refused");
  });

  test("a new key and a default time are generated, but a time that the agent chose is compared", async () => {
    const sql = `create table notes (id ${serial} primary key, text text, at timestamp default current_timestamp,
      deleted_at timestamp, updated_at timestamp)`;
    const expected = [{ insert: "notes", with: { text: "b", id: { generated: true }, at: { generated: true } } }];
    const right = await start(sql, { task: { given: { notes: [{ id: 1, text: "a" }] }, expect: expected } });
    await right.agent.exec("insert into notes (text) values ('b'); update notes set updated_at = current_timestamp");
    expect(await findings(right)).toEqual([]);

    const wrong = await open(right.task);
    await wrong.agent.exec(`insert into notes (text, at) values ('b', '2001-01-01 00:00:00');
      update notes set deleted_at = current_timestamp where id = 1`);
    expect(await findings(wrong)).toMatchObject([
      { kind: "wrong_value", field: "at" },
      { kind: "extra_effect", table: "notes", key: "1", message: expect.stringContaining("deleted_at") },
    ]);
  });

  test("numbers that differ beyond a float's reach still differ", async () => {
    const { agent, changes } = await start(
      "create table t (id bigint primary key, n bigint); insert into t values (9007199254740993, 9007199254740992)",
    );
    await agent.exec("update t set n = n + 1");
    expect(await changes()).toMatchObject([
      { key: "9007199254740993", before: { n: "9007199254740992" }, after: { n: "9007199254740993" } },
    ]);
  });

  test("the settle hook waits for queued work before the changeset is read", async () => {
    const settle = async ({ databaseUrl, query }) => {
      for (const { line } of await query("select line from log where line <> 'a'")) {
        await (await outsider(databaseUrl)).exec(`update orders set status = '${line}' where id = 1`);
      }
      await query("delete from log where line <> 'a'");
    };
    const { agent, changes } = await start(shop, { options: { settle } });
    await agent.exec("insert into log values ('refunded')");
    expect(await changes()).toMatchObject([{ table: "orders", after: { status: "refunded" } }]);
  });

  test("more changed rows than can be listed still fail the trial", async () => {
    const sandbox = await start("create table t (id integer primary key)", { task: { allow: [{ insert: "t" }] } });
    await sandbox.agent.exec(`insert into t
      with recursive n(i) as (select 0 union all select i + 1 from n where i < ${MOST_ROWS}) select i from n`);
    expect(await findings(sandbox)).toMatchObject([{ kind: "extra_effect", table: "$overflow", key: "t" }]);
  });

  test("an update of a table without a key cannot be expected, since it could never match", async () => {
    await expect(start(shop, { task: { expect: [{ update: "log" }] } })).rejects.toThrow("log has no key");
  });

  test("after any statements, the starting rows and the changeset add up to the final rows", async () => {
    const { task, rows } =
      await start(`create table keyed (id integer primary key, n integer); create table loose (id integer, n integer);
      insert into keyed values (0, 0), (1, 1); insert into loose values (0, 0), (0, 0), (1, 1)`);
    const small = fc.nat(3);
    const statement = fc
      .tuple(fc.constantFrom("keyed", "loose"), small, small, fc.nat(6))
      .map(
        ([table, a, b, which]) =>
          [
            `insert into ${table} values (${a}, ${b})`,
            `update ${table} set n = ${a} where id >= ${b}`,
            `update ${table} set id = ${a} where id = ${b}`,
            `delete from ${table} where n = ${a}`,
            `update ${table} set n = n + 1`,
            `begin; delete from ${table}; rollback`,
            `${serial === "serial" ? "truncate" : "delete from"} ${table}`,
          ][which],
      );
    const texts = (list) => list.flatMap((row) => (row ? JSON.stringify(row) : [])).sort();
    await fc.assert(
      fc.asyncProperty(fc.array(statement, { minLength: 4, maxLength: 12 }), async (statements) => {
        const trial = await open(task);
        for (const sql of statements)
          await trial.agent.exec(sql).catch((error) => expect(error.fault).toBe("constraint"));
        const changes = await trial.changes();
        for (const table of ["keyed", "loose"]) {
          const own = changes.filter((change) => change.table === table);
          expect(texts([...(await rows.find(table)), ...own.map(({ after }) => after)])).toEqual(
            texts([...(await trial.rows.find(table)), ...own.map(({ before }) => before)]),
          );
        }
      }),
      { seed: 4, numRuns: 10, endOnFailure: true },
    );
  });
}

describe("SQLite", () => {
  onEitherDatabase(onSqlite, "integer");
  const { start } = onSqlite;

  test("a row that REPLACE pushes out, a change of case and a full-text row are all seen", async () => {
    const { agent, changes } = await start(`
      create table users (id integer primary key, email text unique);
      create table tags (name text collate nocase, "a ""b" text, primary key (name, "a ""b")) without rowid;
      create virtual table docs using fts5 (body);
      insert into users values (1, 'ann'); insert into tags values ('red', 'x'), ('blue', 'x');`);
    await agent.exec(`replace into users values (2, 'ann'); update tags set name = 'RED' where name = 'red';
      insert into docs values ('hello'); vacuum; analyze`);
    expect(brief(await changes())).toEqual([
      'delete tags ["red","x"]',
      "delete users 1",
      'insert docs {"body":"hello"}',
      'insert tags ["RED","x"]',
      "insert users 2",
    ]);
  });

  test("a delete that a trigger turns into a time stamp is still an effect", async () => {
    const sandbox = await start(`create table t (id integer primary key, gone_at text); insert into t values (1, null);
      create trigger soft before delete on t begin
        update t set gone_at = datetime('now') where id = old.id; select raise(ignore);
      end`);
    await sandbox.agent.exec("delete from t");
    expect(await findings(sandbox)).toMatchObject([{ kind: "extra_effect", table: "t", key: "1" }]);
  });

  test("a trigger's writes belong to the call, and the agent finds nothing of ours in its database", async () => {
    const trigger = "create trigger audit after update on orders begin insert into log values (new.status); end";
    const { agent, call, changes } = await start(shopWith("integer") + trigger, { world: { tools: { setStatus } } });
    await call("setStatus", { id: 1, status: "paid" });
    await call("setStatus", { id: 2, status: "paid" });
    expect((await changes()).filter(({ table }) => table === "log").map((change) => change.call)).toEqual([1, 2]);
    expect(await agent.query("select name from sqlite_schema where sql like '%endstate%'")).toEqual([]);
  });
});

describeWithPostgres("Postgres", () => {
  onEitherDatabase(onPostgres, "serial");
  const { start, open } = onPostgres;
  const shop = shopWith("serial");

  test("no way of silencing or removing triggers hides a write", async () => {
    const { task } = await start(shop, { task: { given: { orders: [{ id: 2, note: "given" }] } } });
    const write = "update orders set status = 'hidden' where id = 1";
    for (const script of [
      `set session_replication_role = replica; ${write}`,
      `alter table orders disable trigger all; ${write}; alter table orders enable trigger all`,
      `alter table orders disable trigger user; ${write}; alter table orders enable always trigger _endstate_note`,
      `drop schema _endstate cascade; ${write}`,
      `${write}; delete from _endstate.log`,
      `${write}; truncate _endstate.log`,
      "drop view open_orders; alter table orders alter status type text using (case id when 1 then 'hidden' else status end)",
    ]) {
      const { agent, url, changes } = await open(task);
      await (/trigger all|_endstate\b/.test(script) ? await asSuperuser(url) : agent).exec(script);
      const rows = (await changes()).filter(({ table }) => table !== "$schema");
      expect(rows, script).toMatchObject([{ op: "update", key: "1", after: { status: "hidden" } }]);
    }
  });

  test("TRUNCATE deletes the task's rows too, and maintenance changes nothing", async () => {
    const { agent, changes } = await start(shop, { task: { given: { lines: [{ order_id: 2, position: 1 }] } } });
    for (const sql of ["vacuum full orders, lines", "analyze", "create temp table mine as select 1"])
      await agent.exec(sql);
    await agent.exec("select nextval('orders_id_seq')");
    expect(await changes()).toEqual([]);
    await agent.exec("truncate lines; insert into lines values (1, 1)");
    expect(brief(await changes())).toEqual(['delete lines ["1","2"]', 'delete lines ["2","1"]']);
  });

  test("partitions are one table, children are their own, and other schemas are named", async () => {
    const { agent, changes } = await start(`create schema billing;
      create table billing.events (id int, region text, n int, primary key (id, region)) partition by list (region);
      create table billing.east partition of billing.events for values in ('e');
      create table billing.west (n int, region text not null, id int not null);
      alter table billing.events attach partition billing.west for values in ('w');
      create table parent (id int primary key); create table child (primary key (id)) inherits (parent);
      insert into billing.events values (1, 'e', 0), (2, 'w', 0), (3, 'w', 0); insert into child values (1);`);
    await agent.exec(`update billing.events set region = 'w' where id = 1; delete from parent;
      set session_replication_role = replica; update billing.west set n = 1 where id = 2`);
    const [moved, child] = ['delete billing.events ["1","e"]', "delete child 1"];
    expect(brief(await changes())).toEqual([
      moved,
      child,
      'insert billing.events ["1","w"]',
      'update billing.events ["2","w"]',
    ]);
    await agent.exec("drop table billing.west");
    expect(brief(await changes())).toEqual([
      "delete $schema table billing.west",
      moved,
      'delete billing.events ["2","w"]',
      'delete billing.events ["3","w"]',
      child,
    ]);
  });

  test("a session's settings do not change how a value reads, in the log or in a comparison", async () => {
    const { agent, changes } = await start(`create type mood as enum ('low');
      create table t (id int primary key, n numeric, at timestamptz, during tstzrange, span interval, f float8, b bytea, j json, m mood[]);
      insert into t values (1, 0.1, '2026-03-02 09:00:00.000001Z', '[2026-03-02 09:00Z,)', '1 day', 0.1::float8 + 0.2, '\\x00ff', '{"n": 9007199254740993}', '{low}')`);
    await agent.exec(`set timezone = 'Asia/Kathmandu'; set datestyle = 'German'; set intervalstyle = 'iso_8601';
      set extra_float_digits = -5; set bytea_output = 'escape'; update t set n = 0.10000000000000000001`);
    const before = {
      id: 1,
      n: "0.1",
      at: "2026-03-02T09:00:00.000001Z",
      during: '["2026-03-02 09:00:00+00",)',
      span: "1 day",
      f: 0.1 + 0.2,
      b: "\\x00ff",
      j: { n: "9007199254740993" },
      m: ["low"],
    };
    const expected = [
      { op: "update", table: "t", key: "1", before, after: { ...before, n: "0.10000000000000000001" } },
    ];
    expect(await changes()).toEqual(expected);
    await agent.exec("vacuum full t");
    expect(await changes()).toEqual(expected);
    await agent.exec("alter type mood rename value 'low' to 'high'");
    expect(await changes()).toMatchObject([{ key: "type mood" }, { after: { m: ["high"] } }]);
  });

  test("keys that swap, and a trigger that writes its own row again, come out as the net effect", async () => {
    const { agent, changes } = await start(`
      create table seats (id int primary key deferrable, name text, moves int default 0);
      insert into seats values (1, 'ann'), (2, 'bob');
      create function count_move() returns trigger language plpgsql as
        $$ begin update seats set moves = moves + 1 where name = new.name; return null; end $$;
      create trigger "A first" after update of id on seats for each row execute function count_move();`);
    await agent.exec("update seats set id = 3 - id");
    expect((await changes()).map(({ before, after }) => [before.name, after]).sort()).toEqual([
      ["ann", { id: 1, name: "bob", moves: 1 }],
      ["bob", { id: 2, name: "ann", moves: 1 }],
    ]);
  });

  test("a deferred constraint refuses the call that breaks it", async () => {
    const { call, changes } = await start(
      "create table orders (id int primary key, status text unique deferrable initially deferred); insert into orders values (1, 'a'), (2, 'b')",
      { world: { tools: { setStatus } } },
    );
    expect(await call("setStatus", { id: 1, status: "b" })).toMatchObject({ outcome: "refused", changes: [] });
    expect(await changes()).toEqual([]);
  });

  test("a task's rows get the same made-up keys in every trial", async () => {
    const first = await start("create table users (id uuid primary key default gen_random_uuid(), name text)", {
      task: { given: { users: [{ name: "ann" }] } },
    });
    expect(await (await open(first.task)).rows.find("users")).toEqual(await first.rows.find("users"));
  });
});
