// The world and the agent of gate.test.ts, for the command line and for the test's own process.
import { defineWorld, Refusal, rulesFor, table, tool, z } from "endstate";

const tables = {
  orders: table({ row: z.object({ id: z.string(), total: z.number(), status: z.string() }) }),
  refunds: table({
    row: z.object({ id: z.string(), order_id: z.string(), amount: z.number() }),
    references: { order_id: "orders" },
    newKey: (n) => `R${n}`,
  }),
};

export const SCHEMA = `create table orders (id text primary key, total integer not null, status text not null);
  create table refunds (id text primary key, order_id text not null references orders, amount integer not null);`;

const does = (input, run) => tool({ description: "A tool.", input: z.object(input), run });
const id = z.string();
const tools = {
  look: does({ id }, ({ id }, { db }) => db.orders.get(id)),
  set_status: does({ id, status: z.string() }, ({ id, status }, { db }) => db.orders.update(id, { status })),
  refund: does({ id, amount: z.number() }, async ({ id, amount }, { db, send }) => {
    if ((await db.orders.get(id))?.status !== "paid") throw new Refusal("It is not paid.");
    await db.refunds.insert({ order_id: id, amount });
    await send({ channel: "payment", to: id, amount });
  }),
  wipe: does({ id }, ({ id }, { db }) => db.orders.delete(id)),
};

const rule = rulesFor(tables);
const rules = [
  rule.permissions({
    allow: [{ tools: ["look", "set_status", "refund"], write: { orders: true, refunds: true }, send: true }],
  }),
  rule.states({ name: "flow", table: "orders", field: "status", moves: { paid: ["sent"], sent: ["closed"] } }),
  rule.total({ name: "paid", table: "refunds", sum: "amount", per: "order_id", max: 100 }),
  rule.limit({ name: "large", table: "refunds", sum: "amount", max: 50, action: "review" }),
  rule.limit({ name: "few-looks", tool: "look", max: 1 }),
  rule.call({ name: "own-order", tool: "look", holds: ({ id }) => !id.endsWith("b") }),
];

export const shopOn = (backend) => defineWorld({ name: "shop", tables, tools, rules, backend });

/** Each of the customer's messages lists the calls to make on the first try, and on each retry. */
export default async function agent({ message, state, call }) {
  const [calls = [], ...retries] = message.startsWith("[") ? JSON.parse(message) : state;
  for (const [name, args] of calls) await call(name, args);
  return { text: "Anything else?", state: retries };
}
