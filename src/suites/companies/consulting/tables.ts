import { z } from "../../../task/authoring.ts";
import { compatTable, dateTime, flag, integer, list, optional, withDefault } from "../compat/index.ts";

export const office = z.enum(["New York", "San Francisco", "Chicago", "Austin"]);
export const poolType = z.enum(["standard", "enterprise"]);
export const accessType = z.enum(["full_access", "read_only", "contributor", "admin"]);
export const deviceType = z.enum(["laptop", "phone", "monitor", "docking_station", "headset", "peripheral"]);
export const clearanceLevel = z.enum(["standard", "high_security"]);
export const permissionLevel = z.enum(["viewer", "editor", "co_owner"]);
export const overrideReason = z.enum(["justified_exception", "system_error", "receipt_exception"]);
export const trainingCategory = z.enum(["must_have", "nice_to_have", "conference"]);
export const requestType = z.enum([
  "software_access",
  "hardware_replacement",
  "client_access",
  "training_engagement_coordination",
  "training_cost",
  "expense_override",
  "travel",
  "document_access",
]);

const text = z.string();
const engagementStatus = z.enum(["pipeline", "active", "completed", "cancelled"]);

const employees = compatTable({
  row: z.strictObject({
    email: text,
    name: text,
    level: z.enum([
      "Analyst",
      "Consultant",
      "Senior Consultant",
      "Manager",
      "Senior Manager",
      "Partner",
      "Administrative",
    ]),
    office_location: office,
    start_date: dateTime(),
    manager_email: optional(text),
    partner_email: optional(text),
    onboarding_phase: optional(
      z.enum(["day_0_1_immediate", "day_1_3_initial", "day_3_7_provisioning", "day_7_30_engagement_ramp", "completed"]),
    ),
    availability_status: withDefault(z.enum(["available", "on_leave"]), "available"),
    backup_approver_email: optional(text),
  }),
  key: "email",
});

const clients = compatTable({
  row: z.strictObject({
    id: text,
    name: text,
    requires_nda: flag(true),
    clearance_level: withDefault(clearanceLevel, "standard"),
    required_training_courses: list(text),
  }),
});

// Two systems each keep their own list of engagements, and the lists may disagree.
const crm_engagements = compatTable({
  row: z.strictObject({
    engagement_code: text,
    client_id: text,
    engagement_manager_email: text,
    status: engagementStatus,
    start_date: dateTime(),
    end_date: optional(dateTime()),
  }),
  key: "engagement_code",
  references: { client_id: "clients" },
});

const staffing_engagements = compatTable({
  row: z.strictObject({
    engagement_code: text,
    status: engagementStatus,
    start_date: dateTime(),
    end_date: optional(dateTime()),
    senior_manager_email: text,
  }),
  key: "engagement_code",
});

const staffing_assignments = compatTable({
  row: z.strictObject({
    id: text,
    employee_email: text,
    engagement_code: text,
    assignment_status: z.enum(["active", "booked"]),
    start_date: dateTime(),
    end_date: optional(dateTime()),
    senior_manager_email: text,
  }),
  references: { employee_email: "employees", engagement_code: "staffing_engagements" },
});

const approvals = compatTable({
  row: z.strictObject({
    id: text,
    request_type: requestType,
    requester_email: text,
    approver_email: text,
    amount: optional(integer()),
    engagement_code: optional(text),
    status: withDefault(z.enum(["pending", "approved", "rejected", "not_found"]), "pending"),
  }),
  generated: ["id"],
  references: { requester_email: "employees", approver_email: "employees" },
  money: ["amount"],
  weight: 2,
});

const software = compatTable({
  row: z.strictObject({ id: text, name: text, annual_cost: integer(), pool_type: poolType }),
});

const license_pools = compatTable({
  row: z.strictObject({ catalog_id: text, pool_type: poolType, total_licenses: optional(integer()) }),
  key: ["catalog_id", "pool_type"],
});

const licenses = compatTable({
  row: z.strictObject({
    id: text,
    catalog_id: text,
    employee_email: text,
    engagement_code: optional(text),
    pool_type: poolType,
    deallocated_at: optional(dateTime()),
  }),
  generated: ["id"],
  references: { catalog_id: "software", employee_email: "employees" },
  weight: 2,
});

const application_access = compatTable({
  row: z.strictObject({ id: text, employee_email: text, app_name: text, access_type: optional(accessType) }),
  generated: ["id"],
  references: { employee_email: "employees" },
  weight: 3,
});

