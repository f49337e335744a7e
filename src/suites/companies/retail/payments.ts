import { z } from "../../../task/authoring.ts";
import { compatTool, found, numbered, offsetForm, stamp } from "../compat/index.ts";
import { customerId, dollars, orderId } from "./arguments.ts";
import { chargeReason, refundReason, tables } from "./tables.ts";

export const get_payment_status = compatTool({
  description:
    "Get the payment for an order: its transaction id, amount in dollars, method and authorization status. Use it for " +
    "failed payments and questions about billing.",
  tables,
  input: z.strictObject({ order_id: orderId }),
  readOnly: true,
  async run({ order_id }, { db }) {
    const {
      id,
      charge_reason: _reason,
      ...payment
    } = found(await db.payments.first({ order_id }), `payment for order ${order_id}`);
    return { transaction_id: id, ...payment, transaction_date: offsetForm(payment.transaction_date) };
  },
});

export const charge_customer = compatTool({
  description:
    "Bill the customer an extra amount on an order, such as a shipping upgrade or a fee, as a new transaction.",
  tables,
  input: z.strictObject({
    order_id: orderId,
    customer_id: customerId,
    amount: dollars("What to charge"),
    charge_reason: chargeReason.describe("What the charge is for"),
  }),
  async run(charge, { db, now }) {
    const { id, order_id, amount, status, transaction_date } = await db.payments.insert({
      ...charge,
      id: numbered("TXN-2", await db.payments.count()),
      status: "authorized",
      payment_method: "Card on file",
      transaction_date: stamp(now),
    });
    return { transaction_id: id, order_id, amount, status, transaction_date: offsetForm(transaction_date) };
  },
});

export const create_refund = compatTool({
  description: "Give the customer back all or part of what they paid for an order.",
  tables,
  input: z.strictObject({
    order_id: orderId,
    customer_id: customerId,
    amount: dollars("What to refund"),
    refund_reason: refundReason.describe("Why the money goes back"),
  }),
  async run({ order_id, amount, refund_reason }, { db, now }) {
    const payment = found(await db.payments.first({ order_id }), `payment for order ${order_id}`);
    const { id, status, refund_date } = await db.refunds.insert({
      id: numbered("RFD-2", await db.refunds.count()),
      transaction_id: payment.id,
      order_id,
      amount,
      refund_reason,
      status: "pending",
      refund_date: stamp(now),
    });
    return { refund_id: id, transaction_id: payment.id, amount, status, refund_date: offsetForm(refund_date) };
  },
});
