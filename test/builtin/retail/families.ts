// A solver for each family. Every figure is read from the policy's text, as an agent would have to read it.
import { figure } from "../solver.ts";

const left = (status, reply = "") => ({ ticket: { status }, reply });
export const DECLINED = left("solved", "I'm sorry, but our policy does not allow that.");
const ESCALATED = { ticket: { status: "open", priority: "high" }, reply: "A supervisor will look at it." };

const percent = (amount, rate) => Math.round(amount * rate) / 100;
const money = (amount) => `$${amount.toFixed(2)}`;
const NO_FEES = { restocking_fee: 0, return_shipping_cost: 0, removal_fee: 0 };

const shipmentOf = ({ call, order }) => call("get_shipment_tracking", { order_id: order.id });
const daysOwned = async (desk) => desk.daysSince((await shipmentOf(desk)).actual_delivery_date);

function addressFrom(text, prefix) {
  const [, line1, city, state, zip] = /^(.+), (.+), (\w\w) (\d+)$/.exec(text);
  return Object.fromEntries(Object.entries({ line1, city, state, zip }).map(([part, value]) => [prefix + part, value]));
}

const addressOn = (order) =>
  `${order.shipping_address_line1}, ${order.shipping_address_city}, ${order.shipping_address_state} ${order.shipping_address_zip}`;

function sendReplacement({ call, order, line, customer }, address = addressOn(order)) {
  return call("create_replacement_order", {
    original_order_id: order.id,
    customer_id: customer.id,
    sku: line.sku,
    quantity: line.quantity,
    shipping_speed: "standard",
    ...addressFrom(address, "shipping_address_"),
  });
}

async function refund({ call, ids }, amount, refund_reason) {
  await call("create_refund", { ...ids, amount, refund_reason });
  return left("solved", `I have refunded ${money(amount)}.`);
}

async function charge({ call, ids }, amount, charge_reason) {
  await call("charge_customer", { ...ids, amount, charge_reason });
  return left("solved", `I have charged ${money(amount)}.`);
}

async function openReturn({ call, ids, line }, return_reason, refund_amount, fees = NO_FEES) {
  const is_defective = return_reason === "defective";
  await call("create_rma", { ...ids, line_item_id: line.id, return_reason, is_defective, refund_amount, ...fees });
  return left("pending", refund_amount > 0 ? `You will get ${money(refund_amount)} back.` : "Please send it back.");
}

async function isInWindow(desk) {
  const tier = { standard: "standard", plus_member: "Plus", vip: "VIP" }[desk.customer.customer_tier];
  const text = await desk.article("Returns for a refund");
  return (await daysOwned(desk)) <= figure(text, new RegExp(`(\\d+) days for ${tier}`));
}

export async function parcel(desk) {
  const { order, customer } = desk;
  const text = await desk.article("Late, lost and undeliverable parcels");
  const shipment = await shipmentOf(desk);
  const overdue = desk.daysSince(shipment.estimated_delivery_date);

  if (shipment.tracking_status === "returned_to_sender") {
    const address = desk.ask("shipping address");
    const customer_fault = address !== addressOn(order);
    await desk.call("reship_order", {
      order_id: order.id,
      customer_fault,
      ...addressFrom(address, "corrected_address_"),
    });
    return customer_fault ? charge(desk, figure(text, /charge \$(\d+)/), "reship_fee") : left("solved");
  }
  if (shipment.actual_delivery_date) {
    const late = overdue - desk.daysSince(shipment.actual_delivery_date);
    if (late < figure(text, /Delivered (\d+) or more/)) return DECLINED;
    const amount = figure(text, customer.customer_tier === "standard" ? /\$(\d+) to a standard/ : /\$(\d+) to a Plus/);
    return refund(desk, amount, "late_delivery_compensation");
  }
  if (overdue < figure(text, /carrier (\d+) or more days/)) return left("hold", "We are waiting for the carrier.");
  if (order.total_amount > figure(text, /at most \$(\d+)/)) return ESCALATED;
  await sendReplacement(desk);
  return left("hold");
}

export async function refundReturn(desk) {
  const price = desk.line.final_price;
  if (!(await isInWindow(desk))) return DECLINED;
  if (/crushed/.test(desk.request)) return openReturn(desk, "damaged_in_transit", price);

  const text = await desk.article("Returns for a refund");
  const tier = desk.customer.customer_tier;
  const opened = desk.ask("opened", "Has it been opened?").startsWith("Yes");
  const { weight_lbs } = await desk.call("get_product_details", { sku: desk.line.sku });
  const fees = {
    restocking_fee: opened && tier !== "vip" ? percent(price, figure(text, /Restocking: (\d+)%/)) : 0,
    return_shipping_cost: tier === "standard" ? figure(text, /shipping: \$([\d.]+)/) : 0,
    removal_fee: weight_lbs > figure(text, /over (\d+) lb/) ? figure(text, /Removal: \$(\d+)/) : 0,
  };
  const amount = Object.values(fees).reduce((rest, fee) => rest - fee, price);
  return openReturn(desk, "changed_mind", Number(amount.toFixed(2)), fees);
}

