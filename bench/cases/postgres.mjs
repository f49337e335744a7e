import { setTimeout as sleep } from "node:timers/promises";
import { openSandbox } from "../../dist/sandbox/memory.js";
import { atMost } from "../support/measure.mjs";
import { median } from "../support/median.mjs";
import { ms, ordersSuite, query, TEN_CHANGES, timed, url } from "../support/postgres.mjs";

const TRIALS = 7;
/** An agent's turn takes seconds. The pool makes its copies meanwhile. */
const AGENT_MS = 500;

async function shopWith(rows) {
  const suite = await ordersSuite(rows);
  return { rows: rows.toLocaleString("en-US"), suite, opening: [], reading: [], cloning: [] };
}

async function trial({ suite, opening, reading }) {
  const sandbox = await timed(opening, () => openSandbox(suite.tasks[0]));
  await query(sandbox.databaseUrl, TEN_CHANGES);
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
