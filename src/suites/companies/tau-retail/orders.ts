import { Refusal, tool, z } from "../../../task/authoring.ts";
import { checkedSince2, existing, shownUser, userId, type Version } from "../tau/common.ts";
import { balanceOf, credit, orderId, orderTo, requireBalance, transaction } from "./records.ts";
import { tables } from "./tables.ts";

const REASONS = ["no longer needed", "ordered by mistake"];

export const cancelPendingOrder = tool({
  description: "Cancel a pending order and refund its payments. A gift card gets its money back at once.",
  tables,
  input: z.strictObject({ order_id: orderId, reason: z.string().meta({ enum: REASONS }) }),
  async run({ order_id, reason }, { db }) {
    const order = await orderTo("cancelled", order_id, "pending", db);
    if (!REASONS.includes(reason)) throw new Refusal("invalid reason");
    // As in the benchmarks, an earlier refund is paid out once more.
    const refunds = order.payment_history.map(({ amount, payment_method_id }) =>
      transaction("refund", amount, payment_method_id),
    );
    for (const { amount, payment_method_id } of refunds) await credit(order, payment_method_id, amount, db);
    const payment_history = [...order.payment_history, ...refunds];
    return db.orders.update(order_id, { status: "cancelled", cancel_reason: reason, payment_history });
  },
});

export const modifyPendingOrderPayment = (version: Version) =>
  tool({
    description: "Pay for a pending order with another of the customer's payment methods, and refund the first.",
    tables,
    input: z.strictObject({ order_id: orderId, payment_method_id: z.string().describe("The method to pay with") }),
    async run({ order_id, payment_method_id }, { db }) {
      const order = await orderTo("modified", order_id, "pending", db, version === 1);
      const balance = await balanceOf(order, payment_method_id, db);
      const [paid, ...later] = order.payment_history;
      if (paid?.transaction_type !== "payment" || later.length > 0)
        throw new Refusal("the order must have exactly one payment");
      if (paid.payment_method_id === payment_method_id) throw new Refusal("the order is already paid with that method");
      const { amount } = paid;
      requireBalance(balance, amount, "order");
      await credit(order, payment_method_id, -amount, db);
      await credit(order, paid.payment_method_id, amount, db);
      const moves = [
        transaction("payment", amount, payment_method_id),
        transaction("refund", amount, paid.payment_method_id),
      ];
      return db.orders.update(order_id, { payment_history: [paid, ...moves] });
    },
  });

function addressFields(version: Version) {
  const line = (about: string) => checkedSince2(version, z.string().describe(about));
  return {
    address1: line("Number and street"),
    address2: line("Flat or suite, or empty text"),
    city: line("Such as Denver"),
    state: line("Two letters, such as CO"),
    country: line("Such as USA"),
    zip: line("Five digits"),
  };
}

export const modifyPendingOrderAddress = (version: Version) =>
  tool({
    description: "Set the address that a pending order is shipped to.",
    tables,
    input: z.strictObject({ order_id: orderId, ...addressFields(version) }),
    async run({ order_id, ...address }, { db }) {
      await orderTo("modified", order_id, "pending", db, version === 1);
      return db.orders.update(order_id, { address });
    },
  });

export const modifyUserAddress = (version: Version) =>
  tool({
    description: "Set a customer's default address. Their orders keep their own.",
    tables,
    input: z.strictObject({ user_id: userId, ...addressFields(version) }),
    async run({ user_id, ...address }, { db }) {
      existing("user", await db.users.get(user_id));
      return shownUser(await db.users.update(user_id, { address }), version);
    },
  });
