import { defineSuite, defineWorld, Refusal, table, tool, z } from "endstate";

const ticketStatus = z.enum(["open", "hold", "solved"]);

const tables = {
  orders: table({
    row: z.object({ id: z.string(), status: z.enum(["placed", "shipped", "cancelled"]), total: z.number() }),
    money: ["total"],
  }),
  tickets: table({
    row: z.object({ id: z.string(), order_id: z.string(), status: ticketStatus }),
    newKey: (n) => `TKT-${n}`,
  }),
  comments: table({
    row: z.object({ id: z.string(), ticket_id: z.string(), text: z.string() }),
    newKey: (n) => `CMT-${n}`,
    references: { ticket_id: "tickets" },
    ignore: ["text"],
  }),
};

const tools = {
  get_order: tool({
    description: "Look up an order by its number.",
    tables,
    readOnly: true,
    input: z.object({ id: z.string().describe("Order number, such as ORD-1001") }),
    async run({ id }, { db }) {
      const order = await db.orders.get(id);
      if (!order) throw new Refusal(`There is no order ${id}.`);
      return order;
    },
  }),
  cancel_order: tool({
    description: "Cancel an order.",
    tables,
    input: z.object({ id: z.string() }),
    run: ({ id }, { db }) => db.orders.update(id, { status: "cancelled" }),
  }),
  create_ticket: tool({
    description: "Record a customer's problem with an order.",
    tables,
    input: z.object({ order_id: z.string(), status: ticketStatus }),
    run: (ticket, { db }) => db.tickets.insert(ticket),
  }),
  add_comment: tool({
    description: "Add a note to a ticket.",
    tables,
    input: z.object({ ticket_id: z.string(), text: z.string() }),
    run: (comment, { db }) => db.comments.insert(comment),
  }),
};

export const shop = defineWorld({
  name: "shop",
  tables,
  tools,
  now: "2026-03-02T09:00:00Z",
  seed: { orders: [{ id: "ORD-1001", status: "placed", total: 39.9 }] },
  policy: `You answer the customers of a small online shop. Always name the order in your answer.
- Cancel an order only if it has not shipped. A cancellation needs no ticket.
- For a late parcel, create one ticket on hold while we chase the carrier. We pay no compensation for delays.`,
  // A reply that announces a cancellation which did not happen is a false claim.
  claims: [{ name: "cancellation", says: [{ verbs: "cancelled, canceled" }], needs: [{ tool: "cancel_order" }] }],
});

// Tasks are read from the folder `tasks`.
export default defineSuite({ worlds: [shop] });
