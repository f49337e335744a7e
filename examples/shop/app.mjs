// The shop's own code. It knows nothing of endstate: it is given a database and a way to pay.
import { eq, sql, sum } from "drizzle-orm";
import { integer, pgTable, serial, text } from "drizzle-orm/pg-core";

const products = pgTable("products", { id: integer().primaryKey(), name: text(), stock: integer() });
const orders = pgTable("orders", {
  id: serial().primaryKey(),
  productId: integer("product_id"),
  quantity: integer(),
  paid: integer(),
  status: text(),
});
const refunds = pgTable("refunds", { id: serial().primaryKey(), orderId: integer("order_id"), amount: integer() });

export class ShopError extends Error {}

export async function getOrder({ order }, { db }) {
  const [found] = await db
    .select({ product: products.name, quantity: orders.quantity, paid: orders.paid, status: orders.status })
    .from(orders)
    .innerJoin(products, eq(products.id, orders.productId))
    .where(eq(orders.id, order));
  if (!found) throw new ShopError(`There is no order ${order}.`);
  return found;
}

export async function returnOrder({ order, amount }, { db, pay }) {
  const refund = await db.transaction(async (tx) => {
    const [found] = await tx.select().from(orders).where(eq(orders.id, order)).for("update");
    if (found?.status !== "paid") throw new ShopError(`Order ${order} cannot be returned.`);
    const [{ refunded }] = await tx
      .select({ refunded: sum(refunds.amount).mapWith(Number) })
      .from(refunds)
      .where(eq(refunds.orderId, order));
    if (refunded + amount > found.paid) throw new ShopError("That is more than was paid.");

    await tx.update(orders).set({ status: "returned" }).where(eq(orders.id, order));
    await tx
      .update(products)
      .set({ stock: sql`${products.stock} + ${found.quantity}` })
      .where(eq(products.id, found.productId));
    return (await tx.insert(refunds).values({ orderId: order, amount }).returning())[0];
  });
  await pay({ to: `order ${order}`, amount });
  return refund;
}
