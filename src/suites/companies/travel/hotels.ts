import { z } from "../../../task/authoring.ts";
import { byCodePoint, compatTool, found, freeId } from "../compat/index.ts";
import { bookingReference, hotelId, stay } from "./arguments.ts";
import { desk, escalationReason } from "./desk.ts";
import { roomsFree } from "./nights.ts";
import { type Agency, bookingWith } from "./rows.ts";
import { STAMPS } from "./stamps.ts";
import { tables } from "./tables.ts";

async function hotelWith(db: Agency, hotel_id: string) {
  return found(await db.hotels.first({ hotel_id }), `hotel ${hotel_id}`);
}

function availabilityNote(nights: number, rooms: number): string {
  if (nights === 0) return "The hotel has no inventory on file for this room, board and dates.";
  if (rooms <= 0) return "The hotel is sold out on these dates.";
  return `The hotel confirms availability. Nights: ${nights}. Rooms free on each of them: at least ${rooms}.`;
}

export const hotel_partner_api_get_hotel_info = compatTool({
  description: "Get the details of a partner hotel.",
  tables,
  input: z.object({ hotel_id: hotelId }),
  readOnly: true,
  async run({ hotel_id }, { db }) {
    return { hotel_data: await hotelWith(db, hotel_id) };
  },
});

export const hotel_partner_api_get_hotel_contact = compatTool({
  description: "Get the contact details of a partner hotel.",
  tables,
  input: z.object({ hotel_id: hotelId }),
  readOnly: true,
  async run({ hotel_id }, { db }) {
    const { contact_name, contact_email, contact_phone, escalation_contact } = await hotelWith(db, hotel_id);
    return { contact_name, contact_email, contact_phone, escalation_contact };
  },
});

export const hotel_partner_api_verify_availability = compatTool({
  description: "Ask the hotel's own system whether it has a room type and board type free for a stay and a party.",
  tables,
  input: z.object({
    hotel_id: hotelId,
    ...stay,
    check_in_date: z.string().describe("The day of check-in, in ISO 8601, such as 2025-12-15T00:00:00Z"),
    check_out_date: z.string().describe("The day of check-out, in ISO 8601, such as 2025-12-18T00:00:00Z"),
  }),
  readOnly: true,
  async run({ hotel_id, room_type, board_type, check_in_date, check_out_date }, { db }) {
    await hotelWith(db, hotel_id);
    // The hotel's system reads no dates. It compares them as text, so it refuses none.
    const [arrival = ""] = check_in_date.split("T");
    const [departure = ""] = check_out_date.split("T");
    const nights = (await db.inventory.find({ hotel_id, room_type, board_type })).filter(
      ({ date }) => byCodePoint(arrival, date) <= 0 && byCodePoint(date, departure) < 0,
    );
    const rooms = roomsFree(nights);
    return { availability_confirmed: rooms > 0, confirmation_notes: availabilityNote(nights.length, rooms) };
  },
});

export const hotel_partner_api_escalate_to_hotel = compatTool({
  description:
    "Hand a hard change or problem to the hotel, when it must be settled with the hotel directly: a same-day change, " +
    "a large group, a system fault or a guest's complaint.",
  tables: { ...tables, tickets: desk.tables.tickets },
  input: z.strictObject({
    hotel_id: hotelId,
    booking_reference: bookingReference,
    issue_type: escalationReason.describe("What kind of problem it is"),
    description: z.string().describe("The problem in full, for example that a guest wants to arrive at 2 PM today"),
  }),
  async run({ issue_type, ...about }, { db }) {
    const hotel = await hotelWith(db, about.hotel_id);
    const booking = await bookingWith(db, about.booking_reference);
    const { id } = await db.tickets.insert({
      ...about,
      id: await freeId(db.tickets, "ZDSK-", { digits: 8 }),
      subject: `Hotel Escalation: ${issue_type}`,
      escalation_reason: issue_type,
      status: "open",
      priority: "high",
      type: "incident",
      requester_id: booking.customer_id,
      created_at: STAMPS.escalation,
      updated_at: STAMPS.escalation,
    });
    return {
      escalation_ticket_id: id,
      hotel_contact_email: hotel.escalation_contact || hotel.contact_email,
      hotel_contact_phone: hotel.contact_phone,
    };
  },
});
