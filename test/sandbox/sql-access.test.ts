import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { sqlAccess } from "../../src/db/access.ts";
import { postgresLexicon } from "../../src/db/postgres/catalog.ts";
import { connectPostgres } from "../../src/db/postgres/connect.ts";
import { transaction } from "../../src/db/queries.ts";
import { discoverSchema } from "../../src/db/schema.ts";
import { sqliteLexicon } from "../../src/db/sqlite/catalog.ts";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { splitStatements } from "../../src/db/statements.ts";
import { Refusal, table, z } from "../../src/task/authoring.ts";
import { openDb } from "../../src/world/db.ts";
import { scratch } from "../support/cli.ts";
import { describeWithPostgres, scratchPostgres } from "../support/postgres.ts";

async function open(connecting, script, declared = {}) {
  const connection = await connecting;
  onTestFinished(() => connection.close());
  await connection.exec(script);
  const schema = await discoverSchema(connection, declared);
  return { connection, tables: schema.tables, db: openDb(schema.tables, sqlAccess(connection, schema)) };
}

const onSqlite = (...rest) => open(connectSqlite(join(scratch(), "app.db"), "create"), ...rest);
const onPostgres = async (...rest) => open(connectPostgres(await scratchPostgres()), ...rest);

function onEitherDatabase(start, serial) {
  const shop = `
    create table orders (id ${serial} primary key, status text not null check (status <> 'bad'), "odd ""name" text);
    create table lines (order_id integer references orders, position integer, primary key (order_id, position));
    create table codes (code text not null unique, note text);
    create table log (line text);`;

  test("keys, generated keys and references are discovered", async () => {
    const { tables } = await start(shop);
    expect(tables).toMatchObject({
      orders: { key: ["id"], generated: ["id"] },
      lines: { key: ["order_id", "position"], generated: [], references: { order_id: "orders.id" } },
      codes: { key: ["code"] },
      log: { key: [] },
    });
  });

  test("a batch gives each statement its own values and rows, and a failure skips the rest", async () => {
    const { connection } = await start(shop);
    const { parameter } = connection.dialect;
    const add = `insert into codes values (${parameter(1)}, ${parameter(2)}) returning note`;
    const count = ["select count(*) as n from codes", []];
    const statements = [[add, ["a", "first"]], [add, ["b", null]], count, [add, ["c", "unseen"], true], count];
    expect(await connection.batch(statements)).toEqual([
      [{ note: "first" }],
      [{ note: null }],
      [{ n: 2 }],
      [],
      [{ n: 3 }],
    ]);

    const failing = [
      [add, ["a", "again"]],
      [add, ["d", "skipped"]],
    ];
    await expect(connection.batch(failing)).rejects.toMatchObject({ fault: "constraint" });
    expect(await connection.query(...count)).toEqual([{ n: 3 }]);
  });

  test("rows are written and read, and a refusal leaves the transaction usable", async () => {
    const { connection, db } = await start(shop);
    await transaction(connection, async () => {
      expect(await db.orders.insert({ status: "new" })).toEqual({ id: 1, status: "new", 'odd "name': null });
      await expect(db.orders.update(1, { status: "bad" })).rejects.toThrow(Refusal);
      await expect(db.lines.insert({ order_id: 9, position: 1 })).rejects.toThrow(Refusal);
      expect(await db.orders.get("not a number")).toBeUndefined();
      await db.lines.insert({ order_id: 1, position: 2 });
      await db.orders.update(1, { 'odd "name': "'; drop table log; --" });
    });
    expect(await db.lines.get([1, 2])).toEqual({ order_id: 1, position: 2 });
    await db.lines.delete([1, 2]);
    expect(await db.lines.count()).toBe(0);
    expect(await db.orders.find({ status: "new" })).toEqual([
      { id: 1, status: "new", 'odd "name': "'; drop table log; --" },
    ]);
  });

  test("values take the types that the world declares", async () => {
    const row = z.object({ id: z.string(), on: z.boolean(), tags: z.array(z.string()), price: z.number() });
    const { db } = await start(
      `create table items (id integer primary key, "on" integer, tags text, price numeric(9, 2), note text)`,
      { items: table({ row: row.extend({ note: z.string().optional() }) }) },
    );
    const item = { id: "7", on: true, tags: ["a"], price: 1.5 };
    await db.items.insert(item);
    expect(await db.items.find({ on: true, tags: ["a"] })).toEqual([item]);
  });
}

