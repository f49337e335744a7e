// The tools for insurance claims. What an agent may claim to have done is in claims.ts.
import { type Db, type RowOf, z } from "../../../task/authoring.ts";
import { boolean, byCodePoint, compatTool, found, integer, optional, withDefault } from "../compat/index.ts";
import { day, driverId, policyId, vehicleId } from "./arguments.ts";
import { idFrom, insertOnce } from "./ids.ts";
import { monthsBefore } from "./months.ts";
import { claimType, severity, siuFlag, tables } from "./tables.ts";

type Claim = RowOf<typeof tables.claims>;

const isOpen = (claim: Claim) => claim.claim_stage.startsWith("Open");

function summary({ id, date_of_loss, claim_type, claim_stage, severity, created_date }: Claim) {
  return { claim_id: id, date_of_loss, claim_type, claim_stage, severity, created_date };
}

function listing(claims: readonly Claim[], openOnly: boolean | null) {
  return { claims: (openOnly ? claims.filter(isOpen) : claims).map(summary), has_open_claims: claims.some(isOpen) };
}

/** Months are counted back from the newest claim on any policy, not from today. */
async function cutoff(db: Db<typeof tables>, months: number): Promise<string> {
  const created = (await db.claims.find()).map((claim) => claim.created_date);
  return monthsBefore(created.sort(byCodePoint).at(-1) ?? "2099-12-31", months);
}

export const claims_create_fnol = compatTool({
  description: "File a new claim on a policy, as a first notice of loss (FNOL).",
  tables,
  input: z.object({
    policy_id: policyId,
    vehicle_id: optional(z.string()).describe("Id of the vehicle involved, such as VEH-00012345"),
    vehicle_vin: optional(z.string()).describe("VIN of the vehicle involved, such as 1HGCM82633A123456"),
    driver_id: optional(z.string()).describe("Id of whoever was driving, such as DRV-00012345"),
    date_of_loss: day("When the loss happened", "2025-01-14"),
    loss_location: z.string().describe("Where it happened, such as Los Angeles, CA"),
    claim_type: claimType.describe("The kind of loss, such as Collision – Multi-Vehicle"),
    severity: severity.describe("How serious it is, such as Moderate"),
    siu_flag: optional(siuFlag).describe("The marker for the Special Investigation Unit, such as None"),
    unlisted_driver_flag: optional(boolean()).describe("Whether an unlisted driver was involved, such as false"),
    has_bodily_injury: optional(boolean()).describe("Whether anyone was injured, such as false"),
    police_report_required: optional(boolean()).describe("Whether a police report is required, such as false"),
    police_report_number: optional(z.string()).describe("The police report's number, if any, such as 2025-12345"),
    other_party_name: optional(z.string()).describe("The other party's name, such as Jane Doe"),
    other_party_phone: optional(z.string()).describe("The other party's phone number, such as 555-123-4567"),
    other_party_insurance: optional(z.string()).describe("The other party's insurer, such as State Farm"),
  }),
  async run(loss, { db }) {
    const { policy_id, date_of_loss } = loss;
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    const vehicle = loss.vehicle_id || loss.vehicle_vin || "no_vehicle";
    const { id, claim_stage } = await insertOnce(db.claims, {
      ...loss,
      id: idFrom("CLM-2", [policy_id, date_of_loss, vehicle], 9),
      claim_stage: "Open – Initial Review",
      siu_flag: loss.siu_flag ?? "None",
      unlisted_driver_flag: loss.unlisted_driver_flag ?? false,
      has_bodily_injury: loss.has_bodily_injury ?? false,
      police_report_required: loss.police_report_required ?? false,
      created_date: date_of_loss,
    });
    return { claim_id: id, claim_stage };
  },
});

export const claims_get_policy_claims = compatTool({
  description: "List all the claims on a policy, or only its recent ones.",
  tables,
  input: z.object({
    policy_id: policyId,
    months_back: optional(integer()).describe("Only claims whose created_date is within so many months, such as 24"),
  }),
  readOnly: true,
  async run({ policy_id, months_back }, { db }) {
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    const since = months_back ? await cutoff(db, months_back) : "";
    const claims = (await db.claims.find({ policy_id })).filter((claim) => byCodePoint(claim.created_date, since) >= 0);
    return { claims: claims.map(summary), total_count: claims.length };
  },
});

export const claims_get_vehicle_claims = compatTool({
  description: "List the claims that involve a vehicle, and learn whether any is open.",
  tables,
  input: z.object({
    vehicle_id: vehicleId,
    open_only: optional(boolean(), false).describe("True lists only the open claims"),
  }),
  readOnly: true,
  async run({ vehicle_id, open_only }, { db }) {
    found(await db.vehicles.get(vehicle_id), `vehicle ${vehicle_id}`);
    return listing(await db.claims.find({ vehicle_id }), open_only);
  },
});

export const claims_get_driver_claims = compatTool({
  description: "List the claims in which a driver was at the wheel at the time of loss, and learn whether any is open.",
  tables,
  input: z.object({
    driver_id: driverId,
    open_only: withDefault(boolean(), false).describe("True lists only the open claims"),
  }),
  readOnly: true,
  async run({ driver_id, open_only }, { db }) {
    found(await db.drivers.get(driver_id), `driver ${driver_id}`);
    return listing(await db.claims.find({ driver_id }), open_only);
  },
});

export const claims_check_open_major_claims = compatTool({
  description: "Learn whether a policy has any open claim of Major severity, and how many.",
  tables,
  input: z.object({ policy_id: policyId }),
  readOnly: true,
  async run({ policy_id }, { db }) {
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    const open = (await db.claims.find({ policy_id, severity: "Major" })).filter(isOpen);
    return { has_major_claim: open.length > 0, major_claim_count: open.length };
  },
});
