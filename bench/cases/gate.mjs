// A commit through the gate against the same writes as plain SQL in one transaction, taken in turns on one database.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { defineWorld, rulesFor, table, tool, z } from "endstate";
import { openGate } from "endstate/gate";
import { connectPostgres } from "../../dist/db/postgres/connect.js";
import { connectSqlite } from "../../dist/db/sqlite/connect.js";
import { atMost, scratch } from "../support/measure.mjs";

const [SMALL, LARGE, WARM_UP, COMMITS] = [1000, 1_000_000, 200, 500];

const tables = {
  orders: table({ row: z.object({ id: z.string(), total: z.number(), status: z.string() }) }),
  refunds: table({ row: z.object({ id: z.string(), sale: z.string(), amount: z.number() }), newKey: (n) => `R${n}` }),
};
const rule = rulesFor(tables);
const world = defineWorld({
  name: "shop",
  tables,
  tools: {
    refund: tool({
      description: "Refund an order.",
      input: z.object({ id: z.string() }),
      async run({ id }, { db }) {
        await db.orders.update(id, { status: "refunded" });
        await db.refunds.insert({ sale: id, amount: 5 });
      },
    }),
  },
  rules: [
    rule.states({ name: "flow", table: "orders", field: "status", moves: { paid: ["refunded"] } }),
    rule.limit({ name: "large", table: "refunds", sum: "amount", max: 200 }),
    rule.total({ name: "per-order", table: "refunds", sum: "amount", per: "sale", max: 100 }),
  ],
});

const filled = (rows) => `
  create table orders (id text primary key, total integer, status text);
  create table refunds (id text primary key, sale text references orders, amount integer);
  with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${rows + 2 * (WARM_UP + COMMITS)})
  insert into orders select 'O' || n, 100, 'paid' from numbers;
  insert into refunds select 'old ' || id, id, 1 from orders;
  create index refunds_by_sale on refunds (sale);
  analyze;`;

export default async function () {
  const rows = await measure("SQLite", async () => {
    const database = join(scratch(), "shop.db");
    const connection = await connectSqlite(database, "create");
    await connection.query("pragma journal_mode = wal");
    return { database, connection };
  });
  const server = process.env.ENDSTATE_TEST_POSTGRES;
  if (!server) return [...rows, { name: "Postgres", value: "not measured: needs a URL in ENDSTATE_TEST_POSTGRES" }];

  const admin = await connectPostgres(server);
  const names = [];
  try {
    const [{ fsync }] = await admin.query("show fsync");
    const newDatabase = async () => {
      const url = new URL(server);
      names.push(`bench_${randomBytes(6).toString("hex")}`);
      await admin.exec(`create database ${names.at(-1)}`);
      url.pathname = `/${names.at(-1)}`;
      return { database: url.href, connection: await connectPostgres(url) };
    };
    return [...rows, ...(await measure(`Postgres, fsync ${fsync}`, newDatabase))];
  } finally {
    for (const name of names) await admin.exec(`drop database ${name} with (force)`);
    await admin.close();
  }
}

async function measure(name, newDatabase) {
  const sides = [];
  for (const size of [SMALL, LARGE]) {
    const { database, connection } = await newDatabase();
    await connection.exec(filled(size));
    const gate = await openGate({ world, database, sweepSeconds: false });
    sides.push({ connection, gate, direct: [], gated: [], whole: [] });
  }
  for (let turn = 1; turn <= WARM_UP + COMMITS; turn++) for (const side of sides) await oneOfEach(side, turn);
  for (const { gate, connection } of sides) await Promise.all([gate.close(), connection.close()]);

  const median = (times) => times.slice(WARM_UP).sort((a, b) => a - b)[COMMITS / 2];
  const [small, large] = sides;
  const [direct, gated, whole] = [small.direct, small.gated, small.whole].map(median);
  return [
    atMost(`${name}: a gated commit, with its read-back, against the same writes`, gated / direct, 10, "×"),
    atMost(`${name}: a gated commit on a million rows against a thousand`, median(large.gated) / gated, 1.25, "×"),
    {
      name: `${name}: direct, gated, and gated with its drafting`,
      value: [direct, gated, whole].map((ms) => `${ms.toFixed(2)} ms`).join(", "),
    },
  ];
}

async function oneOfEach({ connection, gate, direct, gated, whole }, turn) {
  const [one, two] = [1, 2].map(connection.dialect.parameter);
  const started = performance.now();
  await connection.exec(connection.dialect.begin);
  await connection.query(`update orders set status = 'refunded' where id = ${one}`, [`O${2 * turn}`]);
  await connection.query(`insert into refunds values (${one}, ${two}, 5)`, [`D${turn}`, `O${2 * turn}`]);
  await connection.exec("commit");

  const drafting = performance.now();
  const draft = await gate.draft({ key: `request-${turn}`, request: "Refund it" });
  await draft.agent.call("refund", { id: `O${2 * turn - 1}` });
  const submitting = performance.now();
  const receipt = await draft.submit();
  const ended = performance.now();
  if (!receipt.done || receipt.effects.length !== 2) throw new Error(`It did not commit: ${receipt.message}`);
  direct.push(drafting - started);
  gated.push(ended - submitting);
  whole.push(ended - drafting);
}
