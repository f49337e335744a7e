// The trials that both harnesses run. shop.py has the same tools, and is given their schemas and the tasks from here.
// A trial makes seven tool calls, as an average task of ThinkingBox-Bench does. `large` has as many tools as a world of
// that benchmark, though with shorter schemas, and `small` only the seven.
import { defineSuite, defineWorld, Refusal, table, tool, z } from "../../dist/index.js";

const [text, number] = [z.string(), z.number()];
const tables = {
  customers: table({ row: z.object({ id: text, name: text, email: text }) }),
  orders: table({ row: z.object({ id: text, customer_id: text, item: text, status: text, total: number }) }),
  shipments: table({ row: z.object({ id: text, order_id: text, carrier: text, status: text }) }),
  refunds: table({ row: z.object({ id: text, order_id: text, amount: number }), newKey: (n) => `R${n}` }),
  tickets: table({ row: z.object({ id: text, order_id: text, subject: text }), newKey: (n) => `T${n}` }),
};

const order_id = text.describe("The order's number, such as O7");
const customer_id = text.describe("The customer's id, such as C7");
const action = (description, fields, run) => tool({ description, input: z.strictObject(fields), run });
const lookup = (description, fields, name) => ({
  ...action(description, fields, async (where, { db }) => {
    const rows = await db[name].find(where);
    if (rows.length === 0) throw new Refusal("Nothing was found.");
    return rows;
  }),
  readOnly: true,
});

const tools = {
  find_customer: lookup("Find a customer by e-mail.", { email: text.describe("The whole address") }, "customers"),
  list_orders: lookup("List a customer's orders.", { customer_id }, "orders"),
  track_order: lookup("Show the shipments of an order.", { order_id }, "shipments"),
  list_refunds: lookup("List the refunds of an order.", { order_id }, "refunds"),
  set_status: action(
    "Change the status of an order.",
    { order_id, status: z.enum(["placed", "shipped", "lost", "cancelled"]).describe("The new status") },
    ({ order_id, status }, { db }) => db.orders.update(order_id, { status }),
  ),
  refund_order: action(
    "Pay back some or all of an order.",
    { order_id, amount: number.describe("In dollars") },
    (refund, { db }) => db.refunds.insert(refund),
  ),
  open_ticket: action(
    "Record a problem with an order.",
    { order_id, subject: text.describe("One line") },
    (ticket, { db }) => db.tickets.insert(ticket),
  ),
};

const editors = Object.entries(tables).flatMap(([name, { row }]) => {
  const { id, ...fields } = Object.fromEntries(
    Object.entries(row.shape).map(([field, type]) => [field, type.describe(`The ${field} of a row of ${name}`)]),
  );
  const some = Object.fromEntries(Object.entries(fields).map(([field, type]) => [field, type.optional()]));
  return Object.entries({
    get: lookup(`Read one row of ${name}.`, { id }, name),
    search: lookup(`List the rows of ${name} that have all the given values.`, some, name),
    create: action(`Add a row to ${name}.`, { id, ...fields }, (added, { db }) => db[name].insert(added)),
    update: action(`Change a row of ${name}.`, { id, ...some }, ({ id, ...set }, { db }) => db[name].update(id, set)),
    delete: action(`Remove a row of ${name}.`, { id }, ({ id }, { db }) => db[name].delete(id)),
  }).map(([verb, editor]) => [`${verb}_${name}`, editor]);
});

const numbers = Array.from({ length: 20 }, (_, n) => n + 1);
const shop = {
  tables,
  policy: "You help a shop's customers. If a parcel is lost, mark its order so, refund it in full, and open a ticket.",
  seed: {
    customers: numbers.map((n) => ({ id: `C${n}`, name: `Customer ${n}`, email: `c${n}@shop.example` })),
    orders: numbers.map((n) => ({
      id: `O${n}`,
      customer_id: `C${n}`,
      item: "Kettle",
      status: "shipped",
      total: 30 + n,
    })),
    shipments: numbers.map((n) => ({ id: `S${n}`, order_id: `O${n}`, carrier: "Post", status: "lost" })),
  },
};
const worlds = [
  defineWorld({ ...shop, name: "large", tools: { ...tools, ...Object.fromEntries(editors) } }),
  defineWorld({ ...shop, name: "small", tools }),
];

function taskOf(world, n) {
  const [order_id, email] = [`O${n}`, `c${n}@shop.example`];
  const [refund, ticket] = [
    { order_id, amount: 30 + n },
    { order_id, subject: "Lost parcel" },
  ];
  return {
    id: `${world}-${n}`,
    world,
    user: { says: `My kettle never came. My address is ${email}.` },
    expect: [
      { update: "orders", key: order_id, with: { status: "lost" } },
      { insert: "refunds", with: refund },
      { insert: "tickets", with: ticket },
    ],
    solution: [
      { tool: "find_customer", args: { email } },
      { tool: "list_orders", args: { customer_id: `C${n}` } },
      { tool: "track_order", args: { order_id } },
      { tool: "set_status", args: { order_id, status: "lost" } },
      { tool: "refund_order", args: refund },
      { tool: "list_refunds", args: { order_id } },
      { tool: "open_ticket", args: ticket },
    ],
  };
}

export default defineSuite({ worlds, tasks: worlds.flatMap(({ name }) => numbers.map((n) => taskOf(name, n))) });
