// Each way into the gate, at a usual size and at ten times that. A cost is this process's CPU time, or the time that
// passes where the work is the database's. gate-load has commits side by side.
import assert from "node:assert";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { defineWorld, rulesFor, table, tool, z } from "endstate";
import { openGate } from "endstate/gate";
import { connect } from "../../dist/db/connect.js";
import { startGateServer } from "../../dist/serve/gate/host.js";
import { cpuMs, growthRows } from "../support/growth.mjs";
import { atMost, scratch } from "../support/measure.mjs";
import { median } from "../support/median.mjs";
import { timed, url, withDatabase } from "../support/postgres.mjs";

const [FEW_ROWS, MANY_ROWS] = [1000, 100_000];

const tables = {
  orders: table({ row: z.object({ id: z.string(), status: z.string() }) }),
  refunds: table({ row: z.object({ id: z.string(), sale: z.string(), amount: z.number() }), newKey: (n) => `R${n}` }),
};
const does = (run) => tool({ description: "A tool.", input: z.object({ id: z.string() }), run });
const rule = rulesFor(tables);
const world = defineWorld({
  name: "shop",
  tables,
  tools: {
    refund: does(async ({ id }, { db }) => {
      await db.orders.update(id, { status: "refunded" });
      await db.refunds.insert({ sale: id, amount: 5 });
    }),
    mail: does(({ id }, { send }) => send({ channel: "email", to: id })),
  },
  rules: [
    rule.states({ name: "flow", table: "orders", field: "status", moves: { paid: ["refunded"] } }),
    rule.total({ name: "per-order", table: "refunds", sum: "amount", per: "sale", max: 100 }),
  ],
});

const filled = (rows) => `
  create table orders (id text primary key, status text);
  create table refunds (id text primary key, sale text references orders, amount integer);
  with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${rows})
  insert into orders select 'O' || n, 'paid' from numbers;
  insert into refunds select 'old ' || id, id, 1 from orders;
  create index refunds_by_sale on refunds (sale);
  analyze;`;

const STORAGES = {
  SQLite: (use) => use(join(scratch(), "shop.db")),
  Postgres: withDatabase,
};

/** A gate on a new database. `use` also gets a function that drafts a request about the next order. */
function withGate(storage, rows, use) {
  return STORAGES[storage](async (database) => {
    const connection = await connect(database, { mode: "create" });
    await connection.exec(filled(rows));
    const sent = new Set();
    const email = { send: (_, { id }) => void sent.add(id), verify: (_, { id }) => sent.has(id) };
    const gate = await openGate({ world, database, sweepSeconds: false, senders: { email }, onEvent() {} });
    let last = 0;
    const nextOrder = () => ({ id: `O${++last}` });
    async function drafted(...tools) {
      const draft = await gate.draft({ key: randomUUID(), request: "Refund it" });
      for (const name of tools) await draft.agent.call(name, { ...nextOrder(), reason: "Unsure." });
      return draft;
    }
    async function direct({ id } = nextOrder()) {
      const order = connection.dialect.parameter(1);
      await connection.exec(connection.dialect.begin);
      await connection.query(`update orders set status = 'refunded' where id = ${order}`, [id]);
      await connection.query(`insert into refunds values ('D${last}', ${order}, 5)`, [id]);
      await connection.exec("commit");
    }
    return use({ gate, drafted, direct, nextOrder }).finally(() => Promise.all([gate.close(), connection.close()]));
  });
}

async function committed(draft) {
  const { done, message } = await draft.submit();
  assert(done, message);
}

async function repeat(count, work) {
  for (let done = 0; done < count; done++) await work();
}

async function overMcp({ gate, nextOrder }, count) {
  const key = randomUUID();
  const server = await startGateServer(gate, { key, log: console.error });
  const headers = {
    authorization: `Bearer ${key}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const post = async (to, body) => (await fetch(to, { method: "POST", headers, body: JSON.stringify(body) })).text();
  const request = async () => {
    const { id, mcpUrl } = JSON.parse(await post(`${server.url}/sessions`, { key: randomUUID(), request: "Refund" }));
    const params = { name: "refund", arguments: nextOrder() };
    await post(mcpUrl, { jsonrpc: "2.0", id: 1, method: "tools/call", params });
    const { receipt } = JSON.parse(await post(`${server.url}/sessions/${id}/submit`, {}));
    assert.deepEqual([receipt.done, receipt.effects.length], [true, 2]);
  };
  return cpuMs(() => repeat(count, request)).finally(() => server.close());
}

/** Listing a queue once takes too little time to measure. */
async function listing({ gate, drafted }, count) {
  await repeat(count, async () => (await drafted("ask_for_review")).submit());
  return cpuMs(() => repeat(10, async () => assert.equal((await gate.reviews({ limit: count })).length, count)));
}

const WAYS = [
  [
    "requests through the library",
    10,
    "requests",
    ({ drafted }, n) => cpuMs(() => repeat(n, async () => committed(await drafted("refund")))),
  ],
  ["requests over MCP", 10, "requests", overMcp, "SQLite"],
  [
    "one request",
    5,
    "writing calls",
    ({ drafted }, n) => cpuMs(async () => committed(await drafted(...Array(n).fill("refund")))),
  ],
  ["the review queue, listed ten times", 10, "drafts", listing],
  [
    "the outbox",
    10,
    "requests",
    ({ drafted }, n) => cpuMs(() => repeat(n, async () => committed(await drafted("mail", "mail")))),
  ],
];

/** Taken in turns, so that both sizes meet the same load. */
function onLargeTables(storage) {
  const [direct, onFew, onMany] = [[], [], []];
  return withGate(storage, FEW_ROWS, (few) =>
    withGate(storage, MANY_ROWS, async (many) => {
      await repeat(50, async () => {
        const [small, large] = [await few.drafted("refund"), await many.drafted("refund")];
        await timed(direct, few.direct);
        await timed(onFew, () => committed(small));
        await timed(onMany, () => committed(large));
      });
      return [
        atMost(`${storage}: a commit with a total, against the same writes`, median(onFew) / median(direct), 10, "×"),
        atMost(`${storage}: a commit on 100,000 rows against 1,000`, median(onMany) / median(onFew), 1.25, "×"),
      ];
    }),
  );
}

export default async function () {
  // The first request loads HTTP and MCP. Taken for start-up, that would be subtracted from warm requests' cost.
  await withGate("SQLite", FEW_ROWS, (opened) => overMcp(opened, 10));
  const rows = url ? [] : [{ name: "Postgres", value: "not measured: needs a URL in ENDSTATE_TEST_POSTGRES" }];
  for (const storage of url ? ["SQLite", "Postgres"] : ["SQLite"]) {
    // It also warms the code up.
    rows.push(...(await onLargeTables(storage)));
    const ways = WAYS.filter(({ 4: only = storage }) => only === storage).map(([name, size, unit, measure]) => ({
      name: `${storage}: ${name}`,
      size,
      unit,
      cost: (count) => withGate(storage, FEW_ROWS, (opened) => measure(opened, count)),
    }));
    rows.push(...(await growthRows(ways)));
  }
  return rows;
}
