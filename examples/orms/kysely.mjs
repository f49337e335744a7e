import { Kysely, PostgresDialect } from "kysely";

const addStock = (db, id, count) =>
  db
    .updateTable("products")
    .set((value) => ({ stock: value("stock", "+", count) }))
    .where("id", "=", id)
    .execute();

export default (pool, db = new Kysely({ dialect: new PostgresDialect({ pool }) })) => ({
  lines: ({ order }) =>
    db
      .selectFrom("lines")
      .innerJoin("products", "products.id", "lines.product_id")
      .select(["name", "stock"])
      .where("order_id", "=", order)
      .orderBy("lines.id")
      .execute(),
  async restock({ product }) {
    await addStock(db, product, 1);
  },
  place: ({ products }) =>
    db.transaction().execute(async (tx) => {
      const { id } = await tx.insertInto("orders").defaultValues().returning("id").executeTakeFirstOrThrow();
      for (const product of products) {
        await tx.insertInto("lines").values({ order_id: id, product_id: product }).execute();
        await addStock(tx, product, -1);
      }
      return id;
    }),
});