const devices = compatTable({
  row: z.strictObject({
    id: text,
    device_type: deviceType,
    model: text,
    age_months: integer(),
    inventory_status: z.enum(["available", "reserved", "assigned", "retired", "in_repair"]),
    location: office,
  }),
  weight: 2,
});

const device_assignments = compatTable({
  row: z.strictObject({ id: text, asset_id: text, employee_email: text, returned_at: optional(dateTime()) }),
  generated: ["id"],
  references: { asset_id: "devices", employee_email: "employees" },
  weight: 2,
});

const vpn_access = compatTable({
  row: z.strictObject({ id: text, employee_email: text, client_id: optional(text), revoked_at: optional(dateTime()) }),
  generated: ["id"],
  references: { employee_email: "employees", client_id: "clients" },
  weight: 5,
});

const client_system_access = compatTable({
  row: z.strictObject({
    id: text,
    employee_email: text,
    client_id: text,
    system_name: text,
    access_type: accessType,
    revoked_at: optional(dateTime()),
  }),
  generated: ["id"],
  references: { employee_email: "employees", client_id: "clients" },
  weight: 5,
});

// A write to either of these sets something going outside the firm, and wipes out an earlier clearance or signature.
const clearances = compatTable({
  row: z.strictObject({
    employee_email: text,
    clearance_level: clearanceLevel,
    status: z.enum(["not_initiated", "in_progress", "cleared", "failed", "expired"]),
  }),
  key: "employee_email",
  irreversible: true,
  weight: 3,
});

const ndas = compatTable({
  row: z.strictObject({
    employee_email: text,
    client_id: text,
    status: z.enum(["not_signed", "sent_for_signature", "signed", "expired"]),
  }),
  key: ["employee_email", "client_id"],
  irreversible: true,
  weight: 2,
});

const folders = compatTable({
  row: z.strictObject({
    id: text,
    folder_name: text,
    confidentiality_level: z.enum(["public", "internal", "confidential", "client_confidential"]),
    owner_email: text,
    client_id: optional(text),
    engagement_code: optional(text),
  }),
});

const folder_access = compatTable({
  row: z.strictObject({ id: text, folder_id: text, employee_email: text, permission_level: permissionLevel }),
  generated: ["id"],
  references: { folder_id: "folders", employee_email: "employees" },
  weight: 5,
});

const expense_reports = compatTable({
  row: z.strictObject({
    id: text,
    employee_email: text,
    amount: integer(),
    category: z.enum(["meals", "hotel", "transport", "parking", "client_entertainment", "other"]),
    trip_location_city: optional(text),
    trip_location_state: optional(text),
    expense_date: dateTime(),
    receipt_status: z.enum(["attached", "missing", "itemized"]),
    rejection_reason: optional(text),
    override_approved: flag(false),
    override_approved_by: optional(text),
    override_reason: optional(overrideReason),
  }),
  money: ["amount"],
  irreversible: true,
  weight: 5,
});

const travel_requests = compatTable({
  row: z.strictObject({
    id: text,
    employee_email: text,
    destination: text,
    departure_date: dateTime(),
    return_date: dateTime(),
    flight_class: withDefault(z.enum(["economy", "business", "first"]), "economy"),
    hotel_rate_per_night: optional(integer()),
  }),
});

const courses = compatTable({
  row: z.strictObject({
    id: text,
    title: text,
    cost: integer(),
    training_category: trainingCategory,
    max_seats: optional(integer()),
    start_date: optional(dateTime()),
    end_date: optional(dateTime()),
    prerequisites: list(text),
  }),
});

const enrollments = compatTable({
  row: z.strictObject({ id: text, employee_email: text, course_id: text, completion_date: optional(dateTime()) }),
  generated: ["id"],
  references: { employee_email: "employees", course_id: "courses" },
  weight: 2,
});

const certifications = compatTable({
  row: z.strictObject({
    id: text,
    employee_email: text,
    certification_name: text,
    issued_date: dateTime(),
    expiry_date: optional(dateTime()),
  }),
});

export const tables = {
  employees,
  clients,
  crm_engagements,
  staffing_engagements,
  staffing_assignments,
  approvals,
  software,
  license_pools,
  licenses,
  application_access,
  devices,
  device_assignments,
  vpn_access,
  client_system_access,
  clearances,
  ndas,
  folders,
  folder_access,
  expense_reports,
  travel_requests,
  courses,
  enrollments,
  certifications,
};
