// @module-tag long
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { describeWithMysql } from "../support/mysql.ts";
import { describeWithPostgres, postgresUrl, queryPostgres, scratchPostgres } from "../support/postgres.ts";
import { asSuperuser, newRole, onMysql, onPostgres, onSqlite, prepared, sqlFile, trialOn } from "./sql-support.ts";

const POSTGRES = `
create table customers (id int generated always as identity primary key, email text unique not null, tags int[],
  extra jsonb, shout text generated always as (upper(email)) stored, touched int default 0);
create table orders (id serial primary key, customer int references customers on delete cascade on update cascade,
  total float8, parent int references orders on delete set null);
create table audit (what text, at timestamptz default clock_timestamp());
create table events (id int, kind text, note text, primary key (id, kind)) partition by list (kind);
create table events_a partition of events for values in ('a');
create table events_b (note text, kind text not null, id int not null);
alter table events attach partition events_b for values in ('b');
create sequence invoice_numbers start 500 cache 20;
create function note() returns trigger language plpgsql as $$ begin
  insert into audit values (tg_op); if tg_op = 'UPDATE' then new.touched := old.touched + 1; end if;
  return coalesce(new, old); end $$;
create trigger noted before insert or update or delete on customers for each row execute function note();
insert into customers (email, tags, extra) select 'c' || n, '[0:1]={1,2}', case when n % 2 = 0 then 'null'::jsonb end
  from generate_series(1, 6) n;
insert into orders (customer, total, parent) select 1 + n % 6, 0.1 * n, nullif(n - 1, 0) from generate_series(1, 12) n;
insert into events values (1, 'a', 'x'), (2, 'b', 'y');
insert into audit values ('twin', null), ('twin', null);
create materialized view totals as select customer, count(*) from orders group by 1;`;

const SQLITE = `
create table customers (id integer primary key autoincrement, email text collate nocase unique not null, extra,
  shout text generated always as (upper(email)) stored, touched int default 0);
create table orders (id integer primary key, customer int references customers on delete cascade, total real, parent int);
create table audit (what text, at);
create table events (id int, kind text, note text, primary key (id, kind)) without rowid;
create virtual table notes using fts5(body);
create trigger noted after insert on customers begin insert into audit values ('insert', random()); end;
create trigger gone after delete on customers begin insert into audit values ('delete', random()); end;
insert into customers (email, extra) values ('c1', 1), ('c2', x'00'), ('c3', 1), ('c4', null), ('c5', '1'), ('c6', 1);
insert into orders (customer, total) select id, 0.1 * id from customers;
insert into events values (1, 'a', 'x'), (2, 'b', 'y');
insert into audit values ('twin', null), ('twin', null);
insert into notes values ('first note');`;

const MYSQL = `
set sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
create table customers (id int auto_increment primary key, email varchar(20) unique not null, extra json,
  shout varchar(20) generated always as (upper(email)) stored, touched int default 0,
  seen timestamp(6) default current_timestamp(6) on update current_timestamp(6), born date);
create table orders (id int auto_increment primary key, customer int, total float, parent int,
  foreign key (customer) references customers (id) on delete cascade on update cascade,
  foreign key (parent) references orders (id) on delete set null);
create table items (order_id int, line binary(2), primary key (order_id, line),
  foreign key (order_id) references orders (id) on delete cascade on update cascade);
create table audit (what text, at datetime(6));
create table events (id int, kind varchar(1), note text, primary key (id, kind)) engine = MyISAM;
create trigger touching before update on customers for each row set new.touched = old.touched + 1;
create trigger noted after insert on customers for each row insert into audit values ('insert', now(6));
create trigger gone after delete on customers for each row insert into audit values ('delete', now(6));
insert into customers (id, email, born) values ${[0, 1, 2, 3, 4, 5, 6].map((n) => `(${n}, 'c${n}', '0000-00-00')`)};
insert into orders (customer, total) select id, id / 7 from customers;
update orders set parent = id - 1 where id > 1;
insert into items select id, x'ff00' from orders;
insert into events values (1, 'a', 'x'), (2, 'b', 'y');
insert into audit values ('twin', null), ('twin', null);`;

