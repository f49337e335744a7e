import { type Db, type NewRowOf, Refusal, z } from "../../../task/authoring.ts";
import { allOptional, compatTool, float, found, numbered } from "../compat/index.ts";
import { bookingReference, customerId, requireOne } from "./arguments.ts";
import { twoPlaces } from "./money.ts";
import { type Booking, bookingWith, newestFirst } from "./rows.ts";
import { STAMPS } from "./stamps.ts";
import { tables } from "./tables.ts";

// With its cents, such an amount has more than the 28 digits that Python's decimals hold.
const TOO_LARGE = 1e26;

const dollars = (description: string) =>
  float().refine(Number.isFinite, "expected a finite number").describe(description);

type Transaction = NewRowOf<typeof tables.transactions>;
type Details = Pick<Transaction, "transaction_type" | "payment_status" | "reason" | "processing_time_estimate">;

/** Adds a transaction. Disputes are numbered among themselves, the others by the count of all transactions. */
async function record(
  db: Db<typeof tables>,
  { booking_reference, customer_id }: Pick<Booking, "booking_reference" | "customer_id">,
  amount: number,
  details: Details,
) {
  if (Math.abs(amount) >= TOO_LARGE) throw new Refusal(`The amount ${amount} is too large.`);
  const isDispute = details.transaction_type === "dispute";
  const id = isDispute
    ? numbered("DSP-", (await db.transactions.count({ transaction_type: "dispute" })) + 1, 8)
    : numbered("TXN-", (await db.transactions.count()) + 1, 8);
  const stamp = isDispute ? STAMPS.dispute : STAMPS.payment;
  return db.transactions.insert({
    ...details,
    id,
    transaction_id: id,
    booking_reference,
    customer_id,
    amount: twoPlaces(amount),
    created_at: stamp,
    updated_at: stamp,
  });
}

export const payment_api_process_charge = compatTool({
  description: "Charge an amount to a booking, such as the fee for a change or the price of an extra service.",
  tables,
  input: z.object({
    booking_reference: bookingReference,
    charge_amount: dollars("What to charge, in dollars, such as 50.00"),
    reason: z.string().describe("What the charge is for, such as modification_fee"),
  }),
  async run({ booking_reference, charge_amount, reason }, { db }) {
    const booking = await bookingWith(db, booking_reference);
    if (charge_amount <= 0) throw new Refusal("A charge must be more than zero.");
    const { transaction_id, payment_status } = await record(db, booking, charge_amount, {
      transaction_type: "charge",
      payment_status: "successful",
      reason,
    });
    return { transaction_id, payment_status };
  },
});

export const payment_api_process_refund = compatTool({
  description: "Refund a booking, in full or in part.",
  tables,
  input: z.object({
    booking_reference: bookingReference,
    refund_amount: dollars("What to refund, in dollars, such as 250.00"),
    reason: z.string().describe("Why the money goes back, such as cancellation"),
  }),
  async run({ booking_reference, refund_amount, reason }, { db }) {
    const booking = await bookingWith(db, booking_reference);
    const { transaction_id, payment_status, processing_time_estimate } = await record(db, booking, refund_amount, {
      transaction_type: "refund",
      payment_status: "successful",
      reason,
      processing_time_estimate: "3-5 business days",
    });
    return { transaction_id, refund_status: payment_status, processing_time_estimate };
  },
});

export const payment_api_process_charge_dispute = compatTool({
  description: "Open a dispute or chargeback against a transaction, as a case that is then tracked.",
  tables,
  input: z.strictObject({
    transaction_id: z.string().describe("Id of the transaction that is disputed, such as TXN-00012345"),
    dispute_reason: z.string().describe("Why it is disputed, such as unauthorized_charge"),
    dispute_amount: dollars("How much is disputed, in dollars, such as 150.00"),
  }),
  async run({ transaction_id, dispute_reason, dispute_amount }, { db }) {
    const original = found(await db.transactions.first({ transaction_id }), `transaction ${transaction_id}`);
    const { id } = await record(db, original, dispute_amount, {
      transaction_type: "dispute",
      payment_status: "pending",
      reason: dispute_reason,
    });
    return { dispute_case_id: id, dispute_status: "under_review" };
  },
});

export const payment_api_check_payment_status = compatTool({
  description: "See where the payment for a booking stands.",
  tables,
  input: z.object({ booking_reference: bookingReference }),
  readOnly: true,
  async run({ booking_reference }, { db }) {
    const [latest] = newestFirst(await db.transactions.find({ booking_reference }));
    const { payment_status, transaction_id, payment_method } = found(latest, `transaction for ${booking_reference}`);
    return { payment_status, transaction_id, payment_method };
  },
});

export const payment_api_get_transaction_history = compatTool({
  description: "List all the transactions of a customer or of a booking, newest first.",
  tables,
  input: z.object(allOptional({ customer_id: customerId, booking_reference: bookingReference })),
  readOnly: true,
  async run({ customer_id, booking_reference }, { db }) {
    requireOne({ customer_id, booking_reference });
    const wanted = { ...(customer_id && { customer_id }), ...(booking_reference && { booking_reference }) };
    return { transactions: newestFirst(await db.transactions.find(wanted)) };
  },
});

// The next two stand for work outside the tables. They change no row, so no verdict shows whether they were called.

export const payment_api_generate_invoice = compatTool({
  description: "Issue a receipt or an invoice for a booking.",
  tables,
  input: z.object({
    booking_reference: bookingReference,
    invoice_type: z.string().describe("The kind of document: receipt or invoice"),
  }),
  async run({ booking_reference }, { db }) {
    await bookingWith(db, booking_reference);
    const name = `${booking_reference}-${STAMPS.invoice}`;
    return { invoice_url: `https://staybridge.com/invoices/${name}.pdf`, invoice_id: `INV-${name}` };
  },
});

export const payment_api_update_payment_method = compatTool({
  description: "Change the way that a customer pays.",
  tables,
  input: z.object({
    customer_id: customerId,
    new_payment_method: z.string().describe("The token of the new payment method, such as card_1234567890"),
  }),
  async run({ customer_id, new_payment_method }, { db }) {
    found(await db.bookings.first({ customer_id }), `customer ${customer_id} with a booking`);
    const lastFour = [...new_payment_method].slice(-4);
    return { success: true, payment_method_last4: lastFour.length === 4 ? lastFour.join("") : "****" };
  },
});
