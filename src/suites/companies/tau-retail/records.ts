import { type Db, Refusal, z } from "../../../task/authoring.ts";
import { roundToCents } from "../tau/arithmetic.ts";
import { existing } from "../tau/common.ts";
import type { Order, tables } from "./tables.ts";

export type RetailDb = Db<typeof tables>;

export const orderId = z.string().describe("The order's id with its leading #, such as #W1234567");

/** An order that is in the status which `action` needs. */
export async function orderTo(
  action: string,
  id: string,
  needed: string,
  db: RetailDb,
  exactly = true,
): Promise<Order> {
  const order = existing("order", await db.orders.get(id));
  if (exactly ? order.status === needed : order.status.includes(needed)) return order;
  throw new Refusal(`non-${needed} order cannot be ${action}`);
}

async function paymentMethod({ user_id }: Order, id: string, db: RetailDb) {
  const { payment_methods: all } = existing("user", await db.users.get(user_id));
  return { all, method: existing("payment method", Object.hasOwn(all, id) ? all[id] : undefined) };
}

/** What is left on the method, if it is a gift card. Refuses one that is not the customer's. */
export async function balanceOf(order: Order, id: string, db: RetailDb): Promise<number | undefined> {
  const { method } = await paymentMethod(order, id, db);
  return method.source === "gift_card" ? method.balance : undefined;
}

export function requireBalance(balance: number | undefined, due: number, purpose: string): void {
  if (balance !== undefined && balance < due)
    throw new Refusal(`insufficient gift card balance to pay for the ${purpose}`);
}

/** Moves money onto a gift card, or off it. Other methods keep no balance. */
export async function credit(order: Order, id: string, amount: number, db: RetailDb): Promise<void> {
  const { all, method } = await paymentMethod(order, id, db);
  if (method.source !== "gift_card") return;
  const balance = roundToCents((method.balance ?? 0) + amount);
  await db.users.update(order.user_id, { payment_methods: { ...all, [id]: { ...method, balance } } });
}

export const transaction = (transaction_type: "payment" | "refund", amount: number, payment_method_id: string) => ({
  transaction_type,
  amount,
  payment_method_id,
});
