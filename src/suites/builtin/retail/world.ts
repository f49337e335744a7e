import { type ReadonlyDb, rulesFor, setUpWorld } from "../../../task/authoring.ts";
import { retail } from "../../companies/retail/index.ts";
import { deskUsers, NEVER_CLOSED, nothingIsDeleted } from "../helpdesk.ts";
import { PRODUCTS, STOCK } from "./catalog.ts";
import { days, knowledge, NOW, policy, TERMS } from "./policy.ts";

export type Of = typeof retail.tables;
export type With = typeof retail.tools;

const rule = rulesFor(retail.tables);

async function stuckOrderIn(text: string, db: ReadonlyDb<Of>): Promise<string | undefined> {
  for (const order_id of text.match(/ORD-\d+/g) ?? []) {
    const shipment = await db.shipments.first({ order_id });
    const tracking = shipment && (await db.tracking.get(shipment.tracking_number));
    if (tracking?.status === "exception" || tracking?.status === "delayed") return order_id;
  }
  return undefined;
}

const rules = [
  rule.states({
    name: "ticket-status",
    table: "tickets",
    field: "status",
    guards: {
      ...NEVER_CLOSED,
      async solved({ subject, description }, { db }) {
        const stuck = await stuckOrderIn(`${subject} ${description}`, db);
        return stuck === undefined || `${stuck} is still stuck with the carrier.`;
      },
    },
  }),
  rule.states({
    name: "cancel-before-shipping",
    table: "orders",
    field: "status",
    initial: ["processing"],
    moves: { pending_payment: ["cancelled"], processing: ["cancelled"], installation_scheduled: ["cancelled"] },
    guards: {
      cancelled: (order) => order.fulfillment_type === "warehouse" || "Only the supplier can stop this order.",
    },
  }),
  rule.invariant({
    name: "return-by-the-buyer",
    table: "returns",
    holds: async ({ order_id, customer_id }, { db }) =>
      (await db.orders.get(order_id))?.customer_id === customer_id || `${order_id} is not this customer's order.`,
  }),
  rule.total({
    name: "no-more-than-was-paid",
    table: "refunds",
    sum: "amount",
    per: "order_id",
    max: async ({ order_id }, { db }) => (await db.orders.get(order_id))?.total_amount ?? 0,
  }),
  rule.total({ name: "one-return-an-item", table: "returns", per: "line_item_id", max: 1 }),
  rule.total({ name: "one-membership", table: "memberships", where: { status: "active" }, per: "customer_id", max: 1 }),
  rule.limit({
    name: "refund-above-any-allowance",
    table: "refunds",
    sum: "amount",
    max: Math.max(TERMS.shortages.accessoryCap, TERMS.parcels.credit.member),
    action: "review",
  }),
  nothingIsDeleted,
];

/** Harrow & Finch. Customers and their orders come with each task. */
export const world = setUpWorld(retail, {
  now: NOW,
  policy,
  knowledge,
  rules,
  seed: {
    products: PRODUCTS.map(({ sku, name, category, price, lbs, installed }) => ({
      sku,
      name,
      category,
      brand: name.slice(0, name.indexOf(" ")),
      base_price: price,
      weight_lbs: lbs,
      warranty_period_days: 365,
      requires_installation: installed,
    })),
    inventory: PRODUCTS.map(({ sku }) => ({ sku, available_quantity: STOCK, reserved_quantity: 0 })),
    users: deskUsers(days, "harrowfinch.example"),
  },
});
