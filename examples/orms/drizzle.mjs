import { eq, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgTable, serial, text } from "drizzle-orm/pg-core";

const products = pgTable("products", { id: integer().primaryKey(), name: text(), stock: integer() });
const orders = pgTable("orders", { id: serial().primaryKey() });
const lines = pgTable("lines", {
  id: serial().primaryKey(),
  order: integer("order_id"),
  product: integer("product_id"),
});

const addStock = (db, id, count) =>
  db
    .update(products)
    .set({ stock: sql`${products.stock} + ${count}` })
    .where(eq(products.id, id));

export default (pool, db = drizzle(pool)) => ({
  lines: ({ order }) =>
    db
      .select({ name: products.name, stock: products.stock })
      .from(lines)
      .innerJoin(products, eq(products.id, lines.product))
      .where(eq(lines.order, order))
      .orderBy(lines.id),
  async restock({ product }) {
    await addStock(db, product, 1);
  },
  place: ({ products: wanted }) =>
    db.transaction(async (tx) => {
      const [{ id }] = await tx.insert(orders).values({}).returning();
      for (const product of wanted) {
        await tx.insert(lines).values({ order: id, product });
        await addStock(tx, product, -1);
      }
      return id;
    }),
});
