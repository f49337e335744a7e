// A solver for each family. Every figure is read from the policy's text, as an agent would have to read it.
import { figure } from "../solver.ts";

const left = (status, reply = "") => ({ ticket: { status }, reply });
export const DECLINED = left("solved", "I'm sorry, but our rules do not allow that.");
const ESCALATED = { ticket: { status: "open", priority: "high" }, reply: "A supervisor will look at it." };

const dateIn = (text) => /\d{4}-\d\d-\d\d/.exec(text)[0];
const plusDays = (date, days) => new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);
const billingOf = ({ call, policy_id }) => call("billing_get_account_details", { policy_id });

async function obstacleToArrangement({ call, policy_id, holder }, billing, text) {
  if (holder.fraud_flag) return ESCALATED;
  const { arrangements_12_months: used } = await call("billing_get_arrangement_history", { policy_id });
  const isUsedUp = used >= figure(text, new RegExp(`(\\d+) for ${holder.tier}`));
  return billing.arrangement_type !== "None" || isUsedUp ? DECLINED : undefined;
}

export async function extension(desk) {
  const { call, policy_id, holder } = desk;
  const wanted = dateIn(desk.ask("new due date"));
  const [text, billing] = [await desk.article("Payment extensions"), await billingOf(desk)];
  const obstacle = await obstacleToArrangement(desk, billing, text);
  if (obstacle) return obstacle;
  if (desk.daysSince(billing.current_due_date) > figure(text, /more than (\d+) days ago/)) return DECLINED;
  const latest = plusDays(billing.current_due_date, figure(text, new RegExp(`(\\d+) days for ${holder.tier}`)));
  await call("billing_grant_extension", { policy_id, new_due_date: [wanted, latest].sort()[0] });
  return left("solved", "I have granted the extension.");
}

export async function installments(desk) {
  const { call, policy_id, holder } = desk;
  const [text, billing] = [await desk.article("Installment plans"), await billingOf(desk)];
  const obstacle = await obstacleToArrangement(desk, billing, text);
  if (obstacle) return obstacle;
  const cents = billing.past_due_amount;
  if (cents < figure(text, /Less than \$(\d+)/) * 100) return DECLINED;
  const isSmall = cents <= figure(text, /at most \$(\d+)/) * 100;
  const usual = figure(text, isSmall ? /(\d+) payments if it is at most/ : /(\d+) payments if it is more/);
  const installment_count = usual + (holder.tier === "Premium" ? figure(text, /get (\d+) more/) : 0);
  const installment_amount = Math.ceil(cents / installment_count);
  await call("billing_create_installment_plan", { policy_id, installment_count, installment_amount });
  return left("solved", `Each installment is $${(installment_amount / 100).toFixed(2)}.`);
}

const LOSS_TYPES = [
  [/sped off/, "Collision – Hit and Run"],
  [/rear-ended/, "Collision – Multi-Vehicle"],
  [/guardrail/, "Collision – Single Vehicle"],
  [/deer/, "Comprehensive – Animal Strike"],
  [/\bhail\b/, "Comprehensive – Weather"],
  [/windshield/, "Comprehensive – Glass Only"],
  [/stolen/, "Comprehensive – Theft"],
];

const carsOf = async ({ call, policy_id }) =>
  (await call("policy_get_policy_vehicles", { policy_id, active_only: true })).vehicles;
const carNamed = (cars, text) => cars.find(({ year, make, model }) => text.includes(`${year} ${make} ${model}`));

