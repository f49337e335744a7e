// First run `npx prisma generate` in this folder.
import { PrismaPg } from "@prisma/adapter-pg";
import { PrismaClient } from "./generated/index.js";

const addStock = (db, id, count) => db.product.update({ where: { id }, data: { stock: { increment: count } } });

export default (pool, db = new PrismaClient({ adapter: new PrismaPg(pool) })) => ({
  async lines({ order }) {
    const product = { select: { name: true, stock: true } };
    const lines = await db.line.findMany({
      where: { order: { id: order } },
      select: { product },
      orderBy: { id: "asc" },
    });
    return lines.map((line) => line.product);
  },
  async restock({ product }) {
    await addStock(db, product, 1);
  },
  place: ({ products }) =>
    db.$transaction(
      async (tx) => {
        const { id } = await tx.order.create({ data: {} });
        for (const productId of products) {
          await tx.line.create({ data: { orderId: id, productId } });
          await addStock(tx, productId, -1);
        }
        return id;
      },
      { maxWait: 20_000, timeout: 20_000 },
    ),
});
