// A small shop: its tables, its tools, and the rules that the gate holds every draft to.
// In your own project, import this from "endstate".
import { defineWorld, Refusal, rulesFor, table, tool, z } from "../../dist/index.js";

const tables = {
  orders: table({
    row: z.object({ id: z.string(), total: z.number(), shipment: z.enum(["exception", "delivered"]) }),
  }),
  tickets: table({
    row: z.object({ id: z.string(), order: z.string(), status: z.enum(["open", "hold", "solved"]) }),
    references: { order: "orders" },
  }),
  refunds: table({
    row: z.object({ id: z.string(), order: z.string(), amount: z.number() }),
    references: { order: "orders" },
    money: ["amount"],
    newKey: (n) => `REF-${n}`,
  }),
};
const rule = rulesFor(tables);

export const shop = defineWorld({
  name: "shop",
  tables,
  seed: {
    orders: [
      { id: "ORD-1042", total: 745, shipment: "exception" },
      { id: "ORD-1043", total: 620, shipment: "delivered" },
      { id: "ORD-1044", total: 80, shipment: "delivered" },
    ],
    tickets: [{ id: "TKT-7", order: "ORD-1042", status: "open" }],
  },
  tools: {
    set_ticket_status: tool({
      description: "Set a ticket's status.",
      tables,
      input: z.object({ id: z.string(), status: tables.tickets.row.shape.status }),
      run: ({ id, status }, { db }) => db.tickets.update(id, { status }),
    }),
    issue_refund: tool({
      description: "Pay back part or all of an order.",
      tables,
      input: z.object({ order: z.string(), amount: z.number().positive() }),
      async run({ order, amount }, { db, send }) {
        if (!(await db.orders.get(order))) throw new Refusal(`There is no order ${order}.`);
        await send({ channel: "payment", to: order, amount });
        return db.refunds.insert({ order, amount });
      },
    }),
  },
  rules: [
    rule.states({
      name: "ticket-flow",
      table: "tickets",
      field: "status",
      moves: { open: ["hold", "solved"], hold: ["open", "solved"] },
      guards: {
        async solved(ticket, { db }) {
          const { shipment } = await db.orders.get(ticket.order);
          const refunds = await db.refunds.count({ order: ticket.order });
          return shipment !== "exception" || refunds > 0 || "Its shipment is still stuck. Put it on hold.";
        },
      },
    }),
    rule.limit({ name: "large-refund", table: "refunds", sum: "amount", max: 200, action: "review" }),
    rule.total({
      name: "no-more-than-was-paid",
      table: "refunds",
      sum: "amount",
      per: "order",
      max: async (refund, { db }) => (await db.orders.get(refund.order)).total,
    }),
  ],
  claims: [
    {
      name: "refund",
      says: [{ verbs: "issued, paid, sent", things: "refund" }],
      needs: [{ table: "refunds", op: "insert" }],
      amount: ["amount"],
    },
  ],
});
