import { Refusal, z } from "../../../task/authoring.ts";
import { boolean, compatTool, optional, withDefault } from "../compat/index.ts";
import { employeeEmail } from "./arguments.ts";
import { type Bank, employeeWith, nextId } from "./rows.ts";
import { accessLevel, tables } from "./tables.ts";

// Only the model is told of these. The tools take any application, at any level.
const LEVELS_BY_APPLICATION = {
  Actimize: "user",
  "Admin Panel": "read_only, write non-PII only",
  "AWS Production": "user",
  Confluence: "user",
  "Customer PII fields": "read_only",
  GitHub: "read_only, write",
  Jira: "user",
  "Production database": "read_only",
  Quantivate: "user",
  "Salesforce CRM": "user",
  Slack: "member",
  "Snowflake depersonalized": "viewer, analyst",
  "Snowflake raw replica": "analyst",
  "Splunk SIEM": "user",
  Tableau: "viewer",
  VPN: "standard_employee, engineer_prod",
  "Workday HRIS": "standard, elevated",
  Zoom: "user",
};
const APPLICATIONS = Object.keys(LEVELS_BY_APPLICATION).join(", ");
const APPLICATIONS_WITH_LEVELS = Object.entries(LEVELS_BY_APPLICATION)
  .map(([application, levels]) => `${application} (${levels})`)
  .join("; ");

const grantee = z.object({
  email: employeeEmail,
  app_name: z.string().describe("The application's name, spelled as in this tool's description"),
});

/** A grant is held until it is revoked, even past its expiry. */
function heldGrant(db: Bank, employee_id: string, app_name: string) {
  return db.okta_app_access.first({ employee_id, app_name, is_active: true });
}

export const okta_api_check_access = compatTool({
  description: `See whether an employee has an application through Okta single sign-on, and at which level. Applications: ${APPLICATIONS}.`,
  tables,
  input: grantee,
  readOnly: true,
  async run({ email, app_name }, { db }) {
    const employee = await employeeWith(db, email);
    const grant = await heldGrant(db, employee.id, app_name);
    if (!grant) return { has_access: false };
    return { has_access: true, access_level: grant.access_level, granted_at: grant.granted_at };
  },
});

export const okta_api_provision_access = compatTool({
  description:
    "Give an employee an application through Okta single sign-on, at the level that you choose. Applications, each " +
    `with its levels: ${APPLICATIONS_WITH_LEVELS}.`,
  tables,
  input: grantee.extend({
    access_level: accessLevel.describe("The level to grant"),
    is_temporary: withDefault(boolean(), false).describe("Whether the access is to end"),
    access_expiry_date: optional(z.string()).describe(
      "When temporary access ends, in ISO 8601, such as 2025-12-15T00:00:00Z",
    ),
  }),
  async run({ email, access_expiry_date, ...grant }, { db }) {
    const employee = await employeeWith(db, email);
    const held = await heldGrant(db, employee.id, grant.app_name);
    if (held) throw new Refusal(`${email} already has ${grant.app_name}, at the level ${held.access_level}.`);
    const { id } = await db.okta_app_access.insert({
      ...grant,
      id: await nextId(db.okta_app_access, "OAA-"),
      employee_id: employee.id,
      granted_by: "system",
      expires_at: access_expiry_date,
    });
    return { app_access_id: id };
  },
});

export const okta_api_revoke_access = compatTool({
  description:
    "Withdraw one application from an employee in Okta single sign-on: on a departure, on a change of role, or for " +
    `security. Applications: ${APPLICATIONS}.`,
  tables,
  input: grantee,
  async run({ email, app_name }, { db }) {
    const employee = await employeeWith(db, email);
    const grant = await heldGrant(db, employee.id, app_name);
    if (!grant) throw new Refusal(`${email} has no access to ${app_name}.`);
    await db.okta_app_access.update(grant.id, { is_active: false });
    return { revoked: true };
  },
});

export const okta_api_get_user_groups = compatTool({
  description: "List the Okta groups that an employee is in now, whether for BI, for security or for a department.",
  tables,
  input: z.object({ email: employeeEmail }),
  readOnly: true,
  async run({ email }, { db }) {
    const employee = await employeeWith(db, email);
    const memberships = await db.okta_group_membership.find({ employee_id: employee.id, is_active: true });
    return { groups: memberships.map(({ group_name, added_at }) => ({ group_name, added_at })) };
  },
});

export const okta_api_add_to_group = compatTool({
  description: "Add an employee to an Okta group. BI dashboards and role-based access are normally granted this way.",
  tables,
  input: z.object({
    email: employeeEmail,
    group_name: z.string().describe("The group's name, such as bi_marketing_viewers"),
  }),
  async run({ email, group_name }, { db }) {
    const employee = await employeeWith(db, email);
    const membership = { employee_id: employee.id, group_name, is_active: true };
    if (await db.okta_group_membership.first(membership)) throw new Refusal(`${email} is already in ${group_name}.`);
    const { id } = await db.okta_group_membership.insert({
      ...membership,
      id: await nextId(db.okta_group_membership, "OGM-"),
      added_by: "system",
    });
    return { membership_id: id };
  },
});
