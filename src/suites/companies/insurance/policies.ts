import { Refusal, z } from "../../../task/authoring.ts";
import { boolean, compatTool, found, optional, readIsoDateTime } from "../compat/index.ts";
import { day, policyId } from "./arguments.ts";
import { idFrom, insertOnce } from "./ids.ts";
import { cancellationReason, documentType, tables } from "./tables.ts";

export const policy_get_policy_details = compatTool({
  description:
    "Get a policy's main record: its status, its state, its key dates and who is insured. Vehicles and drivers have " +
    "tools of their own.",
  tables,
  input: z.object({ policy_id: policyId }),
  readOnly: true,
  async run({ policy_id }, { db }) {
    const policy = found(await db.policies.get(policy_id), `policy ${policy_id}`);
    const { id, lapse_start: _start, lapse_end: _end, ...details } = policy;
    return { policy_id: id, ...details };
  },
});

export const policy_schedule_cancellation = compatTool({
  description: "Schedule a policy to be cancelled, which puts it in Pending Cancellation.",
  tables,
  input: z.object({
    policy_id: policyId,
    cancellation_date: day("When the cancellation takes effect", "2025-01-31"),
    cancellation_reason: cancellationReason.describe("Why the policy ends, such as User Requested"),
  }),
  async run({ policy_id, ...cancellation }, { db }) {
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    const { status } = await db.policies.update(policy_id, { status: "Pending Cancellation", ...cancellation });
    return { policy_id, status };
  },
});

export const policy_reinstate_policy = compatTool({
  description: "Make a policy active again after it was cancelled for non-payment, and record any gap in coverage.",
  tables,
  input: z.object({
    policy_id: policyId,
    lapse_flag: boolean().describe("Whether there was a gap in coverage, such as true"),
    lapse_start: optional(z.string()).describe("When the gap began, as YYYY-MM-DD, such as 2025-01-15"),
    lapse_end: optional(z.string()).describe("When the gap ended, as YYYY-MM-DD, such as 2025-01-20"),
  }),
  async run({ policy_id, lapse_flag, lapse_start, lapse_end }, { db }) {
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    const { status } = await db.policies.update(policy_id, {
      status: "Active",
      cancellation_date: null,
      cancellation_reason: null,
      lapse_flag,
      ...(lapse_flag && { lapse_start, lapse_end }),
    });
    return { policy_id, status, lapse_flag };
  },
});

export const policy_generate_document_link = compatTool({
  description:
    "Make a secure, short-lived link to one of a policy's documents, such as proof of insurance, to give to the " +
    "customer.",
  tables,
  input: z.object({
    policy_id: policyId,
    document_type: documentType.describe("Which document, such as proof_of_insurance"),
    ticket_id: z.string().describe('Id of the Zendesk ticket for this request, kept for audit, such as "1"'),
    expiration_date: z
      .string()
      .describe("When the link expires, as an ISO 8601 date and time, such as 2024-01-16T10:05:00Z"),
  }),
  async run({ policy_id, document_type, ticket_id, expiration_date }, { db }) {
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    if (!readIsoDateTime(expiration_date)) {
      throw new Refusal(`expiration_date must be a time like 2024-01-16T10:05:00Z, not "${expiration_date}".`);
    }
    const { id, url, expires_at } = await insertOnce(db.documents, {
      id: idFrom("DOC-2-", [policy_id, `DocumentType.${document_type.toUpperCase()}`, ticket_id]),
      policy_id,
      ticket_id,
      document_type,
      url: `https://portal.horizonshield.com/docs/secure/${policy_id}_${document_type}_${ticket_id}`,
      // The benchmark's hash has the expiry in both fields.
      created_at: expiration_date,
      expires_at: expiration_date,
    });
    return { document_id: id, url, expires_at };
  },
});
