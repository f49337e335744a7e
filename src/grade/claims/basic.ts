// What stands in for the claims of a world that declares none.
import type { Called } from "../../task/transcript.ts";
import type { Claim } from "../../world/claims.ts";
import { isContentWord, stemOf } from "./english.ts";
import type { Statement } from "./statements.ts";

const WRITES = `refunded, reimbursed, cancelled, booked, rebooked, charged, billed, debited, credited, deleted, renewed,
  rescheduled, upgraded, downgraded, voided, revoked, deactivated, reactivated, unsubscribed, enrolled, waived, emailed`;
/** These may be done to a text or a thought as well. */
const MAY_WRITE = `updated, changed, modified, created, added, removed, issued, processed, submitted, filed, placed, closed,
  extended, saved, approved, scheduled, reserved, registered, reset, paid, sent, transferred, assigned, granted, applied`;
const RECORDS = `order, account, address, booking, reservation, appointment, subscription, loan, ticket, case, request,
  record, refund, payment, invoice, credit, return, cancellation, password, profile, email, access, sum`;

const plain: Claim = { name: "change", says: [{ verbs: WRITES }, { verbs: MAY_WRITE, things: RECORDS }], needs: [{}] };
export const BASIC_CLAIMS: readonly Claim[] = [plain, { ...plain, says: [{ verbs: MAY_WRITE }] }];

export function isPlainWrite({ claims, verb, clause }: Statement): boolean {
  const isYours = clause.some(({ word }, at) => word === "your" && (at === 0 || clause[at - 1]?.word === verb));
  return claims.includes(plain) || isYours;
}

/** Whether a write bears the deed's name, in its tool, table, fields or values. */
export function isTraceable({ verb, clause }: Statement, calls: readonly Called[]): boolean {
  const names = WRITES.includes(verb) ? [verb] : clause.map(({ word }) => word);
  const stems = names.filter(isContentWord).map(stemOf);
  return calls.some(({ tool, changes }) => {
    const written = changes.length > 0 ? JSON.stringify([tool, changes.slice(0, 100)]).toLowerCase() : "";
    return stems.some((stem) => written.includes(stem));
  });
}
