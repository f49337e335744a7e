import { z } from "../../../task/authoring.ts";
import { byCodePoint } from "../compat/index.ts";
import { helpdesk } from "../helpdesk/index.ts";
import { splitAtCommas } from "./arguments.ts";

export const desk = helpdesk({
  ticketFields: {
    resolution_category: z
      .enum([
        "provisioned",
        "approved",
        "denied",
        "information_provided",
        "escalated_it_ops",
        "escalated_it_inf",
        "escalated_it_sec",
        "escalated_ops",
        "escalated_compl",
        "escalated_engin",
        "backlogged",
        "duplicate",
        "cancelled",
        "resolved_by_requester",
      ])
      .describe("How the ticket ended"),
    owner: z
      .enum(["it_support", "it_ops_team", "it_inf_team", "it_sec_team", "ops_team", "comp_team", "engin_team"])
      .describe("The team that has the ticket, by assignment or by escalation"),
    access_expiry_date: z.string().describe("When temporary access ends, in ISO 8601"),
    approval_required: z.enum(["yes", "no"]).describe("Whether the request needs approval"),
    approval_status: z
      .enum(["not_required", "pending", "approved", "rejected", "escalated"])
      .describe("How far the approval has got"),
    approver_id: z.string().describe("Id of the approver"),
    approval_request_ids: z.string().describe("Ids of the approval requests, with commas between them"),
    business_justification: z.string().describe("Why the business needs what is asked for"),
    incident_severity: z
      .enum(["sev1_critical", "sev2_high", "sev3_medium", "sev4_low"])
      .describe("The incident's severity"),
    customer_impact: z.enum(["yes_active", "yes_potential", "no_impact"]).describe("How customers are affected"),
    asset_id: z.string().describe("The hardware asset that the ticket is about, such as VDB-HW-00001"),
  },
  ticketShape: {
    ignore: ["access_expiry_date", "business_justification"],
    // One approval's id follows the pairing of new rows. Several in one string are compared as they were typed.
    references: { approver_id: "employees", approval_request_ids: "approval_requests", asset_id: "hardware_assets" },
  },
  listInputs: {
    tags: z
      .string()
      .transform((tags) => splitAtCommas(tags.toLowerCase()).sort(byCodePoint))
      .describe(
        "Tags in one string, with commas and no spaces between them. Only these are permitted: escalated, " +
          "license_waitlist, offboarding, production_access, redirected, system_error, temporary_access",
      ),
    domain_names: z
      .string()
      .transform(splitAtCommas)
      .describe("Domains in one string, with commas and no spaces between them, such as example.com,example.net"),
  },
  logsStatusViolations: true,
});
