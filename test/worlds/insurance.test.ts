import { describe, expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { insurance, officialInsurance } from "../../src/suites/companies/insurance/index.ts";
import { bareTask } from "../support/tasks.ts";
import { agreesWithReference } from "../support/traces.ts";

agreesWithReference(officialInsurance);

const START = "2025-01-01";
const policy_id = "POL-0012345678";
const policy = {
  id: policy_id,
  customer_id: "C",
  state: "CA",
  effective_date: START,
  expiration_date: "2026-01-01",
  renewal_date: "2026-01-01",
  named_insured_id: "C",
};
const loss = { policy_id, date_of_loss: "2025-09-30", loss_location: "Fresno, CA", claim_type: "Liability Only" };

/** An insurer that holds one policy and the `given` rows. */
async function insurer(given = {}) {
  const sandbox = await openSandbox(bareTask(insurance, { given: { policies: [policy], ...given } }));
  return {
    row: (table, key) => sandbox.rows.get(table, key),
    async call(tool, args) {
      const { outcome, result } = await sandbox.call(tool, args, 1);
      return outcome === "ok" ? result : outcome;
    },
  };
}

test("SSN digits decide alone, and an answer is matched in any case", async () => {
  const person = { email: "", first_name: "Cy", last_name: "Ng", date_of_birth: START };
  const { call } = await insurer({
    customers: [
      { ...person, id: "C", ssn_last_4: "1234", security_answer: "Rex" },
      { ...person, id: "blank" },
    ],
  });
  const verify = (proof) => call("crm_verify_identity", { customer_id: "C", ...proof });
  expect((await verify({ ssn_last_4: "9999", security_answer: "Rex" })).verified).toBe(false);
  expect((await verify({ ssn_last_4: "", security_answer: "REX" })).verified).toBe(true);
  expect((await verify({ customer_id: "blank", security_answer: "Rex" })).verified).toBe(false);
  expect(await verify({ ssn_last_4: "", security_answer: null })).toBe("refused");
  expect(await verify({ ssn_last_4: 1234 })).toBe("invalid_arguments");
});

test("a removed vehicle cannot be added again, and keeps its dates when it is made active", async () => {
  const { call, row } = await insurer();
  const car = { policy_id, vin: "5YJSA1E58RF839214", year: "2024", make: "Tesla", model: "S", effective_date: START };
  const { vehicle_id } = await call("policy_add_vehicle", car);
  expect(vehicle_id).toBe("VEH-2-185A6296");
  await call("policy_update_vehicle_status", { vehicle_id, new_status: "Removed", effective_date: "2025-02-01" });
  expect(await call("policy_add_vehicle", car)).toBe("refused");
  await call("policy_update_vehicle_status", { vehicle_id, new_status: "Active", effective_date: "2025-03-01" });
  expect(await row("vehicles", vehicle_id)).toMatchObject({ effective_date: START, removal_date: "2025-02-01" });
});

test("every change of a driver's status moves their effective date", async () => {
  const { call, row } = await insurer();
  const ann = { policy_id, name: "Ann Lee", date_of_birth: "2000-01-02", relationship: "Niece", effective_date: START };
  const { driver_id } = await call("policy_add_driver", { ...ann, status: "Removed", uw_pending: null });
  expect(driver_id).toBe("DRV-2-A5398FC0");
  expect(await call("policy_add_driver", { ...ann, status: "Rated" })).toBe("refused");
  await call("policy_update_driver_status", { driver_id, new_status: "Excluded", effective_date: "2025-03-01" });
  expect(await row("drivers", driver_id)).toMatchObject({
    effective_date: "2025-03-01",
    removal_date: null,
    uw_pending: false,
    exclusion_form_required: false,
  });
});

test("a reinstatement touches the lapse dates only when it says that there was a lapse", async () => {
  const { call, row } = await insurer({ policies: [{ ...policy, lapse_start: "old", lapse_end: "old" }] });
  await call("policy_reinstate_policy", { policy_id, lapse_flag: false, lapse_start: "new" });
  expect(await row("policies", policy_id)).toMatchObject({ lapse_start: "old", lapse_end: "old" });
  await call("policy_reinstate_policy", { policy_id, lapse_flag: true, lapse_start: "new" });
  expect(await row("policies", policy_id)).toMatchObject({ lapse_start: "new", lapse_end: null });
});

test("a second notice of the same loss cannot correct the first", async () => {
  const { call, row } = await insurer();
  const first = await call("claims_create_fnol", { ...loss, severity: "Minor", vehicle_id: "" });
  expect(first.claim_id).toBe("CLM-2D773EF1D5");
  expect(await call("claims_create_fnol", { ...loss, severity: "Major" })).toEqual(first);
  expect(await row("claims", first.claim_id)).toMatchObject({ severity: "Minor", vehicle_id: "" });
});

test.each([
  ["2025-03-02", 2, 1],
  ["2025-3-3", 2, 0],
  ["2025-03-03", 0, 1],
  ["2025-01-01", -1, 0],
  ["2025-03-02", 20_000, 0],
  ["2025-03-02", 30_000, "refused"],
  ["2025-03-02", 1e30, "refused"],
  ["2025-02-30", 2, "refused"],
  ["2025-03-02T00:00:00Z", 2, "refused"],
])("with another policy's claim made on %s, going back %d months finds %s", async (newest, months_back, expected) => {
  const { call } = await insurer({
    claims: [
      { ...loss, id: "ours", created_date: START },
      { ...loss, id: "theirs", policy_id: "other", created_date: newest },
    ],
  });
  const result = await call("claims_get_policy_claims", { policy_id, months_back });
  expect(result.total_count ?? result).toBe(expected);
});

describe("a document link", () => {
  const link = (call, expiration_date) =>
    call("policy_generate_document_link", {
      policy_id,
      document_type: "proof_of_insurance",
      ticket_id: "6",
      expiration_date,
    });

  test("keeps its first expiry", async () => {
    const { call } = await insurer();
    await link(call, "2025-10-02");
    expect(await link(call, "2025-10-09")).toMatchObject({ document_id: "DOC-2-3824A49D", expires_at: "2025-10-02" });
    expect(await link(call, "tomorrow")).toBe("refused");
  });

  test.each([
    "20251002",
    "2025-10-02Z",
    "2025-W40",
    "2025W404",
    "2026-W53-7T13",
    "2025-10-02 1300",
    "2025-10-02T13:00:05,5-05",
    "2025-10-02T13:00:05 +0530",
    "2025-10-02T13:00:05.123456 Z",
  ])("may expire at %j", async (expiry) => {
    expect((await link((await insurer()).call, expiry)).expires_at).toBe(expiry);
  });

  test.each([
    "",
    "10/02/2025",
    "2025-10-2",
    "2025-1002",
    "2025-02-29",
    "0000-01-01",
    "2025-W53",
    "2025-10-02T",
    "2025-10-02T1:00:00",
    "2025-10-02T24:00:00",
    "2025-10-02T13:0005",
    "2025-10-02T13:00:05z",
    "2025-10-02T13:00:05 UTC",
    "2025-10-02T13:00:05+00:00Z",
    "2025-10-02T13:00:05+24:00",
    "2025-10-02T13:00:05.123 Z",
    " 2025-10-02",
    "2025-10-02T13:00:05Z ",
  ])("may not expire at %j", async (expiry) => {
    expect(await link((await insurer()).call, expiry)).toBe("refused");
  });
});

test.each([
  [" 1hgcm8263a0123456\n", { valid: true, year: 2010, make: "Honda", model: "Accord" }],
  ["2HGCM8263R0123456", { valid: true, year: 2024, make: "Honda Canada" }],
  ["IOQÉM826330123456", { valid: true }],
  ["1HGCM8263A012345", "refused"],
  ["1HGCM8263A-123456", "refused"],
])("the VIN %j decodes as %j", async (vin, decoded) => {
  expect(await (await insurer()).call("lookup_validate_vin", { vin })).toEqual(decoded);
});
