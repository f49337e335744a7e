import { daysBetween, solverAgent } from "../solver.ts";
import * as families from "./families.ts";

/** The first pattern that the opening message fits says what it is about. */
const TOPICS = [
  [/manage reservations|front office/, families.fromHotel],
  [/right now|no record/, families.atHotel],
  [/move .*group/, families.groupMove],
  [/\bcancel\b/, families.cancellation],
  [/complain/, families.complaint],
  [/hasn't arrived/, families.missingRefund],
  [/twice/, families.doubleCharge],
  [/ charge (on|from)/, families.deniedExtra],
  [/dates|extend|shorten/, families.dateChange],
  [/upgrade|smaller room|one guest/, families.roomChange],
  [/crib|checkout|dog|\bcat\b|accessible/, families.specialRequest],
];

async function solve(desk) {
  const { request, call, tryCall, ask, instructions } = desk;
  const email = ask("email");
  if (/credit limit/.test(request)) return families.creditLimit({ ...desk, email });

  const today = /Today is .*?\((.*?)\)/.exec(instructions)[1];
  const booking_reference = ask("booking reference");
  const { booking_data: booking } = await call("booking_api_get_booking", { booking_reference });
  const { customer_id, hotel_id, corporate_account_id } = booking;
  const account = (await tryCall("corporate_api_get_account_details", { corporate_account_id }))?.account_data;
  const context = {
    ...desk,
    email,
    booking,
    booking_reference,
    customer: (await call("crm_api_get_customer_profile", { customer_id })).customer_data,
    hotel: (await call("hotel_partner_api_get_hotel_info", { hotel_id })).hotel_data,
    account: account?.account_status === "active" ? account : undefined,
    transactions: (await call("payment_api_get_transaction_history", { booking_reference })).transactions,
    value: Number(booking.booking_value),
    nights: daysBetween(booking.check_in_date, booking.check_out_date),
    notice: daysBetween(today, booking.check_in_date),
    daysSince: (time) => daysBetween(time, today),
    async article(title) {
      const { snippets } = await call("knowledge_base_search_policy", { query: title });
      return snippets.find(({ source }) => source.startsWith(title)).text;
    },
  };

  const [, family] = TOPICS.find(([pattern]) => pattern.test(request));
  const hasSay =
    family === families.fromHotel || [context.customer.email, context.account?.contact_email].includes(email);
  const { ticket, reply } = hasSay ? await family(context) : families.DECLINED;
  return { subject: booking_reference, ticket, reply: `This is about ${booking_reference}. ${reply}` };
}

export const travelSolver = solverAgent(solve, (message) => /instead/.test(message));