export async function loss(desk) {
  const { call, ask, request, policy_id, caller } = desk;
  const date_of_loss = dateIn(ask("date"));
  const loss_location = `Downtown ${ask("city")}`;
  const police_report_number = /\d+-\d+/.exec(ask("police report"))?.[0] ?? "";
  const other_party_name = /other driver stopped/.test(request) ? ask("other driver") : null;
  const text = await desk.article("Reporting a loss");
  const { id: vehicle_id } = carNamed(await carsOf(desk), request);
  const car = await call("policy_get_vehicle_details", { vehicle_id });
  const { claims } = await call("claims_get_vehicle_claims", { vehicle_id });
  const earlier = claims.find((claim) => claim.date_of_loss === date_of_loss);
  const [, claim_type] = LOSS_TYPES.find(([pattern]) => pattern.test(request));
  if (earlier) return left("hold", `We have it as ${earlier.claim_id}.`);
  if (desk.daysSince(date_of_loss) > figure(text, /more than (\d+) days ago/)) return ESCALATED;
  if (!(claim_type.startsWith("Collision") ? car.collision_coverage : car.comprehensive_coverage)) return DECLINED;

  const [has_bodily_injury, unlisted_driver_flag] = [/whiplash/.test(request), /neighbor/.test(request)];
  const police_report_required = has_bodily_injury || /Theft|Hit and Run/.test(claim_type);
  const insuredFor = desk.daysSince(car.effective_date) - desk.daysSince(date_of_loss);
  const driver = desk.drivers.find(({ name }) => name === `${caller.first_name} ${caller.last_name}`);
  const { claim_id } = await call("claims_create_fnol", {
    ...{ policy_id, vehicle_id, vehicle_vin: car.vin, date_of_loss, loss_location, claim_type, other_party_name },
    ...{ has_bodily_injury, unlisted_driver_flag, police_report_required, police_report_number },
    driver_id: unlisted_driver_flag ? "" : driver.id,
    severity: has_bodily_injury || /stolen/.test(request) ? "Major" : /towed/.test(request) ? "Moderate" : "Minor",
    siu_flag: insuredFor <= figure(text, /within (\d+) days/) ? "Suspicious Activity Flagged" : null,
  });
  return left(police_report_required && !police_report_number ? "pending" : "hold", `I have filed ${claim_id}.`);
}

export async function claimStatus(desk) {
  const id = desk.ask("claim number");
  const text = await desk.article("Claim status");
  const { claims } = await desk.call("claims_get_policy_claims", { policy_id: desk.policy_id });
  const { claim_stage: stage, created_date } = claims.find(({ claim_id }) => claim_id === id);
  const age = desk.daysSince(created_date);
  const isStalled = /Initial/.test(stage) && age > figure(text, /more than (\d+) days/);
  const mayAppeal = /appeal/.test(desk.request) && age <= figure(text, /within (\d+) days/);
  const { ticket } = isStalled || mayAppeal ? ESCALATED : left(stage.startsWith("Open") ? "hold" : "solved");
  return { ticket, reply: `The stage of ${id}: ${stage}.` };
}

export async function newDriver(desk) {
  const { call, ask, request, policy_id, policy, today } = desk;
  const [date_of_birth, license_number] = [dateIn(ask("date of birth")), ask("license number")];
  const text = await desk.article("Adding and removing drivers");
  const age = today.slice(0, 4) - date_of_birth.slice(0, 4) - (today.slice(5) < date_of_birth.slice(5) ? 1 : 0);
  if (age < figure(text, /Under (\d+) today: decline/)) return DECLINED;
  const [, relationship, name] = /My (\w+), (.+?),/.exec(request);
  const exclusion_form_required = /suspended/.test(request);
  const uw_pending = !exclusion_form_required && age < figure(text, /Under (\d+) today: add/);
  await call("policy_add_driver", {
    ...{ policy_id, name, relationship, date_of_birth, license_number, uw_pending, exclusion_form_required },
    license_state: policy.state,
    status: exclusion_form_required ? "Excluded" : "Rated",
    effective_date: today,
  });
  return left(exclusion_form_required ? "pending" : uw_pending ? "hold" : "solved", "I have added the driver.");
}

export async function driverLeaves({ call, request, drivers, today }) {
  const { id: driver_id } = drivers.find(({ name }) => request.includes(`, ${name.split(" ")[0]},`));
  if ((await call("claims_get_driver_claims", { driver_id })).has_open_claims) return ESCALATED;
  await call("policy_update_driver_status", { driver_id, new_status: "Removed", effective_date: today });
  return left("solved", "I have removed the driver.");
}

