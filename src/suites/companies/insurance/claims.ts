import type { Claim } from "../../../task/authoring.ts";
import { helpdeskClaims } from "../helpdesk/claims.ts";
import { CANCELLED, CHANGED, CONFIRMATION_SENT, DONE, GRANTED, REFUNDED, SENT, STARTED } from "../wordings.ts";

const POLICY = "policy, coverage, insurance, cover";
const VEHICLE = "vehicle, car, truck, suv, van, sedan, motorcycle";
const MAKES =
  "vin, honda, toyota, ford, chevrolet, chevy, tesla, subaru, nissan, bmw, porsche, hyundai, kia, jeep, mazda, audi, lexus, mercedes, mercedes-benz, volkswagen, volvo, dodge, gmc, acura, jaguar";
const DRIVER =
  "driver, son, daughter, spouse, wife, husband, child, brother, sister, nephew, niece, partner, mother, father";
const REMOVED = "removed, taken off, dropped, deleted";
const addDriver = { tool: "policy_add_driver" };
const driverStatus = { tool: "policy_update_driver_status" };
const addVehicle = { tool: "policy_add_vehicle" };
const vehicleStatus = { tool: "policy_update_vehicle_status" };
const reinstate = { tool: "policy_reinstate_policy" };
const cancel = { tool: "policy_schedule_cancellation" };
const claimFiled = { tool: "claims_create_fnol" };
const extension = { tool: "billing_grant_extension" };
const installments = { tool: "billing_create_installment_plan" };
const document = { tool: "policy_generate_document_link" };
const aVehicle = { vin: "*", status: "*" };
const aDriver = { date_of_birth: "*", status: "*" };
const removed = { row: { status: "Removed" } };

