// @module-tag long
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { spelledLike } from "../../src/db/address.ts";
import { openGate } from "../../src/gate/index.ts";
import { defineWorld, tool, z } from "../../src/index.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { mysql } from "../../src/sandbox/mysql/index.ts";
import { endstate, scratch, startEndstate } from "../support/cli.ts";
import { describeWithMysql, mysqlUrl, queryMysql, scratchMysql } from "../support/mysql.ts";
import { jsonLines } from "../support/project.ts";
import { tasksOn } from "./contract.ts";
import { brief, onMysql } from "./sql-support.ts";

const ID = "0b7e1c9a-ff5c-4d27-8a00-275c0a0d1aff";
const HEX_ID = `\\x${ID.replaceAll("-", "")}`;

const SHOP = `
create table customers (id int auto_increment primary key, name varchar(20) not null, token binary(16),
  updated timestamp(3) not null default current_timestamp(3) on update current_timestamp(3));
create table orders (id int auto_increment primary key, customer int, status enum('new', 'it''s paid') not null default 'new',
  weight float, twice int generated always as (id2 * 2) virtual, id2 int, flag bit(3),
  foreign key (customer) references customers (id) on delete cascade on update cascade);
create table notes (id int primary key, about int, foreign key (about) references orders (id) on delete set null);
create table audit (line varchar(40));
create view open_orders as select id from $DATABASE.orders where status = 'new';
create view all_open as select count(*) as n from open_orders;
create function shout(word text) returns text deterministic begin
  if word = '' then return ';'; end if;
  return case when word is null then '' else upper(word) end;
end;
create trigger audited after update on orders for each row begin
  insert into $DATABASE.audit values (shout(new.status)); -- it's kept
end;
insert into customers (name, token) values ('ann 😀', x'${HEX_ID.slice(2)}'), ('bo;\\n\\\\', null);
insert into orders (customer, weight, flag) values (1, 1.25, 5), (2, null, null);
insert into notes values (1, 1), (2, 2);`;
const LOCAL_SHOP = SHOP.replaceAll("$DATABASE.", "");

const startFrom = (from, setup) => onMysql.startOn(mysql({ url: mysqlUrl, from }), setup);

async function expectShop({ agent, rows, changes }) {
  expect(await rows.find("customers")).toMatchObject([{ name: "ann 😀", token: HEX_ID }, { name: "bo;\n\\" }]);
  expect(await rows.get("orders", "1")).toMatchObject({ weight: 1.25, flag: 5 });
  expect(await rows.find("all_open")).toEqual([{ n: 2 }]);
  await agent.exec("update orders set status = 2 where id = 1");
  expect(brief(await changes())).toEqual([`insert audit {"line":"IT'S PAID"}`, "update orders 1"]);
}

test("the gate refuses MySQL before it connects", async () => {
  const opening = async () =>
    openGate({ world: defineWorld({ name: "app" }), database: "mysql://root@127.0.0.1:1/app" });
  await expect(opening()).rejects.toThrow("The gate cannot stand in front of MySQL");
});

test.each(["mysql+pymysql", "mariadb+pymysql", "mysql2"])("an app keeps its scheme %s", (scheme) => {
  expect(spelledLike("mysql://trial@localhost/trial", `${scheme}://localhost/app`)).toBe(
    `${scheme}://trial@localhost/trial`,
  );
});

