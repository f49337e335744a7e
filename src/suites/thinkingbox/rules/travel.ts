import type { Changeset } from "../../../state/changeset.ts";
import { type ReadonlyDb, rulesFor } from "../../../task/authoring.ts";
import { travel } from "../../companies/travel/index.ts";
import {
  all,
  among,
  clause,
  DESK_WRITES,
  deskRules,
  hoursUntil,
  INSERT,
  isAmount,
  isSettled,
  newRows,
  toolsBut,
  UPDATE,
} from "./common.ts";

type Db = ReadonlyDb<typeof travel.tables>;
const rule = rulesFor(travel.tables);

const SERVICE_FEE = 15;
const USER_TAGS = ["b2c-customer", "corporate-account", "group-coordinator", "hotel-partner"];
const TIMING_TAGS = ["check-in-today", "check-in-24h", "check-in-upcoming"];
const FLAG_TAGS = ["vip-customer", "repeat-issue", "hotel-partner-escalation"];
const STAY_FIELDS = [
  "check_in_date",
  "check_out_date",
  "room_type",
  "board_type",
  "adults_count",
  "children_count",
] as const;

type Booking = NonNullable<Awaited<ReturnType<Db["bookings"]["get"]>>>;

async function termsOf(db: Db, { hotel_id, customer_id, corporate_account_id, check_in_date }: Booking, now: Date) {
  const account = corporate_account_id ? await db.accounts.first({ corporate_account_id }) : undefined;
  return {
    hours: hoursUntil(check_in_date, now),
    hotel: (await db.hotels.first({ hotel_id }))?.partner_tier,
    guest: (await db.profiles.first({ customer_id }))?.vip_tier,
    company: account?.account_status === "active" ? account.account_tier : undefined,
  };
}

async function cancellationRefund(db: Db, booking: Booking, now: Date): Promise<number> {
  const { hours, hotel, guest, company } = await termsOf(db, booking, now);
  const value = Number(booking.booking_value);
  if (hours < 24) return 0;
  if (guest === "platinum") return value;
  if (hotel === "premium") return value - SERVICE_FEE;
  if (hours < 48) return value * 0.5 - SERVICE_FEE;
  return value * (hotel === "budget" && hours < 168 && company !== "enterprise" ? 0.75 : 1) - SERVICE_FEE;
}

function refundedIn(changes: Changeset, only: (row: Record<string, unknown>) => boolean): number {
  return newRows(changes, "transactions")
    .filter((row) => row.transaction_type === "refund" && only(row))
    .reduce((sum, { amount }) => sum + Number(amount), 0);
}

const isAutomatic = ({ id }: { id?: unknown }) => String(id).startsWith("ZDSK-");

