// Commits through the gate against the same writes made directly, several at once, with 1 ms of added latency.
// Neither side prepares its statements, and each has a connection for every commit under way.
import { fork } from "node:child_process";
import { once } from "node:events";
import { defineWorld, rulesFor, z } from "endstate";
import { openGate, sqlTool } from "endstate/gate";
import pg from "pg";
import { atMost } from "../support/measure.mjs";
import { median } from "../support/median.mjs";
import { query, timed, url, withDatabase } from "../support/postgres.mjs";

const [AT_ONCE, ROUNDS] = [[1, 8, 32], 5];

const SCHEMA = `
  create table orders (id serial primary key, status text not null default 'paid');
  create table refunds (id serial primary key, order_id int not null references orders, amount int not null);
  create index on refunds (order_id);
  insert into orders (id) select generate_series(1, 20000);
  insert into refunds (order_id, amount) select id, 1 from orders;
  analyze;`;

async function refund(pool, order) {
  const client = await pool.connect();
  await client.query("begin");
  await client.query("update orders set status = 'refunded' where id = $1", [order]);
  await client.query("insert into refunds (order_id, amount) values ($1, 5)", [order]);
  await client.query("commit");
  client.release();
}

const rule = rulesFor();
const world = defineWorld({
  name: "shop",
  tools: {
    refund: sqlTool({
      description: "Refund an order.",
      input: z.object({ order: z.number() }),
      run: ({ order }, { client }) => refund(client, order),
    }),
    mark: sqlTool({
      description: "Mark an order as refunded.",
      input: z.object({ order: z.number() }),
      run: async ({ order }, { client }) =>
        (await client.query("update orders set status = 'refunded' where id = $1", [order])).rowCount,
    }),
  },
  backend: { prepare() {} },
  rules: [
    rule.states({ name: "flow", table: "orders", field: "status", moves: { paid: ["refunded"] } }),
    rule.limit({ name: "large", table: "refunds", sum: "amount", max: 200 }),
  ],
});

export default async function () {
  if (!url) return "needs a Postgres URL in ENDSTATE_TEST_POSTGRES";
  const address = new URL(url);
  const link = fork(new URL("../support/slow-link.mjs", import.meta.url), [address.hostname, address.port || "5432"]);
  const [port] = await once(link, "message");
  return withDatabase(async (direct) => {
    await query(direct, SCHEMA);
    return measure(Object.assign(new URL(direct), { host: `127.0.0.1:${port}` }).href);
  }).finally(() => link.kill());
}

async function measure(database) {
  const connections = Math.max(...AT_ONCE);
  const gate = await openGate({ world, database, connections, sweepSeconds: false });
  const pool = new pg.Pool({ connectionString: database, max: connections, idleTimeoutMillis: 0 });
  let last = 0;
  const orders = (count) => Array.from({ length: count }, () => ++last);
  async function drafted(tool, all) {
    const draft = await gate.draft({ key: `request-${all[0]}`, request: "Refund it" });
    for (const order of all) await draft.agent.call(tool, { order });
    return draft;
  }
  async function submit(draft) {
    const { done, message } = await draft.submit();
    if (!done) throw new Error(`It did not commit: ${message}`);
  }

  const rows = [];
  for (const atOnce of AT_ONCE.toReversed()) {
    const [direct, gated, count] = [[], [], Math.max(32, 6 * atOnce)];
    // The first round only warms up.
    for (let round = 0; round <= ROUNDS; round++) {
      const drafts = await Promise.all(orders(count).map((order) => drafted("refund", [order])));
      await timed(direct, () => each(orders(count), atOnce, (order) => refund(pool, order)));
      await timed(gated, () => each(drafts, atOnce, submit));
    }
    const [plain, checked] = [direct, gated].map((times) => median(times.slice(1)));
    const rates = [plain, checked].map((ms) => Math.round((1000 * count) / ms));
    rows.unshift(atMost(`${atOnce} at once: a commit against the same writes`, checked / plain, 4, "×"), {
      name: `${atOnce} at once: direct and gated commits a second`,
      value: rates.join(", "),
    });
  }
  const long = [];
  while (long.length < ROUNDS) await timed(long, async () => submit(await drafted("mark", orders(20))));
  await Promise.all([gate.close(), pool.end()]);
  return [...rows, atMost("A draft of 20 writing calls, from its start to its receipt", median(long), 1000, " ms")];
}

function each(all, atOnce, work) {
  const left = all.values();
  return Promise.all(
    Array.from({ length: atOnce }, async () => {
      for (const one of left) await work(one);
    }),
  );
}
