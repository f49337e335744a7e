import { Refusal, z } from "../../../task/authoring.ts";
import { boolean, compatTool, found, optional } from "../compat/index.ts";
import { day, driverId, policyId } from "./arguments.ts";
import { idFrom, insertOnce } from "./ids.ts";
import { driverStatus, tables } from "./tables.ts";

export const policy_get_policy_drivers = compatTool({
  description:
    "List a policy's drivers, each with their status and their role: named insured, co-insured or listed driver.",
  tables,
  input: z.object({
    policy_id: policyId,
    active_only: optional(boolean()).describe("True lists only the Rated and Excluded drivers"),
  }),
  readOnly: true,
  async run({ policy_id, active_only }, { db }) {
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    const drivers = (await db.drivers.find({ policy_id }))
      .filter(({ status }) => !active_only || status !== "Removed")
      .map(({ id, name, date_of_birth, status, effective_date, is_named_insured, is_co_insured }) => {
        return { id, name, date_of_birth, status, effective_date, is_named_insured, is_co_insured };
      });
    return { drivers, driver_count: drivers.length };
  },
});

export const policy_add_driver = compatTool({
  description:
    "Put a new driver on a policy, as rated or as excluded, whichever the state's rules and the risk call for.",
  tables,
  input: z.object({
    policy_id: policyId,
    name: z.string().describe("The driver's full name, such as John Smith Jr"),
    date_of_birth: day("Date of birth", "1995-03-15"),
    license_number: optional(z.string()).describe("The license number, such as D1234567"),
    license_state: optional(z.string()).describe("The state that issued the license, such as CA"),
    relationship: z.string().describe("How the driver is related to the policyholder, such as Son"),
    status: driverStatus.describe("The driver's status on the policy, such as Rated"),
    effective_date: day("The day on which the driver is added"),
    uw_pending: optional(boolean(), false).describe("Whether an underwriting review is outstanding"),
    exclusion_form_required: optional(boolean(), false).describe("Whether an exclusion form is needed"),
  }),
  async run(driver, { db }) {
    const { policy_id, name, date_of_birth } = driver;
    found(await db.policies.get(policy_id), `policy ${policy_id}`);
    // A driver who was removed counts too.
    if (await db.drivers.first({ policy_id, name, date_of_birth })) {
      throw new Refusal(`Policy ${policy_id} already has the driver ${name}, born ${date_of_birth}.`);
    }
    const { id, status } = await insertOnce(db.drivers, {
      ...driver,
      id: idFrom("DRV-2-", [policy_id, name, date_of_birth]),
      uw_pending: driver.uw_pending ?? false,
      exclusion_form_required: driver.exclusion_form_required ?? false,
    });
    return { driver_id: id, status };
  },
});

export const policy_update_driver_status = compatTool({
  description: "Set a driver's status, to take them off the policy or to change whether they are excluded.",
  tables,
  input: z.object({
    driver_id: driverId,
    new_status: driverStatus.describe("The status to set, such as Removed"),
    effective_date: day("When the change applies"),
  }),
  async run({ driver_id, new_status: status, effective_date }, { db }) {
    found(await db.drivers.get(driver_id), `driver ${driver_id}`);
    // Unlike a vehicle's, a driver's effective date moves with every change.
    await db.drivers.update(driver_id, {
      status,
      effective_date,
      ...(status === "Removed" && { removal_date: effective_date }),
    });
    return { driver_id, status };
  },
});
