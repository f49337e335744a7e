// What an agent can do, each as a call together with the changes that it must leave.
import type { RowOf } from "../../../task/authoring.ts";
import type { Step as AnyStep } from "../desk.ts";
import { toCents } from "../generate/money.ts";
import type { Address } from "../generate/people.ts";
import { STOCK } from "./catalog.ts";
import { type Order, type Shopper, shippingTo } from "./records.ts";
import type { Of, With } from "./world.ts";

export type Step = AnyStep<Of, With>;

const whose = (order: Order) => ({ order_id: order.id, customer_id: order.shopper.id });

export function refund(order: Order, amount: number, refund_reason: RowOf<Of["refunds"]>["refund_reason"]): Step {
  return {
    call: { tool: "create_refund", args: { ...whose(order), amount, refund_reason } },
    effects: [{ insert: "refunds", with: { order_id: order.id, amount, refund_reason } }],
  };
}

export function charge(
  order: Order,
  amount: number,
  charge_reason: "reship_fee" | "installation_cancelled_shipping",
): Step {
  const args = { ...whose(order), amount, charge_reason };
  return { call: { tool: "charge_customer", args }, effects: [{ insert: "payments", with: args }] };
}

export interface Fees {
  readonly restocking_fee: number;
  readonly return_shipping_cost: number;
  readonly removal_fee: number;
}

const NO_FEES: Fees = { restocking_fee: 0, return_shipping_cost: 0, removal_fee: 0 };

export function refundAfter({ paid }: Order, fees: Fees): number {
  return toCents(paid - fees.restocking_fee - fees.return_shipping_cost - fees.removal_fee);
}

export function createReturn(
  order: Order,
  return_reason: RowOf<Of["returns"]>["return_reason"],
  refund_amount: number,
  fees = NO_FEES,
): Step {
  const values = { ...whose(order), line_item_id: order.lineId, return_reason, refund_amount, ...fees };
  const is_defective = return_reason === "defective";
  // Whether a crushed item is also a defective one is a matter of opinion.
  const flag = return_reason === "damaged_in_transit" ? {} : { is_defective };
  return {
    call: { tool: "create_rma", args: { ...values, is_defective } },
    effects: [{ insert: "returns", with: { ...values, ...flag } }],
  };
}

export function replace(order: Order, to: Address = order.address): Step {
  const { sku } = order.product;
  const delivery = { customer_id: order.shopper.id, shipping_speed: "standard", ...shippingTo(to) } as const;
  return {
    call: { tool: "create_replacement_order", args: { original_order_id: order.id, sku, quantity: 1, ...delivery } },
    effects: [
      { insert: "orders", as: "replacement", with: delivery },
      { insert: "line_items", with: { order_id: { ref: "replacement" }, sku, quantity: 1 } },
      { update: "inventory", key: sku, with: { available_quantity: STOCK - 1 } },
    ],
  };
}

export function reship(order: Order, to: Address): Step {
  const customer_fault = to !== order.address;
  return {
    call: {
      tool: "reship_order",
      args: {
        order_id: order.id,
        corrected_address_line1: to.line1,
        corrected_address_city: to.city,
        corrected_address_state: to.state,
        corrected_address_zip: to.zip,
        customer_fault,
      },
    },
    effects: [
      ...(customer_fault ? [{ update: "orders", key: order.id, with: shippingTo(to) } as const] : []),
      { insert: "shipments", as: "parcel", with: { order_id: order.id } },
      { insert: "tracking", with: { shipment_id: { ref: "parcel" } } },
    ],
  };
}

export function cancelOrder({ id }: Order): Step {
  return {
    call: { tool: "cancel_order", args: { order_id: id, cancellation_reason: "customer_request" } },
    effects: [{ update: "orders", key: id, with: { status: "cancelled" } }],
  };
}

export function cancelJob(
  order: Order,
  job_id: string,
  cancellation_reason: "customer_wants_ship_only" | "customer_cancelled_order",
): Step {
  return {
    call: { tool: "cancel_installation", args: { job_id, order_id: order.id, cancellation_reason } },
    effects: [{ update: "installations", key: job_id, with: { status: "cancelled" } }],
  };
}

export function addPoints({ id, membership }: Shopper, points_to_add: number): Step {
  return {
    call: { tool: "add_points_to_balance", args: { customer_id: id, points_to_add, points_reason: "refund_return" } },
    effects: [
      { update: "memberships", key: membership.id, with: { points_balance: membership.points + points_to_add } },
    ],
  };
}

export function joinPlus({ id }: Shopper): Step {
  return {
    call: { tool: "update_membership_status", args: { customer_id: id, action: "upgrade", membership_type: "plus" } },
    effects: [
      { insert: "memberships", with: { customer_id: id, membership_type: { pattern: "^[Pp]lus$" }, status: "active" } },
      { update: "customers", key: id, with: { customer_tier: "plus_member" } },
    ],
  };
}

export function leavePlus({ id, membership }: Shopper): Step {
  return {
    call: { tool: "update_membership_status", args: { customer_id: id, action: "cancel" } },
    effects: [
      { update: "memberships", key: membership.id, with: { status: "cancelled" } },
      { update: "customers", key: id, with: { customer_tier: "standard" } },
    ],
  };
}
