import { Refusal, z } from "../../../task/authoring.ts";
import { allOptional, compatTool, dateTime, found, integer, sameInAnyCase } from "../compat/index.ts";
import { customerId, requireOne } from "./arguments.ts";
import type { Agency } from "./rows.ts";
import { STAMPS } from "./stamps.ts";
import { tables } from "./tables.ts";

async function profileOf(db: Agency, customer_id: string) {
  if (customer_id.trim() === "") throw new Refusal("customer_id is blank.");
  return found(await db.profiles.first({ customer_id }), `customer ${customer_id}`);
}

export const crm_api_get_customer_profile = compatTool({
  description:
    "Get a customer's whole profile, by their id or their e-mail address: booking figures, lifetime value, loyalty " +
    "standing, preferences and notes. You need it to suit the service to them and to apply rules that depend on who " +
    "they are.",
  tables,
  input: z.object(
    allOptional({ customer_id: customerId, email: z.string().describe("The customer's e-mail address") }),
  ),
  readOnly: true,
  async run({ customer_id, email }, { db }) {
    requireOne({ customer_id, email });
    if (customer_id) return { customer_data: await profileOf(db, customer_id) };
    const profile = await db.profiles.first((row) => sameInAnyCase(row.email, email ?? ""));
    return { customer_data: found(profile, `customer with the e-mail address ${email}`) };
  },
});

export const crm_api_check_vip_status = compatTool({
  description:
    "Get only a customer's VIP tier and loyalty standing. It is the quick way to apply a policy when you do not need " +
    "the whole profile.",
  tables,
  input: z.object({ customer_id: customerId }),
  readOnly: true,
  async run({ customer_id }, { db }) {
    const { vip_tier, loyalty_program_status } = await profileOf(db, customer_id);
    return { vip_tier, loyalty_program_status };
  },
});

export const crm_api_get_customer_preferences = compatTool({
  description:
    "Get a customer's preferences, their past special requests and our service notes, to foresee what they will need.",
  tables,
  input: z.object({ customer_id: customerId }),
  readOnly: true,
  async run({ customer_id }, { db }) {
    const { preferences, special_notes } = await profileOf(db, customer_id);
    return { preferences, special_notes };
  },
});

export const crm_api_update_customer_info = compatTool({
  description:
    "Edit a customer's profile, to keep it correct or to record a contact with them. Send only what changes.",
  tables,
  input: z.strictObject({
    customer_id: customerId,
    ...allOptional({
      email: z.string().describe("The new e-mail address"),
      full_name: z.string().describe("The new full name"),
      preferences: z.array(z.string()).describe('The new list of preferences, such as ["quiet room", "high floor"]'),
      special_notes: z
        .array(z.string())
        .describe('The new list of internal notes, such as ["requested late checkout"]'),
      complaint_count: integer().describe("The new total of complaints, such as 2"),
      loyalty_program_status: z.string().describe("The new loyalty standing, such as gold"),
      last_booking_date: dateTime().describe("When they last booked, such as 2025-02-15T12:00:00Z"),
    }),
  }),
  async run({ customer_id, ...fields }, { db }) {
    const sent = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
    const updated_fields = Object.keys(sent);
    if (updated_fields.length === 0) throw new Refusal("Give at least one field to change.");
    const profile = await profileOf(db, customer_id);
    await db.profiles.update(profile.id, { ...sent, updated_at: STAMPS.profile });
    return { success: true, updated_fields };
  },
});
