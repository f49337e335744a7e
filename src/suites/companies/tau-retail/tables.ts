import { type Json, type RowOf, table, z } from "../../../task/authoring.ts";

const options = z.record(z.string(), z.string());
const address = z.record(z.string(), z.custom<Json>());

const products = table({
  key: "product_id",
  row: z.looseObject({
    name: z.string(),
    product_id: z.string(),
    variants: z.record(
      z.string(),
      z.looseObject({ item_id: z.string(), options, available: z.boolean(), price: z.number() }),
    ),
  }),
});

const users = table({
  key: "user_id",
  row: z.looseObject({
    user_id: z.string(),
    name: z.looseObject({ first_name: z.string(), last_name: z.string() }),
    address,
    email: z.string(),
    payment_methods: z.record(
      z.string(),
      z.looseObject({ source: z.string(), id: z.string(), balance: z.number().optional() }),
    ),
    orders: z.array(z.string()),
  }),
});

/** What an order gains when it is cancelled, exchanged or returned. */
export const LATER_FIELDS = {
  cancel_reason: z.string().nullish(),
  exchange_items: z.array(z.string()).nullish(),
  exchange_new_items: z.array(z.string()).nullish(),
  exchange_payment_method_id: z.string().nullish(),
  exchange_price_difference: z.number().nullish(),
  return_items: z.array(z.string()).nullish(),
  return_payment_method_id: z.string().nullish(),
};

const orders = table({
  key: "order_id",
  row: z.looseObject({
    order_id: z.string(),
    user_id: z.string(),
    address,
    items: z.array(
      z.looseObject({ name: z.string(), product_id: z.string(), item_id: z.string(), price: z.number(), options }),
    ),
    status: z.string(),
    fulfillments: z.array(z.looseObject({ tracking_id: z.array(z.string()), item_ids: z.array(z.string()) })),
    payment_history: z.array(
      z.looseObject({ transaction_type: z.string(), amount: z.number(), payment_method_id: z.string() }),
    ),
    ...LATER_FIELDS,
  }),
  references: { user_id: "users" },
});

export const tables = { products, users, orders };

export type Order = RowOf<typeof orders>;
export type User = RowOf<typeof users>;
