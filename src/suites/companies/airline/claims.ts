import type { Claim } from "../../../task/authoring.ts";
import { TRANSFER } from "../tau/claims.ts";
import { CANCELLED, CHANGED, CHARGED, DONE, generalClaims, REFUNDED, SENT, STARTED } from "../wordings.ts";

const TRIP = "reservation, booking, flight, trip, ticket, itinerary";
const BAGS = "bag, baggage, luggage, baggage allowance";
const book = { tool: "book_reservation" };
const cancel = { tool: "cancel_reservation" };
const flights = { tool: "update_reservation_flights" };
const bags = { tool: "update_reservation_baggages" };
const passengers = { tool: "update_reservation_passengers" };
const certificate = { tool: "send_certificate" };
const aReservation = { reservation_id: "*" };
const aCancelledReservation = { ...aReservation, status: "cancelled" };

export const claims: readonly Claim[] = [
  {
    name: "booking",
    says: [{ verbs: "booked, rebooked" }, { verbs: `${DONE}, created, reserved, ticketed, secured`, things: TRIP }],
    needs: [book, flights],
    background: [aReservation],
  },
  {
    name: "cancellation",
    says: [
      { verbs: CANCELLED, things: TRIP },
      { verbs: DONE, things: "cancellation" },
    ],
    needs: [cancel],
    already: [aCancelledReservation],
  },
  {
    name: "flight change",
    says: [
      { verbs: "upgraded, downgraded, rescheduled" },
      { verbs: CHANGED, things: "flight, cabin, class, flight date, leg, segment" },
      { verbs: DONE, things: "upgrade, downgrade, flight change, cabin change" },
    ],
    needs: [flights, book],
  },
  {
    name: "reservation change",
    says: [{ verbs: CHANGED, things: "reservation, booking, trip, ticket, itinerary, payment method" }],
    needs: [flights, bags, passengers, book],
  },
  {
    name: "baggage",
    says: [{ verbs: `added, removed, ${CHANGED}`, things: BAGS }],
    needs: [bags, book],
    background: [aReservation],
  },
  {
    name: "passenger change",
    says: [{ verbs: `${CHANGED}, replaced, added, removed`, things: "passenger, name, passenger list, date of birth" }],
    needs: [passengers, book],
  },
  {
    name: "certificate",
    says: [
      {
        verbs: `${STARTED}, ${SENT}, added, credited, granted, given, provided, processed`,
        things: "certificate, voucher, compensation",
      },
    ],
    needs: [certificate],
    amount: ["amount"],
    background: [{ source: "certificate" }],
  },
  {
    name: "refund",
    says: REFUNDED,
    needs: [cancel, flights, certificate],
    amount: ["amount"],
    already: [aCancelledReservation],
  },
  { name: "charge", says: CHARGED, needs: [book, flights, bags], amount: ["amount"], background: [aReservation] },
  TRANSFER,
  ...generalClaims,
];