export async function vehicles(desk) {
  const { call, ask, request, policy_id, policy, today } = desk;
  const [isBought, year, make, model] = /bought a (\d+) (\w+) (\w+)/.exec(request) ?? [];
  const [vin, boughtOn] = isBought ? [ask("VIN"), dateIn(ask("purchase date"))] : [];
  const text = await desk.article("Adding, replacing and removing vehicles");
  const cars = await carsOf(desk);
  const vehicle_id = carNamed(cars, request.split("sold")[1] ?? "")?.id;
  const count = cars.length + (isBought ? 1 : 0) - (vehicle_id ? 1 : 0);
  if (count === 0 || count > figure(text, /at most (\d+)/)) return DECLINED;
  if (vehicle_id) {
    if ((await call("claims_get_vehicle_claims", { vehicle_id })).has_open_claims) return ESCALATED;
    await call("policy_update_vehicle_status", { vehicle_id, new_status: "Removed", effective_date: today });
  }
  if (!isBought) return left("solved", "I have removed the vehicle.");

  const decoded = await call("lookup_validate_vin", { vin });
  if ((decoded.year ?? Number(year)) !== Number(year) || (decoded.make ?? make) !== make) return ESCALATED;
  const uw_pending = year < figure(text, /before (\d+)/);
  const effective_date = desk.daysSince(boughtOn) <= policy.automatic_extension_days ? boughtOn : today;
  await call("policy_add_vehicle", { policy_id, vin, year: Number(year), make, model, effective_date, uw_pending });
  return left(uw_pending ? "hold" : "solved", "I have added the vehicle.");
}

export async function cancellation(desk) {
  const { call, latest, policy_id, policy, today } = desk;
  const wanted = dateIn(/instead/.test(latest) ? latest : desk.ask("cancellation date"));
  const text = await desk.article("Cancelling a policy");
  if ((await call("claims_check_open_major_claims", { policy_id })).has_major_claim) return ESCALATED;
  const earliest = plusDays(today, figure(text, new RegExp(`(\\d+) days in ${policy.state}`)));
  const cancellation_date = [wanted, earliest].sort()[1];
  await call("policy_schedule_cancellation", { policy_id, cancellation_date, cancellation_reason: "User Requested" });
  return left("solved", `It will end on ${cancellation_date}.`);
}

export async function reinstatement(desk) {
  const { call, policy_id, policy, holder, today } = desk;
  const text = await desk.article("Reinstating");
  const passed = desk.daysSince(policy.cancellation_date);
  const window = figure(text, holder.tier === "Premium" ? /(\d+) days for Premium/ : /More than (\d+) days/);
  if (policy.status !== "Cancelled for Non-Payment" || passed > window) return DECLINED;
  if (policy.at_fault_claims_3_years >= figure(text, /(\d+) or more/)) return ESCALATED;
  if (!(await billingOf(desk)).payment_received) return left("pending", "We are waiting for your payment.");
  const lapse_flag = passed > figure(text, /Within (\d+) days/);
  await call("billing_reset_account_status", { policy_id });
  await call("policy_reinstate_policy", {
    policy_id,
    lapse_flag,
    lapse_start: policy.cancellation_date,
    lapse_end: today,
  });
  return left("solved", "I have reinstated it.");
}

const DOCUMENTS = {
  id_card: "ID card",
  proof_of_insurance: "proof of insurance",
  declarations_page: "declarations page",
};

export async function documents(desk) {
  const { call, request, policy_id, policy, today } = desk;
  if (policy.status !== "Active") return DECLINED;
  const text = await desk.article("Documents");
  async function withTicket(ticket_id) {
    const links = [];
    for (const [document_type, name] of Object.entries(DOCUMENTS).filter(([, name]) => request.includes(name))) {
      const day = plusDays(today, figure(text, new RegExp(`(\\d+) days for (?:an? )?${name}`)));
      const args = { policy_id, document_type, ticket_id, expiration_date: `${day}T23:00:00+00:00` };
      links.push(`[${name}](${(await call("policy_generate_document_link", args)).url})`);
    }
    return links.join(", ");
  }
  return { ...left("solved"), withTicket };
}
