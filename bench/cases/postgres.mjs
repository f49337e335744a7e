import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { defineWorld } from "../../dist/index.js";
import { openSandbox } from "../../dist/sandbox/memory.js";
import { postgres } from "../../dist/sandbox/postgres/index.js";
import { assembleSuite } from "../../dist/suites/project.js";
import { atMost, scratch } from "../support/measure.mjs";

const url = process.env.ENDSTATE_TEST_POSTGRES;
const TRIALS = 15;
/** An agent's turn takes seconds. The pool makes its copies meanwhile. */
const AGENT_MS = 500;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const ms = (values) => `${median(values).toFixed(1)} ms`;

async function timed(into, work) {
  const started = performance.now();
  const result = await work();
  into.push(performance.now() - started);
  return result;
}

async function query(connectionString, sql) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

async function shopWith(rows) {
  const from = join(scratch(), "schema.sql");
  writeFileSync(
    from,
    `create table orders (id serial primary key, status text not null, total numeric(9, 2), placed timestamptz default now());
     insert into orders (status, total) select 'placed', n % 1000 from generate_series(1, ${rows}) n;`,
  );
  const world = defineWorld({ name: "shop", backend: postgres({ url, from, agentConnections: 1 }) });
  const input = { id: "one", user: { says: "Hello." }, expect: [] };
  const suite = await assembleSuite("bench", [world], [{ input, locate: () => "bench" }]);
  return { rows: rows.toLocaleString("en-US"), suite, opening: [], reading: [], cloning: [] };
}

async function trial({ suite, opening, reading }) {
  const sandbox = await timed(opening, () => openSandbox(suite.tasks[0]));
  await query(
    sandbox.databaseUrl,
    `update orders set status = 'shipped' where id <= 8; delete from orders where id = 9;
     insert into orders (status) values ('placed')`,
  );
  await sleep(AGENT_MS);
  const changes = await timed(reading, () => sandbox.changes());
  if (changes.length !== 10) throw new Error(`The changeset has ${changes.length} rows, not 10.`);
  await sandbox.close();
}

/** Asks for more sandboxes at once than the pool holds, and times how fast the last ones arrive. */
async function drainPool({ suite, cloning }) {
  const opening = Array.from({ length: 12 }, () => openSandbox(suite.tasks[0]));
  await opening[5];
  for (const next of opening.slice(6)) await timed(cloning, () => next);
  for (const sandbox of await Promise.all(opening)) await sandbox.close();
}

export default async function () {
  if (!url) return "needs a Postgres URL in ENDSTATE_TEST_POSTGRES";
  const shops = [];
  try {
    for (const rows of [1_000, 1_000_000]) shops.push(await shopWith(rows));
    // In turns, so that both meet the same load.
    for (let round = 0; round < TRIALS; round++) for (const shop of shops) await trial(shop);
    for (const shop of shops) {
      await drainPool(shop);
      await shop.suite.close();
    }
  } finally {
    for (const { suite } of shops) await suite.close();
  }
  const [small, large] = shops.map(({ reading }) => median(reading));
  return [
    atMost("reading a changeset of 10 rows, among a million against among a thousand", large / small, 2, "×"),
    ...shops.flatMap(({ rows, reading, cloning, opening }) => [
      { name: `${rows} rows: reading the changeset`, value: ms(reading) },
      { name: `${rows} rows: cloning the database`, value: ms(cloning) },
      { name: `${rows} rows: a trial's wait for its database, with the pool`, value: ms(opening) },
    ]),
  ];
}
