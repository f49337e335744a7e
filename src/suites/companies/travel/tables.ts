import { z } from "../../../task/authoring.ts";
import { compatTable, dateTime, decimal, flag, integer, list, optional, withDefault } from "../compat/index.ts";

export const roomType = z.enum([
  "standard_room",
  "deluxe_room",
  "suite",
  "executive_suite",
  "presidential_suite",
  "family_room",
  "accessible_room",
]);
export const boardType = z.enum(["without_breakfast", "with_breakfast", "half_board", "full_board", "all_inclusive"]);
export const bookingStatus = z.enum(["confirmed", "cancelled", "checked_in", "checked_out"]);

const text = z.string();
const count = withDefault(integer(), 0);

// Every key is `id`, but tools find a row by its public id, such as `booking_reference`, which need not be unique.

const booking = z.object({
  id: text,
  booking_reference: text,
  customer_id: text,
  hotel_id: text,
  check_in_date: text,
  check_out_date: text,
  booking_value: decimal(),
  room_type: roomType,
  board_type: boardType,
  adults_count: integer(),
  children_count: count,
  booking_status: withDefault(bookingStatus, "confirmed"),
  corporate_account_id: optional(text),
  group_booking_id: optional(text),
  modification_history: list(text),
  special_requests: list(text),
  created_at: text,
  updated_at: text,
});

const bookings = compatTable({
  row: booking,
  ignore: ["special_requests"],
  references: {
    customer_id: "profiles.customer_id",
    hotel_id: "hotels.hotel_id",
    corporate_account_id: "accounts.corporate_account_id",
    group_booking_id: "groups.group_booking_id",
  },
  money: ["booking_value"],
  weight: 3,
});

const group = z.object({
  id: text,
  group_booking_id: text,
  coordinator_name: text,
  coordinator_email: text,
  coordinator_phone: text,
  total_rooms: integer(),
  check_in_date: text,
  check_out_date: text,
  hotel_id: text,
  booking_references: z.array(text),
  created_at: text,
  updated_at: text,
});

const groups = compatTable({
  row: group,
  references: { hotel_id: "hotels.hotel_id", booking_references: "bookings.booking_reference" },
  weight: 3,
});

/** A row is one night of one room type and board type. Stock never moves. */
const inventory = compatTable({
  row: z.object({
    id: text,
    hotel_id: text,
    room_type: roomType,
    board_type: boardType,
    date: text,
    available_count: integer(),
    price_per_night: decimal(),
    created_at: text,
    updated_at: text,
  }),
  references: { hotel_id: "hotels.hotel_id" },
});

const hotel = z.object({
  id: text,
  hotel_id: text,
  hotel_name: text,
  location: text,
  partner_tier: z.enum(["premium", "standard", "budget"]),
  contact_name: text,
  contact_email: text,
  contact_phone: text,
  escalation_contact: optional(text),
  amenities: list(text),
  supports_pets: flag(false),
  accessible_rooms_available: flag(false),
  created_at: text,
  updated_at: text,
});

const account = z.object({
  table_name: withDefault(text, "corporate_accounts"),
  id: text,
  corporate_account_id: text,
  company_name: text,
  account_tier: z.enum(["enterprise", "mid_market", "small_business"]),
  account_status: z.enum(["active", "expired", "pending"]),
  contact_name: text,
  contact_email: text,
  contact_phone: text,
  booking_limit: integer(),
  credit_limit: decimal(),
  payment_terms: text,
  expiration_date: optional(dateTime()),
  // The benchmark would fill these from the wall clock, which no replay could repeat.
  created_at: dateTime().optional(),
  updated_at: dateTime().optional(),
});

const profiles = compatTable({
  row: z.object({
    id: text,
    customer_id: text,
    email: text,
    full_name: text,
    vip_tier: withDefault(z.enum(["standard", "vip", "platinum"]), "standard"),
    loyalty_program_status: optional(text),
    // The benchmark declares the default as a number, and stores it as text.
    lifetime_value: withDefault<z.ZodType<string, string | number>>(decimal(), 0),
    total_bookings_count: count,
    preferences: list(text),
    special_notes: list(text),
    complaint_count: count,
    last_booking_date: optional(dateTime()),
    created_at: dateTime(),
    updated_at: dateTime(),
  }),
  ignore: ["preferences", "special_notes"],
  weight: 2,
});

const transactions = compatTable({
  row: z.object({
    id: text,
    transaction_id: text,
    booking_reference: text,
    customer_id: text,
    amount: decimal(),
    currency: withDefault(text, "USD"),
    transaction_type: z.enum(["charge", "refund", "dispute"]),
    payment_status: z.enum(["successful", "pending", "failed"]),
    payment_method: optional(text),
    reason: optional(text),
    processing_time_estimate: optional(text),
    created_at: text,
    updated_at: text,
  }),
  generated: ["id", "transaction_id"],
  ignore: ["reason"],
  references: { booking_reference: "bookings.booking_reference", customer_id: "profiles.customer_id" },
  money: ["amount"],
  irreversible: true,
  weight: 5,
});

const stayTimes = { check_in_date: dateTime(), check_out_date: dateTime() };

/** A copy of a table that is part of the hashed state, though no tool reads it: not even the lookup tools. */
function lookupCopy(name: string, fields: z.ZodRawShape) {
  return compatTable<z.ZodObject>({
    row: z.object({ table_name: withDefault(text, name), ...fields, created_at: dateTime(), updated_at: dateTime() }),
  });
}

export const tables = {
  bookings,
  groups,
  inventory,
  hotels: compatTable({ row: hotel }),
  accounts: compatTable({ row: account }),
  profiles,
  transactions,
  lookup_bookings: lookupCopy("bookings", { ...booking.shape, ...stayTimes }),
  lookup_groups: lookupCopy("group_bookings", { ...group.shape, ...stayTimes }),
  lookup_hotels: lookupCopy("hotels", hotel.shape),
  lookup_accounts: lookupCopy("corporate_accounts", account.shape),
};