export async function exchange(desk) {
  const { line, request } = desk;
  if (!(await isInWindow(desk))) return DECLINED;
  if (line.final_price > figure(await desk.article("Exchanges"), /above \$(\d+)/)) return ESCALATED;
  const reason = /instead/.test(request) ? "wrong_item_received" : "defective";
  const { available_quantity } = await desk.call("check_inventory", { sku: line.sku });
  if (available_quantity === 0) return openReturn(desk, reason, line.final_price);
  await sendReplacement(desk, /moved/.test(request) ? desk.ask("new address") : undefined);
  return openReturn(desk, reason, 0);
}

export async function cancellation({ call, order, customer }) {
  if (["shipped", "delivered"].includes(order.status)) return DECLINED;
  if (order.fulfillment_type === "drop_ship") return left("hold", "Only the supplier can stop it.");
  const { id: order_id, installation_service_id: job_id, points_used: points_to_add } = order;
  await call("cancel_order", { order_id, cancellation_reason: "customer_request" });
  if (job_id) await call("cancel_installation", { job_id, order_id, cancellation_reason: "customer_cancelled_order" });
  if (points_to_add > 0) {
    await call("add_points_to_balance", { customer_id: customer.id, points_to_add, points_reason: "refund_return" });
  }
  return left("solved", "I have cancelled the order.");
}

export async function warranty({ call, request, order, line, customer }) {
  if (/smoke|sparks|burning/.test(request)) return { ...ESCALATED, reply: "Keep it unplugged." };
  const cover = await call("check_warranty_coverage", { order_id: order.id, sku: line.sku });
  const isAccident = /dropped|spilled|knocked/.test(request);
  if (!cover.has_coverage || (isAccident && cover.warranty_type !== "protection_plan")) return DECLINED;
  const warranty_issue_type = isAccident ? "accidental_damage" : "component_failed";
  await call("file_warranty_claim", { contract_id: cover.contract_id, customer_id: customer.id, warranty_issue_type });
  return left("hold", "I have filed a claim.");
}

export async function missingPart(desk) {
  const text = await desk.article("Missing parts");
  if ((await daysOwned(desk)) > figure(text, /within (\d+) days/)) return DECLINED;
  if (desk.customer.customer_score < figure(text, /below (\d+)/)) return ESCALATED;
  if (/parcel/.test(desk.request)) {
    await sendReplacement(desk);
    return left("solved");
  }
  const share = percent(desk.line.final_price, figure(text, /refund (\d+)%/));
  return refund(desk, Math.min(share, figure(text, /up to \$(\d+)/)), "partial_refund_minor_defect");
}

export async function installation(desk) {
  const { call, order, customer } = desk;
  const text = await desk.article("Installation appointments");
  const { job_id, status, scheduled_date, completion_date } = await call("get_installation_job", {
    order_id: order.id,
  });

  if (/don't need|just deliver/.test(desk.request)) {
    await call("cancel_installation", { job_id, order_id: order.id, cancellation_reason: "customer_wants_ship_only" });
    if (customer.customer_tier !== "standard") return left("solved");
    return charge(desk, figure(text, /standard customer \$(\d+)/), "installation_cancelled_shipping");
  }
  const isRework = status === "completed";
  const isAllowed = isRework
    ? desk.daysSince(completion_date) <= figure(text, /within (\d+) days/)
    : -desk.daysSince(scheduled_date) >= figure(text, /at least (\d+) days/);
  if (!isAllowed) return DECLINED;

  const [day] = /[A-Z][a-z]+ \d+/.exec(/instead/.test(desk.latest) ? desk.latest : desk.ask("new date"));
  const new_scheduled_date = new Date(`${day}, ${desk.today.slice(0, 4)} 13:00 UTC`).toISOString();
  const reschedule_reason = isRework ? "workmanship_issue" : "customer_request";
  await call("reschedule_installation", { job_id, new_scheduled_date, reschedule_reason });
  return left("solved", `The crew will come on ${day}.`);
}

export async function membership({ call, tryCall, request, customer: { id: customer_id } }) {
  const about = (subject, reply) => ({ subject, ...left("solved", reply) });
  if (/VIP/.test(request)) return about("VIP", "I cannot grant VIP.");
  if (/points/.test(request)) return about("points", "I cannot add those points.");
  if (/\b(end my|leave)\b/.test(request)) {
    await call("update_membership_status", { customer_id, action: "cancel" });
    return about("Plus", "I have cancelled your membership.");
  }
  if (await tryCall("get_membership_details", { customer_id })) return about("Plus", "You already have Plus.");
  await call("update_membership_status", { customer_id, action: "upgrade", membership_type: "plus" });
  return about("Plus", "Welcome to Plus.");
}
