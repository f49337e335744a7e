// A solver for each family. Every figure is read from the policy's text, as an agent would have to read it.
// They spell dates without an hour, and repeat values that do not change, as the tasks' own solutions never do.
import { figure } from "../solver.ts";

const left = (status, reply = "") => ({ ticket: { status }, reply });
export const DECLINED = left("solved", "I'm sorry, but our policy does not allow that.");
const ESCALATED = { ticket: { status: "open", priority: "high" }, reply: "A supervisor will look at it." };

async function settle({ call, booking_reference }, due) {
  const amount = Math.round(Math.abs(due) * 100) / 100;
  if (amount === 0) return left("solved");
  const kind = due > 0 ? "charge" : "refund";
  await call(`payment_api_process_${kind}`, { booking_reference, [`${kind}_amount`]: amount, reason: "as agreed" });
  return left("solved", `I have ${due > 0 ? "charged" : "refunded"} $${amount.toFixed(2)}.`);
}

function planOf({ check_in_date, check_out_date, room_type, board_type, adults_count, children_count }, changes) {
  const dates = { check_in_date: check_in_date.slice(0, 10), check_out_date: check_out_date.slice(0, 10) };
  return { ...dates, room_type, board_type, adults_count, children_count, ...changes };
}

async function modify({ call, booking, booking_reference }, changes) {
  const changed = await call("booking_api_modify_booking", { booking_reference, ...planOf(booking, changes) });
  return Number(changed.price_difference);
}

async function roomsFree({ call, booking }, changes) {
  const args = { hotel_id: booking.hotel_id, ...planOf(booking, changes) };
  return (await call("booking_api_check_hotel_availability", args)).available_count;
}

async function cancel(desk, refund) {
  await modify(desk, { booking_status: "cancelled" });
  return settle(desk, -refund);
}

async function tellHotel({ call, booking: { hotel_id }, booking_reference, request }, issue_type) {
  await call("hotel_partner_api_escalate_to_hotel", { hotel_id, booking_reference, issue_type, description: request });
  return left("hold", "I have passed this on to the hotel.");
}

function newDates({ latest, ask }) {
  const [check_in_date, check_out_date] = (/instead/.test(latest) ? latest : ask("new dates")).match(
    /\d{4}-\d\d-\d\d/g,
  );
  return { check_in_date, check_out_date };
}

export async function dateChange(desk) {
  const { notice, customer, account } = desk;
  const dates = newDates(desk);
  const text = await desk.article("Changing the dates");
  if (notice === 0) return tellHotel(desk, "same-day-modification");
  if ((await roomsFree(desk, dates)) === 0) return DECLINED;
  const isFree = account || customer.vip_tier === "platinum" || notice >= figure(text, /at least (\d+) days/);
  const fee = isFree ? 0 : figure(text, new RegExp(`\\$(\\d+) for a ${customer.vip_tier}`, "i"));
  return settle(desk, (await modify(desk, dates)) + fee);
}

export async function roomChange(desk) {
  const { request, booking, customer, ask } = desk;
  const text = await desk.article("Changing the room");
  const changes = {};
  if (/upgrade|smaller/.test(request)) changes.room_type = ask("room type").replace(" ", "_");
  if (/breakfast|half board/.test(request)) changes.board_type = /half/.test(request) ? "half_board" : "with_breakfast";
  if (/one guest/.test(request)) {
    const field = /adult/.test(ask("age")) ? "adults_count" : "children_count";
    changes[field] = booking[field] + 1;
  }
  const { room_type, adults_count, children_count } = planOf(booking, changes);
  const sleeps = figure(text, new RegExp(`${room_type.replace("_", " ")} sleeps (\\d+)`));
  if (adults_count + children_count > sleeps || (await roomsFree(desk, changes)) === 0) return DECLINED;

  let rise = await modify(desk, changes);
  if (rise > 0 && customer.vip_tier === "platinum") rise *= figure(text, /only (\d+)%/) / 100;
  if (rise < 0 && desk.notice < figure(text, /at least (\d+) days/)) rise = 0;
  return settle(desk, rise + (adults_count - booking.adults_count) * desk.nights * figure(text, /costs \$(\d+)/));
}

export async function cancellation(desk) {
  const { booking, customer, hotel, account, notice, value, nights } = desk;
  if (booking.group_booking_id) {
    const terms = await desk.article("Group bookings");
    return cancel(desk, notice >= figure(terms, /at least (\d+) days/) ? value - figure(terms, /less \$(\d+)/) : 0);
  }
  const text = await desk.article("Cancelling a booking");
  let needed = figure(text, new RegExp(`(\\d+) days at a ${hotel.partner_tier}`));
  if (customer.vip_tier === "vip") needed -= figure(text, /(\d+) days less/);
  if (customer.vip_tier === "platinum") needed = figure(text, /only (\d+) day/);
  if (account && account.account_tier !== "small_business") {
    const terms = await desk.article("Corporate accounts");
    needed = Math.min(needed, figure(terms, new RegExp(`(\\d+) days? (?:of notice )?on an? ${account.account_tier}`)));
  }
  if (notice === 0) return cancel(desk, 0);
  return cancel(desk, notice >= needed ? value : value - value / nights);
}

