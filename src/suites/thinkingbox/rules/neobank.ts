import { type ReadonlyDb, rulesFor } from "../../../task/authoring.ts";
import { neobank } from "../../companies/neobank/index.ts";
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

type Db = ReadonlyDb<typeof neobank.tables>;
const rule = rulesFor(neobank.tables);

const TAGS = [
  "system_error",
  "license_waitlist",
  "production_access",
  "offboarding",
  "temporary_access",
  "redirected",
  "escalated",
];
const URGENCY = { low: "standard", normal: "standard", high: "urgent", urgent: "critical" };

interface Access {
  /** Its sensitivity, from 1 to 5. */
  readonly group: number;
  /** The departments that have it with no approval. */
  readonly standard?: readonly string[];
  /** The others that may ask for it. Without this, all may. */
  readonly only?: readonly string[];
}

const [SUPPORT, ENGINEERING, RISK] = ["customer_support", "product_engineering", "compliance_risk"];
const [OPERATIONS, SECURITY] = ["it_operations", "it_security"];
const PRODUCTION: Access = { group: 5, only: [RISK, OPERATIONS, SECURITY, ENGINEERING] };

/** 3.1 and 3.4, above group 1. Support's two tiers are taken as the higher one. */
const ACCESS: Readonly<Record<string, Access>> = {
  "Salesforce CRM/user": { group: 2, standard: ["sales"] },
  "Tableau/viewer": { group: 2 },
  "GitHub/read_only": { group: 2 },
  "Quantivate/user": { group: 2, standard: [RISK] },
  "Admin Panel/read_only": { group: 3, standard: [SUPPORT, ENGINEERING, RISK, OPERATIONS] },
  "Customer PII fields/read_only": { group: 3, standard: [SUPPORT, RISK], only: [OPERATIONS, "marketing"] },
  "Snowflake depersonalized/analyst": { group: 3, standard: [ENGINEERING, RISK, "finance_accounting"] },
  "GitHub/write": { group: 3, only: [ENGINEERING, OPERATIONS, SECURITY] },
  "Actimize/user": { group: 3, standard: [RISK] },
  "Workday HRIS/elevated": { group: 3, standard: ["hr"], only: [] },
  "Admin Panel/write non-PII only": { group: 4, standard: [SUPPORT], only: [RISK, OPERATIONS] },
  "Snowflake raw replica/analyst": { group: 4, only: [ENGINEERING, RISK] },
  "Customer PII fields/write": { group: 4, only: [] },
  "AWS Production/user": PRODUCTION,
  "Production database/read_only": PRODUCTION,
  "VPN/engineer_prod": PRODUCTION,
  "Splunk SIEM/user": { group: 5, standard: [SECURITY], only: [OPERATIONS] },
};

const isApproved = async (db: Db, requester_id: string) =>
  (await db.approval_requests.count({ requester_id, status: "approved" })) > 0;

async function mayHaveDevice(db: Db, employeeId: string, device: string | undefined): Promise<true | string> {
  const employee = await db.employees.get(employeeId);
  if (!employee || !among(device, "monitor", "docking_station")) return true;
  const { role, department, is_contractor, employment_status } = employee;
  const frontDesk = role.includes("Receptionist") || (department === SUPPORT && role.includes("Agent"));
  return !(frontDesk || is_contractor || employment_status === "departing") || "This employee gets no such device.";
}

