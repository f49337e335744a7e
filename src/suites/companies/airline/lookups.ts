import { tool, z } from "../../../task/authoring.ts";
import { bookableOn, reservationId, reservationNamed, userId, userNamed } from "./records.ts";
import { type Flight, tables } from "./tables.ts";

export const getUserDetails = tool({
  description: "Look up a customer: contact details, membership, payment methods with balances, and reservation ids.",
  tables,
  readOnly: true,
  input: z.strictObject({ user_id: userId }),
  async run({ user_id }, { db }) {
    const { user_id: _key, ...details } = await userNamed(user_id, db);
    return details;
  },
});

export const getReservationDetails = tool({
  description: "Look up a reservation: its flights, cabin, passengers, bags, insurance and payments.",
  tables,
  readOnly: true,
  input: z.strictObject({ reservation_id: reservationId }),
  run: ({ reservation_id }, { db }) => reservationNamed(reservation_id, db),
});

const AIRPORTS = {
  SFO: "San Francisco",
  JFK: "New York",
  LAX: "Los Angeles",
  ORD: "Chicago",
  DFW: "Dallas",
  DEN: "Denver",
  SEA: "Seattle",
  ATL: "Atlanta",
  MIA: "Miami",
  BOS: "Boston",
  PHX: "Phoenix",
  IAH: "Houston",
  LAS: "Las Vegas",
  MCO: "Orlando",
  EWR: "Newark",
  CLT: "Charlotte",
  MSP: "Minneapolis",
  DTW: "Detroit",
  PHL: "Philadelphia",
  LGA: "LaGuardia",
};

export const listAllAirports = tool({
  description: "Give the code and the city of every airport that the airline serves.",
  readOnly: true,
  input: z.strictObject({}),
  run: () => AIRPORTS,
});

const journey = z.strictObject({
  origin: z.string().describe("Three-letter code of the airport to leave from"),
  destination: z.string().describe("Three-letter code of the airport to arrive at"),
  date: z.string().describe("Day of departure, as YYYY-MM-DD"),
});

/** The flight with its status, seats and prices on one day. */
const onDay = ({ dates, ...schedule }: Flight, date: string) => ({ ...schedule, ...dates[date] });

export const searchDirectFlight = tool({
  description: "Find the nonstop flights between two airports that can be booked on a day, with seats and prices.",
  tables,
  readOnly: true,
  input: journey,
  async run({ origin, destination, date }, { db }) {
    const flights = await db.flights.find({ origin, destination });
    return flights.filter((flight) => bookableOn(flight, date)).map((flight) => onDay(flight, date));
  },
});

export const searchOnestopFlight = tool({
  description: "Find pairs of flights that join two airports with one stop, leaving on a day, with seats and prices.",
  tables,
  readOnly: true,
  input: journey,
  async run({ origin, destination, date }, { db }) {
    const arriving = await db.flights.find({ destination });
    return (await db.flights.find({ origin })).flatMap((first) => {
      if (!bookableOn(first, date)) return [];
      // As in τ-bench: the next day is not padded, times compare as text, and a second leg that flies on the next
      // day shows the seats and prices of the first day.
      const landing = first.scheduled_arrival_time_est;
      const onwardDate = landing.includes("+1") ? `2024-05-${Number(date.slice(-2)) + 1}` : date;
      return arriving
        .filter((second) => second.origin === first.destination && landing <= second.scheduled_departure_time_est)
        .filter((second) => bookableOn(second, onwardDate))
        .map((second) => [
          { ...onDay(first, date), date },
          { ...onDay(second, date), date: onwardDate },
        ]);
    });
  },
});
