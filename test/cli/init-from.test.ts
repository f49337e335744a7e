// @module-tag long
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithPostgres, postgresUrl, scratchPostgres } from "../support/postgres.ts";

const SHOP = `
  create table customers (id uuid primary key, email varchar(40) not null unique, country char(2) not null);
  create table orders (id integer primary key, customer_id uuid not null references customers,
    status varchar(20) not null check (status in ('placed', 'shipped')), updated_at timestamp default current_timestamp);`;

/** Starts a project in `evals`, and runs the two scripts on it from another folder. */
async function initAndRun(cwd, flags, env = {}) {
  const init = await endstate(["init", "evals", ...flags], { cwd, env });
  expect(init).toMatchObject({ code: 0, stderr: "" });
  const run = (...more) => endstate(["run", join(cwd, "evals"), "-k", "6", "--agent", ...more], { env });
  const [solver, sloppy] = await Promise.all([run("scripted:solver", "--json"), run("scripted:sloppy")]);
  expect(JSON.parse(solver.stdout)).toMatchObject({ graded: 6, passAt1: 1 });
  const config = readFileSync(join(cwd, "evals", "endstate.config.ts"), "utf8");
  return { said: init.stdout, config, report: sloppy.stdout };
}

test("a schema gives a project that shows a wrong row at once, whatever its triggers do besides", async () => {
  const audit = `create table audit (what text);
    create trigger log after update on orders begin insert into audit values (new.status); end;`;
  const { config, report } = await initAndRun(scratch({ "schema.sql": SHOP + audit }), ["--from", "schema.sql"]);
  expect(config).toContain('sqlite({ from: "../schema.sql" })');
  expect(report).toContain("orders 9002 was changed");
});

test("migrations that are code are run by --migrate, from the folder where it was given", async () => {
  const libsql = JSON.stringify(createRequire(import.meta.url).resolve("libsql"));
  const script = `new (require(${libsql}))(process.env.DATABASE_URL).exec(${JSON.stringify(SHOP)});`;
  const cwd = scratch({ "migrations/1.cjs": script });
  expect((await endstate(["init", "--from", "migrations"], { cwd })).stderr).toContain("--migrate");
  const { config, report } = await initAndRun(cwd, ["--migrate", "node migrations/1.cjs"]);
  expect(config).toContain('sqlite({ migrate: "cd .. && node migrations/1.cjs" })');
  expect(report).toContain("orders 9002 was changed");
});

test("a database file whose checks refuse made-up rows lends two of its own, and its names stay text", async () => {
  const cwd = scratch();
  const app = await connectSqlite(join(cwd, "app.db"), "create");
  await app.exec(`create table "odd"" \${table}: #" (code text primary key check (code glob 'K[0-9]'), "it's" text);
    insert into "odd"" \${table}: #" values ('K1', 'a'), ('K2', 'b')`);
  await app.close();
  const before = readFileSync(join(cwd, "app.db"));
  expect((await initAndRun(cwd, ["--from", "app.db"])).report).toContain("K2");
  expect(readFileSync(join(cwd, "app.db")).equals(before)).toBe(true);
});

test("a schema that offers no first change still gives a project that runs", async () => {
  const { said } = await initAndRun(scratch({ "s.sql": "create table log (id serial, line text)" }), [
    "--from",
    "s.sql",
  ]);
  expect(said).toContain("only asks that nothing changes");
  expect(said).toContain("the type serial is Postgres's");
});

test("a source that cannot be read writes nothing", async () => {
  const cwd = scratch({ "pg.sql": "create type mood as enum ('low');" });
  for (const [from, message] of [
    ["pg.sql", /pg\.sql:1: .*\n.*--postgres/],
    ["missing.db", /missing\.db does not exist/],
    ["mongodb://ann:hunter2@127.0.0.1/shop", /^error: --from names a kind of database that cannot be read\./],
    ["", /--from names nothing/],
  ]) {
    const result = await endstate(["init", "evals", "--from", from], { cwd });
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  }
  expect(existsSync(join(cwd, "evals"))).toBe(false);
});

describeWithPostgres("init on Postgres", () => {
  test("a live database gives a config without its password", async () => {
    const url = await scratchPostgres(SHOP);
    const password = decodeURIComponent(new URL(url).password);
    const { config, said, report } = await initAndRun(scratch(), ["--from", url], { PGPASSWORD: password });
    expect(config).not.toMatch(/:\/\/[^/]*:[^/]*@/);
    expect(said).toContain("the agent gets this role's password");
    expect(report).toContain("orders 9002 was changed");
  });

  test("a URL that a variable holds is read from that variable", async () => {
    const flags = ["--from", "migrations", "--postgres", postgresUrl];
    const { config } = await initAndRun(scratch({ "migrations/1.sql": SHOP }), flags, { DATABASE_URL: postgresUrl });
    expect(config).toContain('postgres({ url: process.env.DATABASE_URL, from: "../migrations" })');
  });
});
