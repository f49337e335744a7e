// What an agent can do, each as a call together with the changes that it must leave.
import type { RowOf } from "../../../task/authoring.ts";
import type { Step as AnyStep } from "../desk.ts";
import { type App, type DeviceType, MODELS, OFFICES } from "./catalog.ts";
import { days, TERMS } from "./policy.ts";
import type { Device, Employee, Grant } from "./records.ts";
import type { Of, With } from "./world.ts";

export type Step = AnyStep<Of, With>;
export type Operation = RowOf<Of["okta_security_audit"]>["operation"];

export interface Approver {
  readonly id: string;
  readonly person: Pick<Employee["person"], "first" | "last" | "name" | "email">;
}

/** With a last day, the access is temporary. Any time on that day will do. */
export function grant({ id, person }: Employee, { name, level }: App, lastDay?: string): Step {
  const values = { app_name: name, access_level: level, is_temporary: lastDay !== undefined };
  const expiry = lastDay && { access_expiry_date: `${lastDay}T23:59:00Z` };
  const stored = lastDay && { expires_at: { pattern: `^${lastDay}` } };
  return {
    call: { tool: "okta_api_provision_access", args: { email: person.email, ...values, ...expiry } },
    effects: [{ insert: "okta_app_access", with: { employee_id: id, ...values, is_active: true, ...stored } }],
  };
}

export function revoke({ id, app, holder }: Grant): Step {
  return {
    call: { tool: "okta_api_revoke_access", args: { email: holder.person.email, app_name: app.name } },
    effects: [{ update: "okta_app_access", key: id, with: { is_active: false } }],
  };
}

export function addToTeam({ id, person, department }: Employee): Step {
  const group_name = `team_${department}`;
  return {
    call: { tool: "okta_api_add_to_group", args: { email: person.email, group_name } },
    effects: [{ insert: "okta_group_membership", with: { employee_id: id, group_name } }],
  };
}

export function askApproval(
  requester: Employee,
  approver: Approver,
  request_type: "access_request" | "license_purchase",
  { name, short = name }: { name: string; short?: string },
): Step {
  const ids = { requester_id: requester.id, approver_id: approver.id };
  const emails = { requester_email: requester.person.email, approver_email: approver.person.email };
  return {
    call: { tool: "approval_api_create_request", args: { request_type, ...emails, details: name } },
    effects: [{ insert: "approval_requests", with: { request_type, ...ids, details: { contains: short } } }],
  };
}

export function allocate({ id, person }: Employee, product: { id: string; name: string }): Step {
  return {
    call: {
      tool: "license_management_api_allocate_license",
      args: { software_name: product.name, email: person.email },
    },
    effects: [{ insert: "license_allocations", with: { license_id: product.id, employee_id: id } }],
  };
}

export function assign({ id, person }: Employee, device: Device): Step {
  return {
    call: { tool: "asset_management_api_assign_device", args: { asset_id: device.id, email: person.email } },
    effects: [
      { insert: "asset_assignments", with: { asset_id: device.id, employee_id: id, is_active: true } },
      { update: "hardware_assets", key: device.id, with: { is_assigned: true } },
    ],
  };
}

export function retire({ id, assignmentId }: Device & { assignmentId: string }): Step {
  return {
    call: { tool: "asset_management_api_retire_device", args: { asset_id: id } },
    effects: [
      { update: "hardware_assets", key: id, with: { condition: "retired", is_assigned: false } },
      { update: "asset_assignments", key: assignmentId, with: { is_active: false, returned_at: { any: true } } },
    ],
  };
}

export function order({ id, person, office, home }: Employee, device_type: DeviceType): Step {
  const { laptop, other } = TERMS.hardware.leadDays;
  const expected_delivery_date = days.date(device_type.startsWith("laptop") ? laptop : other);
  const values = { device_type, quantity: 1, expected_delivery_date };
  const device_model = MODELS[device_type];
  const ship_to_location = office === "remote" ? (home?.text ?? "") : OFFICES[office];
  const numberAndStreet = ship_to_location.split(" ", 2).join(" ");
  const texts = { device_model: { contains: device_model }, ship_to_location: { contains: numberAndStreet } };
  return {
    call: {
      tool: "hardware_procurement_api_create_order",
      args: { ...values, device_model, ship_to_location, requester_email: person.email },
    },
    effects: [{ insert: "procurement_orders", with: { ...values, ...texts, requester_id: id } }],
  };
}

export function secure(
  { id, person }: Employee,
  operation: Operation,
  details: { mfa_device_id?: string; bypass_duration_hours?: number } = {},
): Step {
  return {
    call: { tool: "okta_security_api_execute_action", args: { email: person.email, operation, ...details } },
    effects: [{ insert: "okta_security_audit", with: { employee_id: id, operation, ...details } }],
  };
}

export function alertManager({ id, person }: Employee, body: string): Step {
  const notification_type = "post_facto_manager_alert";
  return {
    call: {
      tool: "email_notification_api_send_notification",
      args: { recipient_email: person.email, notification_type, subject: "Emergency access granted", body },
    },
    effects: [{ insert: "email_notifications", with: { recipient_id: id, notification_type } }],
  };
}
