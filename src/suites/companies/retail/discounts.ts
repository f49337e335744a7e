import { z } from "../../../task/authoring.ts";
import { compatTool, found, hasZone, instantOf, offsetForm } from "../compat/index.ts";
import { orderId } from "./arguments.ts";
import { tables } from "./tables.ts";

const NO_DISCOUNT = { id: "", points_used: 0, loyalty_discount_applied: false, total_discount_amount: 0 };

export const get_discount_application = compatTool({
  description:
    "See what was actually taken off an order: the promo code, points redeemed, loyalty discount, total discount in " +
    "dollars, and the rule by which they were combined. Use it to explain a discount that the customer disputes.",
  tables,
  input: z.strictObject({ order_id: orderId }),
  readOnly: true,
  async run({ order_id }, { db }) {
    const { id, ...discount } = (await db.discounts.first({ order_id })) ?? NO_DISCOUNT;
    return { discount_app_id: id, order_id, ...discount };
  },
});

export const get_promotion_details = compatTool({
  description:
    "Look up a promo code: the kind and size of its discount, whether it combines with points and with loyalty " +
    "pricing, and the SKUs that it leaves out. Use it to check and explain a discount that the customer disputes.",
  tables,
  input: z.strictObject({ promo_code: z.string().describe("The code, such as SAVE20") }),
  readOnly: true,
  async run({ promo_code }, { db, now }) {
    const promotions = await db.promotions.find({ promo_code });
    // The benchmark cannot compare a date that has no zone with its clock, and refuses.
    const comparable = promotions.every(({ valid_from, valid_until }) => hasZone(valid_from) && hasZone(valid_until));
    const live = promotions.find(
      ({ valid_from, valid_until }) =>
        instantOf(valid_from) <= now.getTime() && now.getTime() <= instantOf(valid_until),
    );
    const { id, ...promotion } = found(comparable ? live : undefined, `current promotion with the code ${promo_code}`);
    return {
      promo_id: id,
      ...promotion,
      excluded_skus: promotion.excluded_skus.length > 0 ? promotion.excluded_skus : null,
      valid_from: offsetForm(promotion.valid_from),
      valid_until: offsetForm(promotion.valid_until),
    };
  },
});