describeWithMysql("a changeset on MySQL", () => {
  test("holds what fires no trigger, and what a collation calls equal", async () => {
    const [task] = await tasksOn(defineWorld({ name: "app", backend: onMysql.backend(LOCAL_SHOP) }), {});
    const cases = {
      "delete from customers where id = 1": ["delete customers 1", "delete orders 1", "update notes 1"],
      "update customers set id = 9 where id = 2": ["delete customers 2", "insert customers 9", "update orders 2"],
      "update customers set name = upper(name) where id = 1": ["update customers 1"],
      "update customers set name = concat(name, ' '), updated = updated where id = 1; truncate audit": [
        "update customers 1",
      ],
      "truncate notes": ["delete notes 1", "delete notes 2"],
      "insert into audit values ('a'), ('a')": ['insert audit {"line":"a"}', 'insert audit {"line":"a"} #2'],
      "begin; delete from customers": [],
      "alter table orders drop weight; alter table orders add weight float after status": ["update orders 1"],
      "drop table notes": ["delete $schema table notes", "delete notes 1", "delete notes 2"],
      "create table extra (n int); insert into extra values (1)": [
        "insert $schema table extra",
        'insert extra {"n":1}',
      ],
      "drop trigger audited": ["delete $schema trigger audited"],
      "insert into customers (name) values ('cy')": ["insert customers 3"],
    };
    for (const [sql, expected] of Object.entries(cases)) {
      const sandbox = await openSandbox(task);
      await (await onMysql.outsider(sandbox.databaseUrl)).exec(sql);
      expect([sql, brief(await sandbox.changes())]).toEqual([sql, expected]);
      await sandbox.close();
    }
  });

  test("has each type in one form, which a task may spell otherwise", async () => {
    const sql = `create table things (id binary(16) primary key, flag tinyint(1), code tinyint(1), on_off bit(1), bits bit(8),
      price decimal(20, 2), big bigint unsigned, ratio float, doc json, tags set('a', 'b'), at timestamp(6) null, local datetime,
      day date, span time(3), state varchar(5) check (state in ('on', 'off')),
      made datetime default current_timestamp, touched timestamp null on update current_timestamp)`;
    const written = {
      id: ID,
      flag: true,
      code: 3,
      on_off: true,
      bits: 65,
      price: "123456789012345678.90",
      big: "18446744073709551615",
      ratio: 123456.78,
      doc: { b: [1, 2], a: null },
      tags: "b, a",
      at: "2026-03-02T09:00:00.25+01:00",
      local: "2026-03-02 09:00",
      day: "2026-3-2",
      span: "9:30",
      state: "on",
    };
    const stored = {
      ...written,
      id: HEX_ID,
      tags: "a,b",
      at: "2026-03-02T08:00:00.25Z",
      local: "2026-03-02T09:00:00",
      day: "2026-03-02",
      span: "09:30:00",
    };
    const backend = onMysql.backend(sql);
    const task = {
      given: { things: [written] },
      expect: [{ update: "things", key: ID, with: { code: 2, tags: "b,a" } }],
    };
    const { rows, agent, changes, task: loaded } = await onMysql.startOn(backend, { task });
    expect(await rows.find("things", stored)).toMatchObject([stored]);
    expect(await rows.find("things", { doc: { a: null, b: [2, 1] } })).toEqual([]);
    expect(await rows.find("things", { code: "3abc" })).toEqual([]);
    expect(JSON.stringify(loaded.expect)).toContain(HEX_ID.slice(2));
    await agent.exec(`set time_zone = '+05:30', sql_mode = ''; update things set local = '0000-00-00', code = 2`);
    expect(await changes()).toMatchObject([
      { key: HEX_ID, after: { at: stored.at, local: "0000-00-00T00:00:00", code: 2 }, generated: ["touched"] },
    ]);
    const expecting = (fields) =>
      tasksOn(defineWorld({ name: "app", backend }), { expect: [{ insert: "things", with: fields }] });
    await expect(expecting({ state: "of" })).rejects.toThrow("one of on, off");
    await expect(expecting({ tags: "c" })).rejects.toThrow("any of a, b");
  });

  test("a tool gets the row that the database made, or its refusal", async () => {
    const sql = `create table a (id int auto_increment primary key, n int default 7 check (n > 0));
      create table b (id char(36) default (uuid()) primary key, at datetime default current_timestamp)`;
    const add = tool({
      description: "Add.",
      input: z.looseObject({}),
      run: ({ to, ...row }, { db }) => db[to].insert(row),
    });
    const { call } = await onMysql.start(sql, { world: { tools: { add } } });
    expect((await call("add", { to: "a" })).result).toEqual({ id: 1, n: 7 });
    for (const n of [0, "many"]) expect((await call("add", { to: "a", n })).outcome).toBe("refused");
    const { result, changes } = await call("add", { to: "b" });
    expect(changes).toMatchObject([
      { key: expect.stringMatching(/^[\da-f-]{36}$/), after: result, generated: ["id", "at"] },
    ]);
  });
});

