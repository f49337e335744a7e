import { Refusal, z } from "../../../task/authoring.ts";
import {
  byCodePoint,
  compatTool,
  DAY,
  instantOf,
  integer,
  offsetForm,
  optional,
  readDateTime,
  readIsoDateTime,
} from "../compat/index.ts";
import { employeeEmail, ticketId } from "./arguments.ts";
import { AUDIT_CLOCK, OPERATIONS_CLOCK } from "./clocks.ts";
import { employeeWith, nextId } from "./rows.ts";
import { securityOperation, tables } from "./tables.ts";

const LONGEST_BYPASS_HOURS = 4;

const securityAction = z.strictObject({
  email: employeeEmail,
  operation: securityOperation.describe("What to do to the account"),
  mfa_device_id: optional(z.string()).describe(
    "The device, such as MFA-12345. Needed for add_mfa_device and remove_mfa_device",
  ),
  bypass_duration_hours: optional(integer()).describe(
    `How many hours the bypass lasts, ${LONGEST_BYPASS_HOURS} at most. Needed for set_temporary_bypass`,
  ),
  ticket_id: ticketId,
  bypass_expires_at: optional(z.string()).describe(
    "When the bypass ends, such as 2025-12-18T14:00:00Z. For set_temporary_bypass alone",
  ),
});

/** What the audit row keeps of the arguments that belong to one operation. */
function detailsOf(action: z.output<typeof securityAction>) {
  const { operation, mfa_device_id, bypass_duration_hours, bypass_expires_at } = action;
  if (operation === "set_temporary_bypass") return bypassFor(bypass_duration_hours);

  const concernsDevice = operation === "add_mfa_device" || operation === "remove_mfa_device";
  if (concernsDevice && !mfa_device_id) throw new Refusal(`${operation} needs mfa_device_id.`);
  // The expiry is never stored, and it is checked only where it has no meaning.
  if (bypass_expires_at && !readIsoDateTime(bypass_expires_at)) {
    throw new Refusal(`bypass_expires_at must be in ISO 8601, and "${bypass_expires_at}" is not.`);
  }
  return concernsDevice ? { mfa_device_id } : {};
}

function bypassFor(hours: number | null) {
  if (!hours) throw new Refusal("set_temporary_bypass needs bypass_duration_hours.");
  if (hours > LONGEST_BYPASS_HOURS) throw new Refusal(`A bypass lasts ${LONGEST_BYPASS_HOURS} hours at most.`);
  // Negative hours pass, as far back as the calendar goes.
  const end = readDateTime(new Date(instantOf(AUDIT_CLOCK) + hours * (DAY / 24)).toJSON());
  if (!end) throw new Refusal(`A bypass cannot last ${hours} hours.`);
  return { bypass_duration_hours: hours, bypass_expires_at: end };
}

export const okta_security_api_execute_action = compatTool({
  description:
    "Carry out one security operation on an employee's Okta account: verify their identity (by manager, assistant, " +
    "SMS or video call), unlock it, force a password reset, end every session, manage MFA devices, or let them skip " +
    "MFA for a time. Use it for forgotten passwords, MFA problems, lockouts and security incidents. Each call is " +
    "written to the audit log.",
  tables,
  input: securityAction,
  async run(action, { db }) {
    const employee = await employeeWith(db, action.email);
    const { id, success } = await db.okta_security_audit.insert({
      ...detailsOf(action),
      id: await nextId(db.okta_security_audit, "OSA-"),
      employee_id: employee.id,
      operation: action.operation,
      performed_by: "system",
      performed_at: AUDIT_CLOCK,
      reason: `Security operation: ${action.operation}`,
      ticket_id: action.ticket_id,
    });
    return { success, audit_id: id };
  },
});

export const security_api_verify_incident = compatTool({
  description:
    "List the security incidents that are under way or that closed within the last 24 hours. Use it to confirm that " +
    "an incident exists before you grant emergency access, or to check a request that cites one.",
  tables,
  input: z.strictObject({}),
  readOnly: true,
  async run(_nothing, { db }) {
    const current = await db.security_incidents.find(
      ({ is_active, resolved_at }) =>
        is_active || (resolved_at !== null && instantOf(resolved_at) >= instantOf(OPERATIONS_CLOCK)),
    );
    const incidents = current.map(({ id, severity, description, reported_at, is_active, resolved_at }) => ({
      incident_id: id,
      severity,
      description,
      started_at: offsetForm(reported_at),
      is_active,
      closed_at: offsetForm(resolved_at),
    }));
    return { incidents: incidents.sort((a, b) => byCodePoint(b.started_at, a.started_at)) };
  },
});
