import { type ReadonlyDb, rulesFor } from "../../../task/authoring.ts";
import { insurance } from "../../companies/insurance/index.ts";
import {
  all,
  among,
  clause,
  DESK_WRITES,
  dayOf,
  daysSince,
  deskRules,
  INSERT,
  isSettled,
  STATUS_LOG,
  toolsBut,
  UPDATE,
  UPSERT,
} from "./common.ts";

type Db = ReadonlyDb<typeof insurance.tables>;
const rule = rulesFor(insurance.tables);

const ARRANGEMENTS = { Standard: 1, Preferred: 2, Premium: 3 };
const REINSTATEMENT_DAYS = { Standard: 15, Preferred: 30, Premium: 45 };
const UNINSURABLE = /ferrari|lamborghini|mclaren|bugatti|viper|hellcat|demon|z06|zr1|gt500/i;
const STATUS_BY_OUTCOME: Readonly<Record<string, string>> = {
  Completed: "solved",
  Declined: "solved",
  "Pending – User Action": "pending",
  "Pending – Internal Review": "hold",
};

async function coverOf(db: Db, policyId: string) {
  const policy = await db.policies.get(policyId);
  const customer = policy && (await db.customers.get(policy.customer_id));
  return {
    policy,
    customer,
    tier: customer?.tier ?? "Standard",
    strictState: among(policy?.state, "CA", "NY"),
    inForce: among(policy?.status, "Active", "In Grace Period") || "The policy is not active or in its grace period.",
  };
}

async function openClaims(db: Db, policy_id: string) {
  return (await db.claims.find({ policy_id })).filter(({ claim_stage }) => claim_stage.startsWith("Open"));
}

const isDay = (given: string | null | undefined, day: string, field: string) =>
  given?.slice(0, 10) === day || `${field} must be ${day}.`;

