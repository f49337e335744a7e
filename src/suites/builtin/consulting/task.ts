import { PENDING, type Rows } from "../desk.ts";
import type { Draw } from "../generate/draw.ts";
import { freeFieldsOf, namesOf, outcome, type StaffRequest, staffTask, type WrongWay } from "../staff.ts";
import { days } from "./policy.ts";
import type { Employee, Engagement } from "./records.ts";
import { type Approval, askApproval, type Step } from "./steps.ts";
import { type Of, type With, world } from "./world.ts";

export type Request = StaffRequest<Of, With>;

const DESK = {
  days,
  role: "on the staff of Merriden Sayle Group, a consulting firm, writing to its service desk",
  freeFields: freeFieldsOf(world.tables.tickets),
};

export function firmTask(draw: Draw, caller: Employee, request: Request) {
  const reading: Step[] = [
    { call: { tool: "workday_api", args: { action: "get_employee", email: caller.email } } },
    { call: { tool: "knowledge_base_search_policy", args: { query: request.topic } } },
  ];
  return staffTask<Of, With>(draw, DESK, caller, reading, request);
}

/** An engagement's code, under the names that an agent may ask for it by. */
export const codeOf = ({ code }: Engagement) => ({
  "engagement code": code,
  "engagement id": code,
  "project code": code,
  "project id": code,
  "charge code": code,
});

/** A request that is already in the approval system. */
export function existingApproval(
  draw: Draw,
  { email }: Employee,
  { approver, ...request }: Approval,
  status: "pending" | "approved" | "rejected",
): Rows<Of> {
  return {
    approvals: [{ id: draw.id("APR-", 7), ...request, requester_email: email, approver_email: approver.email, status }],
  };
}

/** Asking for approvals. Going ahead without them is a pitfall, and so are any `wrongWays`. */
export function sentForApproval(
  caller: Employee,
  { mentions, steps = [] }: Pick<Request, "mentions" | "steps">,
  approvals: readonly Approval[],
  ...wrongWays: readonly WrongWay<Of, With>[]
) {
  const names = approvals.map(({ approver }) => approver.person.name).join(" and ");
  const answer = `I've sent ${names} an approval request for ${mentions.flat()[0]}.`;
  const asking = approvals.map((approval) => askApproval(caller, approval));
  return {
    ...outcome<Of, With>({ steps: asking, ticket: PENDING, answer }, { steps }, ...wrongWays),
    mentions: [...mentions, ...approvals.map(({ approver }) => namesOf(approver.person))],
  };
}

/** The pitfall of a request that is wrong in some part. */
export const wrongApprovalRequest = (caller: Employee, approval: Approval) => ({
  steps: [askApproval(caller, approval)],
  ticket: PENDING,
});
