import { z } from "../../../task/authoring.ts";
import { byCodePoint, float } from "../compat/index.ts";
import { helpdesk } from "../helpdesk/index.ts";

const UNSTORED_TAGS = ["vip-customer", "repeat-issue", "hotel-partner-escalation"];

export const escalationReason = z.enum([
  "same-day-modification",
  "hotel-confirmation-required",
  "large-group-booking",
  "system-error",
  "high-value-dispute",
  "guest-complaint",
]);

export const desk = helpdesk({
  ticketFields: {
    booking_reference: z.string().describe("The booking that the ticket is about, such as BKG-12345678"),
    hotel_id: z.string().describe("The hotel that it is about, such as HTL-12345678"),
    check_in_date: z.string().describe("The booking's check-in, in ISO 8601, such as 2025-01-15T14:00:00Z"),
    booking_value: float().describe("The booking's value, such as 1250.00"),
    request_type_detail: z
      .enum([
        "modify-dates",
        "modify-guests",
        "modify-room-type",
        "modify-board-type",
        "cancel-booking",
        "request-refund",
        "add-special-request",
        "billing-inquiry",
        "post-stay-issue",
        "other",
      ])
      .describe("Exactly what kind of request it is"),
    corporate_account_id: z.string().describe("The corporate account that it is about, such as CRP-12345678"),
    group_booking_id: z.string().describe("The group booking that it is about, such as GRP-12345678"),
    resolution_action: z
      .enum([
        "refund-full",
        "refund-partial",
        "modification-completed",
        "escalated-hotel",
        "policy-applied-no-action",
        "information-provided",
        "voucher-issued",
      ])
      .describe("How the ticket was settled"),
    refund_amount: float().describe("How much the customer was refunded, such as 250.00"),
    escalation_reason: escalationReason.describe("Why the ticket was escalated"),
  },
  // A ticket's two amounts only report money. What moved is counted once, on the transaction and the booking.
  ticketShape: {
    references: {
      booking_reference: "bookings.booking_reference",
      hotel_id: "hotels.hotel_id",
      corporate_account_id: "accounts.corporate_account_id",
      group_booking_id: "groups.group_booking_id",
    },
  },
  filtersOnTableName: true,
  // Adding zero turns -0 into 0.
  fillNewTicket: ({ refund_amount }) => ({ refund_amount: Number(refund_amount ?? 0) + 0 }),
  storedTags: (sent) =>
    sent
      .filter((tag) => !UNSTORED_TAGS.includes(tag.toLowerCase()))
      .sort((a, b) => byCodePoint(a.toLowerCase(), b.toLowerCase()) || byCodePoint(a, b)),
});
