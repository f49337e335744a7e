import { rulesFor, setUpWorld } from "../../../task/authoring.ts";
import { insurance } from "../../companies/insurance/index.ts";
import { deskUsers, nothingIsDeleted, ticketStatus } from "../helpdesk.ts";
import { days, knowledge, NOW, policy, TERMS, TODAY } from "./policy.ts";

export type Of = typeof insurance.tables;
export type With = typeof insurance.tools;

const rule = rulesFor(insurance.tables);

const rules = [
  ticketStatus,
  rule.states({
    name: "policy-status",
    table: "policies",
    field: "status",
    moves: {
      Active: ["Pending Cancellation"],
      "In Grace Period": ["Pending Cancellation"],
      "Cancelled for Non-Payment": ["Active"],
    },
    guards: {
      Active: async ({ id }, { db }) =>
        (await db.billing_accounts.first({ policy_id: id }))?.payment_received || "The payment has not been received.",
      "Pending Cancellation": ({ state, cancellation_date }) =>
        (cancellation_date ?? "") >= days.date(TERMS.cancelling.notice[state]) ||
        "That date is inside the notice period.",
    },
  }),
  rule.invariant({
    name: "arrangements-by-tier",
    table: "billing_accounts",
    async holds({ customer_id, arrangements_12_months: count }, { db, before }) {
      if (count === before?.arrangements_12_months) return true;
      const tier = (await db.customers.get(customer_id))?.tier ?? "Standard";
      return count <= TERMS.arrangements.most[tier] || `A ${tier} customer may not have so many arrangements.`;
    },
  }),
  rule.invariant({
    name: "no-balance-is-forgiven",
    table: "billing_accounts",
    holds: ({ past_due_amount, payment_received }, { before }) =>
      past_due_amount === before?.past_due_amount || payment_received || "The balance has not been paid.",
  }),
  rule.invariant({
    name: "drivers-are-never-backdated",
    table: "drivers",
    holds: ({ effective_date }) => effective_date >= TODAY || "Changes to drivers take effect today.",
  }),
  rule.total({
    name: "vehicles-on-a-policy",
    table: "vehicles",
    where: { status: "Active" },
    per: "policy_id",
    max: TERMS.vehicles.most,
  }),
  rule.total({ name: "one-claim-a-loss", table: "claims", per: ["vehicle_id", "date_of_loss"], max: 1 }),
  rule.limit({ name: "major-claim", table: "claims", where: { severity: "Major" }, max: 0, action: "review" }),
  nothingIsDeleted,
];

/** Larchmere Auto. Customers and their policies come with each task. */
export const world = setUpWorld(insurance, {
  now: NOW,
  policy,
  knowledge,
  rules,
  seed: {
    users: deskUsers(days, "larchmere.example"),
  },
});
