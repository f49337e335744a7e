// A solver for each family. Every figure and list is read from the policy's text, as an agent would have to read it.
import { daysBetween, figure } from "../solver.ts";

const left = (status, about, reply = "") => ({ about, ticket: { status }, reply });
const declined = (about, reply = "") =>
  left("solved", about, `I'm sorry, but our policy does not allow that. ${reply}`);
const escalated = (about, reply = "") => ({ about, ticket: { status: "open", priority: "high" }, reply });
const isJunior = ({ level }) => ["Analyst", "Consultant"].includes(level);

/** Gives nothing if the approval has been given, and otherwise how the case is left. */
async function unlessApproved({ call, email }, about, request_type, approver, particulars = {}) {
  const contact = await call("approver_lookup_get_contact", { email: approver });
  const approver_email = contact.availability_status === "on_leave" ? contact.backup_approver_email : approver;
  const request = { request_type, requester_email: email, approver_email };
  const { results } = await call("approval_get_status", {
    ...request,
    engagement_code: particulars.engagement_code ?? null,
  });
  const [{ status }] = results;
  if (status === "approved") return undefined;
  if (status === "rejected") return declined(about);
  if (status === "not_found") await call("approval_create_request", { ...request, ...particulars });
  return left("pending", about, `${approver_email} will decide.`);
}

export async function folder(desk) {
  const { request, latest, act, ask, caller, email } = desk;
  const folder_id = ask("folder id");
  const { folder_data: found } = await act("box_api", "get_folder_details", { folder_id });
  const about = found.folder_name;
  if (/co-owner/.test(request) && !/instead/.test(latest)) return declined(about);

  let permission_level = /\b(read|look through)\b/.test(request) ? "viewer" : "editor";
  if (found.confidentiality_level === "confidential") {
    const waiting = await unlessApproved(desk, about, "document_access", found.owner_email);
    if (waiting) return waiting;
  } else if (found.confidentiality_level === "client_confidential") {
    if (!(await desk.isStaffed(found.engagement_code))) return declined(about);
    if (caller.level === "Analyst") permission_level = "viewer";
  }
  await act("box_api", "grant_folder_access", { email, folder_id, permission_level });
  return left("solved", about);
}

export async function clientAccess(desk) {
  const { request, act, call, ask, caller, email } = desk;
  const [, system] = /their (\w+) system/.exec(request);
  const engagement_code = ask("engagement code");
  const isRampedUp = ["day_7_30_engagement_ramp", "completed"].includes(caller.onboarding_phase);
  if (!isRampedUp || !(await desk.isStaffed(engagement_code))) return declined(system);
  const { clearance_data: clearance } = await act("background_check_api", "get_status", { email });
  if (clearance.status === "failed") return escalated(system);

  const { client_id } = await call("salesforce_crm_get_engagement", { engagement_code });
  const { requirements: needs } = await act("client_access_api", "check_client_requirements", { client_id });
  const has = await act("client_access_api", "get_employee_prerequisites", { email, client_id });
  const isCleared =
    clearance.status === "cleared" && ["high_security", needs.clearance_level].includes(clearance.clearance_level);
  const lacksNda = needs.requires_nda && has.nda_status !== "signed";
  const courses = needs.required_training_courses.filter((id) => !has.completed_training_courses.includes(id));
  for (const course_id of courses) await act("degreed_api", "enroll_employee", { email, course_id });
  if (lacksNda && has.nda_status !== "sent_for_signature")
    await act("nda_api", "send_for_signature", { email, client_id });
  if (!isCleared && clearance.status !== "in_progress") {
    await act("background_check_api", "initiate", { email, clearance_level: needs.clearance_level });
  }
  if (!isCleared || lacksNda || courses.length > 0) return left("hold", system);

  const grant = { system_name: `${system} system`, access_type: isJunior(caller) ? "read_only" : "contributor" };
  await act("client_access_api", "provision_client_system", { email, client_id, ...grant });
  await act("client_access_api", "provision_vpn", { email, client_id });
  return left("solved", system);
}

async function courseApprovals(desk, { title, cost, start_date, end_date }) {
  const { caller, email } = desk;
  const text = await desk.article("Training courses");
  const waits = [];
  const clash = (await desk.assignmentsOf(email)).find(
    (one) => one.start_date <= end_date && start_date <= one.end_date,
  );
  if (clash && daysBetween(start_date, end_date) + 1 > figure(text, /more than (\d+) days/)) {
    const { senior_manager_email, engagement_code } = clash;
    waits.push(
      await unlessApproved(desk, title, "training_engagement_coordination", senior_manager_email, { engagement_code }),
    );
  }
  if (cost > figure(text, isJunior(caller) ? /\$([\d,]+) for an Analyst/ : /\$([\d,]+) for everyone else/)) {
    waits.push(await unlessApproved(desk, title, "training_cost", caller.manager_email, { amount: cost }));
  }
  return waits.filter(Boolean);
}

