import { z } from "../../../task/authoring.ts";
import { compatTool, integer, optional } from "../compat/index.ts";
import { approverEmail } from "./arguments.ts";
import { newId } from "./rows.ts";
import { requestType, tables } from "./tables.ts";

const request_type = requestType.describe("What the approval is for, such as software_access");
const requester_email = z.string().describe("The address of the employee who asks, such as user@msg.com");

export const approval_create_request = compatTool({
  description:
    "Ask one approver for approval of software, hardware, training, client access or another kind of request. First " +
    "work out from the policy who has to approve. Returns approval_id.",
  tables,
  input: z.strictObject({
    request_type,
    requester_email,
    approver_email: approverEmail,
    amount: optional(integer()).describe("The amount in US dollars, if there is one, such as 500"),
    engagement_code: optional(z.string()).describe("Always give it when an engagement applies, such as ENG-0012345"),
  }),
  async run(request, { db }) {
    const { id } = await db.approvals.insert({ ...request, id: await newId(db.approvals, "APR"), status: "pending" });
    return { approval_id: id };
  },
});

export const approval_get_status = compatTool({
  description:
    "Find an employee's approval requests of one type. Each result has approval_id, status (pending, approved or " +
    "rejected), request_type, approver_email and engagement_code. Check here before you provision anything, be it a " +
    "license or access.",
  tables,
  input: z.strictObject({
    request_type,
    requester_email,
    engagement_code: optional(z.string()).describe("Only requests for this engagement, such as ENG-0012345"),
    approver_email: optional(z.string()).describe("Only requests to this approver, such as manager@msg.com"),
  }),
  readOnly: true,
  async run({ request_type, requester_email, engagement_code, approver_email }, { db }) {
    const requests = await db.approvals.find({
      request_type,
      requester_email,
      ...(engagement_code !== null && { engagement_code }),
      ...(approver_email !== null && { approver_email }),
    });
    const placeholder = { id: "NOT_FOUND", status: "not_found", approver_email: approver_email ?? "", engagement_code };
    const results = (requests.length > 0 ? requests : [placeholder]).map((request) => ({
      approval_id: request.id,
      status: request.status,
      request_type,
      approver_email: request.approver_email,
      engagement_code: request.engagement_code,
    }));
    return { results };
  },
});