const WRITES = [
  (n) => `insert into customers (email) values ('c${n}')`,
  (n) => `insert into orders (customer, total) values (${n}, 1.5)`,
  (n) => `update customers set email = 'd${n}', extra = '1.0' where id = ${n}`,
  (n) => `update orders set total = total / 3, customer = 1 where id >= ${n}`,
  (n) => `update orders set id = id + 100 where id = ${n}`,
  (n) => `delete from customers where id = ${n}`,
  (n) => `delete from orders where id < ${n}`,
  () => "delete from audit where what = 'twin'",
  () => "insert into audit values ('twin', null)",
  (n) => `insert into events values (${n}, 'a', 'new')`,
  () => "update events set kind = case kind when 'a' then 'b' else 'a' end",
  (n) => `begin; insert into customers (email) values ('never${n}'); rollback`,
];

const engines = {
  mysql: {
    ...onMysql,
    sql: MYSQL,
    writes: [
      ...WRITES,
      (n) => `update customers set email = upper(email) where id = ${n}`,
      (n) => `update customers set id = id + 50 where id = ${n}`,
      (n) => `replace into orders (id) values (${n})`,
      () => "truncate items",
      () => "truncate audit",
      () => "begin; delete from events; rollback",
    ],
    state: [
      ...["customers", "orders", "items", "audit", "events"].map((table) => `select * from ${table} order by 1, 2`),
      "select auto_increment from information_schema.tables where table_schema = database() order by table_name",
    ],
  },
  postgres: {
    ...onPostgres,
    sql: POSTGRES,
    writes: [
      ...WRITES,
      () => "select nextval('invoice_numbers')",
      () => "truncate orders restart identity",
      () => "truncate events, audit",
      () => "refresh materialized view totals",
      () => "create temp table if not exists scratch (n int)",
    ],
    state: [
      ...["customers", "orders", "audit", "events_a", "events_b", "totals"].map(
        (t) => `select t::text from ${t} t order by 1`,
      ),
      "select sequencename::text, last_value from pg_sequences where schemaname = 'public' order by 1",
      "select tgname::text, tgenabled::text from pg_trigger where not tgisinternal order by 1, 2",
    ],
  },
  sqlite: {
    ...onSqlite,
    sql: SQLITE,
    writes: [
      ...WRITES,
      (n) => `insert into notes values ('note ${n}')`,
      (n) => `update customers set email = upper(email), extra = 1.0 where id = ${n}`,
      () => "alter table orders add column note text",
      () => "drop table audit",
      () => "create index totals on orders (total)",
    ],
    state: [
      ...["orders", "audit", "sqlite_sequence", "notes('note')"].map((table) => `select rowid, * from ${table}`),
      "select *, typeof(extra) from customers",
      "select * from events",
      "select name, sql from sqlite_schema order by name",
    ],
  },
};

async function stateOf({ state }, connection) {
  const rows = [];
  for (const sql of state) rows.push(await connection.query(sql));
  return rows;
}

async function keptOn(engine, { options, task: written, sql = engine.sql } = {}) {
  const { task, world, databases } = await prepared(engine.backend(sql, options), written);
  const kept = await databases.keep(world);
  return { task, kept, app: await engine.outsider(kept.url) };
}

async function survivesRandomTrials(engine, options) {
  const { task, kept, app } = await keptOn(engine, { options, task: { given: { customers: [{ email: "given" }] } } });
  const template = await stateOf(engine, app);
  const random = seededRandom("reset");
  let changed = 0;
  for (let trial = 0; trial < 30; trial++) {
    const script = Array.from({ length: 1 + (trial % 6) }, () =>
      random.pick(engine.writes)(1 + Math.floor(random.next() * 8)),
    );
    const changes = await trialOn(kept, task, async (sandbox) => {
      expect(await sandbox.changes()).toEqual([]);
      // A constraint may refuse some.
      for (const sql of script) await app.exec(sql).catch(() => app.inTransaction() && app.exec("rollback"));
    });
    changed += Math.sign(changes.length);
    expect({ script, inPlace: await kept.reset() }).toEqual({ script, inPlace: true });
    expect({ script, state: await stateOf(engine, app) }).toEqual({ script, state: template });
  }
  expect(changed).toBeGreaterThan(20);
}

