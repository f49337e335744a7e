import { Refusal, tool, z } from "../../../task/authoring.ts";
import { roundToCents } from "../tau/arithmetic.ts";
import { existing, type Version } from "../tau/common.ts";
import { balanceOf, credit, orderId, orderTo, type RetailDb, requireBalance, transaction } from "./records.ts";
import { type Order, tables } from "./tables.ts";

const itemIds = z.array(z.string()).describe("Ids of the order's items, one for each unit");
const swap = z.strictObject({
  order_id: orderId,
  item_ids: itemIds,
  new_item_ids: z
    .array(z.string())
    .describe("For each of those in turn, the item of the same product that replaces it"),
  payment_method_id: z.string().describe("The customer's payment method that pays, or is refunded, the difference"),
});

/** The first id that is named more often than the order holds it. */
function surplusIn(order: Order, ids: readonly string[]): string | undefined {
  const held = order.items.map(({ item_id }) => item_id);
  const count = (list: readonly string[], id: string) => list.filter((one) => one === id).length;
  return [...new Set(ids)].find((id) => count(ids, id) > count(held, id));
}

/** The replacements, and what they cost beyond the items that they replace. */
async function priceSwap(
  order: Order,
  asked: z.output<typeof swap>,
  db: RetailDb,
  version: Version,
  mustDiffer = false,
) {
  const { item_ids, new_item_ids } = asked;
  const surplus = surplusIn(order, item_ids);
  if (surplus !== undefined) throw new Refusal(`${surplus} not found`);
  if (item_ids.length !== new_item_ids.length) throw new Refusal("the number of items to be exchanged should match");
  const replacements = [];
  let difference = 0;
  for (const [at, id] of new_item_ids.entries()) {
    const old = existing(
      "item",
      order.items.find(({ item_id }) => item_id === item_ids[at]),
    );
    if (mustDiffer && id === old.item_id) throw new Refusal("an item cannot be replaced with itself");
    const { variants } = existing("product", await db.products.get(old.product_id));
    const variant = Object.hasOwn(variants, id) ? variants[id] : undefined;
    if (version === 2) existing("variant", variant);
    if (!variant?.available) throw new Refusal(`new item ${id} not found or available`);
    difference += variant.price - old.price;
    replacements.push({ replaces: old.item_id, id, variant });
  }
  return { replacements, difference };
}

export const exchangeDeliveredOrderItems = (version: Version) =>
  tool({
    description:
      "Ask for items of a delivered order to be exchanged for others of the same products. After this, the order " +
      "takes no other exchange or return.",
    tables,
    input: swap,
    async run(asked, { db }) {
      const order = await orderTo("exchanged", asked.order_id, "delivered", db);
      const difference = roundToCents((await priceSwap(order, asked, db, version)).difference);
      requireBalance(await balanceOf(order, asked.payment_method_id, db), difference, "price difference");
      return db.orders.update(asked.order_id, {
        status: "exchange requested",
        exchange_items: asked.item_ids.toSorted(),
        exchange_new_items: asked.new_item_ids.toSorted(),
        exchange_payment_method_id: asked.payment_method_id,
        exchange_price_difference: difference,
      });
    },
  });

export const modifyPendingOrderItems = (version: Version) =>
  tool({
    description:
      "Replace items of a pending order with others of the same products, and charge or refund the difference. An " +
      "order's items can be changed only once.",
    tables,
    input: swap,
    async run(asked, { db }) {
      const { order_id, payment_method_id } = asked;
      const order = await orderTo("modified", order_id, "pending", db);
      const { replacements, difference } = await priceSwap(order, asked, db, version, version === 2);
      requireBalance(await balanceOf(order, payment_method_id, db), difference, "new item");
      await credit(order, payment_method_id, -difference, db);

      const items = [...order.items];
      for (const { replaces, id, variant } of replacements) {
        // τ²-bench gives every replaced item the price and the options of the last replacement.
        const { price, options } = (version === 2 && replacements.at(-1)?.variant) || variant;
        const at = items.findIndex(({ item_id }) => item_id === replaces);
        items[at] = { ...existing("item", items[at]), item_id: id, price, options };
      }
      // Not rounded, as in the benchmarks, so the order of the items can show in the last digits.
      const settled = transaction(difference > 0 ? "payment" : "refund", Math.abs(difference), payment_method_id);
      return db.orders.update(order_id, {
        items,
        status: "pending (item modified)",
        payment_history: [...order.payment_history, settled],
      });
    },
  });

export const returnDeliveredOrderItems = (version: Version) =>
  tool({
    description:
      "Ask for items of a delivered order to be returned. The customer is e-mailed how to send them back. After this, " +
      "the order takes no other return or exchange.",
    tables,
    input: z.strictObject({
      order_id: orderId,
      item_ids: itemIds,
      payment_method_id: z
        .string()
        .describe("Where the refund goes: the method that paid for the order, or a gift card"),
    }),
    async run({ order_id, item_ids, payment_method_id }, { db }) {
      const order = await orderTo("returned", order_id, "delivered", db);
      const isGiftCard = (await balanceOf(order, payment_method_id, db)) !== undefined;
      if (!isGiftCard && payment_method_id !== order.payment_history[0]?.payment_method_id) {
        throw new Refusal(`payment method must be the original one${version === 1 ? ", or a gift card" : ""}`);
      }
      if (surplusIn(order, item_ids) !== undefined) throw new Refusal("some item not found");
      return db.orders.update(order_id, {
        status: "return requested",
        return_items: item_ids.toSorted(),
        return_payment_method_id: payment_method_id,
      });
    },
  });
