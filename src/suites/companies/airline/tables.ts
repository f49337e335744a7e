import { type RowOf, table, z } from "../../../task/authoring.ts";

export const cabin = z.enum(["basic_economy", "economy", "business"]);
export const flightType = z.enum(["one_way", "round_trip"]);
export const insurance = z.enum(["yes", "no"]);

// τ-bench stores these three as the agent sent them, so a key too many changes the verdict and must be kept.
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
    origin: z.string(),
    destination: z.string(),
    flight_type: flightType,
    cabin,
    flights: z.array(requestedLeg.extend({ origin: z.string(), destination: z.string(), price: z.number() })),
    passengers: z.array(passenger),
    payment_history: z.array(payment),
    created_at: z.string(),
    total_baggages: z.int(),
    nonfree_baggages: z.int(),
    insurance,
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
      z.looseObject({ source: z.string(), amount: z.number().optional(), id: z.string() }),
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
