import { defineWorld, Refusal, type Tool, z } from "../../../task/authoring.ts";
import { type OfficialWorld, tablesUnder } from "../compat/index.ts";
import { helpdesk } from "../helpdesk/index.ts";
import { searchPolicy } from "../search/index.ts";
import * as approvals from "./approvals.ts";
import { claims } from "./claims.ts";
import * as clientAccess from "./client-access.ts";
import * as expenses from "./expenses.ts";
import * as folders from "./folders.ts";
import { asset_management_api, hardware_procurement_create_order } from "./hardware.ts";
import * as people from "./people.ts";
import * as software from "./software.ts";
import { accessType, deviceType, poolType, tables } from "./tables.ts";
import * as training from "./training.ts";

const SCENARIO = "sandbox_consulting";

/** A value that is not text, as Python's `str` prints it. */
function asText(value: unknown): unknown {
  if (typeof value === "boolean") return value ? "True" : "False";
  return typeof value === "number" ? String(value) : value;
}

const desk = helpdesk({
  // These have no descriptions in the benchmark either: the agent's instructions explain them.
  ticketFields: {
    engagement_code: z.string(),
    approval_required: z.enum(["yes", "no"]),
    approver_id: z.string(),
    asset_id: z.string(),
    catalog_id: z.string(),
    client_id: z.string(),
    expense_report_id: z.string(),
    course_id: z.string(),
    folder_id: z.string(),
    device_type: deviceType,
    hardware_order_id: z.string(),
    access_type: accessType,
    license_pool: poolType,
  },
  logsStatusViolations: true,
  userOrganizationId: z.preprocess(asText, z.string()),
});

const knowledge_base_search_policy: Tool = {
  ...searchPolicy,
  run(args, context) {
    if (context.knowledge.length === 0) throw new Refusal("The knowledge base holds no documents.");
    return searchPolicy.run(args, context);
  },
};

/** The internal service desk of a consulting firm. Its systems store what they are given, approved or not. */
export const consulting = defineWorld({
  name: "consulting",
  now: "2025-10-01T13:00:00Z",
  tables: { ...tables, ...desk.tables },
  tools: {
    ...people,
    ...software,
    asset_management_api,
    hardware_procurement_create_order,
    ...approvals,
    ...clientAccess,
    ...folders,
    ...expenses,
    ...training,
    knowledge_base_search_policy,
    ...desk.tools,
  },
  claims,
});

const keptBy = tablesUnder(SCENARIO);

export const officialConsulting: OfficialWorld = {
  world: consulting,
  scenario: SCENARIO,
  tables: {
    employees: keptBy("workday", "employees"),
    clients: keptBy("salesforce_crm", "clients"),
    crm_engagements: keptBy("salesforce_crm", "sf_engagements"),
    staffing_engagements: keptBy("mavenlink", "mv_engagements"),
    staffing_assignments: keptBy("mavenlink", "employee_assignments"),
    approvals: keptBy("approval", "approval_requests"),
    software: keptBy("software_catalog", "software_catalog"),
    license_pools: { ...keptBy("license_management", "license_pool_record"), keySeparator: "_" },
    licenses: keptBy("license_management", "license_allocation"),
    application_access: keptBy("okta", "application_access_logs"),
    devices: keptBy("asset_management", "devices"),
    device_assignments: keptBy("asset_management", "device_assignments"),
    vpn_access: keptBy("client_access", "vpn_access"),
    client_system_access: keptBy("client_access", "client_system_access"),
    clearances: keptBy("client_access", "clearance_record"),
    ndas: { ...keptBy("client_access", "nda_record"), keySeparator: ":" },
    folders: keptBy("box", "folders"),
    folder_access: keptBy("box", "folder_access_logs"),
    expense_reports: keptBy("concur", "expense_reports"),
    travel_requests: keptBy("concur", "travel_requests"),
    courses: keptBy("degreed", "training_courses"),
    enrollments: keptBy("degreed", "training_enrollments"),
    certifications: keptBy("degreed", "certifications"),
    ...desk.officialTables(`${SCENARIO}/zendesk`),
  },
};
