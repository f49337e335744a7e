import { z } from "../../../task/authoring.ts";
import { allOptional, compatTool, containsInAnyCase, found } from "../compat/index.ts";
import { bookingReference, customerId, groupId, hotelId, requireOne, stay } from "./arguments.ts";
import { twoPlaces } from "./money.ts";
import { costOf, nightsOf, requireRealStay, roomsFree } from "./nights.ts";
import { bookingWith, groupWith, newestFirst } from "./rows.ts";
import { tables } from "./tables.ts";

export const booking_api_get_booking = compatTool({
  description:
    "Get one whole booking, by its reference or by the customer's id: dates, hotel, room and board, guests, status " +
    "and earlier changes. Start most booking cases here, so that you have the facts before you act.",
  tables,
  input: z.object(allOptional({ booking_reference: bookingReference, customer_id: customerId })),
  readOnly: true,
  keepsNulls: true,
  async run({ booking_reference, customer_id }, { db }) {
    requireOne({ booking_reference, customer_id });
    if (booking_reference) return { booking_data: await bookingWith(db, booking_reference) };
    const booking = await db.bookings.first({ customer_id: customer_id ?? "" });
    return { booking_data: found(booking, `booking for customer ${customer_id}`) };
  },
});

export const booking_api_get_booking_history = compatTool({
  description:
    "List every booking that a customer has made, past or current, in full and newest first. Use it to see their " +
    "record with us.",
  tables,
  input: z.object({ customer_id: customerId }),
  readOnly: true,
  keepsNulls: true,
  async run({ customer_id }, { db }) {
    return { bookings: newestFirst(await db.bookings.find({ customer_id })) };
  },
});

export const booking_api_get_group_booking = compatTool({
  description:
    "Get a booking of several rooms, as for an event, a conference or people who travel together: who coordinates " +
    "it, how many rooms it has, and the references of the bookings in it.",
  tables,
  input: z.object({ group_booking_id: groupId }),
  readOnly: true,
  async run({ group_booking_id }, { db }) {
    return { group_booking_data: await groupWith(db, group_booking_id) };
  },
});

export const booking_api_check_hotel_availability = compatTool({
  description:
    "See how many rooms of a room type and board type a hotel has free for a stay, and which board types it offers. " +
    "Use it to make sure that a change is possible before you make it.",
  tables,
  input: z.object({ hotel_id: hotelId, ...stay }),
  readOnly: true,
  async run({ hotel_id, room_type, board_type, ...dates }, { db }) {
    // Alone among the tools, this one looks for the hotel by its internal id, and then for its rooms by the public one.
    found(await db.hotels.get(hotel_id), `hotel ${hotel_id}`);
    requireRealStay(dates);
    const onAnyBoard = await nightsOf(db, { hotel_id, room_type }, dates);
    const nights = onAnyBoard.filter((night) => night.board_type === board_type);
    const boards = onAnyBoard.filter((night) => night.available_count > 0).map((night) => night.board_type);
    return {
      available_count: roomsFree(nights),
      available_board_types: [...new Set(boards)].sort(),
      price_per_night: twoPlaces(nights[0]?.price_per_night ?? 0),
    };
  },
});

export const booking_api_search_hotels_by_location = compatTool({
  description:
    "Find the hotels in a place that have rooms free for a stay, room type and party, each with its availability. " +
    "Use it to offer a choice to a customer who has to move or wants another hotel.",
  tables,
  input: z.object({ location: z.string().describe("A city or other place, such as New York"), ...stay }),
  readOnly: true,
  async run({ location: place, room_type, board_type, ...dates }, { db }) {
    requireRealStay(dates);
    const nearby = await db.hotels.find(({ location }) => containsInAnyCase(location, place));
    const hotels = [];
    for (const { hotel_id, hotel_name, location, partner_tier } of nearby) {
      const nights = await nightsOf(db, { hotel_id, room_type, board_type }, dates);
      const available_count = roomsFree(nights);
      if (available_count <= 0) continue;
      const price_per_night = twoPlaces(costOf(nights).div(nights.length));
      hotels.push({ hotel_id, hotel_name, location, partner_tier, available_count, price_per_night });
    }
    return { hotels };
  },
});
