import { z } from "../../../task/authoring.ts";
import { compatTool, found, optional } from "../compat/index.ts";
import { emailOf, ticketId } from "./arguments.ts";
import { employeeWith, nextId } from "./rows.ts";
import { requestType, tables, urgency } from "./tables.ts";

export const approval_api_create_request = compatTool({
  description:
    "Ask for approval of access, a hardware purchase, a data export or a policy exception, through the approval " +
    "workflow, which can have several levels. The workflow notifies the approver and tracks the request. Find the " +
    "right approver first, with the approver_lookup_api tools.",
  tables,
  input: z.strictObject({
    request_type: requestType.describe("What kind of approval is needed"),
    requester_email: emailOf("the employee who needs the approval"),
    approver_email: emailOf("the person who decides"),
    details: z.string().describe("What is being asked for, such as the system, the level of access and the project"),
    urgency: optional(urgency).describe("How pressing it is"),
    ticket_id: ticketId,
  }),
  async run({ requester_email, approver_email, ...request }, { db }) {
    const requester = await employeeWith(db, requester_email);
    const approver = await employeeWith(db, approver_email);
    const { id, status } = await db.approval_requests.insert({
      ...request,
      id: await nextId(db.approval_requests, "APR-"),
      requester_id: requester.id,
      approver_id: approver.id,
      status: "pending",
      urgency: request.urgency ?? "standard",
    });
    return { approval_request_id: id, status };
  },
});

export const approval_api_check_status = compatTool({
  description:
    "See whether an approval request is pending, approved, rejected or cancelled, and, where there are any, when it " +
    "was decided and what the approver said. Check before you grant something that was waiting for approval.",
  tables,
  input: z.strictObject({ approval_request_id: z.string().describe("The request's id, such as APR-00000001") }),
  readOnly: true,
  async run({ approval_request_id: id }, { db }) {
    const { status, decided_at, approver_feedback } = found(
      await db.approval_requests.get(id),
      `approval request ${id}`,
    );
    // The clock time is labelled as UTC, whatever its zone was.
    return { status, decided_at: decided_at && `${decided_at.slice(0, 19)}Z`, approver_feedback };
  },
});
