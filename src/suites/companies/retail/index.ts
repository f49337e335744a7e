import { defineWorld } from "../../../task/authoring.ts";
import type { OfficialTable, OfficialWorld } from "../compat/index.ts";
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

function keptBy(system: string, name: string): OfficialTable {
  return {
    name: `external_retail_toolset_${system}_models_${name}`,
    seedFile: `external_retail_toolset/${system}/initial_data/${name}.json`,
  };
}

export const officialRetail: OfficialWorld = {
  world: retail,
  scenario: "sandbox_external_retail",
  tables: {
    orders: keptBy("oms", "orders"),
    line_items: keptBy("oms", "order_line_items"),
    shipments: keptBy("oms", "shipments"),
    tracking: keptBy("oms", "carrier_tracking"),
    payments: keptBy("stripe", "payment_transactions"),
    refunds: keptBy("stripe", "refunds"),
    warranty_contracts: keptBy("extend", "warranty_contracts"),
    warranty_claims: keptBy("extend", "warranty_claims"),
    installations: keptBy("jobber", "installation_jobs"),
    returns: keptBy("loop_returns", "rma_records"),
    inventory: keptBy("netsuite", "inventory_records"),
    products: keptBy("shopify_pim", "products"),
    promotions: keptBy("promo", "active_promotions"),
    discounts: keptBy("promo", "discount_applications"),
    customers: keptBy("salesforce", "customer_profiles"),
    memberships: keptBy("salesforce", "membership_records"),
    ...desk.officialTables("zendesk"),
  },
};
