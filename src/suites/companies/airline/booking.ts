import { type Json, Refusal, tool, z } from "../../../task/authoring.ts";
import { float, integer } from "../compat/index.ts";
import { checkedSince2, unchecked, userId, type Version } from "../tau/common.ts";
import {
  type AirlineDb,
  BAG_FEE,
  countOf,
  fareOf,
  flightOn,
  type Leg,
  paymentMethodOf,
  pricedLeg,
  reservationId,
  reservationNamed,
  userNamed,
} from "./records.ts";
import {
  asStored,
  type Cabin,
  cabin,
  flightType,
  insurance,
  passenger,
  payment,
  requestedLeg,
  tables,
  type User,
} from "./tables.ts";

const INSURANCE_FEE = 30;
const BOOKED_AT = "2024-05-15T15:00:00";

export const bookReservation = (version: Version) =>
  tool({
    description:
      "Book a trip and take payment. The payments must add up to the fares, insurance and paid bags exactly.",
    tables,
    input: z.strictObject({
      user_id: userId,
      origin: checkedSince2(version, z.string().describe("Three-letter code of the airport where the trip starts")),
      destination: checkedSince2(
        version,
        z.string().describe("Three-letter code of the airport that the trip goes to"),
      ),
      flight_type: checkedSince2(version, flightType),
      cabin,
      flights: z.array(asStored(version, requestedLeg)).describe("Every leg of the trip, in the order flown"),
      passengers: checkedSince2(version, z.array(asStored(version, passenger)) as z.ZodType<Json>),
      payment_methods: z
        .array(version === 1 ? payment : z.object({ ...payment.shape, amount: integer() }))
        .describe("How the price is split over the customer's payment methods"),
      total_baggages: (version === 1 ? unchecked(z.int()) : integer()).describe("All checked bags, free and paid"),
      nonfree_baggages: z.int().describe("How many of them are paid for"),
      insurance: checkedSince2(version, insurance),
    }),
    async run({ payment_methods: payments, ...trip }, { db }) {
      const user = await userNamed(trip.user_id, db, version);
      const seats = countOf(trip.passengers);
      const flights = [];
      for (const leg of trip.flights) flights.push(await pricedLeg(leg, trip.cabin, seats, db));
      const extras = (trip.insurance === "yes" ? INSURANCE_FEE * seats : 0) + BAG_FEE * trip.nonfree_baggages;
      const price = fareOf(flights) * seats + extras;

      const methodsLeft = afterPaying(user, payments);
      const paid = payments.reduce((sum, { amount }) => sum + amount, 0);
      if (paid !== price)
        throw new Refusal(`payment amount does not add up, total price is ${price}, but paid ${paid}`);

      if (version === 2) for (const leg of trip.flights) await takeSeats(leg, trip.cabin, seats, db);
      const reservation_id = await freeReservationId(db, version);
      await db.users.update(user.user_id, {
        payment_methods: methodsLeft,
        reservations: [...user.reservations, reservation_id],
      });
      return db.reservations.insert({
        reservation_id,
        ...trip,
        flights,
        payment_history: payments,
        created_at: BOOKED_AT,
      });
    },
  });

/** Gift cards are debited and certificates used up. Each share is checked against the balance before any of them. */
function afterPaying(user: User, payments: readonly { payment_id: string; amount: number }[]): User["payment_methods"] {
  const left = { ...user.payment_methods };
  for (const { payment_id: id, amount } of payments) {
    const method = paymentMethodOf(user, id);
    const current = left[id];
    if (!method || !current) throw new Refusal(`payment method ${id} not found`);
    if (method.source !== "gift_card" && method.source !== "certificate") continue;
    if (Number(method.amount) < amount) throw new Refusal(`not enough balance in payment method ${id}`);
    if (method.source === "certificate") delete left[id];
    else left[id] = { ...current, amount: Number(current.amount) - amount };
  }
  return left;
}

async function takeSeats(leg: Leg, cabin: Cabin, seats: number, db: AirlineDb): Promise<void> {
  const { flight_number, dates } = await flightOn(leg, db);
  const day = dates[leg.date];
  if (!day?.available_seats) return;
  const available_seats = { ...day.available_seats, [cabin]: day.available_seats[cabin] - seats };
  await db.flights.update(flight_number, { dates: { ...dates, [leg.date]: { ...day, available_seats } } });
}

/** There are three ids. In τ-bench a fourth booking takes the place of the third. */
async function freeReservationId(db: AirlineDb, version: Version): Promise<string> {
  for (const id of ["HATHAT", "HATHAU", "HATHAV"]) if (!(await db.reservations.get(id))) return id;
  if (version === 2) throw new Refusal("too many reservations");
  await db.reservations.delete("HATHAV");
  return "HATHAV";
}

export const cancelReservation = (version: Version) =>
  tool({
    description: "Cancel a whole reservation and record a refund of each of its payments.",
    tables,
    input: z.strictObject({ reservation_id: reservationId }),
    async run({ reservation_id }, { db }) {
      const { payment_history: paid } = await reservationNamed(reservation_id, db, version);
      const refunds = paid.map(({ payment_id, amount }) => ({ payment_id, amount: 0 - amount }));
      return db.reservations.update(reservation_id, { payment_history: [...paid, ...refunds], status: "cancelled" });
    },
  });

const CERTIFICATE_IDS = ["certificate_3221322", "certificate_3221323", "certificate_3221324"];

export const sendCertificate = (version: Version) =>
  tool({
    description: "Give a customer a travel certificate to spend on a later booking. It cannot be taken back.",
    tables,
    input: z.strictObject({
      user_id: userId,
      amount: (version === 1 ? unchecked(z.number()) : float()).describe("Its value in dollars"),
    }),
    async run({ user_id, amount }, { db }) {
      const user = await userNamed(user_id, db, version);
      const id = CERTIFICATE_IDS.find((candidate) => !paymentMethodOf(user, candidate));
      if (!id) throw new Refusal("this user cannot be sent any more certificates");
      const certificate = { source: "certificate", amount, id };
      await db.users.update(user_id, { payment_methods: { ...user.payment_methods, [id]: certificate } });
      return `Certificate ${id} added to user ${user_id} with amount ${amount}.`;
    },
  });
