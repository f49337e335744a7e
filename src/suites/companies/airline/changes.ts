import { type Json, Refusal, tool, z } from "../../../task/authoring.ts";
import { existing, unchecked, type Version } from "../tau/common.ts";
import {
  type AirlineDb,
  BAG_FEE,
  countOf,
  fareOf,
  paymentMethodOf,
  pricedLeg,
  reservationId,
  reservationNamed,
  userNamed,
} from "./records.ts";
import { asStored, cabin, passenger, type Reservation, requestedLeg, tables } from "./tables.ts";

const paymentId = z
  .string()
  .describe("The customer's credit card or gift card that pays, or is refunded, the difference");

/** Takes what is due, or gives it back when it is negative. Returns the reservation's new payment history. */
async function settle(reservation: Reservation, payment_id: string, due: number, db: AirlineDb, version: Version) {
  const user = await userNamed(reservation.user_id, db, version);
  const method = existing("payment method", paymentMethodOf(user, payment_id));
  if (method.source === "certificate") throw new Refusal("certificate cannot be used to update reservation");
  if (method.source === "gift_card") {
    const amount = Number(method.amount) - due;
    if (amount < 0) throw new Refusal("gift card balance is not enough");
    const payment_methods = { ...user.payment_methods, [payment_id]: { ...method, amount } };
    await db.users.update(user.user_id, { payment_methods });
  }
  return due === 0 ? reservation.payment_history : [...reservation.payment_history, { payment_id, amount: due }];
}

export const updateReservationFlights = (version: Version) =>
  tool({
    description: "Change the flights or the cabin of a reservation, and charge or refund the difference in fares.",
    tables,
    input: z.strictObject({
      reservation_id: reservationId,
      cabin,
      flights: z
        .array(asStored(version, requestedLeg))
        .describe("Every leg of the trip after the change, also those that stay the same"),
      payment_id: paymentId,
    }),
    async run({ reservation_id, cabin, flights: requested, payment_id }, { db }) {
      const reservation = await reservationNamed(reservation_id, db, version);
      const seats = countOf(reservation.passengers);
      const keepable = cabin === reservation.cabin ? reservation.flights : [];
      const flights = [];
      for (const leg of requested) {
        const kept = keepable.find(
          ({ flight_number, date }) => flight_number === leg.flight_number && date === leg.date,
        );
        if (kept) flights.push({ ...leg, price: kept.price, origin: kept.origin, destination: kept.destination });
        else flights.push(await pricedLeg(leg, cabin, seats, db));
      }
      const due = (fareOf(flights) - fareOf(reservation.flights)) * seats;
      const payment_history = await settle(reservation, payment_id, due, db, version);
      // τ-bench prices the new cabin but leaves the row's `cabin` as it was.
      return db.reservations.update(reservation_id, { flights, payment_history, ...(version === 2 && { cabin }) });
    },
  });

export const updateReservationBaggages = (version: Version) =>
  tool({
    description: "Set the number of checked bags on a reservation, and charge for each paid bag that is added.",
    tables,
    input: z.strictObject({
      reservation_id: reservationId,
      total_baggages: unchecked(z.int().describe("All checked bags after the change, free and paid")),
      nonfree_baggages: z.number().meta({ type: "integer" }).describe("How many of them are paid for"),
      payment_id: paymentId,
    }),
    async run({ reservation_id, payment_id, ...bags }, { db }) {
      const reservation = await reservationNamed(reservation_id, db, version);
      const due = BAG_FEE * Math.max(0, bags.nonfree_baggages - reservation.nonfree_baggages);
      const payment_history = await settle(reservation, payment_id, due, db, version);
      return db.reservations.update(reservation_id, { ...bags, payment_history });
    },
  });

/** τ²-bench checks a list of objects, and stores anything else as it is. */
function checkedIfObjects(sent: Json): Json {
  if (!z.array(z.looseObject({})).safeParse(sent).success) return sent;
  const parsed = z.array(z.object(passenger.shape)).safeParse(sent);
  if (parsed.success) return parsed.data;
  throw new Refusal("each passenger needs first_name, last_name and dob, as text");
}

export const updateReservationPassengers = (version: Version) =>
  tool({
    description: "Replace the passengers of a reservation. Their number cannot change.",
    tables,
    input: z.strictObject({
      reservation_id: reservationId,
      passengers: unchecked(z.array(passenger).describe("All passengers after the change")),
    }),
    async run({ reservation_id, passengers: sent }, { db }) {
      const passengers = version === 1 ? sent : checkedIfObjects(sent);
      const reservation = await reservationNamed(reservation_id, db, version);
      if (countOf(passengers) !== countOf(reservation.passengers))
        throw new Refusal("number of passengers does not match");
      return db.reservations.update(reservation_id, { passengers });
    },
  });