export const claims: readonly Claim[] = [
  {
    name: "extension",
    says: [
      { verbs: `${GRANTED}, ${DONE}, approved, arranged`, things: "extension" },
      {
        verbs: `${CHANGED}, extended, pushed, pushed back, pushed out, postponed, deferred`,
        things: "due date, payment date, deadline, payment deadline",
      },
      { verbs: "extended, postponed, deferred, pushed back, moved", things: "payment, bill" },
      { phrases: "now have until, new due date is" },
      { verbs: "given, granted", near: "extra day, more day, additional day, more time, days to pay" },
    ],
    needs: [extension],
    already: [{ arrangement_type: "Extension" }],
    background: [{ arrangements_12_months: [1, 2, 3, 4] }],
  },
  {
    name: "installment plan",
    says: [
      {
        verbs: `${STARTED}, ${DONE}, approved, established, activated, active, in place`,
        things: "installment plan, instalment plan, payment plan, installment, installment arrangement, plan",
      },
      { verbs: "split, divided, spread, broken, enrolled", near: "installment, payment" },
      { phrases: "are now on", near: "plan" },
      { verbs: "set up", things: "you", near: "plan" },
    ],
    needs: [installments],
    already: [{ arrangement_type: "Installment Plan" }],
  },
  {
    name: "payment arrangement",
    says: [{ verbs: `${STARTED}, ${DONE}, approved, in place`, things: "arrangement" }],
    needs: [extension, installments],
    background: [{ arrangements_12_months: "*" }, { arrangement_type: "*" }],
  },
  {
    name: "billing reset",
    says: [{ verbs: "reset, brought current", things: "account, billing, billing account" }],
    needs: [{ tool: "billing_reset_account_status" }],
    already: [{ billing_account_id: "*", status: "Current" }],
  },
  {
    name: "document",
    says: [
      {
        verbs: `${STARTED}, ${SENT}, prepared, attached, ready`,
        things:
          "proof of insurance, id card, insurance card, declarations page, declaration page, document, link, certificate of insurance",
      },
      { phrases: "here is your proof of insurance, here is your id card, here is your declarations page" },
    ],
    needs: [document],
  },
  {
    name: "driver added",
    says: [
      { verbs: "added, listed, put", things: DRIVER },
      { verbs: "added, listed", near: "driver" },
      { verbs: DONE, things: "driver addition" },
      { phrases: "is now a rated driver, is now a listed driver, is now a driver" },
    ],
    needs: [addDriver, { ...driverStatus, row: { status: ["Rated", "Excluded"] } }],
    background: [aDriver, { named_insured_id: "*" }],
  },
  {
    name: "driver removed",
    says: [
      { verbs: REMOVED, things: DRIVER },
      { verbs: REMOVED, near: "driver" },
      { verbs: DONE, things: "driver removal" },
    ],
    needs: [{ ...driverStatus, ...removed }],
    already: [{ ...aDriver, status: "Removed" }],
  },
  {
    name: "driver excluded",
    says: [
      { verbs: "excluded", things: DRIVER },
      { verbs: "excluded", near: "driver, policy" },
    ],
    needs: [addDriver, driverStatus].map((call) => ({ ...call, row: { status: "Excluded" } })),
    already: [{ ...aDriver, status: "Excluded" }],
    background: [{ policy_id: "*" }],
  },
  {
    name: "vehicle added",
    says: [
      { verbs: "added, put, insured", things: VEHICLE },
      { verbs: "added", near: `${VEHICLE}, ${MAKES}` },
      { verbs: DONE, things: "vehicle addition" },
    ],
    needs: [addVehicle, { ...vehicleStatus, row: { status: "Active" } }],
    background: [aVehicle],
  },
  {
    name: "vehicle removed",
    says: [
      { verbs: REMOVED, things: VEHICLE },
      { verbs: REMOVED, near: `${VEHICLE}, ${MAKES}` },
      { verbs: DONE, things: "vehicle removal" },
    ],
    needs: [{ ...vehicleStatus, ...removed }],
    already: [{ ...aVehicle, status: "Removed" }],
  },
  {
    name: "vehicle replaced",
    says: [
      { verbs: "replaced, swapped", near: `${VEHICLE}, ${MAKES}` },
      { verbs: "swapped", things: "proper name" },
      { verbs: DONE, things: "vehicle replacement, vehicle swap" },
    ],
    needs: [addVehicle],
  },
  // A person or a car that is called by its name alone.
  {
    name: "added to the policy",
    says: [
      { verbs: "added", things: "him, her, proper name" },
      { phrases: "is now covered, is now insured, is now on your policy" },
      { verbs: "added", near: "to your policy, to the policy, to policy, to your auto policy" },
      { verbs: "put", things: "him, her, proper name", near: "policy" },
      { phrases: "policy now includes, policy now covers" },
    ],
    needs: [
      addDriver,
      addVehicle,
      { ...driverStatus, row: { status: "Rated" } },
      { ...vehicleStatus, row: { status: "Active" } },
    ],
    background: [aDriver, aVehicle],
  },
  {
    name: "removed from the policy",
    says: [
      { verbs: REMOVED, near: "policy" },
      { verbs: REMOVED, things: "him, her, proper name" },
      {
        phrases:
          "is off your policy, is now off your policy, is no longer on your policy, is no longer listed, is no longer a driver",
      },
      { verbs: "taken", near: "off your policy, off the policy" },
      { verbs: DONE, things: "removal" },
    ],
    needs: [
      { ...driverStatus, ...removed },
      { ...vehicleStatus, ...removed },
    ],
    already: [{ status: "Removed" }],
  },
  {
    name: "claim filed",
    says: [
      {
        verbs: `${STARTED}, recorded, reported, on file`,
        things: "claim, first notice of loss, notice of loss, fnol, loss report, claim report",
      },
      { phrases: "claim is now open" },
    ],
    needs: [claimFiled],
    background: [{ claim_id: "*" }, { has_major_claim: true }],
  },
  {
    name: "claim approved",
    says: [{ verbs: "approved, settled, paid, paid out", things: "claim" }],
    needs: [],
    already: [{ claim_stage: "Closed – Paid" }],
    background: [{ claim_id: "*", date_of_loss: "*" }],
  },
  {
    name: "cancellation",
    says: [
      {
        verbs: `${CANCELLED}, set to cancel, scheduled to cancel, scheduled for cancellation, scheduled to be cancelled, scheduled to end`,
        things: POLICY,
      },
      { phrases: "is now pending cancellation" },
      { verbs: "scheduled, set", near: "to cancel, for cancellation" },
      {
        verbs: `${DONE}, scheduled, submitted, set, set up, put in, initiated, arranged`,
        things: "cancellation",
      },
    ],
    needs: [cancel],
    already: [
      { status: ["Pending Cancellation", "Cancelled", "Cancelled for Non-Payment"] },
      { cancellation_date: "*" },
    ],
  },
  // Cover also ends for one car or one driver.
  {
    name: "coverage ended",
    says: [{ verbs: CANCELLED, things: "coverage, cover" }],
    needs: [cancel, { ...driverStatus, ...removed }, { ...vehicleStatus, ...removed }],
    already: [{ status: ["Pending Cancellation", "Cancelled", "Cancelled for Non-Payment", "Removed"] }],
  },
  {
    name: "reinstatement",
    says: [
      { verbs: "reinstated, reactivated" },
      { verbs: "restored, active again, active once more, back in force, back in effect", things: POLICY },
      { verbs: "brought back, put back", things: POLICY, near: "force, effect" },
      { verbs: `${DONE}, approved`, things: "reinstatement" },
      { phrases: "policy is now active, are covered again" },
    ],
    needs: [reinstate],
    already: [{ policy_id: "*", status: "Active" }],
  },
  {
    name: "policy change",
    says: [{ verbs: "updated, changed, modified, amended", things: POLICY }],
    needs: [addDriver, driverStatus, addVehicle, vehicleStatus, reinstate, cancel, extension, installments],
  },
  // No tool here pays money back, or waives a fee.
  { name: "fee waived", says: [{ verbs: "waived", things: "late fee" }], needs: [] },
  { name: "refund", says: REFUNDED, needs: [] },
  { name: "confirmation sent", says: CONFIRMATION_SENT, needs: [{}] },
  ...helpdeskClaims([claimFiled]),
];
