import type { ReadonlyDb, RowOf } from "../../../task/authoring.ts";
import { byCodePoint, found } from "../compat/index.ts";
import type { tables } from "./tables.ts";

export type Agency = ReadonlyDb<typeof tables>;
export type Booking = RowOf<typeof tables.bookings>;

export async function bookingWith(db: Agency, booking_reference: string) {
  return found(await db.bookings.first({ booking_reference }), `booking ${booking_reference}`);
}

export async function groupWith(db: Agency, group_booking_id: string) {
  return found(await db.groups.first({ group_booking_id }), `group booking ${group_booking_id}`);
}

/** Rows of one instant keep their order. */
export function newestFirst<Row extends { readonly created_at: string }>(rows: readonly Row[]): Row[] {
  return rows.toSorted((a, b) => byCodePoint(b.created_at, a.created_at));
}
