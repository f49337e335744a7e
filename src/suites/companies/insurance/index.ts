import { defineWorld, z } from "../../../task/authoring.ts";
import { type OfficialWorld, tablesUnder } from "../compat/index.ts";
import { helpdesk } from "../helpdesk/index.ts";
import { searchPolicy } from "../search/index.ts";
import * as billing from "./billing.ts";
import { claims } from "./claims.ts";
import * as customers from "./customers.ts";
import * as drivers from "./drivers.ts";
import * as losses from "./losses.ts";
import * as policies from "./policies.ts";
import { tables } from "./tables.ts";
import * as vehicles from "./vehicles.ts";

const SCENARIO = "sandbox_auto_insurance";

// The agent's instructions list the permitted values. The helpdesk takes any text.
const customField = (name: string, sample: string) => z.string().describe(`Custom field ${name}, such as ${sample}`);

const desk = helpdesk({
  ticketFields: {
    request_category: customField("Request Category", "Claims"),
    claims_action_type: customField("Claims Action Type", "FNOL – Collision"),
    effective_date_of_change: customField("Effective Date of Change", "2025-01-14"),
    internal_review_type: customField("Internal Review Type", "Underwriting"),
    outcome_summary: customField("Outcome Summary", "Completed"),
    escalation_level: customField("Escalation Level", "Standard"),
    user_type: z.string().describe("The kind of person it comes from, such as Named Insured or Third-Party Claimant"),
  },
  filtersOnTableName: true,
  logsStatusViolations: true,
});

/** The chat desk of a car insurer. No tool checks eligibility, authority or state law: that is the agent's job. */
export const insurance = defineWorld({
  name: "insurance",
  now: "2025-10-01T13:00:00Z",
  tables: { ...tables, ...desk.tables },
  tools: {
    ...customers,
    ...policies,
    ...vehicles,
    ...drivers,
    ...billing,
    ...losses,
    knowledge_base_search_policy: searchPolicy,
    ...desk.tools,
  },
  claims,
});

const officialTable = tablesUnder(SCENARIO);

export const officialInsurance: OfficialWorld = {
  world: insurance,
  scenario: SCENARIO,
  tables: {
    customers: officialTable("crm", "customers"),
    policies: officialTable("policy", "policies"),
    vehicles: officialTable("policy", "vehicles"),
    drivers: officialTable("policy", "drivers"),
    documents: officialTable("policy", "policy_documents"),
    billing_accounts: officialTable("billing", "billing_accounts"),
    claims: officialTable("claims", "claims"),
    ...desk.officialTables(SCENARIO),
  },
};
