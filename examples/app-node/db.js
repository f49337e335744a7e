import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgEnum, pgTable, serial, text, timestamp } from "drizzle-orm/pg-core";
import pg from "pg";

export const orderStatus = pgEnum("order_status", ["paid", "shipped", "refunded"]);

export const customers = pgTable("customers", {
  id: serial().primaryKey(),
  email: text().notNull().unique(),
});

export const orders = pgTable("orders", {
  id: serial().primaryKey(),
  customerId: integer()
    .notNull()
    .references(() => customers.id),
  item: text().notNull(),
  totalCents: integer().notNull(),
  chargeId: text().notNull(),
  status: orderStatus().notNull().default("paid"),
  refundedAt: timestamp({ withTimezone: true }),
});

export const db = drizzle(new pg.Pool({ connectionString: process.env.DATABASE_URL }), { casing: "snake_case" });
