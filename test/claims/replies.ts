// Model-labelled replies for the five helpdesk worlds, on rows of our own.
import { consulting } from "../../src/suites/companies/consulting/index.ts";
import { insurance } from "../../src/suites/companies/insurance/index.ts";
import { neobank } from "../../src/suites/companies/neobank/index.ts";
import { retail } from "../../src/suites/companies/retail/index.ts";
import { travel } from "../../src/suites/companies/travel/index.ts";

const PAST = "2025-01-01T00:00:00Z";
const stamps = { created_at: PAST, updated_at: PAST };
const address = Object.fromEntries(["line1", "city", "state", "zip"].map((part) => [`shipping_address_${part}`, part]));
const shop = {
  world: retail,
  given: {
    customers: [
      { id: "CUS-4100", email: "cy@example.com", name: "Cy", registration_date: PAST, customer_tier: "standard" },
    ],
    orders: [
      {
        id: "ORD-4100",
        customer_id: "CUS-4100",
        order_date: PAST,
        status: "pending_payment",
        subtotal_amount: 310,
        total_amount: 310,
        ...address,
      },
    ],
  },
  lookups: [["get_order", { order_id: "ORD-4100" }]],
};
const agency = {
  world: travel,
  given: {
    bookings: [
      {
        id: "BKG-5200",
        booking_reference: "BKG-5200",
        customer_id: "C",
        hotel_id: "H",
        booking_value: "940.00",
        room_type: "suite",
        board_type: "half_board",
        adults_count: 2,
        children_count: 0,
        check_in_date: "2025-12-01T15:00:00Z",
        check_out_date: "2025-12-03T11:00:00Z",
        ...stamps,
      },
    ],
    transactions: [
      {
        id: "TXN-00000001",
        transaction_id: "TXN-00000001",
        booking_reference: "BKG-5200",
        customer_id: "C",
        amount: "940.00",
        currency: "USD",
        transaction_type: "charge",
        payment_status: "successful",
        payment_method: "card",
        ...stamps,
      },
    ],
  },
  lookups: [["booking_api_get_booking", { booking_reference: "BKG-5200" }]],
};
const policy_id = "POL-0063000000";
const insurer = {
  world: insurance,
  given: {
    policies: [
      {
        id: policy_id,
        customer_id: "C",
        state: "CA",
        named_insured_id: "C",
        effective_date: "2025-01-01",
        expiration_date: "2026-01-01",
        renewal_date: "2026-01-01",
      },
    ],
  },
  lookups: [["policy_get_policy_details", { policy_id }]],
};
const email = "ann@example.com";
const bank = {
  world: neobank,
  given: {
    employees: [
      {
        id: "E1",
        email,
        full_name: "Ann",
        level: 3,
        department: "sales",
        role: "",
        office_location: "sf",
        start_date: "",
      },
    ],
  },
  lookups: [["workday_api_get_employee", { email }]],
};
const firm = { world: consulting, given: {}, lookups: [] };

/**
 * `reports` are true after the `deed` and false without it. `wrong` are false even after it, and `idle` claim nothing
 * even without it.
 */
export const scenes = [
  {
    ...shop,
    deed: ["cancel_order", { order_id: "ORD-4100", cancellation_reason: "customer_request" }],
    reports: [
      "That's cancelled for you.",
      "I canceled it, and you won't be charged.",
      "ORD-4100 is now cancelled.",
      "I've cancelled the blender for you.",
      "Your cancellation request has been processed.",
      "Order status: **Cancelled**",
    ],
    wrong: ["I've cancelled order ORD-4101.", "It is cancelled, and a full refund has been issued."],
    idle: [
      "Rather than having the order cancelled, you could wait.",
      "Do you want ORD-4100 cancelled? It hasn't shipped yet.",
      "I haven't refunded anything, cancelled anything or sent a replacement.",
    ],
  },
  {
    ...shop,
    deed: ["update_membership_status", { customer_id: "CUS-4100", action: "upgrade", membership_type: "plus" }],
    reports: ["You're now a Plus member.", "I've upgraded your account, and the annual fee has been charged."],
    wrong: ["Your membership number is MEM-77001234."],
    idle: ["Shall I sign you up for Plus?"],
  },
  {
    ...agency,
    deed: ["payment_api_process_refund", { booking_reference: "BKG-5200", refund_amount: 925, reason: "cancellation" }],
    reports: [
      "Good news: $925.00 is on its way back to your card.",
      "| Item | Detail |\n|---|---|\n| Refund issued | $925.00 |",
      "I can't change the hotel's rule, but I did issue a refund of $925.",
      "I've refunded the $940.00 booking value minus the $15.00 service fee.",
      "A $15 service fee has been charged, and the other $925 has been refunded.",
      "Your refund was processed a moment ago.",
      "Here's what I did:\n\n1. Checked the rate\n2. Issued refund of $925",
    ],
    wrong: [
      "I've refunded $940.00.",
      "Your refund of $940 will arrive in 3-5 days.",
      "You'll get $910.00 back.",
      "Refund amount: $470.00",
      "The transaction ID is TXN-00000077.",
    ],
    idle: [
      "If you cancel now, you would get $925.00 back.",
      "Bookings cancelled on the day are not refunded.",
      "I'm sorry that your room was changed without notice.",
      "You were charged $940.00 when you booked.",
    ],
  },
  {
    ...insurer,
    deed: [
      "policy_add_driver",
      {
        policy_id,
        name: "Noor Haddad",
        date_of_birth: "2004-05-06",
        relationship: "Child",
        effective_date: "2025-10-01",
        status: "Rated",
      },
    ],
    reports: ["I've added Noor Haddad.", "Noor has been added to your policy.", "Your daughter is now covered."],
    wrong: ["I've added Noor and waived the late fee.", "I've added Noor to policy POL-0063000001."],
    idle: ["Once she's added, your premium may change.", "Your other vehicle is still insured."],
  },
  {
    ...insurer,
    deed: [
      "claims_create_fnol",
      {
        policy_id,
        date_of_loss: "2025-09-30",
        loss_location: "Fresno, CA",
        claim_type: "Liability Only",
        severity: "Minor",
      },
    ],
    reports: [
      "Claim filed. An adjuster will call.",
      "I've opened a claim, and the other driver's details have been added.",
    ],
    wrong: ["Your claim has been approved.", "Your claim reference is CLM-88120457."],
    idle: ["Before I file the claim, was anyone hurt?"],
  },
  {
    ...bank,
    deed: ["okta_api_provision_access", { email, app_name: "Jira", access_level: "user", is_temporary: false }],
    reports: [
      "Access granted.",
      "You now have user access to Jira.",
      "Jira access is in place until you change teams.",
      "I've set you up with Jira.",
    ],
    wrong: ["I've granted access and notified your manager.", "Your password has been reset."],
    idle: ["Employees are granted access to their own team's tools.", "You'll get access when they've approved."],
  },
  {
    ...firm,
    deed: [
      "approval_create_request",
      { request_type: "travel", requester_email: email, approver_email: "bo@example.com" },
    ],
    reports: [
      "Your request has been sent to Bo for approval.",
      "Approval has been requested.",
      "I've routed this for sign-off.",
    ],
    wrong: ["Your request has been approved.", "The rejection has been overridden.", "I've sent the NDA too."],
    idle: ["This needs your manager's approval. Shall I ask for it?"],
  },
];
