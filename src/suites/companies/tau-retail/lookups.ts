import { tool, z } from "../../../task/authoring.ts";
import { sameInAnyCase } from "../compat/index.ts";
import { existing, shownUser, userId, type Version } from "../tau/common.ts";
import { orderId, type RetailDb } from "./records.ts";
import { tables, type User } from "./tables.ts";

const idOfUser = async (db: RetailDb, test: (user: User) => boolean) =>
  existing("user", (await db.users.find()).find(test)).user_id;

export const findUserIdByEmail = tool({
  description: "Give the user id of the customer who has an e-mail address.",
  tables,
  readOnly: true,
  input: z.strictObject({ email: z.string() }),
  run: ({ email }, { db }) => idOfUser(db, (user) => sameInAnyCase(user.email, email)),
});

export const findUserIdByNameZip = tool({
  description: "Give the user id of the customer who has a name and a zip code.",
  tables,
  readOnly: true,
  input: z.strictObject({ first_name: z.string(), last_name: z.string(), zip: z.string() }),
  run: ({ first_name, last_name, zip }, { db }) =>
    idOfUser(
      db,
      ({ name, address }) =>
        sameInAnyCase(name.first_name, first_name) && sameInAnyCase(name.last_name, last_name) && address.zip === zip,
    ),
});

export const getUserDetails = (version: Version) =>
  tool({
    description: "Look up a customer: contact details, payment methods with balances, and order ids.",
    tables,
    readOnly: true,
    input: z.strictObject({ user_id: userId }),
    run: async ({ user_id }, { db }) => shownUser(existing("user", await db.users.get(user_id)), version),
  });

export const getOrderDetails = tool({
  description: "Look up an order: its status, items, address, shipments and payments.",
  tables,
  readOnly: true,
  input: z.strictObject({ order_id: orderId }),
  run: async ({ order_id }, { db }) => existing("order", await db.orders.get(order_id)),
});

export const getProductDetails = tool({
  description: "Look up a product with all its items: their options, prices and whether they are in stock.",
  tables,
  readOnly: true,
  input: z.strictObject({ product_id: z.string().describe("A product's id, which is not that of any of its items") }),
  run: async ({ product_id }, { db }) => existing("product", await db.products.get(product_id)),
});

export const getItemDetails = tool({
  description: "Look up one item of a product: its options, its price and whether it is in stock.",
  tables,
  readOnly: true,
  input: z.strictObject({ item_id: z.string().describe("An item's id, which is not that of its product") }),
  async run({ item_id }, { db }) {
    const product = (await db.products.find()).find(({ variants }) => Object.hasOwn(variants, item_id));
    return existing("item", product?.variants[item_id]);
  },
});

export const listAllProductTypes = tool({
  description: "Give the name and the id of every product that the store sells.",
  tables,
  readOnly: true,
  input: z.strictObject({}),
  async run(_, { db }) {
    const products = (await db.products.find()).toSorted((a, b) => (a.name < b.name ? -1 : 1));
    return Object.fromEntries(products.map(({ name, product_id }) => [name, product_id]));
  },
});
