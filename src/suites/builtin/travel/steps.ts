// What an agent can do, each as a call together with the changes that it must leave.
import type { RowOf } from "../../../task/authoring.ts";
import type { Step as AnyStep } from "../desk.ts";
import { days } from "./policy.ts";
import { datesOf, type Plan, priceOf, type Stay } from "./records.ts";
import type { Of, With } from "./world.ts";

export type Step = AnyStep<Of, With>;

const ANY = { any: true } as const;

/** Dates are stored as they are typed, and the policy ignores the time of day. */
function onTheDays({ arrival, nights }: Pick<Plan, "arrival" | "nights">) {
  return {
    check_in_date: { pattern: `^${days.date(arrival)}` },
    check_out_date: { pattern: `^${days.date(arrival + nights)}` },
  };
}

function partyOf({ room, board, adults, children }: Plan) {
  return { room_type: room, board_type: board, adults_count: adults, children_count: children };
}

/** The booking as it must be left. An agent may repeat what does not change, and may take several calls. */
function leftAs(stay: Stay, more = {}) {
  const booking_value = priceOf(stay).toFixed(2);
  const values = { ...onTheDays(stay), ...partyOf(stay), booking_value, modification_history: ANY, updated_at: ANY };
  return { update: "bookings", key: stay.id, with: { ...values, ...more } } as const;
}

export function modify(stay: Stay, changes: Partial<Plan>): Step {
  const next = { ...stay, ...changes };
  const movesDates = next.arrival !== stay.arrival || next.nights !== stay.nights;
  const args = { booking_reference: stay.id, ...(movesDates ? datesOf(next) : partyOf(next)) };
  return { call: { tool: "booking_api_modify_booking", args }, effects: [leftAs(next)] };
}

export function cancel(stay: Stay): Step {
  const cancelled = { booking_status: "cancelled" } as const;
  return {
    call: { tool: "booking_api_modify_booking", args: { booking_reference: stay.id, ...cancelled } },
    effects: [leftAs(stay, cancelled)],
  };
}

/** Each entry must be somewhere in the list, in any wording that holds it. */
export function setRequests(stay: Stay, special_requests: string[]): Step {
  const holdsAll = special_requests.reduce<object>(
    (others, entry) => ({ contains: { contains: entry }, oneOf: [others] }),
    ANY,
  );
  return {
    call: { tool: "booking_api_modify_booking", args: { booking_reference: stay.id, special_requests } },
    effects: [leftAs(stay, { special_requests: holdsAll })],
  };
}

export function moveGroup(
  group_booking_id: string,
  stays: readonly Stay[],
  to: Pick<Plan, "arrival" | "nights">,
): Step {
  return {
    call: {
      tool: "booking_api_modify_group_booking",
      args: { group_booking_id, modification_details: datesOf(to), cascade_to_individual_bookings: true },
    },
    effects: [
      { update: "groups", key: group_booking_id, with: { ...onTheDays(to), updated_at: ANY } },
      ...stays.map((stay) => leftAs({ ...stay, ...to })),
    ],
  };
}

function recorded({ id }: Stay, transaction_type: RowOf<Of["transactions"]>["transaction_type"], amount: number) {
  const values = { booking_reference: id, transaction_type, amount: amount.toFixed(2) };
  return [{ insert: "transactions", with: values }] as const;
}

export function refund(stay: Stay, refund_amount: number, reason: string): Step {
  return {
    call: { tool: "payment_api_process_refund", args: { booking_reference: stay.id, refund_amount, reason } },
    effects: recorded(stay, "refund", refund_amount),
  };
}

export function charge(stay: Stay, charge_amount: number, reason: string): Step {
  return {
    call: { tool: "payment_api_process_charge", args: { booking_reference: stay.id, charge_amount, reason } },
    effects: recorded(stay, "charge", charge_amount),
  };
}

/** Charges what is due, or refunds it if it is below zero. */
export function settle(stay: Stay, due: number, reason: string): Step[] {
  if (due === 0) return [];
  return [due > 0 ? charge(stay, due, reason) : refund(stay, -due, reason)];
}

export function dispute(stay: Stay, transaction_id: string, dispute_amount: number): Step {
  const args = { transaction_id, dispute_amount, dispute_reason: "not_recognized" };
  return {
    call: { tool: "payment_api_process_charge_dispute", args },
    effects: recorded(stay, "dispute", dispute_amount),
  };
}

export type Issue = NonNullable<RowOf<Of["tickets"]>["escalation_reason"]>;

export function tellHotel({ id, hotel, guest }: Stay, issue_type: Issue, description: string): Step {
  const about = { hotel_id: hotel.id, booking_reference: id };
  return {
    call: { tool: "hotel_partner_api_escalate_to_hotel", args: { ...about, issue_type, description } },
    effects: [{ insert: "tickets", with: { ...about, requester_id: guest.id, escalation_reason: issue_type } }],
  };
}
