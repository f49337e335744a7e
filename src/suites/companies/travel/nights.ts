import { Refusal, type RowOf } from "../../../task/authoring.ts";
import { readIsoDateTime } from "../compat/index.ts";
import { sumOf, twoPlaces } from "./money.ts";
import type { Agency, Booking } from "./rows.ts";
import type { tables } from "./tables.ts";

type Night = RowOf<typeof tables.inventory>;
type Dates = Pick<Booking, "check_in_date" | "check_out_date">;

const dayOf = (text: string) => readIsoDateTime(text)?.day;

export function requireRealStay({ check_in_date, check_out_date }: Dates): void {
  const [arrival, departure] = [dayOf(check_in_date), dayOf(check_out_date)];
  if (!arrival || !departure) {
    throw new Refusal(`"${arrival ? check_out_date : check_in_date}" is not a date. Write it in ISO 8601.`);
  }
  if (arrival >= departure) throw new Refusal("Check-out must be on a later day than check-in.");
}

/** The inventory rows of a stay. A night that has no row is not counted, and unreadable dates have no nights. */
export async function nightsOf(db: Agency, room: Partial<Night>, dates: Dates): Promise<Night[]> {
  const [arrival, departure] = [dayOf(dates.check_in_date), dayOf(dates.check_out_date)];
  if (!arrival || !departure) return [];
  return (await db.inventory.find(room)).filter(({ date }) => {
    const day = dayOf(date);
    return day !== undefined && arrival <= day && day < departure;
  });
}

/** How many rooms are free on every one of the nights. */
export function roomsFree(nights: readonly Night[]): number {
  return nights.length > 0 ? Math.min(...nights.map(({ available_count }) => available_count)) : 0;
}

export const costOf = (nights: readonly Night[]) => sumOf(nights.map(({ price_per_night }) => price_per_night));

/** What a booking costs at the inventory's prices, if it has any of its nights. Guests play no part. */
export async function priceOf(db: Agency, booking: Booking): Promise<string | undefined> {
  const { hotel_id, room_type, board_type } = booking;
  const nights = await nightsOf(db, { hotel_id, room_type, board_type }, booking);
  return nights.length > 0 ? twoPlaces(costOf(nights)) : undefined;
}
