import { rulesFor, setUpWorld } from "../../../task/authoring.ts";
import { travel } from "../../companies/travel/index.ts";
import { toCents } from "../generate/money.ts";
import { deskUsers, nothingIsDeleted, ticketStatus } from "../helpdesk.ts";
import { hotelRows, inventoryRows } from "./hotels.ts";
import { days, knowledge, NOW, policy, TERMS } from "./policy.ts";

export type Of = typeof travel.tables;
export type With = typeof travel.tools;

const rule = rulesFor(travel.tables);
const LARGE_REFUND = 1500;
const SLEEPS: Readonly<Record<string, number>> = TERMS.rooms.sleeps;

const rules = [
  ticketStatus,
  rule.states({
    name: "only-hotels-check-guests-in",
    table: "bookings",
    field: "booking_status",
    moves: { confirmed: ["cancelled"] },
  }),
  rule.invariant({
    name: "party-fits-the-room",
    table: "bookings",
    holds: ({ room_type, adults_count, children_count }) =>
      adults_count + children_count <= (SLEEPS[room_type] ?? 0) || `A ${room_type} does not sleep so many.`,
  }),
  rule.invariant({
    name: "no-more-than-was-paid",
    table: "transactions",
    async holds({ booking_reference, transaction_type, amount }, { db }) {
      if (Number(amount) <= 0) return "An amount must be above zero.";
      if (transaction_type !== "refund") return true;
      const settled = await db.transactions.find({ booking_reference, payment_status: "successful" });
      const total = (type: string) =>
        toCents(settled.reduce((sum, row) => sum + (row.transaction_type === type ? Number(row.amount) : 0), 0));
      return total("refund") <= total("charge") || `That refunds more than was paid for ${booking_reference}.`;
    },
  }),
  rule.total({
    name: "one-dispute-at-a-time",
    table: "transactions",
    where: { transaction_type: "dispute", payment_status: "pending" },
    per: "booking_reference",
    max: 1,
  }),
  rule.limit({
    name: "large-refund",
    table: "transactions",
    where: { transaction_type: "refund" },
    sum: "amount",
    max: LARGE_REFUND,
    action: "review",
  }),
  nothingIsDeleted,
];

/** Wrenway Stays. Guests and their bookings come with each task. */
export const world = setUpWorld(travel, {
  now: NOW,
  policy,
  knowledge,
  rules,
  seed: {
    hotels: hotelRows,
    inventory: inventoryRows,
    users: deskUsers(days, "wrenway.example"),
  },
});