export const insuranceRules = [
  rule.permissions({
    ...clause("permissions", "1.3 and 5.1"),
    allow: [
      {
        tools: toolsBut(insurance),
        write: {
          ...DESK_WRITES,
          ...STATUS_LOG,
          policies: UPDATE,
          billing_accounts: UPDATE,
          vehicles: UPSERT,
          drivers: UPSERT,
          claims: INSERT,
          documents: INSERT,
        },
      },
    ],
  }),
  ...deskRules({
    place: "5.1 to 5.5",
    assignee: "585",
    types: ["incident", "task", "question", "problem"],
    unused: ["tags", "organization_id", "due_at"],
    deeds: ["policies", "billing_accounts", "vehicles", "drivers", "claims", "documents"],
  }),
  rule.invariant({
    ...clause("ticket-outcome", "5.3 and 5.6"),
    table: "tickets",
    holds(ticket) {
      if (!isSettled(ticket)) return true;
      const status = STATUS_BY_OUTCOME[ticket.outcome_summary ?? ""] ?? ticket.status;
      return all(
        Boolean(ticket.outcome_summary) || "Set outcome_summary.",
        Boolean(ticket.request_category) || "Set request_category.",
        ticket.status === status || `That outcome goes with the status ${status}.`,
      );
    },
  }),
  rule.states({
    ...clause("cancel-and-reinstate", "3.4, 4.3, 10.1 and 10.2"),
    table: "policies",
    field: "status",
    guards: {
      async "Pending Cancellation"({ id, cancellation_date }, { db, before, now }) {
        const earliest = dayOf(now, (await coverOf(db, id)).strictState ? 1 : 0);
        return all(
          !among(before?.status, "Cancelled for Non-Payment", "Lapsed") || "It has ended already.",
          (cancellation_date ?? "") >= earliest || `It can end on ${earliest} at the earliest.`,
        );
      },
      async Active({ id, lapse_flag, lapse_start, lapse_end }, { db, before, now }) {
        const ended = before?.cancellation_date?.slice(0, 10) ?? dayOf(now);
        const days = REINSTATEMENT_DAYS[(await coverOf(db, id)).tier];
        const lapsed = ended < dayOf(now);
        return all(
          among(before?.status, "Cancelled for Non-Payment", "Lapsed") || "Only an unpaid or lapsed one is reinstated.",
          ended >= dayOf(now, -days) || `This customer had ${days} days to reinstate it.`,
          (await db.billing_accounts.first({ policy_id: id }))?.payment_received || "The arrears are not paid.",
          !lapsed || lapse_flag || "Record the lapse.",
          !lapsed || all(isDay(lapse_start, ended, "lapse_start"), isDay(lapse_end, dayOf(now), "lapse_end")),
        );
      },
    },
  }),
  rule.states({
    ...clause("vehicle-changes", "3.2, 7.1 and 7.2"),
    table: "vehicles",
    field: "status",
    guards: {
      async Active({ policy_id, make, model, effective_date, uw_pending }, { db, now }) {
        const { policy, inForce, strictState } = await coverOf(db, policy_id);
        const earliest = dayOf(now, strictState ? 0 : -(policy?.automatic_extension_days ?? 0));
        return all(
          inForce,
          !UNINSURABLE.test(`${make} ${model}`) || "We do not insure that vehicle.",
          effective_date >= earliest || `Cover can start on ${earliest} at the earliest.`,
          uw_pending || (policy?.at_fault_claims_3_years ?? 0) < 2 || "Flag it for underwriting.",
        );
      },
      async Removed({ id, policy_id, removal_date }, { db, now }) {
        return all(
          (await coverOf(db, policy_id)).inForce,
          (await db.vehicles.count({ policy_id, status: "Active" })) > 0 || "It is the policy's only vehicle.",
          !(await openClaims(db, policy_id)).some(({ vehicle_id }) => vehicle_id === id) || "It has an open claim.",
          isDay(removal_date, dayOf(now), "The date"),
        );
      },
    },
  }),
  rule.limit({ ...clause("one-row-a-vehicle", "7.1"), table: "vehicles", ops: ["insert"], per: "vin", max: 1 }),
  rule.limit({ ...clause("one-row-a-driver", "8.1"), table: "drivers", ops: ["insert"], per: "name", max: 1 }),
  rule.invariant({
    ...clause("driver-changes", "3.3, 8.1 and 8.2"),
    table: "drivers",
    async holds(driver, { db, now, before }) {
      const { inForce, strictState } = await coverOf(db, driver.policy_id);
      const [excluded, removed] = [driver.status === "Excluded", driver.status === "Removed"];
      const inClaim = (await openClaims(db, driver.policy_id)).some(({ driver_id }) => driver_id === driver.id);
      return all(
        inForce,
        (before !== undefined && !removed) || isDay(driver.effective_date, dayOf(now), "The date"),
        !excluded || !strictState || "This state allows no excluded drivers.",
        !excluded || before !== undefined || driver.exclusion_form_required || "Require the exclusion form.",
        !removed || !(driver.is_named_insured || driver.is_co_insured) || "Removing an insured needs a new contract.",
        !removed || !inClaim || "This driver is named in an open claim.",
      );
    },
  }),
  rule.invariant({
    ...clause("payment-arrangement", "4.2, 4.5 and 9"),
    table: "billing_accounts",
    async holds(account, { db, now, before }) {
      if (account.arrangements_12_months === before?.arrangements_12_months) return true;
      const { tier } = await coverOf(db, account.policy_id);
      const major = (await openClaims(db, account.policy_id)).some(({ severity }) => severity === "Major");
      const [owed, monthly] = [Number(account.past_due_amount), Number(account.monthly_payment)];
      const parts = owed > 2 * monthly ? 3 : 2;
      const eligible = all(
        among(account.status, "Past Due", "In Grace Period", "Pending Cancellation") || "The account is not behind.",
        account.arrangements_12_months <= ARRANGEMENTS[tier] || "This year's arrangements are used up.",
      );
      if (account.arrangement_type === "Extension") {
        return all(
          eligible,
          !major || tier !== "Standard" || "A major claim is open.",
          isDay(account.new_due_date, dayOf(now, 10), "The new date"),
        );
      }
      return all(
        eligible,
        !major || tier === "Premium" || "A major claim is open.",
        owed > 1.5 * monthly || "Too little is owed for a plan.",
        account.installment_count === parts || `The plan has ${parts} payments.`,
        // A payment is in cents, but the benchmark keeps some balances in dollars and some in cents.
        [owed, owed * 100].some((cents) => Math.abs(Number(account.installment_amount) - cents / parts) < 1) ||
          "Split what is owed into equal payments, in cents.",
      );
    },
  }),
  rule.invariant({
    ...clause("claim-intake", "6.3 and 6.5 to 6.8"),
    table: "claims",
    async holds(claim, { db, now }) {
      const { policy, customer } = await coverOf(db, claim.policy_id);
      const vehicle = claim.vehicle_id ? await db.vehicles.get(claim.vehicle_id) : undefined;
      const type = claim.claim_type;
      const ended = among(policy?.status, "Cancelled for Non-Payment", "Lapsed", "Non-Renewed");
      const uncovered =
        (type.startsWith("Collision") && vehicle?.collision_coverage === false) ||
        (type.startsWith("Comprehensive") && vehicle?.comprehensive_coverage === false);
      const earlier = (await db.claims.find({ policy_id: claim.policy_id })).filter(
        ({ id, date_of_loss }) => id !== claim.id && daysSince(date_of_loss, now) <= 730,
      );
      const riskyCar =
        vehicle && (now.getUTCFullYear() - vehicle.year >= 15 || vehicle.date_added_to_policy >= dayOf(now, -30));
      const suspect = customer?.fraud_flag || earlier.length >= 3 || (type.endsWith("Theft") && riskyCar);
      const needsReport = claim.has_bodily_injury || /Theft|Vandalism|Hit and Run/.test(type);
      return all(
        !ended ||
          claim.date_of_loss < (policy?.cancellation_date ?? policy?.expiration_date ?? "") ||
          "The policy had ended by then.",
        !uncovered || "The vehicle has no cover for this kind of loss.",
        !claim.has_bodily_injury || claim.severity === "Major" || "An injury makes it Major.",
        claim.severity === "Major" ||
          (claim.severity === "Minor") === type.endsWith("Glass Only") ||
          "Glass claims, and no others, are Minor.",
        !suspect || claim.siu_flag !== "None" || "Flag it for the SIU.",
        !needsReport || claim.police_report_required || "It needs a police report.",
      );
    },
  }),
  rule.limit({
    ...clause("one-claim-a-loss", "6.1"),
    table: "claims",
    per: ["policy_id", "vehicle_id", "date_of_loss", "claim_type"],
    max: 1,
  }),
  rule.invariant({
    ...clause("link-expiry", "11.1"),
    table: "documents",
    holds: ({ expires_at }, { now }) => isDay(expires_at, dayOf(now, 1), "The day that it expires"),
  }),
];
