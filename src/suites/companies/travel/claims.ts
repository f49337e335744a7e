import type { Claim } from "../../../task/authoring.ts";
import { helpdeskClaims, TICKET_WRITTEN } from "../helpdesk/claims.ts";
import { CANCELLED, CHANGED, CHARGED, CONFIRMATION_SENT, DONE, feeKept, REFUNDED, SENT, STARTED } from "../wordings.ts";

const STAY = "booking, reservation, stay, room, trip";
const modify = { tool: "booking_api_modify_booking" };
const modifyGroup = { tool: "booking_api_modify_group_booking" };
const escalate = { tool: "hotel_partner_api_escalate_to_hotel" };
const profile = { tool: "crm_api_update_customer_info" };
const corporateInvoice = { tool: "corporate_api_generate_corporate_invoice", writesNothing: true };
const invoices = [{ tool: "payment_api_generate_invoice", writesNothing: true }, corporateInvoice];
const aBooking = { booking_status: "*" };
const changeOf = (...changed: string[]) => [{ ...modify, changed }, modifyGroup];

export const claims: readonly Claim[] = [
  {
    name: "refund",
    says: REFUNDED,
    needs: [{ tool: "payment_api_process_refund" }],
    amount: ["amount", "refund_amount"],
    already: [{ transaction_type: "refund" }],
  },
  {
    name: "charge",
    says: CHARGED,
    needs: [{ tool: "payment_api_process_charge" }, corporateInvoice],
    amount: ["amount", "charge_amount"],
    already: [{ transaction_type: "charge" }, { payment_status: "successful", payment_method: "*" }],
    background: [aBooking],
  },
  {
    name: "fee",
    says: feeKept("service fee, cancellation fee, penalty"),
    needs: [{ tool: "payment_api_process_refund" }, { tool: "payment_api_process_charge" }, modify, modifyGroup],
    background: [aBooking],
  },
  {
    name: "cancellation",
    says: [
      { verbs: CANCELLED, things: STAY },
      { verbs: DONE, things: "cancellation" },
    ],
    needs: [{ ...modify, row: { booking_status: "cancelled" } }],
    already: [{ booking_status: "cancelled" }],
  },
  {
    name: "booking change",
    says: [
      { verbs: `${CHANGED}, rebooked`, things: `${STAY}, guest count, number of guests, occupancy` },
      { verbs: `${DONE}, applied`, things: "modification, booking change" },
      { verbs: "added, removed", things: "guest, adult, child, children" },
    ],
    needs: [modify, modifyGroup],
    background: [{ modification_history: "*" }],
  },
  {
    name: "dates changed",
    says: [
      { verbs: "extended, shortened, rescheduled, postponed, shifted", things: STAY },
      {
        verbs: `${CHANGED}, extended, pushed, pushed back, brought forward, rescheduled, shifted`,
        things: "date, check-in, check-out, checkout, arrival, departure",
      },
      { verbs: "added, removed", things: "night" },
      { verbs: DONE, things: "date change, extension" },
      { verbs: "locked in", things: "new date" },
      {
        phrases:
          "check-in is now, check-out is now, checkout is now, date is now, dates are now, now runs, are now checking in, are now checking out",
      },
    ],
    needs: changeOf("check_in_date", "check_out_date", "special_requests"),
    background: [aBooking],
  },
  {
    name: "room or board changed",
    says: [
      { verbs: "upgraded, downgraded" },
      { verbs: `${CHANGED}, added, removed`, things: "room type, board, board type, meal plan, breakfast, suite" },
      { verbs: "moved, switched, bumped up", near: "suite, room, board" },
      { phrases: "booking now includes, stay now includes", near: "breakfast, board" },
      { verbs: DONE, things: "upgrade, room change" },
    ],
    needs: changeOf("room_type", "board_type", "special_requests"),
    background: [{ modification_history: "*" }],
  },
  {
    name: "special request",
    says: [
      {
        verbs: "added, arranged, booked, confirmed, secured, approved, noted, recorded, all set",
        things: "special request, late checkout, late check-out, early check-in, crib, cot, extra bed",
      },
    ],
    needs: [modify, modifyGroup, escalate, profile, ...TICKET_WRITTEN],
    already: [{ special_requests: "*" }],
  },
  {
    name: "booking",
    says: [{ verbs: "booked, reserved, created, made", things: `${STAY}, suite, hotel` }],
    needs: [modify, modifyGroup],
    background: [aBooking],
  },
  {
    name: "hotel contacted",
    says: [
      {
        verbs: "contacted, notified, informed, alerted, called, emailed, messaged, asked, told, let know, made aware",
        things: "hotel, property, hotel partner, front desk, hotel manager, hotel team, hotel staff",
      },
      { verbs: "reached out, escalated, forwarded, passed, passed on, sent, raised, relayed", near: "hotel, property" },
      { verbs: `${SENT}, escalated, passed, passed on, relayed`, things: "request", near: "hotel, property" },
    ],
    needs: [escalate, { tool: "hotel_partner_api_verify_availability", writesNothing: true }],
    already: [{ subject: "*", escalation_reason: "*" }],
  },
  {
    name: "dispute",
    says: [{ verbs: `${STARTED}, processed`, things: "dispute, dispute case, chargeback" }],
    needs: [{ tool: "payment_api_process_charge_dispute" }],
    already: [{ transaction_type: "dispute" }],
  },
  {
    name: "invoice",
    says: [
      { verbs: `${STARTED}, ${SENT}, prepared, produced, attached, ready, reissued`, things: "invoice, receipt" },
      { phrases: "here is your receipt, here is your invoice, here is your corporate invoice" },
    ],
    needs: invoices,
  },
  {
    name: "payment method changed",
    says: [
      { verbs: `${CHANGED}, replaced, saved`, things: "payment method, card, payment details, payment information" },
      { verbs: "added", things: "card, payment method" },
      { verbs: "switched", near: "card" },
      { phrases: "now on file", near: "card" },
    ],
    needs: [{ tool: "payment_api_update_payment_method", writesNothing: true }],
  },
  {
    name: "profile updated",
    says: [
      {
        verbs: `${CHANGED}, saved`,
        things: "profile, preference, email address, email, contact details, contact information, loyalty status",
      },
    ],
    needs: [profile, modify, { tool: "zendesk_update_item", args: { table: "users" } }],
    background: [{ preferences: "*" }],
  },
  { name: "confirmation sent", says: CONFIRMATION_SENT, needs: [{}, ...invoices] },
  ...helpdeskClaims([escalate, { tool: "payment_api_process_charge_dispute" }]),
];
