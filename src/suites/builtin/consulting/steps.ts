// What an agent can do, each as a call together with the changes that it must leave.
import type { RowOf } from "../../../task/authoring.ts";
import type { Step as AnyStep } from "../desk.ts";
import { type Course, type DeviceType, MODELS, type SOFTWARE } from "./catalog.ts";
import type { Client, Employee, Engagement, GivenRecord, Office } from "./records.ts";
import type { Of, With } from "./world.ts";

export type Step = AnyStep<Of, With>;
export type Product = (typeof SOFTWARE)[number];
export type Permission = RowOf<Of["folder_access"]>["permission_level"];
export type ClearanceLevel = RowOf<Of["clearances"]>["clearance_level"];
export type OverrideReason = NonNullable<RowOf<Of["expense_reports"]>["override_reason"]>;

/** An approval that the policy calls for. What is left out is free. */
export interface Approval {
  readonly approver: Employee;
  readonly request_type: RowOf<Of["approvals"]>["request_type"];
  readonly amount?: number;
  readonly engagement_code?: string;
}

export function askApproval({ email }: Employee, { approver, ...request }: Approval): Step {
  const args = { ...request, requester_email: email, approver_email: approver.email };
  return { call: { tool: "approval_create_request", args }, effects: [{ insert: "approvals", with: args }] };
}

export function shareFolder({ email }: Employee, folder_id: string, permission_level: Permission): Step {
  return {
    call: { tool: "box_api", args: { action: "grant_folder_access", email, folder_id, permission_level } },
    effects: [{ insert: "folder_access", with: { employee_email: email, folder_id, permission_level } }],
  };
}

/** Without a client, it is the firm's own VPN. */
export function grantVpn({ email }: Employee, client?: Client): Step {
  return {
    call: { tool: "client_access_api", args: { action: "provision_vpn", email, client_id: client?.id ?? null } },
    effects: [
      {
        insert: "vpn_access",
        with: { employee_email: email, client_id: client?.id ?? { oneOf: [null, ""] }, revoked_at: null },
      },
    ],
  };
}

/** Without a client, every VPN of theirs is revoked. */
export function revokeVpn({ email }: Employee, vpn: GivenRecord, client?: Client): Step {
  return {
    call: { tool: "client_access_api", args: { action: "revoke_vpn", email, client_id: client?.id ?? null } },
    effects: [{ update: "vpn_access", key: vpn.id, with: { revoked_at: { not: null } } }],
  };
}

export function grantSystem(
  { email }: Employee,
  { id }: Client,
  system_name: string,
  access_type: "read_only" | "contributor" | "admin",
): Step {
  const values = { client_id: id, access_type };
  return {
    call: { tool: "client_access_api", args: { action: "provision_client_system", email, system_name, ...values } },
    effects: [
      {
        insert: "client_system_access",
        with: { employee_email: email, system_name: { contains: system_name }, ...values },
      },
    ],
  };
}

export function startCheck(
  { email }: Employee,
  clearance_level: ClearanceLevel,
  { hasRecord }: { hasRecord: boolean },
): Step {
  const values = { employee_email: email, clearance_level, status: "in_progress" } as const;
  return {
    call: { tool: "background_check_api", args: { action: "initiate", email, clearance_level } },
    effects: [hasRecord ? { update: "clearances", key: email, with: values } : { insert: "clearances", with: values }],
  };
}

export function sendNda({ email }: Employee, { id }: Client, { hasRecord }: { hasRecord: boolean }): Step {
  const values = { employee_email: email, client_id: id, status: "sent_for_signature" } as const;
  return {
    call: { tool: "nda_api", args: { action: "send_for_signature", email, client_id: id } },
    effects: [hasRecord ? { update: "ndas", key: [email, id], with: values } : { insert: "ndas", with: values }],
  };
}

export function enroll({ email }: Employee, { id }: Course): Step {
  return {
    call: { tool: "degreed_api", args: { action: "enroll_employee", email, course_id: id } },
    effects: [{ insert: "enrollments", with: { employee_email: email, course_id: id } }],
  };
}

export function override(id: string, override_reason: OverrideReason, { email }: Employee): Step {
  const args = { action: "override_expense_rejection", expense_report_id: id, override_reason, approver_email: email };
  const values = { override_approved: true, override_approved_by: email, override_reason };
  return { call: { tool: "concur_api", args }, effects: [{ update: "expense_reports", key: id, with: values }] };
}

export function provide({ email }: Employee, { id, name, pool }: Product, { code }: Engagement): Step[] {
  const license = { catalog_id: id, pool_type: pool, engagement_code: code };
  const login = { app_name: name, access_type: "full_access" } as const;
  return [
    {
      call: { tool: "license_management_api", args: { action: "allocate", email, ...license } },
      effects: [{ insert: "licenses", with: { employee_email: email, ...license } }],
    },
    {
      call: { tool: "okta_provision_access", args: { email, ...login } },
      effects: [{ insert: "application_access", with: { employee_email: email, ...login } }],
    },
  ];
}

/** Reserving is how an agent learns the asset's id. Only the assignment shows afterwards. */
export function issue(
  { email, office }: Employee,
  device_type: DeviceType,
  { id }: GivenRecord,
  location = office,
): Step[] {
  return [
    { call: { tool: "asset_management_api", args: { action: "reserve_device", device_type, location } } },
    {
      call: { tool: "asset_management_api", args: { action: "assign_device", email, asset_id: id } },
      effects: [
        { insert: "device_assignments", with: { employee_email: email, asset_id: id } },
        { update: "devices", key: id, with: { inventory_status: "assigned" } },
      ],
    },
  ];
}

export function retire({ id }: GivenRecord): Step {
  return {
    call: { tool: "asset_management_api", args: { action: "retire_device", asset_id: id } },
    effects: [{ update: "devices", key: id, with: { inventory_status: "retired" } }],
  };
}

export function order(type: DeviceType, deliver_to: Office): Step {
  return {
    call: { tool: "hardware_procurement_create_order", args: { device_model: MODELS[type], quantity: 1, deliver_to } },
  };
}