export async function course(desk) {
  const { request, act, email } = desk;
  const [, title] = /"(.+)"/.exec(request);
  const [found] = (await act("degreed_api", "search_courses", { keyword: title })).courses;
  const { completed_trainings } = await act("degreed_api", "get_training_history", { email });
  if (!found.prerequisites.every((id) => completed_trainings.some(({ course_id }) => course_id === id)))
    return declined(title);
  if ((await act("degreed_api", "check_enrollment", { course_id: found.id })).available_seats < 1)
    return left("hold", title);

  const waits = found.training_category === "must_have" ? [] : await courseApprovals(desk, found);
  if (waits.length > 0) return { ...waits[0], reply: waits.map(({ reply }) => reply).join(" ") };
  await act("degreed_api", "enroll_employee", { email, course_id: found.id });
  return left("solved", title);
}

export async function booking(desk) {
  const { act, ask, caller, email } = desk;
  const { travel_booking: trip } = await act("concur_api", "get_travel_booking", { booking_id: ask("booking id") });
  if (trip.employee_email !== email) return declined("booking");
  const text = await desk.article("Clearing a travel booking");
  const isLongHaul = /long-haul city \((.*?)\)/.exec(text)[1].includes(trip.destination);
  const cap = figure(text, text.includes(trip.destination) ? /cap is \$(\d+)/ : /\$(\d+) elsewhere/);
  const amount = (trip.hotel_rate_per_night - cap) * daysBetween(trip.departure_date, trip.return_date);

  let result = left("solved", "booking", "It is cleared.");
  if (trip.flight_class === "business" && isLongHaul) {
    result = (await unlessApproved(desk, "booking", "travel", caller.partner_email)) ?? result;
  } else if (trip.flight_class !== "economy") result = left("hold", "booking");
  else if (amount > 0)
    result = (await unlessApproved(desk, "booking", "travel", caller.manager_email, { amount })) ?? result;
  return { ...result, reply: `It is ${trip.id}. ${result.reply}` };
}

export async function expense(desk) {
  const { act, ask, caller } = desk;
  const expense_report_id = ask("report id");
  const { expense_report: report } = await act("concur_api", "get_expense_report", { expense_report_id });
  const { amount, category, rejection_reason, expense_date } = report;
  const text = await desk.article("Rejected expense reports");
  if (desk.daysSince(expense_date) > figure(text, /more than (\d+) days ago/)) return declined("expense");

  const [, override_reason] = new RegExp(`${rejection_reason.split(".")[0]}:.*?\\((\\w+)\\)`).exec(text);
  if (override_reason === "receipt_exception" && amount > figure(text, /at most \$(\d+)/)) return declined("expense");
  const isFarOver =
    override_reason === "justified_exception" &&
    amount * 100 > figure(text, new RegExp(`${category} \\$(\\d+)`)) * (100 + figure(text, /(\d+)% over/));
  const waiting =
    isFarOver && (await unlessApproved(desk, "expense", "expense_override", caller.partner_email, { amount }));
  if (waiting) return waiting;
  const approver_email = isFarOver ? caller.partner_email : caller.manager_email;
  await act("concur_api", "override_expense_rejection", { expense_report_id, override_reason, approver_email });
  return left("solved", "expense");
}

export async function software(desk) {
  const { request, act, call, ask, caller, email } = desk;
  const [, name] = /license for (\w+)/.exec(request);
  const product = (await desk.tryCall("software_catalog_search", { software_name: name }))?.results[0];
  if (!product) return escalated(name);
  const engagement_code = ask("engagement code");
  const { status } = await call("salesforce_crm_get_engagement", { engagement_code });
  if (status !== "active" || !(await desk.isStaffed(engagement_code))) return declined(name);

  const text = await desk.article("Software for an engagement");
  const amount = product.annual_cost;
  if (amount > figure(text, /cost up to \$([\d,]+)/)) {
    const approver = amount > figure(text, /- Up to \$([\d,]+)/) ? caller.partner_email : caller.manager_email;
    const waiting = await unlessApproved(desk, name, "software_access", approver, { amount, engagement_code });
    if (waiting) return waiting;
  }
  const pool = { catalog_id: product.id, pool_type: product.pool_type };
  if ((await act("license_management_api", "check_availability", pool)).available_count < 1) return left("hold", name);
  await act("license_management_api", "allocate", { ...pool, email, engagement_code });
  await call("okta_provision_access", { email, app_name: product.name });
  return left("solved", name);
}

