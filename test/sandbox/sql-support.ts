import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { connectMysql } from "../../src/db/mysql/connect.ts";
import { connectPostgres } from "../../src/db/postgres/connect.ts";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { mysql } from "../../src/sandbox/mysql/index.ts";
import { postgres } from "../../src/sandbox/postgres/index.ts";
import { sqlite } from "../../src/sandbox/sqlite/index.ts";
import { defineWorld } from "../../src/task/authoring.ts";
import { scratch } from "../support/cli.ts";
import { mysqlUrl } from "../support/mysql.ts";
import { postgresUrl, queryPostgres } from "../support/postgres.ts";
import { sandboxFor, tasksOn } from "./contract.ts";

export const sqlFile = (sql) => join(scratch({ "schema.sql": sql }), "schema.sql");

function database(create, connect) {
  /** A connection that is not the sandbox's, as an agent would open. */
  const outsider = async (url) => {
    const connection = await connect(url);
    onTestFinished(() => connection.close());
    return connection;
  };
  const open = async (task) => {
    const sandbox = await sandboxFor(task);
    return { ...sandbox, task, agent: await outsider(sandbox.url) };
  };
  const backend = (sql, options = {}) => create({ from: sqlFile(sql), ...options });
  const startOn = async (backend, { world = {}, task = {} } = {}) =>
    open((await tasksOn(defineWorld({ name: "app", backend, ...world }), task))[0]);
  return { backend, outsider, open, startOn, start: (sql, setup = {}) => startOn(backend(sql, setup.options), setup) };
}

export const onMysql = database((options) => mysql({ url: mysqlUrl, ...options }), connectMysql);
export const onSqlite = database(sqlite, connectSqlite);
export const onPostgres = database((options) => postgres({ url: postgresUrl, ...options }), connectPostgres);

/** A connection to a trial's database with rights that its agent lacks. */
export const asSuperuser = (url) =>
  onPostgres.outsider(Object.assign(new URL(postgresUrl), { pathname: new URL(url).pathname }));

/** A changeset as sorted lines, such as "update orders 1". */
export const brief = (changes) => changes.map(({ op, table, key }) => `${op} ${table} ${key}`).sort();

/** An ordinary role, which is dropped with its databases when the test ends. */
export async function newRole(rights = "createdb") {
  const [name, password] = [`test_${randomBytes(6).toString("hex")}`, `${randomBytes(8).toString("hex")}/@ é`];
  await queryPostgres(postgresUrl, `create role ${name} login password '${password}' ${rights}`);
  const databases = async () => {
    const owned = "select datname::text from pg_database where pg_get_userbyid(datdba) = $1 order by 1";
    return (await queryPostgres(postgresUrl, owned, [name])).map(({ datname }) => datname);
  };
  onTestFinished(async () => {
    // A session whose client has gone may still be creating or dropping one.
    const end = "select pg_terminate_backend(pid, 120000) from pg_stat_activity where usename = $1";
    await queryPostgres(postgresUrl, end, [name]);
    for (const database of await databases())
      await queryPostgres(postgresUrl, `drop database ${database} with (force)`);
    // Two drops clash if one role is a member of the other, as a run's login may be.
    await vi.waitFor(() => queryPostgres(postgresUrl, `drop role if exists ${name}`), 120_000);
  });
  const url = Object.assign(new URL(postgresUrl), { username: name, password: encodeURIComponent(password) }).href;
  return { name, url, secret: password.slice(0, 16), databases };
}

export async function prepared(backend, task = {}) {
  const [loaded] = await tasksOn(defineWorld({ name: "app", backend }), task);
  return { task: loaded, world: loaded.world, databases: backend.databases };
}

/** Runs one trial, and gives its changeset in brief. */
export async function trialOn(database, task, work = () => {}) {
  const sandbox = await database.open(task);
  try {
    await work(sandbox);
    return brief(await sandbox.changes());
  } finally {
    await sandbox.close();
  }
}
