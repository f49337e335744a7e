import { describe, expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { officialRetail, retail } from "../../src/suites/companies/retail/index.ts";
import { bareTask } from "../support/tasks.ts";
import { agreesWithReference } from "../support/traces.ts";

agreesWithReference(officialRetail);

const PAST = "2025-01-01T00:00:00Z";
const FUTURE = "2026-01-01T00:00:00Z";
const addressAs = (prefix) =>
  Object.fromEntries(["line1", "city", "state", "zip"].map((part) => [`${prefix}_address_${part}`, part]));
const order = {
  id: "O",
  customer_id: "C",
  order_date: PAST,
  subtotal_amount: 80,
  total_amount: 99,
  ...addressAs("shipping"),
};
const customer = { id: "C", email: "c@example.com", name: "Cy", registration_date: PAST, customer_tier: "vip" };

/** Calls tools in a shop that holds one order, its customer and the `given` rows. */
async function shop(given = {}) {
  const sandbox = await openSandbox(bareTask(retail, { given: { orders: [order], customers: [customer], ...given } }));
  return async (tool, args) => {
    const { outcome, result } = await sandbox.call(tool, args, 1);
    return outcome === "ok" ? result : outcome;
  };
}

test("a change of speed rebuilds the total from its parts, and prices the old speed from the list", async () => {
  const call = await shop({ orders: [{ ...order, shipping_speed: "expedited", shipping_cost: 3, points_value: 0.1 }] });
  const change = await call("update_shipping_speed", { order_id: "O", new_shipping_speed: "next_day" });
  expect(change.cost_difference).toBe(14.989999999999998);
  expect((await call("get_order", { order_id: "O" })).total_amount).toBe(80 - 0.1 + 29.99);
});

test("a replacement is refused at a stock of exactly zero, and takes the first free order id", async () => {
  const product = {
    name: "Fan",
    category: "appliances",
    brand: "",
    base_price: 9,
    weight_lbs: 1,
    warranty_period_days: 1,
  };
  const call = await shop({
    orders: [{ ...order, id: "ORD-20000002" }],
    products: [{ sku: "S", ...product }],
    inventory: ["S", "unlisted"].map((sku) => ({ sku, available_quantity: 1, reserved_quantity: 0 })),
  });
  const request = { original_order_id: "", customer_id: "C", shipping_speed: "next_day", ...addressAs("shipping") };
  const replace = (quantity, sku = "S") => call("create_replacement_order", { ...request, sku, quantity });
  expect((await replace(3)).replacement_order_id).toBe("ORD-20000001");
  expect((await replace("-2")).replacement_order_id).toBe("ORD-20000003");
  expect(await replace(1)).toBe("refused");
  expect(await replace(1, "unlisted")).toBe("refused");
});

test("a shipment with no tracking row reads as pending, and cannot be sent again", async () => {
  const shipment = { id: "H", order_id: "O", carrier: "UPS", tracking_number: "T" };
  const call = await shop({ shipments: [{ ...shipment, ship_date: PAST, estimated_delivery_date: FUTURE }] });
  expect((await call("get_shipment_tracking", { order_id: "O" })).tracking_status).toBe("pending");
  expect(await call("reship_order", { order_id: "O", customer_fault: true, ...addressAs("corrected") })).toBe(
    "refused",
  );
});

test("a refund needs a payment, and a charge will do", async () => {
  const call = await shop();
  const money = { order_id: "O", customer_id: "C", amount: "44.775" };
  const refund = () => call("create_refund", { ...money, refund_reason: "order_cancelled" });
  expect(await refund()).toBe("refused");
  await call("charge_customer", { ...money, charge_reason: "reship_fee" });
  expect(await refund()).toMatchObject({ refund_id: "RFD-20000000", transaction_id: "TXN-20000000", amount: 44.775 });
});

test("when the next id is taken, a charge is refused but a return moves on to a free one", async () => {
  const ids = { order_id: "O", customer_id: "C" };
  const fees = { refund_amount: 1, restocking_fee: 0, return_shipping_cost: 0, removal_fee: 0 };
  const rma = { ...ids, ...fees, line_item_id: "L", return_reason: "defective" };
  const call = await shop({
    payments: [{ ...ids, id: "TXN-20000001", amount: 1, status: "failed", payment_method: "", transaction_date: PAST }],
    returns: [{ ...rma, id: "RMA-20000001", is_defective: true, created_date: PAST }],
  });
  expect(await call("charge_customer", { ...ids, amount: 1, charge_reason: "reship_fee" })).toBe("refused");
  expect((await call("create_rma", rma)).rma_id).toBe("RMA-20000002");
  expect(await call("create_rma", { ...rma, is_defective: null })).toBe("invalid_arguments");
  expect(await call("create_rma", { ...rma, note: "" })).toBe("invalid_arguments");
});

describe("on the world's clock", () => {
  test.each([
    ["2025-10-01T13:00:00Z", true, "P"],
    ["2025-10-01T08:00:00-05:00", true, "P"],
    ["2025-10-01T12:59:59Z", false, undefined],
    ["2025-10-01T13:00:00", true, undefined],
  ])("what ends at %s is covered: %s, and is the promotion %s", async (end, covered, promotion) => {
    const contract = { id: "W", order_id: "O", sku: "S", customer_id: "C", warranty_type: "manufacturer" };
    const discount = { id: "P", promo_code: "TEN", discount_type: "percentage", discount_value: 10 };
    const call = await shop({
      warranty_contracts: [{ ...contract, start_date: PAST, end_date: end, coverage_details: "" }],
      promotions: [{ ...discount, valid_from: PAST, valid_until: end }],
    });
    expect((await call("check_warranty_coverage", { order_id: "O", sku: "S" })).has_coverage).toBe(covered);
    expect((await call("get_promotion_details", { promo_code: "TEN" })).promo_id).toBe(promotion);
  });
});

test.each([
  ["completed", "workmanship_issue", "scheduled"],
  ["completed", "customer_request", "completed"],
  ["cancelled", "workmanship_issue", "cancelled"],
])("a %s installation that is moved for a %s is %s, in the zone that was sent", async (before, reason, status) => {
  const job = { id: "J", order_id: "O", customer_id: "C", service_type: "tv_mounting", service_cost: 99 };
  const call = await shop({ installations: [{ ...job, scheduled_date: PAST, status: before }] });
  const move = { job_id: "J", new_scheduled_date: "2025-11-03 09:30-0600", reschedule_reason: reason };
  expect(await call("reschedule_installation", move)).toEqual({
    job_id: "J",
    old_scheduled_date: "2025-01-01T00:00:00+00:00",
    new_scheduled_date: "2025-11-03T09:30:00-06:00",
    status,
  });
});

test("a customer is found by id alone when one is given", async () => {
  const call = await shop();
  expect((await call("get_customer_profile", { customer_id: "", email: customer.email })).id).toBe("C");
  expect(await call("get_customer_profile", { customer_id: "X", email: customer.email })).toBe("refused");
  expect(await call("get_customer_profile", {})).toBe("refused");
});

test("after a second upgrade, points go to the old membership while the new one is shown", async () => {
  const call = await shop();
  const change = (action, membership_type) =>
    call("update_membership_status", { customer_id: "C", action, membership_type });
  expect(await change("cancel")).toBe("refused");
  expect(await change("upgrade", "")).toBe("refused");
  await change("upgrade", "plus");
  expect((await change("cancel")).new_tier).toBe("standard");
  await change("upgrade", "Plus");
  const points = { customer_id: "C", points_to_add: -5, points_reason: "manual_adjustment" };
  expect((await call("add_points_to_balance", points)).new_balance).toBe(-5);
  expect(await call("get_membership_details", { customer_id: "C" })).toEqual({
    membership_id: "MEM-20000002",
    customer_id: "C",
    membership_type: "Plus",
    start_date: "2025-10-01T00:00:00+00:00",
    end_date: "2026-10-01T23:59:59.999999+00:00",
    status: "active",
    points_balance: 0,
  });
});
