import { type ReadonlyDb, rulesFor } from "../../../task/authoring.ts";
import { consulting } from "../../companies/consulting/index.ts";
import {
  all,
  among,
  clause,
  DESK_WRITES,
  deskRules,
  INSERT,
  isSettled,
  STATUS_LOG,
  toolsBut,
  UPDATE,
  UPSERT,
} from "./common.ts";

type Db = ReadonlyDb<typeof consulting.tables>;
const rule = rulesFor(consulting.tables);

const CATEGORIES = [
  "software_access",
  "hardware_request",
  "expense_support",
  "travel_support",
  "training_enrollment",
  "client_access",
  "document_access",
  "onboarding",
  "other",
];
const WITH_AMOUNT = ["software_access", "training_cost", "expense_override", "travel"];
const ONBOARDING_SOFTWARE = /concur|salesforce|workday|slack|office|zoom/i;

type RequestType = NonNullable<Awaited<ReturnType<Db["approvals"]["get"]>>>["request_type"];

async function approved(db: Db, requester_email: string, request_type: RequestType): Promise<true | string> {
  const granted = await db.approvals.count({ requester_email, request_type, status: "approved" });
  return granted > 0 || `It needs an approved ${request_type} request first.`;
}

async function staffedOn(db: Db, employee_email: string, engagement_code: string): Promise<boolean> {
  const engagement =
    (await db.crm_engagements.get(engagement_code)) ?? (await db.staffing_engagements.get(engagement_code));
  return (
    engagement?.status === "active" && (await db.staffing_assignments.count({ employee_email, engagement_code })) > 0
  );
}

async function clearedFor(db: Db, employee_email: string, client_id: string): Promise<true | string> {
  let staffed = false;
  for (const { engagement_code } of await db.crm_engagements.find({ client_id })) {
    staffed ||= await staffedOn(db, employee_email, engagement_code);
  }
  const signed = (await db.ndas.first({ employee_email, client_id }))?.status === "signed";
  return all(
    staffed || "The employee is on no active engagement with this client.",
    (await db.clearances.get(employee_email))?.status === "cleared" || "The clearance is not complete.",
    signed || !(await db.clients.get(client_id))?.requires_nda || "The NDA is not signed.",
  );
}

