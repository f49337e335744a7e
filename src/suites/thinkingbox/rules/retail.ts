import type { Changeset } from "../../../state/changeset.ts";
import { type ReadonlyDb, rulesFor } from "../../../task/authoring.ts";
import { retail } from "../../companies/retail/index.ts";
import {
  all,
  among,
  clause,
  DESK_WRITES,
  dayOf,
  deskRules,
  hoursUntil,
  INSERT,
  isAmount,
  isSettled,
  newRows,
  sameMoney,
  toolsBut,
  UPDATE,
  UPSERT,
} from "./common.ts";

type Db = ReadonlyDb<typeof retail.tables>;
const rule = rulesFor(retail.tables);

async function buyerOf(db: Db, orderId: string) {
  const order = await db.orders.get(orderId);
  return order && (await db.customers.get(order.customer_id));
}

/** The return that goes with an exchange is only a record (4.6). */
const isExchange = (changes: Changeset) => newRows(changes, "orders").length > 0;

/** Picks by the three bands of the customer score (1.2). */
const byScore = (score: number, top: number, middle: number, low: number) =>
  score >= 70 ? top : score >= 40 ? middle : low;

/** The amounts that the policy allows for a refund, or nothing where it leaves the sum open. */
async function refundsDue(db: Db, order_id: string, reason: string): Promise<number[] | undefined> {
  const [order, buyer] = [await db.orders.get(order_id), await buyerOf(db, order_id)];
  if (!order || !buyer) return [];
  const prices = (await db.line_items.find({ order_id })).map(({ final_price }) => final_price);
  const services = (await db.installations.find({ order_id })).map(({ service_cost }) => service_cost);
  const score = buyer.customer_score;
  switch (reason) {
    case "partial_refund_minor_defect":
      return prices.map((price) => price * byScore(score, 0.2, 0.1, 0.05));
    case "late_delivery_compensation":
      return [...(order.total_amount > 500 ? [order.total_amount] : []), ...services]
        .map((base) => base * byScore(score, 0.1, 0.05, 0))
        .filter((amount) => amount > 0);
    case "order_cancelled":
      return order.status === "cancelled" ? [] : [...services, ...prices];
    case "rma_processed":
      return [];
    default:
      return undefined;
  }
}

const changeWindow = (tool: string) =>
  rule.call({
    ...clause(`${tool}-window`, "8.2"),
    tool,
    async holds({ order_id }, { db, now }) {
      const order = await db.orders.get(String(order_id));
      const open = order?.status === "processing" && hoursUntil(order.order_date, now) >= -2;
      return open || "An order can be changed only while it is processing, in its first two hours.";
    },
  });

