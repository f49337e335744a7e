import { type Json, type RowOf, table, z } from "../../../task/authoring.ts";
import type { Version } from "../tau/common.ts";

export const cabin = z.enum(["basic_economy", "economy", "business"]);
export const flightType = z.enum(["one_way", "round_trip"]);
export const insurance = z.enum(["yes", "no"]);

/** τ-bench stores the next three as the agent sent them, so a key too many changes the verdict. τ²-bench drops it. */
export const asStored = <Shape extends z.ZodRawShape>(version: Version, loose: z.ZodObject<Shape, z.core.$loose>) =>
  version === 1 ? loose : z.object(loose.shape);

export const passenger = z.looseObject({
  first_name: z.string(),
  last_name: z.string(),
  dob: z.string().describe("Date of birth, as YYYY-MM-DD"),
});
export const requestedLeg = z.looseObject({
  flight_number: z.string().describe("Such as HAT042"),
  date: z.string().describe("Day of departure, as YYYY-MM-DD"),
});
export const payment = z.looseObject({
  payment_id: z.string().describe("The id of one of the customer's payment methods"),
  amount: z.number().describe("Dollars paid with it"),
});

const asSent = z.custom<Json>((value) => value !== undefined);
const perCabin = z.record(cabin, z.number());

const flights = table({
  key: "flight_number",
  row: z.looseObject({
    flight_number: z.string(),
    origin: z.string(),
    destination: z.string(),
    scheduled_departure_time_est: z.string(),
    scheduled_arrival_time_est: z.string(),
    dates: z.record(
      z.string(),
      z.looseObject({ status: z.string(), available_seats: perCabin.optional(), prices: perCabin.optional() }),
    ),
  }),
});

const reservations = table({
  key: "reservation_id",
  row: z.looseObject({
    reservation_id: z.string(),
    user_id: z.string(),
    origin: asSent,
    destination: asSent,
    flight_type: asSent,
    cabin,
    flights: z.array(requestedLeg.extend({ origin: z.string(), destination: z.string(), price: z.number() })),
    passengers: asSent,
    payment_history: z.array(payment),
    created_at: z.string(),
    total_baggages: asSent,
    nonfree_baggages: z.number(),
    insurance: asSent,
    status: z.string().optional(),
  }),
  generated: ["reservation_id"],
  references: { user_id: "users" },
  unordered: ["passengers", "payment_history"],
});

const users = table({
  key: "user_id",
  row: z.looseObject({
    user_id: z.string(),
    name: z.record(z.string(), z.string()),
    address: z.record(z.string(), z.string()),
    email: z.string(),
    dob: z.string(),
    payment_methods: z.record(
      z.string(),
      z.looseObject({ source: z.string(), amount: asSent.optional(), id: z.string() }),
    ),
    saved_passengers: z.array(passenger),
    membership: z.string(),
    reservations: z.array(z.string()),
  }),
  references: { reservations: "reservations" },
  unordered: ["reservations"],
});

export const tables = { flights, reservations, users };

export type Cabin = z.output<typeof cabin>;
export type Flight = RowOf<typeof flights>;
export type Reservation = RowOf<typeof reservations>;
export type User = RowOf<typeof users>;
