// @module-tag long
import { randomBytes, randomUUID } from "node:crypto";
import pg from "pg";
import { expect, test } from "vitest";
import { sqlTool } from "../../src/gate/index.ts";
import { defineWorld, z } from "../../src/index.ts";
import { sandboxFor, tasksOn } from "../sandbox/contract.ts";
import { onPostgres } from "../sandbox/sql-support.ts";
import { describeWithPostgres, scratchPostgres } from "../support/postgres.ts";
import { drafted, gateOn, looseTool, scratchSqlite, submitted, timePasses } from "./support.ts";

const SCHEMA = `
  create table products (id int primary key, stock int not null check (stock >= 0), meta jsonb);
  create table orders (id int generated always as identity primary key, code uuid not null default gen_random_uuid(),
    placed timestamptz not null default now(), due timestamptz);
  create table lines (id serial primary key, order_id int not null references orders, product int references products);
  create table notes (id text primary key, parent text references notes);
  create table events (id serial primary key, order_id int);
  create function log() returns trigger language plpgsql as $$ begin
    insert into events (order_id) values (new.id); return null; end $$;
  create trigger log after insert on orders for each row execute function log();
  insert into products values (1, 10, '{"id": 9007199254740993, "id_str": "9007199254740993", "rates": [0.12345678901234567890]}');`;

const does = (run, more) => sqlTool({ description: "A tool.", input: z.looseObject({}), run, ...more });
const one = async (client, ...query) => (await client.query(...query)).rows[0];
const SELL = "update products set stock = stock - $1 where id = 1";

const tools = {
  sql: does(async ({ text, values }, { client }) => (await client.query(text, values)).rows),
  order: does((_, { client }) => one(client, "insert into orders (due) values (now() + '30 days') returning *")),
  add_line: does(async ({ order }, { client }) => {
    const own = await client.connect();
    await own.query("BEGIN");
    await own.query({ name: "sell", text: SELL, values: [1] });
    await own.query(`insert into "lines" ("id", "order_id", "product") values (default, $1, 1)`, [order]);
    await own.query("COMMIT");
    own.release();
  }),
  recover: does(async (_, { client }) => {
    const codes = [await client.query(SELL, [99]).catch(({ code }) => code)];
    await client.query("begin; update products set stock = 0");
    codes.push(await client.query(SELL, [1]).catch(({ code }) => code));
    codes.push((await client.query("commit")).command);
    await client.query(SELL, [2]);
    await client.query("begin; update products set stock = 0");
    return codes;
  }),
  wrapped: does((_, { client }) =>
    client.query(SELL, [99]).catch((cause) => Promise.reject(new Error("Failed query", { cause }))),
  ),
  note: does(async ({ parent }, { client, send }) => {
    const id = randomUUID();
    await client.query("insert into notes values ($1, $2)", [id, parent]);
    await send({ channel: "email", to: "ada", body: `See /notes/${id}` });
    return id;
  }),
  quote: does(async (_, { client, send }) =>
    send({ channel: "email", to: "ada", ...(await one(client, "select stock from products")) }),
  ),
  tag: looseTool(async (_, { db }) =>
    db.products.update(1, { meta: { ...(await db.products.get(1)).meta, vip: true } }),
  ),
};

async function open(more = {}, world = {}) {
  return gateOn(await scratchPostgres(SCHEMA), {
    world: defineWorld({ name: "shop", tools: { ...tools, ...more }, ...world }),
  });
}
const sql = (text) => ["sql", { text }];

