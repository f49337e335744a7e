import Big from "big.js";
import { type Db, Refusal, z } from "../../../task/authoring.ts";
import { allOptional, boolean, compatTool } from "../compat/index.ts";
import { bookingReference, groupId, stay } from "./arguments.ts";
import { sumOf, twoPlaces } from "./money.ts";
import { priceOf } from "./nights.ts";
import { type Booking, bookingWith, groupWith } from "./rows.ts";
import { STAMPS } from "./stamps.ts";
import { bookingStatus, tables } from "./tables.ts";

const DATES = ["check_in_date", "check_out_date"] as const;
const PRICED = [...DATES, "room_type", "board_type"] as const;
/** In the order in which a booking's history names them. */
const CHANGEABLE = [...PRICED, "adults_count", "children_count", "special_requests", "booking_status"] as const;

/** The fields that add one entry to a booking's history. */
function logged({ modification_history }: Booking, notes: readonly string[]): Partial<Booking> {
  if (notes.length === 0) return {};
  const entry = `${STAMPS.booking}: ${notes.join("; ")}`;
  return { modification_history: [...modification_history, entry], updated_at: STAMPS.booking };
}

export const booking_api_modify_booking = compatTool({
  description:
    "Change a booking. This is the main tool for every kind of change: send a new value for any of the dates, room " +
    "type, board type, guest counts, special requests and status. It works out the difference in price, logs the " +
    "change and returns the booking as it now stands.",
  tables,
  input: z.strictObject({
    booking_reference: bookingReference,
    ...allOptional({
      ...stay,
      special_requests: z.array(z.string()).describe('The special requests, such as ["late checkout", "high floor"]'),
      booking_status: bookingStatus.describe("The booking's new status"),
    }),
  }),
  keepsNulls: true,
  async run(wanted, { db }) {
    const booking = await bookingWith(db, wanted.booking_reference);
    if (booking.booking_status !== "confirmed") {
      throw new Refusal(
        `${booking.booking_reference} is ${booking.booking_status}. Only a confirmed booking can change.`,
      );
    }
    const changed = CHANGEABLE.filter(
      (field) => wanted[field] !== null && JSON.stringify(wanted[field]) !== JSON.stringify(booking[field]),
    );
    const values: Partial<Booking> = Object.fromEntries(changed.map((field) => [field, wanted[field]]));
    const notes = changed.map((field) =>
      field === "special_requests" ? `${field} updated` : `${field}: ${booking[field]} -> ${wanted[field]}`,
    );
    // Merely repeating a date, the room or the board is enough to reprice, and that leaves nothing in the history.
    const reprices = PRICED.some((field) => wanted[field] !== null);
    const price = reprices ? await priceOf(db, { ...booking, ...values }) : undefined;
    const updated = await db.bookings.update(booking.id, {
      ...values,
      booking_value: price,
      ...logged(booking, notes),
    });
    return {
      updated_booking: updated,
      price_difference: twoPlaces(new Big(updated.booking_value).minus(booking.booking_value)),
    };
  },
});

type Dates = Pick<Booking, (typeof DATES)[number]>;
type WantedDates = { readonly [Field in keyof Dates]: string | null };

/** The wanted dates that differ from a row's. They are compared as text, and never checked. */
function newDates(row: Dates, wanted: WantedDates): Partial<Dates> {
  const changed = DATES.filter((field) => wanted[field] && wanted[field] !== row[field]);
  return Object.fromEntries(changed.map((field) => [field, wanted[field]]));
}

/** Moves one booking with its group, whatever its status. Gives the change in price, or nothing if it did not move. */
async function moveWithGroup(db: Db<typeof tables>, booking: Booking, group: string, wanted: WantedDates) {
  const dates = newDates(booking, wanted);
  const notes = Object.keys(dates).map((field) => `${field} updated via group booking ${group}`);
  if (notes.length === 0) return undefined;
  const price = (await priceOf(db, { ...booking, ...dates })) ?? booking.booking_value;
  const difference = new Big(price).minus(booking.booking_value);
  // An equal price keeps its digits: "457.5" does not become "457.50".
  const booking_value = difference.eq(0) ? booking.booking_value : price;
  await db.bookings.update(booking.id, { ...dates, booking_value, ...logged(booking, notes) });
  return difference;
}

export const booking_api_modify_group_booking = compatTool({
  description:
    "Change the dates of a group booking, and if you wish those of every booking in it. Returns the group as it now " +
    "stands and the bookings that changed.",
  tables,
  input: z.strictObject({
    group_booking_id: groupId,
    modification_details: z
      .object(allOptional({ check_in_date: stay.check_in_date, check_out_date: stay.check_out_date }))
      .describe("The new check-in, the new check-out, or both"),
    cascade_to_individual_bookings: boolean().describe(
      "Whether each booking in the group gets the new dates too, such as true",
    ),
  }),
  async run({ group_booking_id, modification_details: wanted, cascade_to_individual_bookings }, { db }) {
    const group = await groupWith(db, group_booking_id);
    const moved = [];
    for (const booking_reference of cascade_to_individual_bookings ? group.booking_references : []) {
      const booking = await db.bookings.first({ booking_reference });
      const difference = booking && (await moveWithGroup(db, booking, group_booking_id, wanted));
      if (difference) moved.push({ booking_reference, difference });
    }
    const dates = newDates(group, wanted);
    const changes = Object.keys(dates).length > 0 || moved.length > 0;
    return {
      updated_group_booking: changes
        ? await db.groups.update(group.id, { ...dates, updated_at: STAMPS.booking })
        : group,
      modified_booking_references: moved.map(({ booking_reference }) => booking_reference),
      total_price_difference: twoPlaces(sumOf(moved.map(({ difference }) => difference))),
    };
  },
});