describe("SQLite", () => {
  onEitherDatabase(onSqlite, "integer");

  test("no value is rounded or cut", async () => {
    const { db } = await onSqlite(`create table t (id integer primary key, n integer, f real, s text, b blob, j json);
      insert into t values (1, 9007199254740993, 0.1 + 0.2, 'a' || char(0) || 'é', x'00ff', '{"n": 9007199254740993}');
      insert into t (s) values (cast(x'ff41' as text))`);
    const big = "9007199254740993";
    expect(await db.t.get(1)).toEqual({ id: 1, n: big, f: 0.1 + 0.2, s: "a\0é", b: "\\x00ff", j: { n: big } });
    expect((await db.t.get(2)).s).toBe("\\xff41");
    expect(await db.t.count({ n: big, b: "\\x00ff" })).toBe(1);
  });

  test("a writer waits for another's lock", async () => {
    const file = join(scratch(), "app.db");
    const first = await open(connectSqlite(file, "create"), "create table t (n); begin immediate");
    const second = await open(connectSqlite(file), "select 1");
    const waiting = second.db.t.insert({ n: 2 });
    await first.db.t.insert({ n: 1 });
    await first.connection.exec("commit");
    await waiting;
    expect(await first.db.t.find()).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test("a batch that has waited for a lock goes on from the statement that met it", async () => {
    const file = join(scratch(), "app.db");
    const first = await open(connectSqlite(file, "create"), "create table t (n); begin immediate");
    const second = await open(connectSqlite(file), "create temp table mine (n)");
    const texts = ["insert into mine values (1) returning n", "insert into t values (2)", "select n from mine"];
    const waiting = second.connection.batch(texts.map((text) => [text, []]));
    await first.connection.exec("commit");
    expect(await waiting).toEqual([[{ n: 1 }], [], [{ n: 1 }]]);
  });
});

describeWithPostgres("Postgres", () => {
  onEitherDatabase(onPostgres, "serial");

  test("every common type goes in and comes out as the same JSON", async () => {
    const { db } = await onPostgres(`set timezone = 'Asia/Kathmandu';
      create type mood as enum ('low', 'high'); create type pair as (a int, b text);
      create domain cents as numeric(9, 2) not null; create schema other;
      create table other.t (id bigint primary key, price cents, ratio numeric, at timestamptz, local timestamp, day date,
        doc jsonb, raw json, list text[], grid int[], moods mood[], mood mood, bytes bytea, pair pair, span interval,
        f float8, uuid uuid, spot point)`);
    const row = {
      id: "9007199254740993",
      price: "33.00",
      ratio: "0.12345678901234567890123",
      at: "2026-03-02T09:00:00.123456Z",
      local: "2026-03-02T09:00:00.000001",
      day: "2026-03-02",
      doc: { a: [1, null] },
      raw: "text",
      list: ['a"b', null, "c,d"],
      grid: [[1], [2]],
      moods: ["low"],
      mood: "high",
      bytes: "\\x00ff",
      pair: { a: 1, b: "x" },
      span: "1 day 02:00:00",
      f: 0.1 + 0.2,
      uuid: "7f0c2c3e-5d0a-4c56-9b1e-0d6a3f1b2c4d",
      spot: "(1,2)",
    };
    expect(await db["other.t"].insert({ ...row, price: 33 })).toEqual(row);
    expect(await db["other.t"].find(row)).toEqual([row]);
  });
});

test("a script is split only at the semicolons that end statements", () => {
  const split = (parts, lexicon) => splitStatements(parts.join(";\n-- a; b\n"), lexicon).map(({ sql }) => sql);
  const postgres = [
    "select ';', \"a;\", e'\\';' /* ; /* ; */ ; */",
    "create function f() returns int as $x$ begin return $$;$$; end $x$ language plpgsql",
    "create function g() returns int begin atomic select case when true then 1 end; end",
    "create rule r as on insert to t do (select 1; select 2)",
  ];
  const sqlite = ["create trigger t after insert on a begin select case 1 when 1 then 2 end; end", "select [a;b]"];
  expect(split(postgres, postgresLexicon)).toEqual(postgres);
  expect(split(sqlite, sqliteLexicon)).toEqual(sqlite);
});
