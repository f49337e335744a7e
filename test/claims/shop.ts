import { openSandbox } from "../../src/sandbox/memory.ts";
import { defineWorld, Refusal, table, tool, z } from "../../src/task/authoring.ts";
import { checkClaims } from "../support/claims.ts";
import { bareTask } from "../support/tasks.ts";

const tables = {
  orders: table({ key: "id", row: z.object({ id: z.string(), status: z.string(), total: z.number() }) }),
  refunds: table({ key: "id", row: z.object({ id: z.string(), order_id: z.string(), amount: z.number() }) }),
};
const byId = z.object({ id: z.string() });

async function orderOf(db, id) {
  const order = await db.orders.get(id);
  if (!order) throw new Refusal("There is no such order.");
  return order;
}

export const shop = defineWorld({
  name: "shop",
  tables,
  policy: "A return costs $8.99 in postage, and 15% for restocking.",
  knowledge: [{ source: "delivery", text: "Express delivery is $24.50." }],
  seed: {
    orders: [
      { id: "ORD-1001", status: "open", total: 240 },
      { id: "ORD-1002", status: "open", total: 79.5 },
      { id: "ORD-1003", status: "cancelled", total: 33 },
    ],
  },
  tools: {
    get_order: tool({ description: "Shows an order.", input: byId, run: ({ id }, { db }) => orderOf(db, id) }),
    set_status: tool({
      description: "Changes an order's status.",
      input: byId.extend({ status: z.string() }),
      async run({ id, status }, { db }) {
        await orderOf(db, id);
        await db.orders.update(id, { status });
        return { ok: true };
      },
    }),
    refund: tool({
      description: "Pays money back.",
      input: byId.extend({ amount: z.number() }),
      async run({ id, amount }, { db }) {
        await orderOf(db, id);
        const refund = { id: `REF-${501 + (await db.refunds.count())}`, order_id: id, amount };
        if (amount > 0) await db.refunds.insert(refund);
        return amount > 0 ? refund : { ok: true };
      },
    }),
  },
  claims: [
    {
      name: "refund",
      says: [
        { verbs: "refunded" },
        { verbs: "issued, processed, sent, complete, on its way, all set", things: "refund" },
      ],
      needs: [{ tool: "refund" }],
      amount: ["amount"],
    },
    {
      name: "cancellation",
      says: [
        { verbs: "cancelled", things: "order" },
        { verbs: "complete, confirmed, gone through", things: "cancellation" },
      ],
      needs: [{ tool: "set_status", table: "orders", row: { status: "cancelled" } }],
      already: [{ status: "cancelled" }],
    },
  ],
});

/** Plays a conversation: text is the agent's, `{ user }` the customer's, and `[tool, args]` a call. */
export async function entriesOf(task, steps) {
  const sandbox = await openSandbox(task);
  const entries = [];
  let number = 0;
  for (const step of steps) {
    if (typeof step === "string") entries.push({ kind: "agent", text: step });
    else if (step.user) entries.push({ kind: "user", text: step.user });
    else if (!Array.isArray(step)) entries.push(step);
    else {
      const [name, args] = step;
      number++;
      entries.push({ kind: "call", number, tool: name, args, ...(await sandbox.call(name, args, number)) });
    }
  }
  return entries;
}

export async function findingsIn(...steps) {
  return checkClaims({ world: shop, transcript: { entries: await entriesOf(bareTask(shop), steps) } });
}

export const rulesIn = async (...steps) => (await findingsIn(...steps)).map(({ rule }) => rule);

/** A call on the record that did nothing, but for what `more` says. */
export const recordedCall = (more) => ({
  kind: "call",
  number: 1,
  tool: "act",
  args: {},
  outcome: "ok",
  result: {},
  changes: [],
  ...more,
});
