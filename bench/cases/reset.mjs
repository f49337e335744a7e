import pg from "pg";
import { atLeast, atMost } from "../support/measure.mjs";
import { median } from "../support/median.mjs";
import { ms, ordersSql, ordersSuite, query, TEN_CHANGES, timed, url, withDatabase } from "../support/postgres.mjs";

const [RESETS, CLONES] = [30, 5];

async function shopWith(rows) {
  const suite = await ordersSuite(rows);
  const [task] = suite.tasks;
  const kept = await task.world.backend.databases.keep(task.world);
  const app = new pg.Client(kept.url);
  await app.connect();
  return { rows, suite, task, kept, app, resetting: [], cloning: [] };
}

async function trial({ task, kept, app, resetting }) {
  const sandbox = await kept.open(task);
  await app.query(TEN_CHANGES);
  if ((await sandbox.changes()).length !== 10) throw new Error("An earlier trial was not undone.");
  await sandbox.close();
  if (!(await timed(resetting, () => kept.reset()))) throw new Error("The reset fell back to a clone.");
}

/** What a trial costs without a reset: a copy, and its drop. */
async function cloneAndDrop({ rows, cloning }) {
  const admin = new pg.Client(url);
  await admin.connect();
  await withDatabase(async (database, name) => {
    await query(database, ordersSql(rows));
    for (let round = 0; round < CLONES; round++) {
      await timed(cloning, async () => {
        await admin.query(`create database ${name}_copy template ${name}`);
        await admin.query(`drop database ${name}_copy`);
      });
    }
  }).finally(() => admin.end());
}

export default async function () {
  if (!url) return "needs a Postgres URL in ENDSTATE_TEST_POSTGRES";
  const shops = [];
  try {
    for (const rows of [1_000, 1_000_000]) shops.push(await shopWith(rows));
    // In turns, so that both meet the same load.
    for (let round = 0; round < RESETS; round++) for (const shop of shops) await trial(shop);
    for (const shop of shops) await cloneAndDrop(shop);
  } finally {
    for (const { app, suite } of shops) await app.end().finally(() => suite.close());
  }
  const [small, large] = shops.map(({ resetting }) => median(resetting));
  return [
    atMost("a reset of 10 rows, among a million against among a thousand", large / small, 1.5, "×"),
    ...shops.flatMap(({ rows, resetting, cloning }) => {
      const among = `${rows.toLocaleString("en-US")} rows`;
      return [
        atLeast(`${among}: a clone and drop against a reset`, median(cloning) / median(resetting), 10, "×"),
        { name: `${among}: a reset, and a clone and drop`, value: `${ms(resetting)}, ${ms(cloning)}` },
      ];
    }),
  ];
}