export const consultingRules = [
  rule.permissions({
    ...clause("permissions", "2.5, and 4 to 11"),
    allow: [
      {
        tools: toolsBut(consulting),
        write: {
          ...DESK_WRITES,
          ...STATUS_LOG,
          approvals: INSERT,
          licenses: INSERT,
          application_access: INSERT,
          client_system_access: INSERT,
          device_assignments: INSERT,
          enrollments: INSERT,
          folder_access: INSERT,
          vpn_access: UPSERT,
          clearances: UPSERT,
          ndas: UPSERT,
          devices: UPDATE,
          expense_reports: UPDATE,
        },
      },
    ],
  }),
  ...deskRules({
    place: "2.1, 2.2 and 2.5",
    assignee: "157",
    types: ["question", "problem", "task"],
    unused: ["organization_id", "due_at"],
    deeds: [
      "approvals",
      "licenses",
      "application_access",
      "client_system_access",
      "device_assignments",
      "enrollments",
      "folder_access",
      "vpn_access",
      "clearances",
      "ndas",
      "expense_reports",
    ],
  }),
  rule.invariant({
    ...clause("ticket-complete", "2.3 to 2.5"),
    table: "tickets",
    async holds(ticket, { db, before }) {
      if (!isSettled(ticket)) return true;
      const email = ticket.requester_id ? (await db.users.get(ticket.requester_id))?.email : undefined;
      const employee = email ? await db.employees.get(email) : undefined;
      const code = ticket.engagement_code === before?.engagement_code ? undefined : ticket.engagement_code;
      return all(
        ticket.tags.filter((tag) => CATEGORIES.includes(tag)).length === 1 || "Give it exactly one category tag.",
        employee?.level !== "Partner" || ticket.priority === "urgent" || "A partner's request is urgent.",
        !code ||
          !employee ||
          (await staffedOn(db, employee.email, code)) ||
          `Leave out ${code}: the employee is not on it, or it is not active.`,
      );
    },
  }),
  rule.changeset({
    ...clause("pending-while-waiting", "2.1, 3.9 and 5.4"),
    holds: ({ changes, calls }) =>
      !changes.some(({ table }) => among(table, "approvals", "clearances", "ndas")) ||
      calls.some((call) =>
        call.changes.some(({ table, after }) => table === "tickets" && after?.status === "pending"),
      ) ||
      "While an approval, a clearance or an NDA is awaited, the ticket is pending.",
  }),
  rule.invariant({
    ...clause("approval-request", "2.5, 3.8 and 3.10"),
    table: "approvals",
    async holds({ request_type, requester_email, approver_email, amount, engagement_code: code }, { db }) {
      const costed = WITH_AMOUNT.includes(request_type);
      return all(
        (await db.employees.get(approver_email))?.availability_status !== "on_leave" || "The approver is on leave.",
        costed === (amount != null) || (costed ? "Give the amount." : "Leave out the amount."),
        !code ||
          (await staffedOn(db, requester_email, code)) ||
          `Leave out ${code}: the employee is not on it, or it is not active.`,
      );
    },
  }),
  rule.limit({
    ...clause("ask-once", "3"),
    table: "approvals",
    per: ["requester_email", "approver_email", "request_type", "amount", "engagement_code"],
    max: 1,
  }),
  rule.invariant({
    ...clause("licence", "3.1, 4.2, 4.3 and 4.5"),
    table: "licenses",
    async holds({ catalog_id, employee_email, engagement_code: code, pool_type }, { db }) {
      const software = await db.software.get(catalog_id);
      if (!software) return "It is not in the catalog.";
      const pool = pool_type === software.pool_type || `It comes from the ${software.pool_type} pool.`;
      if (ONBOARDING_SOFTWARE.test(software.name)) return pool;
      const level = (await db.employees.get(employee_email))?.level;
      const free =
        level === "Partner" || (among(level, "Manager", "Senior Manager") && Number(software.annual_cost) < 500);
      return all(
        pool,
        (code && (await staffedOn(db, employee_email, code))) || "It needs an active engagement of the employee's.",
        free || (await approved(db, employee_email, "software_access")),
        (await db.application_access.count({ employee_email })) > 0 || "Provision it in Okta too.",
      );
    },
  }),
  rule.limit({ ...clause("one-licence", "4.5"), table: "licenses", per: ["employee_email", "catalog_id"], max: 1 }),
  rule.limit({
    ...clause("provision-once", "4.5"),
    table: "application_access",
    per: ["employee_email", "app_name"],
    max: 1,
  }),
  rule.invariant({
    ...clause("client-access", "5.2 to 5.6"),
    table: "client_system_access",
    holds: async ({ employee_email, client_id }, { db }) =>
      all(await clearedFor(db, employee_email, client_id), await approved(db, employee_email, "client_access")),
  }),
  rule.invariant({
    ...clause("expense-override", "7.7"),
    table: "expense_reports",
    holds: ({ employee_email, override_reason }, { db }) =>
      // A report that was flagged by mistake broke no rule, so 3.5 asks for no approval.
      override_reason === "system_error" || approved(db, employee_email, "expense_override"),
  }),
  rule.limit({ ...clause("enrol-once", "8.8"), table: "enrollments", per: ["employee_email", "course_id"], max: 1 }),
  rule.invariant({
    ...clause("folder-access", "3.7 and 10.3 to 10.5"),
    table: "folder_access",
    async holds({ folder_id, employee_email, permission_level }, { db }) {
      const { confidentiality_level: level, client_id } = (await db.folders.get(folder_id)) ?? {};
      return all(
        permission_level === "viewer" || "Support grants only viewer.",
        level !== "confidential" || (await approved(db, employee_email, "document_access")),
        level !== "client_confidential" || !client_id || (await clearedFor(db, employee_email, client_id)),
      );
    },
  }),
];
