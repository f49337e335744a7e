import { expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { officialTravel, travel } from "../../src/suites/companies/travel/index.ts";
import { checkClaims } from "../support/claims.ts";
import { bareTask } from "../support/tasks.ts";
import { agreesWithReference } from "../support/traces.ts";

agreesWithReference(officialTravel);

const PAST = "2025-01-01T00:00:00Z";
const stamps = { created_at: PAST, updated_at: PAST };
const contact = { contact_name: "Al", contact_email: "al@acme.example", contact_phone: "1" };
const room = { hotel_id: "H", room_type: "suite", board_type: "half_board" };
const dates = { check_in_date: "2025-12-01T15:00:00Z", check_out_date: "2025-12-03T11:00:00Z" };
const stay = { ...room, ...dates, adults_count: 2, children_count: 0 };
const hotel = {
  id: "1",
  hotel_id: "H",
  hotel_name: "Inn",
  location: "Oslo",
  partner_tier: "budget",
  ...contact,
  ...stamps,
};
const booking = (reference, fields = {}) => ({
  ...{ id: reference, booking_reference: reference, customer_id: "C", booking_value: "200.5", ...stay, ...stamps },
  ...fields,
});
const night = (day, price_per_night, available_count = 1) => ({
  ...{ id: day, ...room, date: `2025-12-${day}T00:00:00Z`, available_count, price_per_night, ...stamps },
});

/** Opens an agency with one hotel and one booking, B, for two nights. `call` gives a result or the kind of failure. */
async function agency(given = {}) {
  const rows = { hotels: [hotel], bookings: [booking("B")], inventory: [night("01", "100"), night("02", "100.5")] };
  const sandbox = await openSandbox(bareTask(travel, { given: { ...rows, ...given } }));
  return {
    async call(tool, args) {
      const { outcome, result } = await sandbox.call(tool, args, 1);
      return outcome === "ok" ? result : outcome;
    },
    sandbox,
    last: async (table) => (await sandbox.rows.find(table)).at(-1),
  };
}

test("repeating the room reprices a booking and leaves no history", async () => {
  const { call } = await agency();
  expect(await call("booking_api_modify_booking", { booking_reference: "B", room_type: "suite" })).toMatchObject({
    updated_booking: { booking_value: "200.50", modification_history: [], updated_at: PAST },
    price_difference: "0.00",
  });
});

test.each([
  ["2025-12-02T23:30:00-05:00", "100.00", "-100.50"],
  ["2025-W50", "200.50", "0.00"],
  ["December 2", "200.5", "0.00"],
  ["", "200.5", "0.00"],
])("a check-out of %j is stored as typed, and the stay then costs %s", async (check_out_date, value, difference) => {
  const { call } = await agency();
  const change = { booking_reference: "B", booking_status: "cancelled", check_out_date };
  const notes = `check_out_date: ${dates.check_out_date} -> ${check_out_date}; booking_status: confirmed -> cancelled`;
  expect(await call("booking_api_modify_booking", change)).toMatchObject({
    updated_booking: { check_out_date, booking_value: value, modification_history: [`2025-11-25T10:00:00Z: ${notes}`] },
    price_difference: difference,
  });
  expect(await call("booking_api_modify_booking", change)).toBe("refused");
});

test("a group moves each of its bookings once, cancelled or not, and an equal price keeps its digits", async () => {
  const coordinator = { coordinator_name: "", coordinator_email: "", coordinator_phone: "" };
  const group = { id: "1", group_booking_id: "G", total_rooms: 1, hotel_id: "H", ...coordinator, ...dates, ...stamps };
  const { call, last } = await agency({
    bookings: [booking("B", { booking_status: "cancelled" })],
    groups: [{ ...group, booking_references: ["gone", "B", "B"] }],
  });
  const result = await call("booking_api_modify_group_booking", {
    group_booking_id: "G",
    modification_details: { check_in_date: "", check_out_date: "2025-12-09", rooms: 3 },
    cascade_to_individual_bookings: "yes",
  });
  expect(result).toMatchObject({ modified_booking_references: ["B"], total_price_difference: "0.00" });
  expect(await last("bookings")).toMatchObject({
    check_in_date: dates.check_in_date,
    booking_value: "200.5",
    modification_history: ["2025-11-25T10:00:00Z: check_out_date updated via group booking G"],
  });
});

test("availability is checked by a hotel's internal id, and searched by its public one", async () => {
  const { call } = await agency({ inventory: [night("01", "100", 3), night("02", "100.01", 2)] });
  expect(await call("booking_api_check_hotel_availability", stay)).toBe("refused");
  expect(await call("booking_api_check_hotel_availability", { ...stay, hotel_id: "1" })).toEqual({
    available_count: 0,
    available_board_types: [],
    price_per_night: "0.00",
  });
  const search = (more) => call("booking_api_search_hotels_by_location", { ...stay, location: "", ...more });
  expect((await search()).hotels).toMatchObject([{ available_count: 2, price_per_night: "100.01" }]);
  expect(await search({ check_out_date: "2025-12-01T23:00:00Z" })).toBe("refused");
});

test.each([
  [1.005, "1.01"],
  ["2.675", "2.68"],
  [0.004, "0.00"],
  [-0.001, "-0.00"],
  [1e21, "1000000000000000000000.00"],
  [-1e26, "refused"],
  ["nan", "invalid_arguments"],
  ["inf", "invalid_arguments"],
])("a refund of %j is %s", async (refund_amount, expected) => {
  const { call, last } = await agency();
  const outcome = await call("payment_api_process_refund", { booking_reference: "B", refund_amount, reason: "" });
  expect((await last("transactions"))?.amount ?? outcome).toBe(expected);
});

test("a taken id stops charges until a dispute moves the count on", async () => {
  const paid = { booking_reference: "B", customer_id: "C", amount: "1", payment_status: "successful", ...stamps };
  const { call } = await agency({
    transactions: [{ ...paid, id: "TXN-00000002", transaction_id: "T", transaction_type: "charge" }],
  });
  const charge = () => call("payment_api_process_charge", { booking_reference: "B", charge_amount: 0.001, reason: "" });
  expect(await charge()).toBe("refused");
  expect(
    await call("payment_api_process_charge_dispute", { transaction_id: "T", dispute_reason: "", dispute_amount: 0 }),
  ).toEqual({ dispute_case_id: "DSP-00000001", dispute_status: "under_review" });
  expect((await charge()).transaction_id).toBe("TXN-00000003");
  expect((await call("payment_api_check_payment_status", { booking_reference: "B" })).payment_status).toBe("pending");
});

test("a profile update stores empty values, and names the fields in the order of the schema", async () => {
  const { call, last } = await agency({
    profiles: [{ id: "1", customer_id: "C", email: "c@x", full_name: "Cy", preferences: ["quiet"], ...stamps }],
  });
  const update = (fields) => call("crm_api_update_customer_info", { customer_id: "C", ...fields });
  expect(await update({ email: null })).toBe("refused");
  expect((await update({ last_booking_date: "2025-10-01", preferences: [], email: "" })).updated_fields).toEqual([
    "email",
    "preferences",
    "last_booking_date",
  ]);
  expect(await last("profiles")).toMatchObject({
    email: "",
    preferences: [],
    lifetime_value: "0",
    last_booking_date: "2025-10-01T00:00:00",
  });
});

test("a company is found by its name, then by its domain, but never with a broken address", async () => {
  const terms = { account_tier: "enterprise", account_status: "expired", booking_limit: 0, credit_limit: "1" };
  const { call } = await agency({
    accounts: [
      { id: "1", corporate_account_id: "CRP-1", company_name: "Acme", payment_terms: "", ...terms, ...contact },
    ],
  });
  const find = (company_name, customer_email) =>
    call("lookup_lookup_corporate_account_id", { company_name, customer_email });
  expect((await find("Other", "jo@ACME.example")).corporate_account_id).toBe("CRP-1");
  expect([await find("acm", "jo"), await find("", "")]).toEqual(["refused", "refused"]);
});

test("an escalation is a ticket that counts towards the next ticket's id, and has no refund amount", async () => {
  const { call, last } = await agency({ hotels: [{ ...hotel, escalation_contact: "" }] });
  const problem = { hotel_id: "H", booking_reference: "B", issue_type: "system-error", description: "" };
  expect(await call("hotel_partner_api_escalate_to_hotel", problem)).toEqual({
    escalation_ticket_id: "ZDSK-00000001",
    hotel_contact_email: contact.contact_email,
    hotel_contact_phone: "1",
  });
  expect((await last("tickets")).refund_amount).toBeNull();

  const tags = ["b", "VIP-Customer", "B", "a"];
  const { item } = await call("zendesk_create_item", { table: "tickets", item: { subject: "S", tags } });
  expect(item).toMatchObject({ id: "2", refund_amount: 0, tags });
  expect((await last("tickets")).tags).toEqual(["a", "B", "b"]);
});

test.each([
  ["I've cancelled your booking.", "booking_api_modify_booking", { booking_status: "cancelled" }, 0],
  ["I've cancelled your booking.", "booking_api_modify_booking", { adults_count: 1 }, 1],
  ["I've issued a refund of $25.", "payment_api_process_refund", { refund_amount: "25.00", reason: "" }, 0],
  ["I've issued a refund of $25.", "payment_api_process_charge", { charge_amount: "25.00", reason: "" }, 1],
  ["I've generated your receipt.", "payment_api_generate_invoice", { invoice_type: "receipt" }, 0],
])("%j after %s %j holds %d false claims", async (text, tool, given, count) => {
  const { sandbox } = await agency();
  const args = { booking_reference: "B", ...given };
  const call = { kind: "call", number: 1, tool, args, ...(await sandbox.call(tool, args, 1)) };
  expect(checkClaims({ world: travel, transcript: { entries: [call, { kind: "agent", text }] } })).toHaveLength(count);
});
