import { z } from "../../../task/authoring.ts";
import { compatTable, flag, integer, optional, withDefault } from "../compat/index.ts";

export const vehicleStatus = z.enum(["Active", "Removed"]);
export const driverStatus = z.enum(["Rated", "Excluded", "Removed"]);
export const cancellationReason = z.enum(["User Requested", "Non-Payment", "Underwriting", "Fraud"]);
export const documentType = z.enum(["proof_of_insurance", "declarations_page", "id_card"]);
export const severity = z.enum(["Minor", "Moderate", "Major"]);
export const siuFlag = z.enum(["None", "Suspicious Activity Flagged", "Confirmed SIU Referral"]);

// The dashes in claim types and stages are en dashes. A hyphen is not accepted in their place.
export const claimType = z.enum([
  "Collision – Single Vehicle",
  "Collision – Multi-Vehicle",
  "Collision – Hit and Run",
  "Collision – Parked Vehicle",
  "Comprehensive – Theft",
  "Comprehensive – Vandalism",
  "Comprehensive – Weather",
  "Comprehensive – Fire",
  "Comprehensive – Glass Only",
  "Comprehensive – Animal Strike",
  "Liability Only",
]);
const claimStage = z.enum([
  "Open – Initial Review",
  "Open – Investigation",
  "Open – Repair/Recovery",
  "Open – Settlement",
  "Closed – Paid",
  "Closed – Denied",
  "Closed – Withdrawn",
]);

// Dates are text too: they are stored and compared exactly as they were sent.
const text = z.string();
const integerOrZero = withDefault(integer(), 0);

const customers = compatTable({
  row: z.object({
    id: text,
    email: text,
    first_name: text.min(1),
    last_name: text.min(1),
    date_of_birth: text,
    phone: optional(text),
    tier: withDefault(z.enum(["Standard", "Preferred", "Premium"]), "Standard"),
    fraud_flag: flag(false),
    ssn_last_4: optional(text),
    security_question: optional(text),
    security_answer: optional(text),
  }),
});

const policies = compatTable({
  row: z.object({
    id: text,
    customer_id: text,
    state: z.enum(["CA", "TX", "NY", "FL"]),
    status: withDefault(
      z.enum([
        "Active",
        "In Grace Period",
        "Pending Cancellation",
        "Cancelled for Non-Payment",
        "Lapsed",
        "Non-Renewed",
      ]),
      "Active",
    ),
    effective_date: text,
    expiration_date: text,
    renewal_date: text,
    cancellation_date: optional(text),
    cancellation_reason: optional(cancellationReason),
    named_insured_id: text,
    co_insured_id: optional(text),
    automatic_extension_days: withDefault(integer(), 14),
    at_fault_claims_3_years: integerOrZero,
    lapse_flag: flag(false),
    lapse_start: optional(text),
    lapse_end: optional(text),
  }),
  references: { customer_id: "customers", named_insured_id: "customers", co_insured_id: "customers" },
  weight: 5,
});

const vehicles = compatTable({
  row: z.object({
    id: text,
    policy_id: text,
    vin: text,
    year: integer(),
    make: text,
    model: text,
    status: withDefault(vehicleStatus, "Active"),
    effective_date: text,
    removal_date: optional(text),
    date_added_to_policy: text,
    collision_coverage: flag(true),
    comprehensive_coverage: flag(true),
    rental_coverage: flag(false),
    uw_pending: flag(false),
  }),
  generated: ["id"],
  references: { policy_id: "policies" },
  weight: 3,
});

const drivers = compatTable({
  row: z.object({
    id: text,
    policy_id: text,
    customer_id: optional(text),
    name: text,
    date_of_birth: text,
    license_number: optional(text),
    license_state: optional(text),
    relationship: text,
    status: withDefault(driverStatus, "Rated"),
    effective_date: text,
    removal_date: optional(text),
    is_named_insured: flag(false),
    is_co_insured: flag(false),
    uw_pending: flag(false),
    exclusion_form_required: flag(false),
  }),
  generated: ["id"],
  references: { policy_id: "policies", customer_id: "customers" },
  weight: 3,
});

const documents = compatTable({
  row: z.object({
    id: text,
    policy_id: text,
    ticket_id: text,
    document_type: documentType,
    url: text,
    created_at: text,
    expires_at: text,
  }),
  // The link is spelled from the policy, the type and the ticket, and each of those is compared.
  generated: ["id", "url"],
  references: { policy_id: "policies", ticket_id: "tickets" },
  irreversible: true,
  weight: 2,
});

const billing_accounts = compatTable({
  row: z.object({
    id: text,
    policy_id: text,
    customer_id: text,
    status: withDefault(
      z.enum(["Current", "Past Due", "In Grace Period", "Pending Cancellation", "Cancelled", "Lapsed"]),
      "Current",
    ),
    monthly_payment: integer(),
    past_due_amount: integerOrZero,
    current_due_date: text,
    payment_received: flag(false),
    arrangement_type: withDefault(z.enum(["None", "Extension", "Installment Plan"]), "None"),
    arrangements_12_months: integerOrZero,
    new_due_date: optional(text),
    installment_count: optional(integer()),
    installment_amount: optional(integer()),
  }),
  references: { policy_id: "policies", customer_id: "customers" },
  money: ["monthly_payment", "past_due_amount", "installment_amount"],
  weight: 3,
});

const claims = compatTable({
  row: z.object({
    id: text,
    policy_id: text,
    vehicle_id: optional(text),
    vehicle_vin: optional(text),
    driver_id: optional(text),
    date_of_loss: text,
    loss_location: text,
    claim_type: claimType,
    claim_stage: withDefault(claimStage, "Open – Initial Review"),
    severity: withDefault(severity, "Moderate"),
    siu_flag: withDefault(siuFlag, "None"),
    unlisted_driver_flag: flag(false),
    has_bodily_injury: flag(false),
    police_report_required: flag(false),
    police_report_number: optional(text),
    other_party_name: optional(text),
    other_party_phone: optional(text),
    other_party_insurance: optional(text),
    created_date: text,
  }),
  generated: ["id"],
  references: { policy_id: "policies", vehicle_id: "vehicles", driver_id: "drivers" },
  irreversible: true,
  weight: 5,
});

export const tables = { customers, policies, vehicles, drivers, documents, billing_accounts, claims };
