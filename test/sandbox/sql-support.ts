import { join } from "node:path";
import { onTestFinished } from "vitest";
import { connectPostgres } from "../../src/db/postgres/connect.ts";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { postgres } from "../../src/sandbox/postgres/index.ts";
import { sqlite } from "../../src/sandbox/sqlite/index.ts";
import { defineWorld } from "../../src/task/authoring.ts";
import { scratch } from "../support/cli.ts";
import { postgresUrl } from "../support/postgres.ts";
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

export const onSqlite = database(sqlite, connectSqlite);
export const onPostgres = database((options) => postgres({ url: postgresUrl, ...options }), connectPostgres);

/** A changeset as sorted lines, such as "update orders 1". */
export const brief = (changes) => changes.map(({ op, table, key }) => `${op} ${table} ${key}`).sort();
