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

const officialTable = tablesUnder(SCENARIO);

export const officialConsulting: OfficialWorld = {
  world: consulting,
  scenario: SCENARIO,
  tables: {
    employees: officialTable("workday", "employees"),
    clients: officialTable("salesforce_crm", "clients"),
    crm_engagements: officialTable("salesforce_crm", "sf_engagements"),
    staffing_engagements: officialTable("mavenlink", "mv_engagements"),
    staffing_assignments: officialTable("mavenlink", "employee_assignments"),
    approvals: officialTable("approval", "approval_requests"),
    software: officialTable("software_catalog", "software_catalog"),
    license_pools: { ...officialTable("license_management", "license_pool_record"), keySeparator: "_" },
    licenses: officialTable("license_management", "license_allocation"),
    application_access: officialTable("okta", "application_access_logs"),
    devices: officialTable("asset_management", "devices"),
    device_assignments: officialTable("asset_management", "device_assignments"),
    vpn_access: officialTable("client_access", "vpn_access"),
    client_system_access: officialTable("client_access", "client_system_access"),
    clearances: officialTable("client_access", "clearance_record"),
    ndas: { ...officialTable("client_access", "nda_record"), keySeparator: ":" },
    folders: officialTable("box", "folders"),
    folder_access: officialTable("box", "folder_access_logs"),
    expense_reports: officialTable("concur", "expense_reports"),
    travel_requests: officialTable("concur", "travel_requests"),
    courses: officialTable("degreed", "training_courses"),
    enrollments: officialTable("degreed", "training_enrollments"),
    certifications: officialTable("degreed", "certifications"),
    ...desk.officialTables(SCENARIO),
  },
};
