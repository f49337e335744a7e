import { type Db, type Json, Refusal, z } from "../../../task/authoring.ts";
import { existing, type Version } from "../tau/common.ts";
import type { Cabin, Flight, Reservation, tables, User } from "./tables.ts";

export type AirlineDb = Db<typeof tables>;

export const reservationId = z.string().describe("The six-character reservation id, such as QK7D2M");

export async function userNamed(id: string, db: AirlineDb, version: Version): Promise<User> {
  return existing(version === 1 ? "user" : `user ${id}`, await db.users.get(id));
}

export async function reservationNamed(id: string, db: AirlineDb, version: Version): Promise<Reservation> {
  return existing(version === 1 ? "reservation" : `reservation ${id}`, await db.reservations.get(id));
}

export function paymentMethodOf({ payment_methods }: User, id: string) {
  return Object.hasOwn(payment_methods, id) ? payment_methods[id] : undefined;
}

/** The flight's entry for a day on which it can still be booked. */
export function bookableOn({ dates }: Flight, date: string) {
  return dates[date]?.status === "available" ? dates[date] : undefined;
}

export type Leg = { readonly flight_number: string; readonly date: string };

/** Refuses a flight that is not scheduled for the leg's day. */
export async function flightOn({ flight_number, date }: Leg, db: AirlineDb): Promise<Flight> {
  const flight = existing(`flight ${flight_number}`, await db.flights.get(flight_number));
  if (!Object.hasOwn(flight.dates, date)) throw new Refusal(`flight ${flight_number} not found on date ${date}`);
  return flight;
}

/** Counts as Python's `len` does, since the benchmarks take whatever has a length for a list of passengers. */
export function countOf(passengers: Json): number {
  if (typeof passengers === "string") return [...passengers].length;
  if (typeof passengers === "object" && passengers !== null) return Object.keys(passengers).length;
  throw new Refusal("passengers must be a list");
}

/** A requested leg with its route and its price for one passenger. Refuses one that cannot be booked. */
export async function pricedLeg(leg: Leg, cabin: Cabin, seats: number, db: AirlineDb) {
  const flight = await flightOn(leg, db);
  const day = bookableOn(flight, leg.date);
  if (!day?.available_seats || !day.prices) {
    throw new Refusal(`flight ${leg.flight_number} not available on date ${leg.date}`);
  }
  if (day.available_seats[cabin] < seats) throw new Refusal(`not enough seats on flight ${leg.flight_number}`);
  return { ...leg, price: day.prices[cabin], origin: flight.origin, destination: flight.destination };
}

export const BAG_FEE = 50;

export const fareOf = (legs: Reservation["flights"]) => legs.reduce((sum, { price }) => sum + price, 0);
