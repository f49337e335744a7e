import { z } from "../../../task/authoring.ts";
import { boolean, compatTable, date, dateTime, flag, float, integer, optional, withDefault } from "../compat/index.ts";

export const requestType = z.enum([
  "access_request",
  "hardware_purchase",
  "data_export",
  "license_purchase",
  "exception_request",
]);
export const urgency = z.enum(["standard", "urgent", "critical"]);
export const accessLevel = z.enum([
  "none",
  "read_only",
  "read_write",
  "write",
  "admin",
  "member",
  "user",
  "viewer",
  "editor",
  "analyst",
  "standard",
  "elevated",
  "standard_employee",
  "write non-PII only",
  "engineer_prod",
]);
export const securityOperation = z.enum([
  "send_verification_manager",
  "send_verification_assistant",
  "send_verification_sms",
  "send_verification_video_call",
  "unlock_account",
  "force_password_reset",
  "invalidate_all_sessions",
  "set_temporary_bypass",
  "add_mfa_device",
  "send_mfa_enrollment_link",
  "remove_mfa_device",
]);
export const deviceType = z.enum([
  "laptop_standard",
  "laptop_premium",
  "monitor",
  "docking_station",
  "headset",
  "keyboard",
  "mouse",
]);
export const warehouse = z.enum(["sf", "nyc", "austin", "remote_ship"]);
export const notificationType = z.enum([
  "access_provisioned",
  "access_revoked",
  "incident_access_granted",
  "post_facto_manager_alert",
  "breaking_glass_alert",
  "hardware_assigned",
  "hardware_ordered",
  "ticket_update",
  "escalation_notice",
]);
export const emailPriority = z.enum(["low", "normal", "high", "urgent"]);

const text = z.string();

const employees = compatTable({
  row: z.object({
    id: text,
    email: text,
    full_name: text,
    level: integer(),
    department: z.enum([
      "executive_leadership",
      "product_engineering",
      "customer_support",
      "sales",
      "marketing",
      "finance_accounting",
      "hr",
      "legal",
      "compliance_risk",
      "it_security",
      "it_operations",
    ]),
    role: text,
    office_location: z.enum(["sf", "nyc", "austin", "remote"]),
    start_date: text,
    manager_id: optional(text),
    employment_status: withDefault(z.enum(["active", "on_leave", "departing", "terminated"]), "active"),
    is_contractor: flag(false),
    remote_delivery_address: optional(text),
    contract_end_date: optional(text),
  }),
  references: { manager_id: "employees" },
});

const approval_requests = compatTable({
  row: z.strictObject({
    id: text,
    request_type: requestType,
    requester_id: text,
    approver_id: text,
    status: z.enum(["pending", "approved", "rejected", "cancelled"]),
    urgency: withDefault(urgency, "standard"),
    details: text,
    ticket_id: optional(text),
    created_at: optional(dateTime()),
    decided_at: optional(dateTime()),
    approver_feedback: optional(text),
  }),
  generated: ["id"],
  ignore: ["details"],
  references: { requester_id: "employees", approver_id: "employees", ticket_id: "tickets" },
  weight: 2,
});

const okta_app_access = compatTable({
  row: z.object({
    id: text,
    employee_id: text,
    app_name: text,
    access_level: accessLevel,
    granted_at: optional(text),
    granted_by: text,
    is_active: flag(true),
    revoked_at: optional(text),
    is_temporary: flag(false),
    expires_at: optional(text),
  }),
  generated: ["id"],
  references: { employee_id: "employees" },
  weight: 4,
});

const okta_group_membership = compatTable({
  row: z.object({
    id: text,
    employee_id: text,
    group_name: text,
    added_at: optional(text),
    added_by: text,
    is_active: flag(true),
  }),
  generated: ["id"],
  references: { employee_id: "employees" },
  weight: 4,
});

