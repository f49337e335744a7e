// The world that the gate databases under test/fixtures were made with. Leave it as it is.
import { defineWorld, rulesFor, table, tool, z } from "../../src/index.ts";

const tables = {
  orders: table({ row: z.object({ id: z.string(), total: z.number() }) }),
  refunds: table({
    row: z.object({ id: z.string(), order: z.string(), amount: z.number() }),
    references: { order: "orders" },
    newKey: (n) => `REF-${n}`,
  }),
};

const refund = tool({
  description: "Refund an order.",
  input: z.object({ order: z.string(), amount: z.number() }),
  async run({ order, amount }, { db, send }) {
    await db.orders.get(order);
    await send({ channel: "payment", to: order, amount });
    return db.refunds.insert({ order, amount });
  },
});

const large = rulesFor(tables).invariant({
  name: "large-refund",
  table: "refunds",
  holds: ({ amount }) => amount <= 200 || "It is over 200.",
  action: "review",
});

export const releasedShop = defineWorld({
  name: "shop",
  tables,
  tools: { refund },
  rules: [large],
  seed: { orders: [{ id: "ORD-1", total: 745 }] },
});
