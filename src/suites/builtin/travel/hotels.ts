import type { travel } from "../../companies/travel/index.ts";
import type { Rows } from "../desk.ts";
import { days } from "./policy.ts";

/** What each room and board adds to a hotel's rate for a night, and what a guest calls it. */
export const ROOMS = {
  standard_room: { extra: 0, name: "standard room" },
  deluxe_room: { extra: 45, name: "deluxe room" },
  suite: { extra: 125, name: "suite" },
} as const;
export const BOARDS = {
  without_breakfast: { extra: 0, name: "room only" },
  with_breakfast: { extra: 19, name: "breakfast" },
  half_board: { extra: 47, name: "half board" },
} as const;

export type Room = keyof typeof ROOMS;
export type Board = keyof typeof BOARDS;
export const ROOM_TYPES = Object.keys(ROOMS) as Room[];
export const BOARD_TYPES = Object.keys(BOARDS) as Board[];

export const HOTELS = [
  {
    id: "HTL-20004117",
    name: "Marlowe House",
    city: "Charleston",
    tier: "premium",
    rate: 238,
    pets: false,
    accessible: true,
  },
  {
    id: "HTL-20005230",
    name: "Tidewater Inn",
    city: "Portland",
    tier: "standard",
    rate: 142,
    pets: true,
    accessible: false,
  },
  {
    id: "HTL-20005894",
    name: "Copperleaf Hotel",
    city: "Denver",
    tier: "standard",
    rate: 164,
    pets: true,
    accessible: true,
  },
  {
    id: "HTL-20007361",
    name: "Switchyard Lodge",
    city: "Memphis",
    tier: "budget",
    rate: 86,
    pets: false,
    accessible: false,
  },
] as const;

export type Hotel = (typeof HOTELS)[number];

/** Rooms are on sale for so many days from today. The tools would price a later night at nothing. */
const DAYS_ON_SALE = 46;
const ROOMS_FREE = 12;

/** One price for every night, because the availability tool quotes only a stay's first night. */
export const nightlyRate = (hotel: Hotel, room: Room, board: Board) =>
  hotel.rate + ROOMS[room].extra + BOARDS[board].extra;

export const stamps = (day: number) => ({ created_at: days.time(day), updated_at: days.time(day) });
export const domainOf = ({ name }: { readonly name: string }) => `${name.toLowerCase().replace(/\W/g, "")}.example`;
const nightId = (hotel: Hotel, room: Room, board: Board, day: number) => `${hotel.id}-${room}-${board}-${day}`;

export function soldOut(hotel: Hotel, room: Room, day: number): Rows<typeof travel.tables> {
  return { inventory: BOARD_TYPES.map((board) => ({ id: nightId(hotel, room, board, day), available_count: 0 })) };
}

const listed = stamps(-400);
const datesOnSale = Array.from({ length: DAYS_ON_SALE }, (_, day) => days.date(day));

export const hotelRows = HOTELS.map((hotel, at) => ({
  id: hotel.id,
  hotel_id: hotel.id,
  hotel_name: hotel.name,
  location: hotel.city,
  partner_tier: hotel.tier,
  contact_name: "Reservations desk",
  contact_email: `reservations@${domainOf(hotel)}`,
  contact_phone: `+1-303-555-010${at}`,
  supports_pets: hotel.pets,
  accessible_rooms_available: hotel.accessible,
  ...listed,
}));

export const inventoryRows = HOTELS.flatMap((hotel) =>
  ROOM_TYPES.flatMap((room_type) =>
    BOARD_TYPES.flatMap((board_type) =>
      datesOnSale.map((date, day) => ({
        id: nightId(hotel, room_type, board_type, day),
        hotel_id: hotel.id,
        room_type,
        board_type,
        date,
        available_count: ROOMS_FREE,
        price_per_night: nightlyRate(hotel, room_type, board_type).toFixed(2),
        ...listed,
      })),
    ),
  ),
);