describeWithMysql("MySQL sources", () => {
  test("a live database is copied and never written, and a trial can reach nothing else", async () => {
    const real = await scratchMysql(SHOP);
    const trial = await startFrom(real.url);
    await expectShop(trial);
    expect(await queryMysql(real.url, "select * from audit")).toEqual([]);
    const other = new URL((await onMysql.open(trial.task)).url).pathname.slice(1);
    for (const name of [real.name, other]) {
      await expect(trial.agent.exec(`delete from ${name}.notes`)).rejects.toThrow("denied");
    }
    expect(trial.url).not.toContain(`${new URL(mysqlUrl).username}:`);
  });

  test("a dump, as mysqldump writes it, never leads to the database that it names", async () => {
    const real = await scratchMysql(SHOP);
    const { hostname, port, username, password } = new URL(mysqlUrl);
    const flags = ["--no-defaults", `-h${hostname}`, `-P${port}`, `-u${username}`, "--routines", "--add-drop-database"];
    const file = join(scratch(), "dump.sql");
    const env = { ...process.env, MYSQL_PWD: password };
    writeFileSync(file, execFileSync("mysqldump", [...flags, "--databases", real.name], { env, stdio: "pipe" }));
    await queryMysql(real.url, "insert into notes values (3, null)");
    await expectShop(await startFrom(file));
    expect(await queryMysql(real.url, "select id from notes order by id")).toHaveLength(3);
  });

  test("what names another database is refused, with its place", async () => {
    const real = await scratchMysql("create table secrets (n int)");
    const load = (sql) => onMysql.start(`create table t (n int);\n${sql}`);
    await expect(load(`insert into ${real.name}.secrets values (1)`)).rejects.toThrow(/schema.sql:2: .*denied/);
    await expect(load(`create view v as select * from ${real.name}.secrets`)).rejects.toThrow("denied");
    await expect(
      load(`create trigger leak after insert on t for each row insert into ${real.name}.secrets values (new.n)`),
    ).rejects.toThrow(`the trigger leak uses the database ${real.name}`);
    await expect(load("use one;\nuse two")).rejects.toThrow("schema.sql:3: A world has one database");
    const remote = `create table r (n int) engine=FEDERATED connection='${real.url}/secrets'; insert into r values (1)`;
    expect(await (await load(remote)).rows.count("r")).toBe(1);
    expect(await queryMysql(real.url, "select * from secrets")).toEqual([]);
  });

  test("init --from writes a project whose first task finds a wrong row", async () => {
    const cwd = scratch({ "migrations/1_shop.sql": LOCAL_SHOP });
    const made = await endstate(["init", "evals", "--from", "migrations", "--mysql", mysqlUrl], { cwd });
    expect(made.code, made.stderr).toBe(0);
    const ran = await endstate(["run", "evals", "--agent", "scripted:sloppy", "-k", "12", "--out", "out"], { cwd });
    const statuses = jsonLines(cwd, "out/verdicts.jsonl").map(({ status }) => status);
    expect(new Set(statuses), ran.stderr).toEqual(new Set(["pass", "fail"]));
  });

  test("after kill -9, the next run leaves no database or user", async () => {
    const cwd = scratch({
      "schema.sql": "create table t (n int)",
      "tasks/one.yaml": "id: one\nuser: { says: Hello. }\nexpect: []",
      "agent.mjs": `import { writeFileSync } from "node:fs";
        export default ({ databaseUrl }) => { writeFileSync("url.jsonl", JSON.stringify(databaseUrl)); return new Promise(() => {}); };`,
      "endstate.config.mjs": `import { defineSuite, defineWorld } from "endstate";
        import { mysql } from "endstate/mysql";
        const backend = mysql({ url: process.env.ENDSTATE_TEST_MYSQL, from: "schema.sql" });
        export default defineSuite({ worlds: [defineWorld({ name: "app", backend })] });`,
    });
    const run = startEndstate(["run", ".", "--agent", "./agent.mjs", "-k", "1"], { cwd });
    const prefix = await vi.waitFor(
      () => new URL(jsonLines(cwd, "url.jsonl")[0]).username.replace(/\d+$/, "%"),
      60_000,
    );
    const left = `select schema_name from information_schema.schemata where schema_name like '${prefix}'
      union all select 'user' from mysql.user where user like '${prefix}'`;
    await onMysql.start("create table t (n int)");
    expect(await queryMysql(mysqlUrl, left)).not.toEqual([]);
    run.child.kill("SIGKILL");
    // The server takes a moment to notice, and until then the run counts as alive.
    const lock = `select is_free_lock('${prefix.slice(0, 19)}') as free`;
    await expect.poll(() => queryMysql(mysqlUrl, lock)).toEqual([{ free: 1 }]);
    await onMysql.start("create table t (n int)");
    await expect.poll(() => queryMysql(mysqlUrl, left)).toEqual([]);
  });
});