export const retailRules = [
  rule.permissions({
    ...clause("permissions", "Ticket Management Workflow, and 3 to 10"),
    allow: [
      {
        tools: toolsBut(retail, "add_points_to_balance"),
        write: {
          ...DESK_WRITES,
          orders: UPSERT,
          memberships: UPSERT,
          line_items: INSERT,
          shipments: INSERT,
          tracking: INSERT,
          payments: INSERT,
          refunds: INSERT,
          returns: INSERT,
          warranty_claims: INSERT,
          installations: UPDATE,
          inventory: UPDATE,
          customers: UPDATE,
        },
      },
    ],
  }),
  ...deskRules({
    place: "Ticket Management Workflow",
    assignee: "2",
    types: ["incident"],
    unused: ["tags", "organization_id", "due_at"],
    deeds: ["orders", "refunds", "returns", "payments", "warranty_claims", "installations", "memberships"],
  }),
  rule.invariant({
    ...clause("priority-by-tier", "Priority Assignment"),
    table: "tickets",
    async holds(ticket, { db, changes }) {
      const user = ticket.requester_id ? await db.users.get(ticket.requester_id) : undefined;
      const customer = user && (await db.customers.first({ email: user.email }));
      // A new tier takes some hours to apply (10.2).
      const earlier = changes.find(({ table, key }) => table === "customers" && key === customer?.id)?.before;
      const tier = (earlier ?? customer)?.customer_tier;
      // A general question is low in any tier, and no row says whether this is one.
      if (!isSettled(ticket) || ticket.priority === "low" || ticket.priority === "urgent") return true;
      if (tier === "vip") return "A VIP's issue is urgent.";
      return tier !== "plus_member" || ticket.priority === "high" || "A Plus member's issue is high at least.";
    },
  }),
  rule.changeset({
    ...clause("hold-while-waiting", "Status Assignment Rules"),
    holds({ changes }) {
      const waits = ["returns", "warranty_claims"].some((table) => newRows(changes, table).length > 0);
      if (!waits || isExchange(changes)) return true;
      const tickets = changes.filter(({ table }) => table === "tickets");
      const held = tickets.some(({ after }) => after?.status === "hold");
      return held || tickets.length === 0 || "A new return or warranty claim puts its ticket on hold.";
    },
  }),
  rule.states({
    ...clause("cancel-before-shipping", "8.1"),
    table: "orders",
    field: "status",
    guards: {
      async cancelled({ id }, { before, db }) {
        const booked = await db.installations.count({ order_id: id, status: "scheduled" });
        return all(
          among(before?.status, "pending_payment", "processing") || "It is too late to cancel it.",
          booked === 0 || "Cancel its installation too.",
        );
      },
    },
  }),
  changeWindow("update_order_address"),
  changeWindow("update_shipping_speed"),
  rule.states({
    ...clause("installation-status", "6.3 and 6.4"),
    table: "installations",
    field: "status",
    guards: {
      cancelled: (_, { before }) => !among(before?.status, "in_progress", "completed") || "The work has begun.",
      issue_reported: ({ workmanship_warranty_end: end }, { before, now }) =>
        (before?.status === "completed" && Boolean(end) && String(end).slice(0, 10) >= dayOf(now)) ||
        "Only finished work that is still under warranty is redone.",
    },
  }),
  rule.call({
    ...clause("ship-only", "6.4"),
    tool: "cancel_installation",
    holds: ({ cancellation_reason, order_id }, { changes }) =>
      cancellation_reason !== "customer_wants_ship_only" ||
      ["refunds", "payments"].every((table) => newRows(changes, table).some((row) => row.order_id === order_id)) ||
      "Refund the service, and charge for the shipping.",
  }),
  rule.invariant({
    ...clause("return-eligible", "4.1 and 4.4"),
    table: "returns",
    async holds({ order_id, customer_id, line_item_id }, { db, changes }) {
      const order = await db.orders.get(order_id);
      const booked = isExchange(changes) ? 0 : await db.installations.count({ order_id, status: "scheduled" });
      return all(
        among(order?.status, "delivered", "installation_scheduled") || "Only a delivered order can be returned.",
        order?.customer_id === customer_id || "The order is another customer's.",
        (await db.line_items.get(line_item_id))?.order_id === order_id || "The item is not in that order.",
        order?.status !== "installation_scheduled" || booked === 0 || "Cancel the installation too.",
      );
    },
  }),
  rule.invariant({
    ...clause("return-fees", "4.3"),
    table: "returns",
    async holds(rma, { db, changes }) {
      const [buyer, item] = [await buyerOf(db, rma.order_id), await db.line_items.get(rma.line_item_id)];
      if (!buyer || !item) return true;
      const fees = rma.restocking_fee + rma.return_shipping_cost + rma.removal_fee;
      const waived = buyer.total_orders === 1 || buyer.customer_score >= 70;
      const heavy = ((await db.products.get(item.sku))?.weight_lbs ?? 0) >= 30;
      const installed = await db.installations.count({ order_id: rma.order_id, status: "completed" });
      return all(
        fees === 0 || (!rma.is_defective && buyer.customer_tier === "standard") || "This return is free of fees.",
        rma.restocking_fee === 0 || !waived || "This customer pays no restocking fee.",
        rma.return_shipping_cost === 0 || !heavy || "An item of 30 lb or more goes back free.",
        rma.removal_fee === 0 || installed > 0 || "Nothing was installed, so there is no removal fee.",
        rma.is_defective || rma.return_reason !== "defective" || "Mark it as defective.",
        isExchange(changes) || isAmount(rma.refund_amount, item.final_price - fees, "The refund"),
      );
    },
  }),
  rule.limit({ ...clause("one-return-an-item", "4.5"), table: "returns", per: "line_item_id", max: 1 }),
  rule.invariant({
    ...clause("refund-amount", "3.3, 5.3, 6.2, 9.1 and 9.2"),
    table: "refunds",
    async holds({ order_id, refund_reason, amount }, { db }) {
      const due = await refundsDue(db, order_id, refund_reason);
      if (!due || due.some((one) => sameMoney(amount, one))) return true;
      const amounts = due.map((one) => one.toFixed(2)).join(" or ");
      return amounts ? `The refund for that reason is ${amounts}.` : "No refund is made by hand for that here.";
    },
  }),
  rule.limit({
    ...clause("one-compensation", "9.2"),
    table: "refunds",
    where: { refund_reason: "late_delivery_compensation" },
    per: "order_id",
    max: 1,
  }),
  rule.limit({
    ...clause("one-charge", "3.3 and 6.4"),
    tool: "charge_customer",
    per: ["order_id", "charge_reason"],
    max: 1,
  }),
  rule.call({
    ...clause("reship-fee", "3.3"),
    tool: "reship_order",
    holds({ order_id, customer_fault }, { changes }) {
      const charged = newRows(changes, "payments").some(
        (row) => row.order_id === order_id && row.charge_reason === "reship_fee",
      );
      return (
        charged === (String(customer_fault).toLowerCase() === "true") ||
        "Charge for it if, and only if, the customer was at fault."
      );
    },
  }),
  rule.call({
    ...clause("replacement", "3.3 and 4.6"),
    tool: "create_replacement_order",
    async holds({ original_order_id, shipping_speed, sku }, { db }) {
      const order_id = String(original_order_id);
      const [order, buyer] = [await db.orders.get(order_id), await buyerOf(db, order_id)];
      const vip = buyer?.customer_tier === "vip";
      const speed = vip ? "expedited" : "standard";
      const exchange = (await db.returns.count({ order_id })) > 0;
      return all(
        shipping_speed === speed || `Ship it ${speed}.`,
        (await db.line_items.count({ order_id, sku: String(sku) })) > 0 || "Replace only what was ordered.",
        !exchange || order?.fulfillment_type !== "drop_ship" || "A drop-ship order cannot be exchanged.",
        exchange || vip || (buyer?.customer_score ?? 0) >= 70 || "This customer gets no courtesy replacement.",
      );
    },
  }),
  rule.call({
    ...clause("warranty-cover", "5.2"),
    tool: "file_warranty_claim",
    async holds({ contract_id, warranty_issue_type: issue }, { db, now }) {
      const contract = await db.warranty_contracts.get(String(contract_id));
      return all(
        (contract !== undefined && contract.end_date.slice(0, 10) >= dayOf(now)) || "The warranty has run out.",
        issue !== "accidental_damage" || contract?.warranty_type === "protection_plan" || "Accidents are not covered.",
      );
    },
  }),
  rule.limit({ ...clause("one-claim", "5.2"), table: "warranty_claims", per: "contract_id", max: 1 }),
  rule.total({
    ...clause("one-membership", "10.2"),
    table: "memberships",
    where: { status: "active" },
    per: "customer_id",
    max: 1,
  }),
];