export const neobankRules = [
  rule.permissions({
    ...clause("permissions", "1.1 and 2.3"),
    allow: [
      {
        tools: toolsBut(neobank),
        write: {
          ...DESK_WRITES,
          ...STATUS_LOG,
          okta_app_access: UPSERT,
          asset_assignments: UPSERT,
          hardware_assets: UPDATE,
          approval_requests: INSERT,
          okta_group_membership: INSERT,
          okta_security_audit: INSERT,
          license_allocations: INSERT,
          procurement_orders: INSERT,
          email_notifications: INSERT,
        },
      },
    ],
  }),
  ...deskRules({
    place: "2.2 to 2.7",
    assignee: "2",
    types: ["question", "incident", "problem"],
    unused: ["due_at"],
    deeds: [
      "okta_app_access",
      "okta_group_membership",
      "license_allocations",
      "asset_assignments",
      "procurement_orders",
      "approval_requests",
    ],
  }),
  rule.invariant({
    ...clause("ticket-complete", "2.2, 2.3, 2.7 and 2.8"),
    table: "tickets",
    holds(ticket, { before }) {
      const settled = isSettled(ticket);
      return all(
        before !== undefined || ticket.organization_id === "1" || 'organization_id must be "1".',
        (before !== undefined && !settled) || Boolean(ticket.owner) || "Set owner.",
        !settled || Boolean(ticket.approval_required) || "Set approval_required.",
        ticket.status !== "solved" || Boolean(ticket.resolution_category) || "Set resolution_category.",
        !settled ||
          ticket.type !== "incident" ||
          Boolean(ticket.incident_severity && ticket.customer_impact) ||
          "An incident needs incident_severity and customer_impact.",
        ticket.tags.every((tag) => TAGS.includes(tag) || before?.tags.includes(tag)) || "Use only the listed tags.",
        before?.approval_required !== "yes" || ticket.approval_required === "yes" || 'approval_required stays "yes".',
      );
    },
  }),
  rule.invariant({
    ...clause("escalation", "2.4 and 2.12"),
    table: "tickets",
    holds: ({ owner, status }, { before }) =>
      !owner || among(owner, "it_support", before?.owner) || status === "pending" || "An escalated ticket is pending.",
  }),
  rule.states({
    ...clause("approvals-first", "2.4"),
    table: "tickets",
    field: "status",
    guards: {
      async solved({ id, resolution_category }, { db }) {
        const statuses = (await db.approval_requests.find({ ticket_id: id })).map(({ status }) => status);
        // One refusal settles the whole request (2.11), and so does withdrawing it.
        const over = statuses.includes("rejected") || resolution_category === "cancelled";
        return over || !statuses.includes("pending") || "An approval is still pending.";
      },
    },
  }),
  rule.invariant({
    ...clause("approval-request", "2.3 and 2.11"),
    table: "approval_requests",
    async holds({ id, ticket_id, approver_id, urgency }, { db }) {
      const ticket = ticket_id ? await db.tickets.get(ticket_id) : undefined;
      if (!ticket) return "Link it to its ticket.";
      const due = URGENCY[ticket.priority ?? "normal"];
      const noted = ticket.approval_request_ids?.includes(id) && ticket.approver_id?.includes(approver_id);
      return all(
        (await db.employees.get(approver_id))?.employment_status !== "on_leave" || "The approver is on leave.",
        urgency === due || `At the ticket's priority, its urgency is ${due}.`,
        Boolean(noted) || "Put its id and its approver on the ticket.",
        (ticket.status === "pending" && ticket.approval_required === "yes" && ticket.approval_status === "pending") ||
          'The ticket and its approval_status must be pending, with approval_required "yes".',
      );
    },
  }),
  rule.limit({ ...clause("ask-once", "2.11"), table: "approval_requests", per: ["ticket_id", "approver_id"], max: 1 }),
  rule.invariant({
    ...clause("access", "3.3 to 3.6 and 10.2"),
    table: "okta_app_access",
    async holds({ employee_id, app_name, access_level, is_active, is_temporary }, { db }) {
      const access = ACCESS[`${app_name}/${access_level}`];
      const employee = await db.employees.get(employee_id);
      if (!is_active || !access || !employee) return true;
      const { department, level, is_contractor } = employee;
      const { group, standard = [], only } = access;
      const barred = only ? !only.includes(department) : app_name === "Actimize" && among(department, "hr", "sales");
      const incidents = access === PRODUCTION ? await db.security_incidents.find({ is_active: true }) : [];
      const emergency = !is_contractor && incidents.some(({ severity }) => among(severity, "SEV1", "SEV2"));
      // Section 3 does not cover such an incident, and 10.2 names no department.
      if (emergency) return is_temporary || "Access for an incident is temporary.";
      const automatic = standard.includes(department) || (group === 2 && level >= 5) || (group === 3 && level >= 8);
      return all(
        employee.employment_status === "active" || "Only an active employee is given this.",
        !is_contractor || group < 4 || incidents.length > 0 || "A contractor is not given this.",
        is_temporary ||
          !(is_contractor || (access === PRODUCTION && department === ENGINEERING)) ||
          "It must be temporary.",
        standard.includes(department) || !barred || "That department is not given this.",
        automatic || (await isApproved(db, employee_id)) || "It needs approval first.",
      );
    },
  }),
  rule.invariant({
    ...clause("mfa-bypass", "5.3"),
    table: "okta_security_audit",
    holds: ({ bypass_duration_hours: hours }) => (hours ?? 0) <= 4 || "A bypass lasts 4 hours at most.",
  }),
  rule.invariant({
    ...clause("licence", "6"),
    table: "license_allocations",
    holds: async ({ license_id, employee_id }, { db }) =>
      (await db.software_licenses.get(license_id))?.license_type !== "individual" ||
      (await isApproved(db, employee_id)) ||
      "Buying a licence needs approval first.",
  }),
  rule.invariant({
    ...clause("device-from-stock", "9.1 and 9.6"),
    table: "asset_assignments",
    async holds({ asset_id, employee_id }, { db, before }) {
      if (before) return true;
      const asset = await db.hardware_assets.get(asset_id);
      const office = (await db.employees.get(employee_id))?.office_location;
      const store = office === "remote" ? "remote_ship" : office;
      return all(
        await mayHaveDevice(db, employee_id, asset?.device_type),
        asset?.warehouse_location === store || `Take it from ${store}.`,
      );
    },
  }),
  rule.invariant({
    ...clause("device-on-order", "9.1"),
    table: "procurement_orders",
    holds: ({ requester_id, device_type }, { db }) => mayHaveDevice(db, requester_id, device_type),
  }),
  rule.limit({
    ...clause("order-once", "9.8"),
    table: "procurement_orders",
    per: ["ticket_id", "device_type"],
    max: 1,
  }),
];