describeWithPostgres("a sqlTool", () => {
  test("does the same in a test and at the gate, with its own transactions and errors", async () => {
    const [task] = await tasksOn(defineWorld({ name: "shop", tools, backend: onPostgres.backend(SCHEMA) }), {});
    const [sandbox, { gate }] = [await sandboxFor(task), await open()];
    const draft = await drafted(gate, "a");
    for (const { call } of [sandbox, draft.agent]) {
      await call("order");
      expect((await call("add_line", { order: 1 })).outcome).toBe("ok");
      expect((await call("recover")).result).toEqual(["23514", "23514", "ROLLBACK"]);
      expect((await call("wrapped")).result.error).toBe(
        'new row for relation "products" violates check constraint "products_stock_check"',
      );
      expect((await call(...sql("select stock, (select count(*) from events) from products"))).result).toEqual([
        { stock: 7, count: "1" },
      ]);
      await expect(call(...sql("truncate lines"))).rejects.toThrow("ran TRUNCATE");
      await expect(call(...sql("selec 1"))).rejects.toThrow("SELEC");
      await expect(call(...sql("select nothing"))).rejects.toThrow('column "nothing" does not exist');
    }
    const brief = (changes) => changes.map(({ op, table, key, call }) => [op, table, key, call].join()).sort();
    const { done, effects } = await draft.submit();
    expect([done, brief(effects.map(({ change }) => change))]).toEqual([true, brief(await sandbox.changes())]);
  });

  test.each([false, true])(
    "commits the ids that the agent was shown, and draws each once (restarted: %s)",
    async (restart) => {
      const first = await open();
      let draft = await drafted(first.gate, "a");
      const { result: order } = await draft.agent.call("order");
      for (let count = 0; count < 4; count++) {
        if (restart)
          draft = await (await gateOn(first.database, { world: defineWorld({ name: "shop", tools }) })).gate.resume(
            "a",
          );
        await draft.agent.call("add_line", { order: order.id });
        await first.sql("update products set stock = stock + 1");
      }
      await draft.agent.call(...sql("select o.*, e.id as event from orders o join events e on e.order_id = o.id"));
      expect(await first.sql("select count(*) as n from orders")).toEqual([{ n: 0 }]);

      expect(await draft.submit()).toMatchObject({ findings: [], done: true });
      expect(await first.sql("select id, code from orders")).toEqual([{ id: order.id, code: order.code }]);
      expect(
        await first.sql(
          "select array_agg(id order by id) as ids, nextval('lines_id_seq'), (select stock from products) from lines",
        ),
      ).toEqual([{ ids: [1, 2, 3, 4], nextval: 5, stock: 10 }]);
    },
  );

  test("keeps an id that the application draws by itself, in rows and in messages", async () => {
    const { gate, sql: outside, sent } = await open();
    const draft = await drafted(gate, "a");
    const parent = (await draft.agent.call("note")).result;
    const child = (await draft.agent.call("note", { parent })).result;
    expect((await draft.submit()).done).toBe(true);
    expect(await outside("select * from notes where parent is not null")).toEqual([{ id: child, parent }]);
    expect(sent.map(({ body }) => body)).toEqual([`See /notes/${parent}`, `See /notes/${child}`]);
  });

  test("gives no old value to a number that it works out, and still keeps an id that it draws", async () => {
    const numbered = (name) =>
      does(async (_, { client }) => {
        const { stock } = await one(client, `${SELL} returning stock`, [1]);
        const id = name(stock);
        return client.query("insert into notes values ($1)", [id]).then(() => id);
      });
    const invoice = numbered((number) => `INV-2027-${String(number).padStart(8, "0")}`);
    const { gate, sql: outside } = await open({
      invoice,
      drawn: numbered(() => `c1${randomBytes(12).toString("hex")}`),
    });
    const [working, drawing] = [await drafted(gate, "a", ["invoice"]), await drafted(gate, "b")];
    const { result: id } = await drawing.agent.call("drawn");
    await outside("update products set stock = stock - 1");
    expect([(await working.submit()).outcome, (await drawing.submit()).done]).toEqual(["conflict", true]);
    expect(await outside("select id, stock from notes, (select stock from products) p")).toEqual([{ id, stock: 8 }]);
  });

  test.each([
    "insert into events (id) select stock from products",
    "insert into events values ((select stock from products), 1)",
    "insert into orders (code) select md5(stock::text)::uuid from products",
  ])("an id that it gives by itself is not overridden by the one it gave before: %s", async (text) => {
    const { gate, sql: outside } = await open();
    const draft = await drafted(gate, "a", sql(text));
    await outside("update products set stock = 20");
    expect((await draft.submit()).outcome).toBe("conflict");
    await draft.agent.call(...sql(text));
    await draft.agent.call(...sql("insert into orders (code) values (gen_random_uuid())"));
    expect((await draft.submit()).done).toBe(true);
  });

  test.each([
    "insert into events (id) values (90); insert into events default values",
    "insert into events (order_id) select 1; insert into events (id) select stock * 9 from products",
    "insert into events (id) values (90); insert into orders default values",
    "insert into orders (code) values (md5('a')::uuid), (default), (gen_random_uuid())",
    "begin; insert into events values (91); rollback; insert into events values (90); insert into events default values",
  ])("commits the ids that it draws beside those that it gives: %s", async (text) => {
    const { gate, sql: outside } = await open({
      all: does((_, { client }) => client.query(text).then(() => {})),
    });
    const IDS = "select id::text from events union all select code::text from orders order by 1";
    const draft = await drafted(gate, "a", ["all"]);
    const { result: shown } = await draft.agent.call(...sql(IDS));
    expect([(await draft.submit()).findings, await outside(IDS)]).toEqual([[], shown]);
  });

  test("a lookup that also writes what the world ignores is held to its result", async () => {
    const look = does(async (_, { client }) => {
      await client.query("insert into events default values");
      return one(client, "select stock from products");
    });
    const { gate, sql: outside } = await open({ look }, { ignore: { events: true }, backend: { prepare() {} } });
    const draft = await drafted(gate, "a", ["look"], ["order"]);
    await outside("update products set stock = 0");
    expect((await draft.submit()).message).toContain("look would now give another answer");
  });

  test("cannot write in a transaction that it began as read only, or with the triggers off", async () => {
    const { gate, sql: outside } = await open();
    const draft = await drafted(gate, "a", sql("begin read only; select 1; commit; update products set stock = 1"));
    for (const begin of ["begin read only", "begin; set transaction read only"])
      await expect(draft.agent.call(...sql(`${begin}; delete from products; commit`))).rejects.toThrow("read-only");
    for (const hiding of [
      "set session_replication_role = replica",
      "set local endstate.capture = off",
      "with off as (select set_config('endstate.capture', '', true)) delete from products using off",
      "delete from products where set_config('end' || 'state.capture', '', true) = ''",
      "do $$ begin execute 'set local end' || 'state.capture = off'; delete from products; end $$",
      "do $$ begin alter table products disable trigger all; delete from products; end $$",
      'set local "endstate"/**/.capture = off',
      "update pg_settings set setting = 'replica' where name like 'session_rep%'",
      "delete from products; delete from _endstate_gate_captured",
      "select $$'$$, set_config('end' || 'state.capture', '', true), $$'$$",
      "select E'\\'', set_config(lower('ENDSTATE.capture'), '', true), ''",
      "do $$ begin /* ' */ alter table products disable trigger all; /* ' */ end $$",
    ])
      await expect(draft.agent.call(...sql(hiding))).rejects.toThrow("hide its writes");
    await outside("create function purge() returns void language sql as 'reset all; delete from products'");
    for (const first of ["", "set app.name = 'ada';"])
      await expect(draft.agent.call(...sql(`${first} select purge()`))).rejects.toThrow("switched off the triggers");
    expect([(await draft.submit()).done, await outside("select stock from products")]).toEqual([true, [{ stock: 1 }]]);
  });

  test.each([
    "update products set stock = 1 where 'How do I update pg_settings, or call set_config?' <> ''",
    "do $$ begin update products set stock = 1; if not found then raise 'Create or reset it first'; end if; end $$",
  ])("a word inside a text hides nothing: %s", async (text) => {
    const { gate, sql: outside } = await open();
    const draft = await drafted(gate, "a", sql(text));
    expect([(await draft.submit()).done, await outside("select stock from products")]).toEqual([true, [{ stock: 1 }]]);
  });

  test("holds an advisory lock until the commit, and leaves none on the connection", async () => {
    const held = `select count(*)::int as n from pg_locks where locktype = 'advisory' and objid = 7
      and database = (select oid from pg_database where datname = current_database())`;
    const locking = does(async (_, { client }) => [
      await one(client, "select pg_try_advisory_lock($1)", [7]),
      await one(client, "select pg_advisory_unlock(7)"),
      await one(client, held),
    ]);
    const { gate, sql: outside } = await open({ locking });
    const draft = await drafted(gate, "a", sql("select pg_advisory_lock(7)"));
    const { result } = await draft.agent.call("locking");
    expect(result).toEqual([{ pg_try_advisory_lock: true }, { pg_advisory_unlock: true }, { n: 1 }]);
    expect(await outside(held)).toEqual([{ n: 0 }]);
  });

  test("a call's settings end with it, and the session's come back", async () => {
    const world = defineWorld({ name: "shop", tools });
    const session = () => ({ settings: { "app.tenant": "ours" } });
    const { gate } = await gateOn(await scratchPostgres(SCHEMA), { world, session, connections: 1 });
    const shown = sql(`select current_setting('app.tenant') as tenant, current_setting('lock_timeout') as timeout,
      current_setting('timezone') as zone, coalesce(current_setting('app.user', true), '') as name`);
    const draft = await drafted(gate, "a");
    const { result } = await draft.agent.call(...shown);
    await draft.agent.call(
      ...sql("set app.tenant = 'x'; set lock_timeout = 0; set time zone 'Asia/Tokyo'; delete from products"),
    );
    await draft.agent.call("sql", {
      text: "insert into notes select set_config($1, $2, false)",
      values: ["app.user", "ada"],
    });
    expect([(await draft.agent.call(...shown)).result, (await draft.submit()).done]).toEqual([result, true]);
    expect((await (await drafted(gate, "b")).agent.call(...shown)).result).toEqual(result);
  });

  test.each([
    [
      "select set_config(el->>0, el->>1, true) from json_array_elements($1::json) el",
      ['[["app.user", "ada"], ["role", "pg_read_all_data"]]'],
    ],
    ["select set_config('app.' || key, lower(value), $2) from json_each_text($1)", ['{"user": "ADA"}', false]],
    ["do $$ begin perform pg_catalog.set_config(concat('app', '.user'), (array['x', 'ada'])[2], false); end $$", []],
  ])("takes a setting under a computed name, until the call ends: %s", async (text, values) => {
    const WHO = "select coalesce(current_setting('app.user', true), '') as name, $$set_config(a, b, c)$$ as text";
    const signedIn = does(async (_, { client }) => {
      await client.query("update products set stock = 1");
      await client.query(text, values);
      return one(client, WHO);
    });
    const world = defineWorld({ name: "shop", tools: { ...tools, signedIn }, backend: onPostgres.backend(SCHEMA) });
    const { gate } = await gateOn(await scratchPostgres(SCHEMA), { world, connections: 1 });
    const draft = await drafted(gate, "a");
    for (const { call } of [await sandboxFor((await tasksOn(world, {}))[0]), draft.agent]) {
      expect((await call("signedIn")).result).toEqual({ name: "ada", text: "set_config(a, b, c)" });
      expect((await call(...sql(`${WHO}, current_setting('role') as role`))).result).toMatchObject([
        { name: "", role: "none" },
      ]);
    }
    expect((await draft.submit()).effects).toHaveLength(1);
    expect((await (await drafted(gate, "b")).agent.call(...sql(WHO))).result).toMatchObject([{ name: "" }]);
  });

  test("may read another database, but not write to it by a foreign table or by dblink", async () => {
    const remote = new URL(await scratchPostgres("create table log (id int)"));
    const { hostname, port, pathname, username, password } = remote;
    const { gate, sql: outside } = await gateOn(
      await scratchPostgres(`${SCHEMA} create extension dblink; create extension postgres_fdw;
        create server far foreign data wrapper postgres_fdw options (host '${hostname}', port '${port}', dbname '${pathname.slice(1)}');
        create user mapping for current_user server far options (user '${username}', password '${decodeURIComponent(password)}');
        create foreign table far_log (id int) server far options (table_name 'log');
        create function far_add() returns text language sql as $$ select dblink_exec('far', 'insert into log values (1)') $$;
        create function audit() returns trigger language plpgsql as $$ begin perform far_add(); return null; end $$;
        create trigger audit after delete on products for each row execute function audit();`),
      {
        world: defineWorld({
          name: "shop",
          tools: { ...tools, drop: looseTool((_, { db }) => db.products.delete(1)) },
        }),
      },
    );
    const draft = await drafted(gate, "a", sql("update products set stock = 1"));
    for (const [call, problem] of [
      [sql("insert into far_log values (1)"), "the foreign table far_log"],
      [sql("select dblink_exec('far', 'insert into log values (1)')"), "its SQL may write through dblink"],
      [sql("select * from dblink('far', 'insert into log values (1) returning id') as t(id int)"), "its SQL"],
      [sql("select far_add()"), "the function far_add may write"],
      [["drop"], "a trigger on products may write"],
    ])
      await expect(draft.agent.call(...call)).rejects.toThrow(problem);
    const both = "select * from far_log union all select * from dblink('far', 'select id from log') as t(id int)";
    expect([(await draft.agent.call(...sql(both))).result, (await draft.submit()).done]).toEqual([[], true]);
    await outside("insert into far_log values (2)");
    expect(await outside("select * from far_log")).toEqual([{ id: 2 }]);
  });

  test("is approved a day later, though the times that it takes from the clock have moved", async () => {
    const due = does((_, { client }) =>
      client.query("insert into orders (due) values ($1)", [new Date(Date.now() + 5e8)]),
    );
    const { gate } = await open({ due });
    const { draft, changeset } = await submitted(gate, "a", ["due"], ["ask_for_review", { reason: "Unsure" }]);
    timePasses(86_400);
    expect(await gate.approve(draft, { reviewer: "lead", changeset })).toMatchObject({ findings: [], done: true });
  });

  test.each([
    ["a read's result", sql("select stock from products"), {}, "conflict"],
    ["a message", ["quote"], { products: ["stock"] }, "conflict"],
    ["a value that it sets outright", sql("update products set stock = 50"), {}, "conflict"],
    ["a write that is now refused", sql("update products set stock = stock - 10"), {}, "conflict"],
    ["a counter", sql("update products set stock = stock - 2 returning stock"), {}, "committed"],
    ["a column that it did not show", sql("select id from products where stock > 0"), {}, "committed"],
    ["an ignored column", sql("select * from products"), { products: ["stock"] }, "committed"],
    ["an ignored table", sql("update products set stock = 50"), { products: true }, "committed"],
  ])("meets the host's sale in %s", async (_, call, ignore, outcome) => {
    const { gate, sql: outside } = await open({}, { ignore, backend: { prepare() {} } });
    const draft = await drafted(gate, "a", call);
    await outside("update products set stock = stock - 1");
    expect((await draft.submit()).outcome).toBe(outcome);
  });

  test("cannot go over the limit on a request's writes", async () => {
    const { gate } = await open();
    const draft = await drafted(gate, "a");
    const fill = (from) => draft.agent.call(...sql(`insert into notes select generate_series(${from}, ${from + 599})`));
    expect([(await fill(0)).outcome, (await fill(600)).result.error]).toEqual([
      "ok",
      expect.stringContaining("1000 changes"),
    ]);
    expect((await draft.submit()).effects).toHaveLength(600);
  });

  test("gets a pool, as ORMs tell one, and leaves no setting behind", async () => {
    const { gate } = await open({ kind: does((_, { client }) => client instanceof pg.Pool) });
    const draft = await drafted(gate, "a", sql("set search_path = pg_catalog; update public.products set stock = 1"));
    expect((await draft.agent.call("kind")).result).toBe(true);
    expect((await draft.submit()).done).toBe(true);
    expect((await draft.agent.call(...sql("select stock from products"))).result).toEqual([{ stock: 1 }]);
  });

  test("beside it, a tool that writes back JSON keeps its long numbers", async () => {
    const { gate, sql: outside } = await open();
    await submitted(gate, "a", ["tag"]);
    expect(await outside("select meta::text from products")).toEqual([
      {
        meta: '{"id": 9007199254740993, "vip": true, "rates": [0.12345678901234567890], "id_str": "9007199254740993"}',
      },
    ]);
  });
});

test("a sqlTool on SQLite says what it needs", async () => {
  const { gate } = await gateOn(await scratchSqlite(), { world: defineWorld({ name: "shop", tools }) });
  await expect(drafted(gate, "a", ["order"])).rejects.toThrow("not on Postgres");
});
