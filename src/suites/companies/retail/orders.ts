import { Refusal, z } from "../../../task/authoring.ts";
import { compatTool, found, freeId, integer, offsetForm, stamp } from "../compat/index.ts";
import { address, customerId, orderId, sku } from "./arguments.ts";
import { shippingSpeed, tables } from "./tables.ts";

export const get_order = compatTool({
  description:
    "Get a whole order from the order system: its status, line items, price breakdown, discounts, points used, " +
    "shipping details and any installation reference. Returns, cancellations, changes and discount disputes all need " +
    "it. The customer gives the order id.",
  tables,
  input: z.strictObject({ order_id: orderId }),
  readOnly: true,
  async run({ order_id }, { db }) {
    const order = found(await db.orders.get(order_id), `order ${order_id}`);
    const lines = await db.line_items.find({ order_id });
    return {
      ...order,
      order_date: offsetForm(order.order_date),
      line_items: lines.map(({ order_id: _order, ...line }) => line),
    };
  },
});

export const cancel_order = compatTool({
  description: "Cancel an order, which sets its status to cancelled.",
  tables,
  input: z.strictObject({
    order_id: orderId,
    cancellation_reason: z
      .enum(["customer_request", "payment_failed", "address_undeliverable", "out_of_stock"])
      .describe("Why it is cancelled"),
  }),
  async run({ order_id }, { db }) {
    const before = found(await db.orders.get(order_id), `order ${order_id}`);
    const { status } = await db.orders.update(order_id, { status: "cancelled" });
    return { order_id, status, refund_initiated: before.status === "processing" };
  },
});

export const update_order_address = compatTool({
  description: "Change the address that an order ships to. Give all four parts of the new address.",
  tables,
  input: z.strictObject({
    order_id: orderId,
    new_address_line1: address.line1,
    new_address_city: address.city,
    new_address_state: address.state,
    new_address_zip: address.zip,
  }),
  async run({ order_id, ...sent }, { db }) {
    found(await db.orders.get(order_id), `order ${order_id}`);
    const order = await db.orders.update(order_id, {
      shipping_address_line1: sent.new_address_line1,
      shipping_address_city: sent.new_address_city,
      shipping_address_state: sent.new_address_state,
      shipping_address_zip: sent.new_address_zip,
    });
    return {
      order_id,
      address_updated: true,
      new_shipping_address_line1: order.shipping_address_line1,
      new_shipping_address_city: order.shipping_address_city,
      new_shipping_address_state: order.shipping_address_state,
      new_shipping_address_zip: order.shipping_address_zip,
    };
  },
});

export const create_replacement_order = compatTool({
  description:
    "Place an order that replaces a product from an earlier order, shipped at the given speed to the given address.",
  tables,
  input: z.strictObject({
    original_order_id: z.string().describe("The earlier order, for reference, such as ORD-00012345"),
    customer_id: customerId,
    sku,
    quantity: integer().describe("How many units are being replaced"),
    shipping_speed: shippingSpeed.describe("How fast the replacement ships"),
    shipping_address_line1: address.line1,
    shipping_address_city: address.city,
    shipping_address_state: address.state,
    shipping_address_zip: address.zip,
  }),
  async run({ original_order_id: _original, sku, quantity, ...delivery }, { db, now }) {
    const stock = found(await db.inventory.get(sku), `stock record for ${sku}`);
    // Only exactly none refuses: the benchmark lets stock go below zero, and sells on from there.
    if (stock.available_quantity === 0) throw new Refusal(`${sku} is out of stock.`);
    const product = found(await db.products.get(sku), `product ${sku}`);

    await db.inventory.update(sku, { available_quantity: stock.available_quantity - quantity });
    const order = await db.orders.insert({
      ...delivery,
      id: await freeId(db.orders, "ORD-2"),
      order_date: stamp(now),
      status: "processing",
      subtotal_amount: 0,
      total_amount: 0,
    });
    await db.line_items.insert({
      id: await freeId(db.line_items, "LIN-2"),
      order_id: order.id,
      sku,
      product_name: product.name,
      quantity,
      base_price: 0,
      final_price: 0,
    });
    return { replacement_order_id: order.id, status: order.status, total_amount: order.total_amount };
  },
});
