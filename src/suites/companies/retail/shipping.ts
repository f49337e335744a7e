import { z } from "../../../task/authoring.ts";
import { boolean, compatTool, DAY, found, freeId, offsetForm, stamp } from "../compat/index.ts";
import { address, orderId } from "./arguments.ts";
import { shippingSpeed, tables } from "./tables.ts";

const SHIPPING_PRICES = { standard: 0, expedited: 15, next_day: 29.99 };
const RESHIP_FEE = 15;
const RESHIP_TIME = 5 * DAY;

export const get_shipment_tracking = compatTool({
  description:
    "Get the shipment of an order: carrier, tracking number, tracking status, location, and the expected and actual " +
    "delivery dates. Use it to say where an order is, to work out the return window, or to look into a tracking problem.",
  tables,
  input: z.strictObject({ order_id: orderId }),
  readOnly: true,
  async run({ order_id }, { db }) {
    const shipment = found(await db.shipments.first({ order_id }), `shipment for order ${order_id}`);
    const tracking = await db.tracking.get(shipment.tracking_number);
    return {
      shipment_id: shipment.id,
      order_id,
      carrier: shipment.carrier,
      tracking_number: shipment.tracking_number,
      ship_date: offsetForm(shipment.ship_date),
      estimated_delivery_date: offsetForm(shipment.estimated_delivery_date),
      actual_delivery_date: offsetForm(shipment.actual_delivery_date),
      tracking_status: tracking?.status ?? "pending",
      current_location: tracking?.current_location,
    };
  },
});

export const update_shipping_speed = compatTool({
  description:
    "Move an order to a faster or slower shipping speed. First decide for yourself whether that is allowed, from the " +
    "order's status and age and from the policy, which you must consult: it might, for example, allow changes only in " +
    "the first 2 hours or in some statuses. Returns the difference in price, in dollars, which you then collect with " +
    "charge_customer or give back with create_refund.",
  tables,
  input: z.strictObject({ order_id: orderId, new_shipping_speed: shippingSpeed.describe("The speed to change to") }),
  async run({ order_id, new_shipping_speed }, { db }) {
    const order = found(await db.orders.get(order_id), `order ${order_id}`);
    const price = SHIPPING_PRICES[new_shipping_speed];
    await db.orders.update(order_id, {
      shipping_speed: new_shipping_speed,
      shipping_cost: price,
      // Unrounded and in this order, because the float's last digits are hashed.
      total_amount: order.subtotal_amount - order.discount_amount - order.points_value + price,
    });
    return {
      order_id,
      old_shipping_speed: order.shipping_speed,
      new_shipping_speed,
      updated: true,
      cost_difference: price - SHIPPING_PRICES[order.shipping_speed],
    };
  },
});

export const reship_order = compatTool({
  description:
    "Send an order again after a problem with its address brought it back to the sender. Stores the corrected address " +
    "and starts a new shipment.",
  tables,
  input: z.strictObject({
    order_id: orderId,
    corrected_address_line1: address.line1,
    corrected_address_city: address.city,
    corrected_address_state: address.state,
    corrected_address_zip: address.zip,
    customer_fault: boolean().describe("Whether the bad address was the customer's doing. This decides who pays"),
  }),
  async run({ order_id, customer_fault, ...sent }, { db, now }) {
    found(await db.orders.get(order_id), `order ${order_id}`);
    const returned = found(await db.shipments.first({ order_id }), `shipment for order ${order_id}`);
    found(await db.tracking.get(returned.tracking_number), `tracking record for shipment ${returned.id}`);

    await db.orders.update(order_id, {
      shipping_address_line1: sent.corrected_address_line1,
      shipping_address_city: sent.corrected_address_city,
      shipping_address_state: sent.corrected_address_state,
      shipping_address_zip: sent.corrected_address_zip,
    });
    const shipment = await db.shipments.insert({
      id: await freeId(db.shipments, "SHP-2"),
      order_id,
      carrier: returned.carrier,
      tracking_number: await freeId(db.tracking, "TRK-2", { digits: 11 }),
      ship_date: stamp(now),
      estimated_delivery_date: stamp(now, RESHIP_TIME),
    });
    await db.tracking.insert({
      tracking_number: shipment.tracking_number,
      shipment_id: shipment.id,
      carrier: shipment.carrier,
      status: "pending",
      estimated_delivery: shipment.estimated_delivery_date,
      last_update: shipment.ship_date,
    });
    return {
      order_id,
      new_shipment_id: shipment.id,
      new_tracking_number: shipment.tracking_number,
      reship_cost: customer_fault ? RESHIP_FEE : 0,
      reship_initiated: true,
    };
  },
});