function keptContract(engine) {
  const ADD = "insert into orders (total) values (1)";
  const sql = /serial|auto_increment/.test(engine.sql)
    ? "create table orders (id serial primary key, total int)"
    : "create table orders (id integer primary key, total int)";

  test("after each random trial it equals its template, and a connection lives on", () => survivesRandomTrials(engine));

  test("what start-up wrote is kept and is no change, and a write between trials is undone", async () => {
    const { task, kept, app } = await keptOn(engine, { sql });
    await app.exec(`create table if not exists orders (id int); ${ADD}`);
    for (const _ of [1, 2]) {
      expect(await trialOn(kept, task, () => app.exec(ADD))).toEqual(["insert orders 2"]);
      await app.exec(ADD);
    }
  });

  test("a task's rows can be there before the application starts", async () => {
    const { task, world, databases } = await prepared(engine.backend(sql), { given: { orders: [{ total: 5 }] } });
    const kept = await databases.keep(world, { task });
    const app = await engine.outsider(kept.url);
    expect(await app.query("select * from orders")).toEqual([{ id: 1, total: 5 }]);
    expect(await trialOn(kept, task, () => app.exec(ADD))).toEqual(["insert orders 2"]);
  });

  test("a start-up that changes the schema is refused, and not blamed on the agent", async () => {
    const { task, kept, app } = await keptOn(engine, { sql });
    await app.exec("create table jobs (id int)");
    await expect(kept.open(task)).rejects.toThrow("changed the schema as it started: table jobs");
  });

  test("it tells what other connections are doing", async () => {
    const { task } = await prepared(engine.backend(sql));
    const sandbox = await openSandbox(task);
    onTestFinished(() => sandbox.close());
    const first = await sandbox.activity();
    await sandbox.changes();
    expect(await sandbox.activity()).toEqual({ ...first, connected: false, running: false, inTransaction: false });
    await (await engine.outsider(sandbox.databaseUrl)).close();
    expect(await sandbox.activity()).toMatchObject({ connected: true, writes: first.writes });
    const app = await engine.outsider(sandbox.databaseUrl);
    await app.exec(`begin; ${ADD}`);
    // MariaDB shows a statement as running, and has not counted it, for a moment after it has answered.
    await expect.poll(sandbox.activity).toMatchObject({ inTransaction: true });
    await app.exec("commit");
    const last = await sandbox.activity();
    expect([last.inTransaction, last.writes === first.writes]).toEqual([false, false]);
    await vi.waitFor(async () => expect(await sandbox.activity()).toEqual(await sandbox.activity()), 120_000);
  });

  test("runs take turns on a database that is held, if they have its sources", async () => {
    const name = `Shop ${process.pid}`;
    const [holder, one, another, stale] = await Promise.all(
      [sql, sql, sql, `${sql}; ${ADD}`].map((text) => prepared(engine.backend(text))),
    );
    const borrow = ({ databases, world }) => databases.borrow(world, name);
    await expect(borrow(one)).rejects.toThrow("No database is being held");
    const held = await holder.databases.hold(holder.world, name);
    await expect(one.databases.hold(one.world, name)).rejects.toThrow("exists already");
    await expect(borrow(stale)).rejects.toThrow("made from other sources");
    const service = await engine.outsider(held.url);
    await service.exec(ADD);
    const trial = async (run) => trialOn(await borrow(run), run.task, () => service.exec(ADD));
    expect(await Promise.all([one, another, one, another].map(trial))).toEqual(Array(4).fill(["insert orders 1"]));

    await trialOn(await borrow(one), one.task, () => service.exec("drop table orders"));
    for (const run of [another, one]) {
      const write = async ({ databaseUrl }) => (await engine.outsider(databaseUrl)).exec(ADD);
      expect(await trialOn(await borrow(run), run.task, write)).toEqual(["insert orders 1"]);
    }
    await held.close();
    await expect(borrow(one)).rejects.toThrow("No database is being held");
    expect(existsSync(held.url)).toBe(false);
  });
}

function serverContract(engine, pause) {
  const sql = "create table orders (id int primary key)";

  test("a reset lets a transaction that is under way finish, and undoes it", async () => {
    const { task, kept, app } = await keptOn(engine, { sql });
    await trialOn(kept, task);
    // With the clock stopped, the moment that it is given lasts however slow the machine is.
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    await app.exec("begin; insert into orders values (1)");
    const [isIntact] = await Promise.all([kept.reset(), app.exec(`${pause}; commit`)]);
    expect([isIntact, await app.query("select * from orders")]).toEqual([true, []]);
  });

  test("a transaction that was left open cannot commit into the next trial, and the reset says that it ended one", async () => {
    const { task, kept, app } = await keptOn(engine, { sql });
    const idle = await engine.outsider(kept.url);
    await trialOn(kept, task, () => app.exec("begin; insert into orders values (1)"));
    expect([await kept.reset(), await kept.reset()]).toEqual([false, true]);
    expect(await trialOn(kept, task, () => expect(app.exec("commit")).rejects.toThrow())).toEqual([]);
    expect(await idle.query("select * from orders")).toEqual([]);
  });
}

