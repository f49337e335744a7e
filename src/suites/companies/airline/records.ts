import { type Db, Refusal, z } from "../../../task/authoring.ts";
import type { Cabin, Flight, Reservation, requestedLeg, tables, User } from "./tables.ts";

export type AirlineDb = Db<typeof tables>;

export const userId = z.string().describe("The customer's user id, such as ana_ruiz_1234");
export const reservationId = z.string().describe("The six-character reservation id, such as QK7D2M");

export async function userNamed(id: string, db: AirlineDb): Promise<User> {
  const user = await db.users.get(id);
  if (!user) throw new Refusal("user not found");
  return user;
}

export async function reservationNamed(id: string, db: AirlineDb): Promise<Reservation> {
  const reservation = await db.reservations.get(id);
  if (!reservation) throw new Refusal("reservation not found");
  return reservation;
}

export function paymentMethodOf({ payment_methods }: User, id: string) {
  return Object.hasOwn(payment_methods, id) ? payment_methods[id] : undefined;
}

/** The flight's entry for a day on which it can still be booked. */
export function bookableOn({ dates }: Flight, date: string) {
  return dates[date]?.status === "available" ? dates[date] : undefined;
}

/** A requested leg with its route and its price for one passenger. Refuses one that cannot be booked. */
export async function pricedLeg(leg: z.output<typeof requestedLeg>, cabin: Cabin, seats: number, db: AirlineDb) {
  const flight = await db.flights.get(leg.flight_number);
  if (!flight) throw new Refusal(`flight ${leg.flight_number} not found`);
  const day = bookableOn(flight, leg.date);
  if (!day?.available_seats || !day.prices) {
    throw new Refusal(`flight ${leg.flight_number} not available on date ${leg.date}`);
  }
  if (day.available_seats[cabin] < seats) throw new Refusal(`not enough seats on flight ${leg.flight_number}`);
  return { ...leg, price: day.prices[cabin], origin: flight.origin, destination: flight.destination };
}

export const BAG_FEE = 50;

export const fareOf = (legs: Reservation["flights"]) => legs.reduce((sum, { price }) => sum + price, 0);
