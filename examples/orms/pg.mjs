export default (pool) => ({
  async lines({ order }) {
    const text = "select p.name, p.stock from lines l join products p on p.id = l.product_id where l.order_id = $1";
    return (await pool.query(`${text} order by l.id`, [order])).rows;
  },
  async restock({ product }) {
    await pool.query("update products set stock = stock + 1 where id = $1", [product]);
  },
  async place({ products }) {
    const tx = await pool.connect();
    try {
      await tx.query("begin");
      const [{ id }] = (await tx.query("insert into orders default values returning id")).rows;
      for (const product of products) {
        await tx.query("insert into lines (order_id, product_id) values ($1, $2)", [id, product]);
        await tx.query("update products set stock = stock - 1 where id = $1", [product]);
      }
      await tx.query("commit");
      return id;
    } catch (error) {
      await tx.query("rollback");
      throw error;
    } finally {
      tx.release();
    }
  },
});