const okta_security_audit = compatTable({
  row: z.strictObject({
    id: text,
    employee_id: text,
    operation: securityOperation,
    performed_by: text,
    performed_at: dateTime(),
    reason: text,
    ticket_id: optional(text),
    verification_method: optional(text),
    success: flag(true),
    bypass_duration_hours: optional(integer()),
    bypass_expires_at: optional(dateTime()),
    mfa_device_id: optional(text),
  }),
  generated: ["id"],
  references: { employee_id: "employees", ticket_id: "tickets" },
  // A row here is all that shows of a password reset or an ended session.
  irreversible: true,
  weight: 5,
});

const security_incidents = compatTable({
  row: z.strictObject({
    id: text,
    employee_id: text,
    severity: z.enum(["SEV1", "SEV2", "SEV3", "SEV4"]),
    incident_type: text,
    description: text,
    status: text,
    is_active: boolean(),
    reported_at: dateTime(),
    reported_by: text,
    resolved_at: optional(dateTime()),
    resolution_notes: optional(text),
  }),
  references: { employee_id: "employees" },
});

const software_licenses = compatTable({
  row: z.object({
    id: text,
    software_name: text,
    license_type: z.enum(["standard", "enterprise", "individual", "unlimited"]),
    total_licenses: optional(integer()),
    annual_cost_per_license: optional(integer()),
  }),
});

const license_allocations = compatTable({
  row: z.object({
    id: text,
    license_id: text,
    employee_id: text,
    allocated_at: optional(text),
    allocated_by: text,
    is_active: flag(true),
    deallocated_at: optional(text),
  }),
  generated: ["id"],
  references: { license_id: "software_licenses", employee_id: "employees" },
  weight: 2,
});

const hardware_assets = compatTable({
  row: z.object({
    id: text,
    device_type: deviceType,
    device_model: text,
    purchase_date: text,
    warehouse_location: warehouse,
    condition: withDefault(z.enum(["new", "good", "fair", "poor", "retired"]), "new"),
    is_assigned: flag(false),
  }),
  weight: 2,
});

const asset_assignments = compatTable({
  row: z.object({
    id: text,
    asset_id: text,
    employee_id: text,
    assigned_at: optional(text),
    assigned_by: text,
    is_active: flag(true),
    returned_at: optional(text),
  }),
  generated: ["id"],
  references: { asset_id: "hardware_assets", employee_id: "employees" },
  weight: 2,
});

const procurement_orders = compatTable({
  row: z.strictObject({
    id: text,
    device_type: deviceType,
    device_model: text,
    quantity: integer(),
    ship_to_location: text,
    requester_id: text,
    ticket_id: optional(text),
    status: withDefault(z.enum(["pending", "ordered", "shipped", "delivered", "cancelled"]), "pending"),
    created_at: optional(dateTime()),
    expected_delivery_date: date(),
    delivered_at: optional(dateTime()),
  }),
  generated: ["id"],
  references: { requester_id: "employees", ticket_id: "tickets" },
  weight: 3,
});

const email_notifications = compatTable({
  row: z.strictObject({
    id: text,
    recipient_id: text,
    recipient_email: text,
    notification_type: notificationType,
    subject: text,
    body: text,
    ticket_id: optional(text),
    priority: withDefault(emailPriority, "normal"),
    cc_emails: optional(z.array(text)),
    sent_at: optional(dateTime()),
    delivery_status: withDefault(z.enum(["queued", "sent", "delivered", "failed", "bounced"]), "queued"),
    delivered_at: optional(dateTime()),
    sent_by: text,
  }),
  generated: ["id"],
  ignore: ["subject", "body"],
  references: { recipient_id: "employees", ticket_id: "tickets" },
  irreversible: true,
  weight: 2,
});

/** No tool touches it, but it is part of the hashed state. */
const customer_accounts = compatTable({
  row: z.strictObject({
    id: text,
    account_number: text,
    account_type: text,
    status: text,
    balance: float(),
    currency: withDefault(text, "USD"),
    opened_date: text,
  }),
  money: ["balance"],
});

export const tables = {
  employees,
  approval_requests,
  okta_app_access,
  okta_group_membership,
  okta_security_audit,
  security_incidents,
  software_licenses,
  license_allocations,
  hardware_assets,
  asset_assignments,
  procurement_orders,
  email_notifications,
  customer_accounts,
};
