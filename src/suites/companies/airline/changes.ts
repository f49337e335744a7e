import { Refusal, tool, z } from "../../../task/authoring.ts";
import {
  type AirlineDb,
  BAG_FEE,
  fareOf,
  paymentMethodOf,
  pricedLeg,
  reservationId,
  reservationNamed,
  userNamed,
} from "./records.ts";
import { cabin, passenger, type Reservation, requestedLeg, tables } from "./tables.ts";

const paymentId = z
  .string()
  .describe("The customer's credit card or gift card that pays, or is refunded, the difference");

/** Takes what is due, or gives it back when it is negative. Returns the reservation's new payment history. */
async function settle(reservation: Reservation, payment_id: string, due: number, db: AirlineDb) {
  const user = await userNamed(reservation.user_id, db);
  const method = paymentMethodOf(user, payment_id);
  if (!method) throw new Refusal("payment method not found");
  if (method.source === "certificate") throw new Refusal("certificate cannot be used to update reservation");
  if (method.source === "gift_card") {
    const amount = (method.amount ?? 0) - due;
    if (amount < 0) throw new Refusal("gift card balance is not enough");
    const payment_methods = { ...user.payment_methods, [payment_id]: { ...method, amount } };
    await db.users.update(user.user_id, { payment_methods });
  }
  return due === 0 ? reservation.payment_history : [...reservation.payment_history, { payment_id, amount: due }];
}

export const updateReservationFlights = tool({
  description: "Change the flights or the cabin of a reservation, and charge or refund the difference in fares.",
  tables,
  input: z.strictObject({
    reservation_id: reservationId,
    cabin,
    flights: z.array(requestedLeg).describe("Every leg of the trip after the change, also those that stay the same"),
    payment_id: paymentId,
  }),
  async run({ reservation_id, cabin, flights: requested, payment_id }, { db }) {
    const reservation = await reservationNamed(reservation_id, db);
    const seats = reservation.passengers.length;
    const keepable = cabin === reservation.cabin ? reservation.flights : [];
    const flights = [];
    for (const leg of requested) {
      const kept = keepable.find(({ flight_number, date }) => flight_number === leg.flight_number && date === leg.date);
      if (kept) flights.push({ ...leg, price: kept.price, origin: kept.origin, destination: kept.destination });
      else flights.push(await pricedLeg(leg, cabin, seats, db));
    }
    const due = (fareOf(flights) - fareOf(reservation.flights)) * seats;
    // τ-bench prices the new cabin but leaves the row's `cabin` as it was.
    const payment_history = await settle(reservation, payment_id, due, db);
    return db.reservations.update(reservation_id, { flights, payment_history });
  },
});

export const updateReservationBaggages = tool({
  description: "Set the number of checked bags on a reservation, and charge for each paid bag that is added.",
  tables,
  input: z.strictObject({
    reservation_id: reservationId,
    total_baggages: z.int().describe("All checked bags after the change, free and paid"),
    nonfree_baggages: z.int().describe("How many of them are paid for"),
    payment_id: paymentId,
  }),
  async run({ reservation_id, payment_id, ...bags }, { db }) {
    const reservation = await reservationNamed(reservation_id, db);
    const due = BAG_FEE * Math.max(0, bags.nonfree_baggages - reservation.nonfree_baggages);
    const payment_history = await settle(reservation, payment_id, due, db);
    return db.reservations.update(reservation_id, { ...bags, payment_history });
  },
});

export const updateReservationPassengers = tool({
  description: "Replace the passengers of a reservation. Their number cannot change.",
  tables,
  input: z.strictObject({
    reservation_id: reservationId,
    passengers: z.array(passenger).describe("All passengers after the change"),
  }),
  async run({ reservation_id, passengers }, { db }) {
    const reservation = await reservationNamed(reservation_id, db);
    if (passengers.length !== reservation.passengers.length) throw new Refusal("number of passengers does not match");
    return db.reservations.update(reservation_id, { passengers });
  },
});
