import { defineWorld } from "../../../task/authoring.ts";
import { type OfficialWorld, tablesUnder } from "../compat/index.ts";
import { helpdesk } from "../helpdesk/index.ts";
import { searchPolicy } from "../search/index.ts";
import * as catalog from "./catalog.ts";
import { claims } from "./claims.ts";
import * as customers from "./customers.ts";
import * as discounts from "./discounts.ts";
import * as installations from "./installations.ts";
import * as orders from "./orders.ts";
import * as payments from "./payments.ts";
import * as returns from "./returns.ts";
import * as shipping from "./shipping.ts";
import { tables } from "./tables.ts";
import * as warranty from "./warranty.ts";

const desk = helpdesk({ nullEmptiesLists: true, ignoredComparisons: ["ne", "ge", "le"] });

/** Customer support for an online shop. The tools enforce almost no policy: keeping to it is the agent's job. */
export const retail = defineWorld({
  name: "retail",
  now: "2025-10-01T13:00:00Z",
  tables: { ...tables, ...desk.tables },
  claims,
  tools: {
    ...orders,
    ...shipping,
    ...payments,
    ...discounts,
    ...returns,
    ...warranty,
    ...installations,
    ...catalog,
    ...customers,
    search_policy: searchPolicy,
    ...desk.tools,
  },
});

const officialTable = tablesUnder("external_retail_toolset", { byModule: true });

export const officialRetail: OfficialWorld = {
  world: retail,
  scenario: "sandbox_external_retail",
  tables: {
    orders: officialTable("oms", "orders"),
    line_items: officialTable("oms", "order_line_items"),
    shipments: officialTable("oms", "shipments"),
    tracking: officialTable("oms", "carrier_tracking"),
    payments: officialTable("stripe", "payment_transactions"),
    refunds: officialTable("stripe", "refunds"),
    warranty_contracts: officialTable("extend", "warranty_contracts"),
    warranty_claims: officialTable("extend", "warranty_claims"),
    installations: officialTable("jobber", "installation_jobs"),
    returns: officialTable("loop_returns", "rma_records"),
    inventory: officialTable("netsuite", "inventory_records"),
    products: officialTable("shopify_pim", "products"),
    promotions: officialTable("promo", "active_promotions"),
    discounts: officialTable("promo", "discount_applications"),
    customers: officialTable("salesforce", "customer_profiles"),
    memberships: officialTable("salesforce", "membership_records"),
    ...desk.officialTables(""),
  },
};