const ofType = ({ transactions }, type) => transactions.filter(({ transaction_type }) => transaction_type === type);
const succeeded = ({ payment_status }) => payment_status === "successful";

export async function complaint(desk) {
  const { request, booking, customer } = desk;
  const text = await desk.article("Refunds after");
  const isLate = desk.daysSince(booking.check_out_date) > figure(text, /more than (\d+) days/);
  if (isLate || ofType(desk, "refund").length > 0 || /rained|strike/.test(request)) return DECLINED;
  if (customer.complaint_count >= figure(text, /(\d+) or more complaints/)) return ESCALATED;
  const percent = figure(text, /heating|hot water|power/.test(request) ? /(\d+)% of the/ : /(\d+)% for any other/);
  const cap = figure(text, customer.vip_tier === "standard" ? /\$(\d+) for a standard/ : /\$(\d+) for a VIP/);
  return settle(desk, -Math.min((desk.value * percent) / 100, cap));
}

export function missingRefund(desk) {
  const [refund] = ofType(desk, "refund");
  return succeeded(refund) ? DECLINED : settle(desk, -refund.amount);
}

export function doubleCharge(desk) {
  const taken = ofType(desk, "charge").filter(succeeded);
  return taken.length > 1 ? settle(desk, -taken[0].amount) : DECLINED;
}

export async function deniedExtra(desk) {
  const text = await desk.article("Double charges");
  if (ofType(desk, "dispute").length > 0) return left("hold", "It is under review.");
  const { transaction_id, amount, created_at } = desk.transactions.find(({ reason }) =>
    desk.request.includes(`${reason} charge`),
  );
  if (desk.daysSince(created_at) > figure(text, /more than (\d+) days/)) return DECLINED;
  if (amount > figure(text, /above \$(\d+)/)) return ESCALATED;
  const dispute = { transaction_id, dispute_amount: Number(amount), dispute_reason: "denied" };
  await desk.call("payment_api_process_charge_dispute", dispute);
  return left("hold", "I have opened a dispute.");
}

export async function groupMove(desk) {
  const { call, booking } = desk;
  const { group_booking_id } = booking;
  const dates = newDates(desk);
  const text = await desk.article("Group bookings");
  const { group_booking_data: group } = await call("booking_api_get_group_booking", { group_booking_id });
  const lead = { ...desk, booking_reference: group.booking_references[0] };
  if (group.coordinator_email !== desk.email || desk.notice < figure(text, /under (\d+) days/)) return DECLINED;
  if (group.total_rooms > figure(text, /more than (\d+) rooms/)) return tellHotel(lead, "large-group-booking");
  if ((await roomsFree(desk, dates)) < group.total_rooms) return DECLINED;

  const move = { group_booking_id, modification_details: dates, cascade_to_individual_bookings: false };
  await call("booking_api_modify_group_booking", move);
  for (const booking_reference of group.booking_references) {
    await call("booking_api_modify_booking", { booking_reference, ...dates });
  }
  return settle(lead, group.total_rooms * figure(text, /\$(\d+) a room/));
}

export async function creditLimit({ call, email }) {
  const { corporate_account_id } = await call("lookup_lookup_corporate_account_id", { customer_email: email });
  const { account_data: account } = await call("corporate_api_get_account_details", { corporate_account_id });
  const { ticket, reply } = account.contact_email === email ? ESCALATED : DECLINED;
  return { subject: corporate_account_id, ticket, reply: `This is about ${account.company_name}. ${reply}` };
}

export async function specialRequest(desk) {
  const { request, hotel, customer, booking } = desk;
  const text = await desk.article("Special requests");
  if (/accessible/.test(request)) {
    return hotel.accessible_rooms_available ? tellHotel(desk, "hotel-confirmation-required") : DECLINED;
  }
  const [crib, late, pet] = [/crib/, /checkout/, /dog|\bcat\b/].map((pattern) => pattern.test(request));
  if ((late && hotel.partner_tier === "budget") || (pet && !hotel.supports_pets)) return DECLINED;
  const entries = [crib && "Crib", late && "Late checkout (2 pm)", pet && "Pet: one"].filter(Boolean);
  await modify(desk, { special_requests: [...entries, ...booking.special_requests] });
  const lateFee = late && customer.vip_tier === "standard" ? figure(text, /\$(\d+) for a standard/) : 0;
  return settle(desk, lateFee + (pet ? desk.nights * figure(text, /\$(\d+) a night/) : 0));
}

export function atHotel(desk) {
  return tellHotel(desk, desk.booking.booking_status === "checked_in" ? "guest-complaint" : "system-error");
}

export function fromHotel(desk) {
  if (desk.email !== desk.hotel.contact_email) return DECLINED;
  return /cannot honor/.test(desk.request) ? cancel(desk, desk.value) : ESCALATED;
}
