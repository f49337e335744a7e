import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { defineWorld } from "../../dist/index.js";
import { postgres } from "../../dist/sandbox/postgres/index.js";
import { assembleSuite } from "../../dist/suites/project.js";
import { scratch } from "./measure.mjs";
import { median } from "./median.mjs";

export const url = process.env.ENDSTATE_TEST_POSTGRES;

export const ms = (values) => `${median(values).toFixed(1)} ms`;

export async function timed(into, work) {
  const started = performance.now();
  const result = await work();
  into.push(performance.now() - started);
  return result;
}

export async function query(connectionString, sql) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

/** Gives `use` the URL and the name of a new database, and drops it afterwards. */
export async function withDatabase(use) {
  const name = `bench_${randomUUID().slice(0, 8)}`;
  await query(url, `create database ${name} template template0`);
  const database = Object.assign(new URL(url), { pathname: `/${name}` }).href;
  return use(database, name).finally(() => query(url, `drop database ${name} with (force)`));
}

export const ordersSql = (rows) => `
  create table orders (id serial primary key, status text not null, total numeric(9, 2), placed timestamptz default now());
  insert into orders (status, total) select 'placed', n % 1000 from generate_series(1, ${rows}) n;`;

export const TEN_CHANGES = `update orders set status = 'shipped' where id <= 8; delete from orders where id = 9;
  insert into orders (status) values ('placed')`;

/** A suite of one task, on a table with this many rows. */
export function ordersSuite(rows) {
  const from = join(scratch(), "schema.sql");
  writeFileSync(from, ordersSql(rows));
  const world = defineWorld({ name: "shop", backend: postgres({ url, from, agentConnections: 1 }) });
  const input = { id: "one", user: { says: "Hello." }, expect: [] };
  return assembleSuite("bench", [world], [{ input, locate: () => "bench" }]);
}
