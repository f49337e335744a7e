import { Refusal, z } from "../../../task/authoring.ts";
import { compatTool, containsInAnyCase, found, sameInAnyCase } from "../compat/index.ts";
import { bookingReference, optionalText, requireOne } from "./arguments.ts";
import type { Agency } from "./rows.ts";
import { tables } from "./tables.ts";

export const lookup_validate_booking_reference = compatTool({
  description:
    "Check quickly that a booking reference exists, before you fetch the booking. If it does, you get its internal id.",
  tables,
  input: z.object({ booking_reference: bookingReference }),
  readOnly: true,
  async run({ booking_reference }, { db }) {
    if (!/^BKG-\d{8}$/.test(booking_reference)) throw new Refusal("A booking's reference is BKG- and eight digits.");
    const booking = await db.bookings.first({ booking_reference });
    return booking ? { is_valid: true, booking_id: booking.id } : { is_valid: false };
  },
});

export const lookup_lookup_hotel_id = compatTool({
  description: "Find the ids of hotels by name or by city. Use it when a customer names a hotel but has no id for it.",
  tables,
  input: z.object({
    hotel_name: optionalText("All or part of the name, in any letter case, such as Grand Plaza Hotel"),
    location: optionalText("The city, such as New York"),
  }),
  readOnly: true,
  async run(wanted, { db }) {
    requireOne(wanted);
    const hotels = await db.hotels.find((hotel) =>
      (["hotel_name", "location"] as const).some(
        (field) => wanted[field] && containsInAnyCase(hotel[field], wanted[field]),
      ),
    );
    if (hotels.length === 0) throw new Refusal("No hotel has that name or location.");
    return { results: hotels.map(({ hotel_id, hotel_name, location }) => ({ hotel_id, hotel_name, location })) };
  },
});

async function accountNamed(db: Agency, name: string | null) {
  return name ? db.accounts.first(({ company_name }) => containsInAnyCase(company_name, name)) : undefined;
}

async function accountAtDomainOf(db: Agency, email: string | null) {
  if (!email) return undefined;
  const domain = email.slice(email.indexOf("@") + 1);
  return db.accounts.first(({ contact_email }) => sameInAnyCase(contact_email.split("@").at(-1) ?? "", domain));
}

export const lookup_lookup_corporate_account_id = compatTool({
  description:
    "Find a corporate account's id from the company's name, or from the domain of an employee's e-mail address. Use " +
    "it when a customer speaks of their company but does not know its account id.",
  tables,
  input: z.object({
    company_name: optionalText("All or part of the company's name, in any letter case"),
    customer_email: optionalText("The e-mail address of someone who works there"),
  }),
  readOnly: true,
  async run({ company_name: name, customer_email: email }, { db }) {
    requireOne({ company_name: name, customer_email: email });
    if (email && !email.includes("@")) throw new Refusal(`"${email}" is not an e-mail address.`);
    const { corporate_account_id, company_name, account_tier } = found(
      (await accountNamed(db, name)) ?? (await accountAtDomainOf(db, email)),
      "corporate account with that name or e-mail domain",
    );
    return { corporate_account_id, company_name, account_tier };
  },
});

/** Goes by what the booking says. The groups' own lists of references are not searched. */
async function groupOfBooking(db: Agency, booking_reference: string | null) {
  const booking = booking_reference ? await db.bookings.first({ booking_reference }) : undefined;
  return booking?.group_booking_id ? db.groups.first({ group_booking_id: booking.group_booking_id }) : undefined;
}

async function groupCoordinatedBy(db: Agency, email: string | null) {
  return email ? db.groups.first(({ coordinator_email }) => sameInAnyCase(coordinator_email, email)) : undefined;
}

export const lookup_lookup_group_booking_id = compatTool({
  description:
    "Find a group booking from the reference of any room in it, or from its coordinator's e-mail address. Returns " +
    "what you need to apply the rules for groups.",
  tables,
  input: z.object({
    booking_reference: optionalText("The reference of one booking in the group, such as BKG-00012345"),
    coordinator_email: optionalText("The e-mail address of the group's coordinator"),
  }),
  readOnly: true,
  async run(wanted, { db }) {
    requireOne(wanted);
    const { group_booking_id, total_rooms, coordinator_name, coordinator_email } = found(
      (await groupOfBooking(db, wanted.booking_reference)) ?? (await groupCoordinatedBy(db, wanted.coordinator_email)),
      "group booking with that room or coordinator",
    );
    return { group_booking_id, total_rooms, coordinator_contact: `${coordinator_name} <${coordinator_email}>` };
  },
});
