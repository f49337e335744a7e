import { Refusal, z } from "../../../task/authoring.ts";
import { compatTool, found } from "../compat/index.ts";
import { accountId, bookingReference } from "./arguments.ts";
import { type Agency, bookingWith, newestFirst } from "./rows.ts";
import { tables } from "./tables.ts";

/** An account that has expired or is pending is served like any other. */
async function accountWith(db: Agency, corporate_account_id: string) {
  if (!corporate_account_id.startsWith("CRP-")) throw new Refusal("A corporate account's id begins with CRP-.");
  return found(await db.accounts.first({ corporate_account_id }), `corporate account ${corporate_account_id}`);
}

export const corporate_api_get_account_details = compatTool({
  description:
    "Get a whole corporate account: tier, status, credit limit and payment terms. You need it to apply the corporate " +
    "rules and to know what the company is due.",
  tables,
  input: z.object({ corporate_account_id: accountId }),
  readOnly: true,
  async run({ corporate_account_id }, { db }) {
    return { account_data: await accountWith(db, corporate_account_id) };
  },
});

export const corporate_api_verify_account_status = compatTool({
  description:
    "Check quickly that a corporate account is eligible, without fetching all of it: whether it is active, and how " +
    "much of its booking limit is left.",
  tables,
  input: z.object({ corporate_account_id: accountId }),
  readOnly: true,
  async run({ corporate_account_id }, { db }) {
    const { account_status, expiration_date, booking_limit } = await accountWith(db, corporate_account_id);
    const confirmed = await db.bookings.count({ corporate_account_id, booking_status: "confirmed" });
    return {
      is_active: account_status === "active",
      expiration_date,
      booking_limit_remaining: Math.max(0, booking_limit - confirmed),
    };
  },
});

export const corporate_api_get_corporate_booking_history = compatTool({
  description:
    "List the whole bookings of everyone who travels on a corporate account, for reporting, analysis or billing.",
  tables,
  input: z.object({ corporate_account_id: accountId }),
  readOnly: true,
  async run({ corporate_account_id }, { db }) {
    await accountWith(db, corporate_account_id);
    return { corporate_bookings: newestFirst(await db.bookings.find({ corporate_account_id })) };
  },
});

/** Like the ordinary invoice, it is made outside the tables and changes no row. */
export const corporate_api_generate_corporate_invoice = compatTool({
  description:
    "Issue a corporate invoice for a booking. Unlike the ordinary invoice, it carries the billing codes and payment " +
    "terms that a company's expense and accounting systems expect.",
  tables,
  input: z.object({ booking_reference: bookingReference, corporate_account_id: accountId }),
  async run({ booking_reference, corporate_account_id }, { db }) {
    const { payment_terms } = await accountWith(db, corporate_account_id);
    if (!booking_reference.startsWith("BKG-")) throw new Refusal("A booking's reference begins with BKG-.");
    const booking = await bookingWith(db, booking_reference);
    if (booking.corporate_account_id !== corporate_account_id) {
      throw new Refusal(`${booking_reference} was not booked on the account ${corporate_account_id}.`);
    }
    return {
      invoice_url: `https://staybridge.com/corporate-invoices/${corporate_account_id}-${booking_reference}.pdf`,
      invoice_id: `INV-${booking_reference.replace("BKG-", "")}-${corporate_account_id.replace("CRP-", "")}`,
      payment_terms,
    };
  },
});
