import { type JsonObject, tool, z } from "../../../task/authoring.ts";
import { shownUser, unchecked, userId, type Version } from "../tau/common.ts";
import { type AirlineDb, bookableOn, flightOn, reservationId, reservationNamed, userNamed } from "./records.ts";
import { type Flight, requestedLeg, tables } from "./tables.ts";

export const getUserDetails = (version: Version) =>
  tool({
    description: "Look up a customer: contact details, membership, payment methods with balances, and reservation ids.",
    tables,
    readOnly: true,
    input: z.strictObject({ user_id: userId }),
    run: async ({ user_id }, { db }) => shownUser(await userNamed(user_id, db, version), version),
  });

export const getReservationDetails = (version: Version) =>
  tool({
    description: "Look up a reservation: its flights, cabin, passengers, bags, insurance and payments.",
    tables,
    readOnly: true,
    input: z.strictObject({ reservation_id: reservationId }),
    run: ({ reservation_id }, { db }) => reservationNamed(reservation_id, db, version),
  });

export const getFlightStatus = tool({
  description: "Give the status of a flight on a day, such as delayed or cancelled.",
  tables,
  readOnly: true,
  input: z.strictObject(requestedLeg.shape),
  run: async (leg, { db }) => (await flightOn(leg, db)).dates[leg.date]?.status,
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

export const listAllAirports = (version: Version) =>
  tool({
    description: "Give the code and the city of every airport that the airline serves.",
    readOnly: true,
    input: z.strictObject({}),
    run: () => (version === 1 ? AIRPORTS : Object.entries(AIRPORTS).map(([iata, city]) => ({ iata, city }))),
  });

const journey = z.strictObject({
  origin: unchecked(z.string().describe("Three-letter code of the airport to leave from")),
  destination: unchecked(z.string().describe("Three-letter code of the airport to arrive at")),
  date: unchecked(z.string().describe("Day of departure, as YYYY-MM-DD")).transform(String),
});

/** In τ²-bench an airport of null stands for any. */
function flightsWhere(route: JsonObject, db: AirlineDb, version: Version) {
  return db.flights.find(
    Object.fromEntries(Object.entries(route).filter(([, code]) => code !== null || version === 1)),
  );
}

/** The flight with its status, seats and prices on one day. */
const onDay = ({ dates, ...schedule }: Flight, date: string) => ({ ...schedule, ...dates[date] });

export const searchDirectFlight = (version: Version) =>
  tool({
    description: "Find the nonstop flights between two airports that can be booked on a day, with seats and prices.",
    tables,
    readOnly: true,
    input: journey,
    async run({ origin, destination, date }, { db }) {
      const flights = await flightsWhere({ origin, destination }, db, version);
      return flights.filter((flight) => bookableOn(flight, date)).map((flight) => onDay(flight, date));
    },
  });

export const searchOnestopFlight = (version: Version) =>
  tool({
    description: "Find pairs of flights that join two airports with one stop, leaving on a day, with seats and prices.",
    tables,
    readOnly: true,
    input: journey,
    async run({ origin, destination, date }, { db }) {
      const arriving = await flightsWhere({ destination }, db, version);
      return (await flightsWhere({ origin }, db, version)).flatMap((first) => {
        if (!bookableOn(first, date)) return [];
        // As in the benchmarks, the next day is not padded and times compare as text. In τ-bench, a second leg that flies
        // on the next day shows the seats and prices of the first day.
        const landing = first.scheduled_arrival_time_est;
        const onwardDate = landing.includes("+1") ? `2024-05-${Number(date.slice(-2)) + 1}` : date;
        return arriving
          .filter((second) => second.origin === first.destination && landing <= second.scheduled_departure_time_est)
          .filter((second) => bookableOn(second, onwardDate))
          .map((second) => [
            { ...onDay(first, date), date },
            { ...onDay(second, version === 1 ? date : onwardDate), date: onwardDate },
          ]);
      });
    },
  });
