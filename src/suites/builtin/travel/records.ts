import type { RowOf } from "../../../task/authoring.ts";
import type { Rows } from "../desk.ts";
import type { Draw } from "../generate/draw.ts";
import type { Person } from "../generate/people.ts";
import { BOARD_TYPES, type Board, HOTELS, type Hotel, nightlyRate, ROOM_TYPES, type Room, stamps } from "./hotels.ts";
import { days, TERMS } from "./policy.ts";
import type { Of } from "./world.ts";

export type Tier = RowOf<Of["profiles"]>["vip_tier"];
const TIERS: readonly Tier[] = ["standard", "standard", "vip", "platinum"];

export interface Guest {
  readonly id: string;
  readonly person: Person;
  readonly tier: Tier;
  readonly rows: Rows<Of>;
}

interface GuestOptions {
  readonly tier?: Tier;
  readonly person?: Person;
  readonly complaints?: number;
}

export function drawGuest(draw: Draw, options: GuestOptions = {}): Guest {
  const { tier = draw.pick(TIERS), person = draw.person() } = options;
  const id = draw.id("CUS-", 8);
  const stays = draw.int(4, 9) + (tier === "standard" ? 0 : 12);
  const profile = {
    id,
    customer_id: id,
    email: person.email,
    full_name: person.name,
    vip_tier: tier,
    lifetime_value: (stays * draw.int(350, 700)).toFixed(2),
    total_bookings_count: stays,
    complaint_count: options.complaints ?? draw.near(TERMS.complaints.reviewFrom - 1, 0),
    ...stamps(-draw.int(400, 1500)),
  };
  return { id, person, tier, rows: { profiles: [profile] } };
}

/** What can be changed about a booking. `arrival` is in days from today. */
export interface Plan {
  readonly arrival: number;
  readonly nights: number;
  readonly room: Room;
  readonly board: Board;
  readonly adults: number;
  readonly children: number;
}

export interface Stay extends Plan {
  /** The booking reference. */
  readonly id: string;
  readonly guest: Guest;
  readonly hotel: Hotel;
  readonly bookedOn: number;
  readonly rows: readonly Rows<Of>[];
}

export interface StayOptions extends Partial<Plan> {
  readonly hotel?: Hotel;
  readonly fields?: Partial<RowOf<Of["bookings"]>>;
}

export function priceOf({ hotel, room, board, nights }: Plan & { readonly hotel: Hotel }): number {
  return nightlyRate(hotel, room, board) * nights;
}

export const drawHotel = (draw: Draw, suits: (hotel: Hotel) => boolean = () => true) => draw.pick(HOTELS.filter(suits));

export function datesOf({ arrival, nights }: Pick<Plan, "arrival" | "nights">) {
  return { check_in_date: days.time(arrival, 15), check_out_date: days.time(arrival + nights, 11) };
}

/** A booking that is paid for, at the inventory's price, so that a tool which prices it again changes nothing. */
export function drawBooking(draw: Draw, guest: Guest, options: StayOptions = {}): Stay {
  const { hotel = drawHotel(draw), arrival = draw.int(2, 24), nights = draw.int(2, 5), fields } = options;
  const {
    room = draw.pick(ROOM_TYPES),
    board = draw.pick(BOARD_TYPES),
    adults = draw.int(1, 2),
    children = 0,
  } = options;
  const id = draw.id("BKG-", 8);
  const bookedOn = Math.min(arrival, 0) - draw.int(15, 60);
  const stay = { id, guest, hotel, arrival, nights, room, board, adults, children, bookedOn, rows: [] };
  const booking = {
    id,
    booking_reference: id,
    customer_id: guest.id,
    hotel_id: hotel.id,
    ...datesOf(stay),
    booking_value: priceOf(stay).toFixed(2),
    room_type: room,
    board_type: board,
    adults_count: adults,
    children_count: children,
    booking_status: arrival >= 0 ? "confirmed" : arrival + nights > 0 ? "checked_in" : "checked_out",
    ...stamps(bookedOn),
    ...fields,
  } as const;
  const payment = transaction(draw, stay, priceOf(stay), bookedOn, { reason: "booking" });
  return { ...stay, rows: [guest.rows, { bookings: [booking], transactions: [payment] }] };
}

/** A booking, often beside one that could be taken for it: the guest's next stay there, or a namesake's. */
export function drawStay(draw: Draw, guest: Guest, options: StayOptions = {}): Stay {
  const stay = drawBooking(draw, guest, options);
  const { hotel, arrival } = stay;
  const others = draw.pick([
    () => [],
    () => drawBooking(draw, { ...guest, rows: {} }, { hotel, arrival: draw.int(40, 43), nights: 2 }).rows,
    () => drawBooking(draw, drawGuest(draw, { person: draw.lookAlike(guest.person) }), { hotel, arrival }).rows,
  ])();
  return { ...stay, rows: [...others, ...stay.rows] };
}

/** A successful charge, unless `fields` say otherwise. */
export function transaction(
  draw: Draw,
  stay: Stay,
  amount: number,
  day: number,
  fields: Partial<RowOf<Of["transactions"]>>,
) {
  const id = draw.id(fields.transaction_type === "dispute" ? "DSP-" : "TXN-", 8);
  return {
    id,
    transaction_id: id,
    booking_reference: stay.id,
    customer_id: stay.guest.id,
    amount: amount.toFixed(2),
    transaction_type: "charge",
    payment_status: "successful",
    payment_method: "credit_card",
    ...stamps(day),
    ...fields,
  } as const;
}