describe("a SQLite file that outlasts its trials", () => keptContract(engines.sqlite));

describeWithMysql("a MySQL database that outlasts its trials", () => {
  keptContract(engines.mysql);
  serverContract(engines.mysql, "do sleep(0.3)");
});

describeWithPostgres("a Postgres database that outlasts its trials", () => {
  const engine = engines.postgres;
  keptContract(engine);
  serverContract(engine, "select pg_sleep(0.3)");

  test("is reset in place by a role that is no superuser", async () =>
    survivesRandomTrials(engine, { url: (await newRole()).url }));

  test.each([
    "alter table orders add note text",
    "alter sequence orders_id_seq increment 5",
    "select lo_create(0)",
    "alter table orders disable trigger all; delete from orders; alter table orders enable trigger all",
  ])("is replaced at the same URL after %s", async (sql) => {
    const { task, kept, app } = await keptOn(engine);
    const template = await stateOf(engine, app);
    const writer = sql.includes("trigger all") ? await asSuperuser(kept.url) : app;
    await trialOn(kept, task, () => writer.exec(sql));
    expect(await kept.reset()).toBe(false);
    expect(await stateOf(engine, await engine.outsider(kept.url))).toEqual(template);
    expect(await trialOn(kept, task)).toEqual([]);
  });

  test("a database of the user's with the held name is left alone", async () => {
    const name = `mine_${process.pid}`;
    await queryPostgres(postgresUrl, `create database endstate_held_${name} template template0`);
    onTestFinished(() => queryPostgres(postgresUrl, `drop database endstate_held_${name}`));
    const { world, databases } = await prepared(engine.backend("create table orders (id int)"));
    await expect(databases.hold(world, name)).rejects.toThrow("exists already");
    await expect(databases.borrow(world, name)).rejects.toThrow("No database is being held");
  });

  test.each([
    ["select lo_create(0)", ["writes"]],
    ["insert into queue values (1)", ["writes"]],
    ["create table notes (id serial)", []],
    ["create temp table scratch (id serial)", []],
    ["insert into _endstate_gate_drafts values (1)", []],
    ["insert into orders default values", []],
  ])("after %s, these are not checked: %j", async (sql, checks) => {
    const { task, kept, app } = await keptOn(engine, {
      sql: `create table orders (id serial primary key); create table queue (id int);
        create extension citext; alter extension citext add table queue;
        create table _endstate_gate_drafts (id int)`,
    });
    await trialOn(kept, task, async (sandbox) => {
      await app.exec(sql);
      expect((await sandbox.unchecked()).map(({ check }) => check)).toEqual(checks);
    });
  });

  test("names its server and its source as real", async () => {
    const from = await scratchPostgres("create table orders (id int)");
    const backend = engine.backend("", { from });
    await prepared(backend);
    expect(backend.realDatabases()).toEqual([postgresUrl, from]);
  });
});

describeWithPostgres("kept and held databases of a process that was ended", () => {
  test.each(["SIGINT", "SIGKILL"])(
    "by %s are gone after the next run, though an application is connected",
    async (signal) => {
      const { url, databases } = await newRole();
      const from = sqlFile("create table orders (id int)");
      const script = `import { defineWorld } from "endstate"; import { postgres } from "endstate/postgres";
      const world = defineWorld({ name: "app", backend: postgres(${JSON.stringify({ url, from })}) });
      await world.backend.prepare(world);
      await world.backend.databases.hold(world, "ended_" + process.pid);
      console.log((await world.backend.databases.keep(world)).url);`;
      const child = spawn(process.execPath, ["--input-type=module", "-e", script], {
        stdio: ["ignore", "pipe", "inherit"],
      });
      await onPostgres.outsider(String((await once(child.stdout, "data"))[0]).trim());
      expect(await databases()).toContain(`endstate_held_ended_${child.pid}`);
      child.kill(signal);
      const locks =
        "select from pg_locks join pg_stat_activity using (pid) where locktype = 'advisory' and usename = $1";
      await expect.poll(() => queryPostgres(postgresUrl, locks, [new URL(url).username])).toEqual([]);
      const next = onPostgres.backend("", { url, from });
      await prepared(next);
      await next.close();
      expect(await databases()).toEqual([]);
    },
  );
});