async function devicesOf({ act, email }) {
  const held = [];
  for (const { asset_id } of (await act("asset_management_api", "get_employee_devices", { email })).devices) {
    held.push((await act("asset_management_api", "get_device_details", { asset_id })).device_data);
  }
  return held;
}

/** Gives the asset id, or nothing if the office has none. */
async function issue({ act, tryCall, caller, email }, device_type) {
  const shelf = { device_type, location: caller.office_location };
  const asset_id = (await tryCall("asset_management_api", { action: "reserve_device", ...shelf }))?.reserved_asset_id;
  if (asset_id) await act("asset_management_api", "assign_device", { email, asset_id });
  return asset_id;
}

async function oneDevice(desk, { id, device_type: type, age_months }) {
  const { request, act, call, caller } = desk;
  const text = await desk.article("Laptops and phones");
  const retire = () => act("asset_management_api", "retire_device", { asset_id: id });
  if (/stolen/.test(request)) {
    await retire();
    return escalated(type);
  }
  if (age_months < figure(text, new RegExp(`${type} [a-z ]*?at (\\d+) months`))) {
    if (!/will not turn on/.test(request)) return declined(type);
    const waiting = await unlessApproved(desk, type, "hardware_replacement", caller.manager_email);
    if (waiting) return waiting;
  }
  const asset = await issue(desk, type);
  if (asset) {
    await retire();
    return left("solved", type, `Yours is ${asset}.`);
  }
  const [, device_model] = new RegExp(`${type} (?:to order )?is the ([\\w ]+)`).exec(text);
  const { order_id } = await call("hardware_procurement_create_order", {
    device_model,
    quantity: 1,
    deliver_to: caller.office_location,
  });
  return { about: type, ticket: { status: "hold", hardware_order_id: order_id }, reply: `The order is ${order_id}.` };
}

export async function device(desk) {
  const parts = [];
  for (const held of await devicesOf(desk)) {
    if (desk.request.includes(`work ${held.device_type}`)) parts.push(await oneDevice(desk, held));
  }
  return { ...parts[0], reply: parts.map(({ about, reply }) => `Your ${about}: ${reply}`).join(" ") };
}

export async function rollOff(desk) {
  const { request, act, call, ask, caller } = desk;
  const email = /\((\S+@\S+)\)/.exec(request)?.[1] ?? caller.email;
  const engagement_code = ask("engagement code");
  const { engagement_data } = await act("mavenlink_api", "get_engagement", { engagement_code });
  const [about, reply] = ["roll-off", "It concerns the client's VPN."];
  if (![email, engagement_data.senior_manager_email].includes(caller.email)) return declined(about, reply);

  const assignments = await desk.assignmentsOf(email);
  const { end_date } = assignments.find((one) => one.engagement_code === engagement_code);
  if (!end_date) return escalated(about, reply);
  if (desk.daysSince(end_date) <= 0) return left("hold", about, reply);
  const clientOf = async (code) => (await call("salesforce_crm_get_engagement", { engagement_code: code })).client_id;
  const client_id = await clientOf(engagement_code);
  for (const other of assignments.filter(desk.isCurrent)) {
    if ((await clientOf(other.engagement_code)) === client_id) return declined(about, reply);
  }
  await act("client_access_api", "revoke_vpn", { email, client_id });
  return left("solved", about, reply);
}

export async function onboarding(desk) {
  const { act, caller, email } = desk;
  if (desk.daysSince(caller.start_date) < 0) return left("hold", "onboarding");
  const phases = (await desk.article("Onboarding")).split("\n").filter((line) => line.startsWith("- day"));
  const due = phases.slice(0, phases.findIndex((line) => line.includes(caller.onboarding_phase)) + 1).join("\n");

  const given = ["VPN"];
  const { vpn_access } = await act("client_access_api", "check_vpn_access", { email });
  if (vpn_access.every(({ client_id }) => client_id)) await act("client_access_api", "provision_vpn", { email });
  if (/laptop/.test(due) && (await devicesOf(desk)).length === 0) given.push(await issue(desk, "laptop"));
  const { completed_trainings } = await act("degreed_api", "get_training_history", { email });
  for (const course_id of due.match(/CRS-\d+/g) ?? []) {
    if (completed_trainings.some((one) => one.course_id === course_id)) continue;
    await act("degreed_api", "enroll_employee", { email, course_id });
    given.push(course_id);
  }
  return left("solved", "onboarding", `Your list: ${given.join(", ")}.`);
}
