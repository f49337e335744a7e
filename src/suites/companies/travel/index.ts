import { defineWorld } from "../../../task/authoring.ts";
import { type OfficialWorld, tablesUnder } from "../compat/index.ts";
import { searchPolicy } from "../search/index.ts";
import * as bookings from "./bookings.ts";
import * as changes from "./changes.ts";
import { claims } from "./claims.ts";
import * as corporate from "./corporate.ts";
import * as customers from "./customers.ts";
import { desk } from "./desk.ts";
import * as hotels from "./hotels.ts";
import * as lookups from "./lookups.ts";
import * as payments from "./payments.ts";
import { tables } from "./tables.ts";

/** The support desk of an agency that sells hotel stays. Fees, limits and time windows are the agent's job. */
export const travel = defineWorld({
  name: "travel",
  now: "2025-10-01T13:00:00Z",
  tables: { ...tables, ...desk.tables },
  tools: {
    ...bookings,
    ...changes,
    ...payments,
    ...hotels,
    ...customers,
    ...corporate,
    ...lookups,
    knowledge_base_search_policy: searchPolicy,
    ...desk.tools,
  },
  claims,
});

const officialTable = tablesUnder("external_booking");

export const officialTravel: OfficialWorld = {
  world: travel,
  scenario: "external_booking_v1",
  tables: {
    bookings: officialTable("booking_api", "bookings"),
    groups: officialTable("booking_api", "group_bookings"),
    inventory: officialTable("booking_api", "hotel_inventory"),
    hotels: officialTable("hotel_partner_api", "hotels"),
    accounts: officialTable("corporate_api", "corporate_accounts"),
    profiles: officialTable("crm_api", "customer_profiles"),
    transactions: officialTable("payment_api", "transactions"),
    lookup_bookings: officialTable("lookup", "bookings"),
    lookup_groups: officialTable("lookup", "group_bookings"),
    lookup_hotels: officialTable("lookup", "hotels"),
    lookup_accounts: officialTable("lookup", "corporate_accounts"),
    ...desk.officialTables("external_booking"),
  },
};
