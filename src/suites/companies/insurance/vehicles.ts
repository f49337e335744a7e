import { Refusal, z } from "../../../task/authoring.ts";
import { boolean, compatTool, found, integer, optional } from "../compat/index.ts";
import { day, policyId, vehicleId } from "./arguments.ts";
import { idFrom, insertOnce } from "./ids.ts";
import { tables, vehicleStatus } from "./tables.ts";

export const policy_get_policy_vehicles = compatTool({
  description: "List the vehicles that are or were on a policy. It gives the basics of each, without coverages.",
  tables,
  input: z.object({
    policy_id: policyId,
    active_only: optional(boolean()).describe("True lists only the active vehicles"),
  }),
  readOnly: true,
  async run({ policy_id, active_only }, { db }) {
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    const listed = await db.vehicles.find({ policy_id, ...(active_only && { status: "Active" }) });
    const vehicles = listed.map(({ id, vin, year, make, model, status, effective_date }) => {
      return { id, vin, year, make, model, status, effective_date };
    });
    return { vehicles, vehicle_count: vehicles.length };
  },
});

export const policy_get_vehicle_details = compatTool({
  description: "Get one vehicle in full, with each of its coverages and whether underwriting has yet to review it.",
  tables,
  input: z.object({ vehicle_id: vehicleId }),
  readOnly: true,
  async run({ vehicle_id }, { db }) {
    const vehicle = found(await db.vehicles.get(vehicle_id), `vehicle ${vehicle_id}`);
    const { id, removal_date: _removed, ...details } = vehicle;
    return { vehicle_id: id, ...details };
  },
});

export const policy_add_vehicle = compatTool({
  description: "Put a new vehicle on a policy, with the default coverages.",
  tables,
  input: z.object({
    policy_id: policyId,
    vin: z.string().describe("The 17-character VIN, such as 1HGCM82633A123456"),
    year: integer().describe("The model year, such as 2022"),
    make: z.string().describe("The manufacturer, such as Honda"),
    model: z.string().describe("The model, such as Accord"),
    effective_date: day("When coverage starts"),
    uw_pending: optional(boolean()).describe("Whether it needs an underwriting review, such as false"),
  }),
  async run(vehicle, { db }) {
    const { policy_id, vin } = vehicle;
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    // A vehicle that was removed counts too.
    if (await db.vehicles.first({ policy_id, vin })) {
      throw new Refusal(`Policy ${policy_id} already has a vehicle with the VIN ${vin}.`);
    }
    const { id } = await insertOnce(db.vehicles, {
      ...vehicle,
      id: idFrom("VEH-2-", [policy_id, vin]),
      status: "Active",
      date_added_to_policy: vehicle.effective_date,
      uw_pending: vehicle.uw_pending ?? false,
    });
    return { vehicle_id: id };
  },
});

export const policy_update_vehicle_status = compatTool({
  description: "Set a vehicle's status, most often to take it off its policy.",
  tables,
  input: z.object({
    vehicle_id: vehicleId,
    new_status: vehicleStatus.describe("The status to set, such as Removed"),
    effective_date: day("When the change applies"),
  }),
  async run({ vehicle_id, new_status: status, effective_date }, { db }) {
    found(await db.vehicles.get(vehicle_id), `vehicle ${vehicle_id}`);
    await db.vehicles.update(vehicle_id, { status, ...(status === "Removed" && { removal_date: effective_date }) });
    return { vehicle_id, status };
  },
});

const VIN_LENGTH = 17;
const YEAR_CODES = "ABCDEFGHJKLMNPR";
const FIRST_CODED_YEAR = 2010;
const MAKERS = new Map([
  ["1HG", { make: "Honda", model: "Accord" }],
  ["2HG", { make: "Honda Canada" }],
  ["1FA", { make: "Ford", model: "Focus" }],
  ["1FT", { make: "Ford Truck", model: "F-150" }],
  ["5YJ", { make: "Tesla", model: "Model S" }],
]);

export const lookup_validate_vin = compatTool({
  description:
    "Check that a VIN is well formed and decode the vehicle from it. This is a mock service: its answer follows from " +
    "the VIN's pattern alone.",
  input: z.object({ vin: z.string().describe("A VIN of exactly 17 characters, such as 1HGCM8263A0123456") }),
  readOnly: true,
  run({ vin: typed }) {
    const vin = typed.trim().toUpperCase();
    const characters = [...vin];
    if (characters.length !== VIN_LENGTH) {
      throw new Refusal(`A VIN has ${VIN_LENGTH} characters, and this one has ${characters.length}.`);
    }
    if (/[^\p{L}\p{N}]/u.test(vin)) throw new Refusal("A VIN holds only letters and digits.");
    const yearCode = [...YEAR_CODES].indexOf(characters[9] ?? "");
    return { valid: true, year: yearCode < 0 ? null : FIRST_CODED_YEAR + yearCode, ...MAKERS.get(vin.slice(0, 3)) };
  },
});
