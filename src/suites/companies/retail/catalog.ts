import { z } from "../../../task/authoring.ts";
import { compatTool, found, offsetForm } from "../compat/index.ts";
import { sku } from "./arguments.ts";
import { tables } from "./tables.ts";

export const check_inventory = compatTool({
  description:
    "Get a product's stock as it is now: how many are available, how many are reserved and, if it is sold out, when " +
    "more arrive. Use it to decide whether a replacement can ship now or the customer must wait.",
  tables,
  input: z.strictObject({ sku }),
  readOnly: true,
  async run({ sku }, { db }) {
    const stock = found(await db.inventory.get(sku), `stock record for ${sku}`);
    return { ...stock, restock_date: offsetForm(stock.restock_date) };
  },
});

export const get_product_details = compatTool({
  description:
    "Get a product's name, category, brand, price in dollars and weight, and whether it is refurbished, can be paid " +
    "for with points, and needs to be installed.",
  tables,
  input: z.strictObject({ sku }),
  readOnly: true,
  async run({ sku }, { db }) {
    const { warranty_period_days: _warranty, ...product } = found(await db.products.get(sku), `product ${sku}`);
    return product;
  },
});