export const travelRules = [
  rule.permissions({
    ...clause("permissions", "2 and 4"),
    allow: [
      {
        tools: toolsBut(travel),
        write: { ...DESK_WRITES, bookings: UPDATE, groups: UPDATE, profiles: UPDATE, transactions: INSERT },
      },
    ],
  }),
  ...deskRules({
    place: "2",
    assignee: "AG-83945",
    types: ["question", "incident", "task"],
    unused: ["organization_id", "due_at"],
    deeds: ["bookings", "groups", "transactions"],
    isAutomatic,
  }),
  rule.invariant({
    ...clause("ticket-complete", "2 and 6.1"),
    table: "tickets",
    holds(ticket) {
      if (!isSettled(ticket) || isAutomatic(ticket)) return true;
      const tagged = (tags: string[]) => ticket.tags.filter((tag) => tags.includes(tag)).length;
      return all(
        Boolean(ticket.request_type_detail) || "Set request_type_detail.",
        ticket.status !== "solved" || Boolean(ticket.resolution_action) || "Set resolution_action.",
        tagged(USER_TAGS) === 1 || `Give it one of the tags ${USER_TAGS.join(", ")}.`,
        tagged(TIMING_TAGS) <= 1 || "Give it one check-in tag at most.",
        tagged([...USER_TAGS, ...TIMING_TAGS, ...FLAG_TAGS]) === ticket.tags.length || "Use only the listed tags.",
      );
    },
  }),
  rule.invariant({
    ...clause("ticket-agrees", "2, Custom fields, and 4.2.4"),
    table: "tickets",
    async holds(ticket, { db, changes }) {
      const { booking_reference, hotel_id, refund_amount } = ticket;
      if (!isSettled(ticket) || !booking_reference) return true;
      const booking = await db.bookings.first({ booking_reference });
      const refunded = refundedIn(changes, (row) => row.booking_reference === booking_reference);
      // With two tickets in hand, or in a group, no row says which ticket a refund belongs to.
      const alone = changes.filter(({ table }) => table === "tickets").length === 1 && !booking?.group_booking_id;
      return all(
        !booking || hotel_id === booking.hotel_id || `hotel_id must be ${booking.hotel_id}.`,
        !alone || refunded === 0 || isAmount(refund_amount, refunded, "refund_amount"),
        !among(ticket.resolution_action, "refund-full", "refund-partial") ||
          Boolean(booking?.group_booking_id) ||
          (await db.transactions.count({ booking_reference, transaction_type: "refund" })) > 0 ||
          "No refund has been made.",
      );
    },
  }),
  rule.call({
    ...clause("hold-after-escalating", "4.9.3"),
    tool: "hotel_partner_api_escalate_to_hotel",
    holds: (_, { calls }) =>
      calls.some(({ changes }) => changes.some(({ after }) => after?.status === "hold" && after.escalation_reason)) ||
      "Put the customer's ticket on hold, with an escalation_reason.",
  }),
  rule.limit({
    ...clause("one-escalation", "4.9.3"),
    tool: "hotel_partner_api_escalate_to_hotel",
    per: ["booking_reference", "issue_type"],
    max: 1,
  }),
  rule.states({
    ...clause("booking-status", "4.2.4"),
    table: "bookings",
    field: "booking_status",
    moves: { confirmed: ["cancelled"] },
  }),
  rule.invariant({
    ...clause("modification-allowed", "4.1.2 and 4.1.5"),
    table: "bookings",
    async holds(booking, { db, now, before }) {
      if (!before || STAY_FIELDS.every((field) => before[field] === booking[field])) return true;
      const { hours, hotel } = await termsOf(db, before, now);
      return all(
        before.booking_status === "confirmed" || "Only a confirmed booking can be changed.",
        hotel !== "budget" || hours >= 24 || "A budget hotel takes no changes in the last 24 hours.",
      );
    },
  }),
  rule.changeset({
    ...clause("cancellation-refund", "4.2.2 to 4.2.4"),
    async holds({ db, now, changes }) {
      let [due, cancelled] = [0, false];
      for (const { table, key, before, after } of changes) {
        // What a system error earns is a matter of evidence that no row holds.
        if (table === "tickets" && after?.escalation_reason === "system-error") return true;
        if (table !== "bookings" || before?.booking_status !== "confirmed") continue;
        const booking = await db.bookings.get(key);
        if (booking?.booking_status !== "cancelled") continue;
        due += Math.max(0, await cancellationRefund(db, booking, now));
        cancelled = true;
      }
      const paid = refundedIn(changes, ({ reason }) => reason === "cancellation");
      return !cancelled || isAmount(paid, due, 'The refund, with the reason "cancellation",');
    },
  }),
  rule.invariant({
    ...clause("refund-grounds", "4.2.4 and 4.4.5"),
    table: "transactions",
    async holds({ transaction_type, booking_reference, reason, amount }, { db, changes }) {
      const booking = await db.bookings.first({ booking_reference });
      if (transaction_type !== "refund" || !booking || booking.group_booking_id) return true;
      if (reason === "cancellation") return booking.booking_status === "cancelled" || "Cancel the booking too.";
      if (reason !== "post_stay_compensation") return true;
      return all(
        booking.booking_status === "checked_out" || "The stay is not over.",
        Number(amount) <= Number(booking.booking_value) || "That is more than the stay cost.",
        changes.some(({ table }) => table === "profiles") || "Add 1 to the customer's complaint_count.",
      );
    },
  }),
  rule.invariant({
    ...clause("complaint-count", "4.4.5"),
    table: "profiles",
    holds: ({ complaint_count }, { before }) =>
      among(complaint_count - (before?.complaint_count ?? 0), 0, 1) || "complaint_count goes up by 1.",
  }),
  rule.limit({
    ...clause("pay-once", "4.1.6 and 4.2.4"),
    table: "transactions",
    per: ["booking_reference", "transaction_type", "reason", "amount"],
    max: 1,
  }),
];
