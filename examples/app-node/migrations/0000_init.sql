CREATE TYPE "order_status" AS ENUM ('paid', 'shipped', 'refunded');
--> statement-breakpoint
CREATE TABLE "customers" (
  "id" serial PRIMARY KEY,
  "email" text NOT NULL UNIQUE
);
--> statement-breakpoint
CREATE TABLE "orders" (
  "id" serial PRIMARY KEY,
  "customer_id" integer NOT NULL REFERENCES "customers" ("id"),
  "item" text NOT NULL,
  "total_cents" integer NOT NULL,
  "charge_id" text NOT NULL,
  "status" "order_status" DEFAULT 'paid' NOT NULL,
  "refunded_at" timestamp with time zone
);
