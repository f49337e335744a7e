// A solver for each family. Every figure and list is read from the policy's text, as an agent would have to read it.
import { figure } from "../solver.ts";

const left = (status, about, reply = "") => ({ about, ticket: { status }, reply });
export const declined = (about) => left("solved", about, "I'm sorry, but our policy does not allow that.");
const escalated = (about) => ({ about, ticket: { status: "open", priority: "high", owner: "it_sec_team" } });

/** The applications that a text lists as "Name (level)". */
const appsIn = (text) =>
  [...text.matchAll(/(?:- |[:,] |and |^)([A-Z][\w ]+?) \((\w+)\)/gm)].map(([, name, level]) => ({ name, level }));

const holds = async ({ call }, { email }, app_name) =>
  (await call("okta_api_check_access", { email, app_name })).has_access;
const revoke = ({ call }, { email }, app_name) => call("okta_api_revoke_access", { email, app_name });
const secure = ({ call }, { email }, operation, more = {}) =>
  call("okta_security_api_execute_action", { email, operation, ticket_id: "TCK-1", ...more });

function grant({ call }, person, { name, level }, lastDay = person.contract_end_date) {
  const expiry = lastDay && { is_temporary: true, access_expiry_date: `${lastDay}T23:59:00+00:00` };
  return call("okta_api_provision_access", { email: person.email, app_name: name, access_level: level, ...expiry });
}

async function askApproval({ call, caller, manager }, department, request_type, about) {
  const first = department
    ? (await call("approver_lookup_api_get_approver_contact", { required_approver: department })).contact_email
    : manager.email;
  const { backup_approver_email } = await call("approver_lookup_api_get_contact_details", { email: first });
  const approver_email = backup_approver_email ?? first;
  const request = { request_type, requester_email: caller.email, approver_email, details: about, urgency: "urgent" };
  await call("approval_api_create_request", request);
  return left("pending", about, `${approver_email} will decide.`);
}

export async function access(desk) {
  const { request, latest, caller, colleague, call, ask, daysSince } = desk;
  const text = await desk.article("Access to applications");
  const apps = appsIn(text).filter(({ name }) => request.includes(name));
  const [app] = apps.toSorted((a, b) => request.indexOf(a.name) - request.indexOf(b.name));
  const line = text.split("\n").find((one) => one.includes(`${app.name} (`));
  const wantsAdmin = /admin/.test(request) && !/instead/.test(latest);
  if (colleague || wantsAdmin || caller.employment_status === "on_leave") return declined(app.name);
  if (await holds(desk, caller, app.name)) return left("solved", app.name);

  if (line.startsWith("- Restricted")) {
    const isNew = daysSince(caller.start_date) < figure(text, /fewer than (\d+) days/);
    if (caller.is_contractor || isNew) return declined(app.name);
    const askSecurity = () => askApproval(desk, "it_security", "access_request", app.name);
    if (!/approval request/.test(request)) return askSecurity();

    const earlier = await call("approval_api_check_status", { approval_request_id: ask("approval id") });
    if (earlier.status === "pending") return left("pending", app.name);
    if (earlier.status === "rejected" || !earlier.approver_feedback.includes(` ${caller.email}`))
      return declined(app.name);
    const validDays = figure(await desk.article("Approvals and approvers"), /more than (\d+) days ago/);
    if (daysSince(earlier.decided_at) > validDays) return askSecurity();
  } else if (!line.includes("everyone") && !line.includes(` ${caller.department}`)) {
    return askApproval(desk, undefined, "access_request", app.name);
  }
  for (const one of apps) await grant(desk, caller, one);
  return left("solved", app.name, `You can use ${apps.map(({ name }) => name).join(" and ")}.`);
}

export async function revocation(desk) {
  const { request, caller, colleague = caller } = desk;
  const apps = appsIn(await desk.article("Access to applications")).filter(({ name }) => request.includes(name));
  for (const { name } of apps) {
    await revoke(desk, colleague, name);
    if (/read-only/.test(request)) await grant(desk, colleague, { name, level: "read_only" });
  }
  return left("solved", apps[0].name, `That covers ${apps.map(({ name }) => name).join(" and ")}.`);
}

const devicesOf = async ({ call }, { email }) =>
  (await call("asset_management_api_get_employee_devices", { email })).devices;

function laptopType(text, { department, level }) {
  const isPremium = department === "product_engineering" && level >= figure(text, /level (\d+) or above/);
  return isPremium ? "laptop_premium" : "laptop_standard";
}

/** Gives the asset id, or nothing if the shelf is empty. */
async function assignFromStock({ call }, { email, office_location }, device_type) {
  const warehouse_location = office_location === "remote" ? "remote_ship" : office_location;
  const { asset_ids } = await call("asset_management_api_check_inventory", { device_type, warehouse_location });
  const asset_id = asset_ids.at(-1)?.asset_id;
  if (asset_id) await call("asset_management_api_assign_device", { asset_id, email });
  return asset_id;
}

export async function hardware(desk) {
  const { request, caller, call } = desk;
  const text = await desk.article("Laptops and other hardware");
  const [kind] = /laptop|monitor|headset/.exec(request);
  const held = (await devicesOf(desk, caller)).filter(({ device_type }) => device_type.startsWith(kind));
  const isLaptop = kind === "laptop";
  const isDue = isLaptop
    ? held[0].condition === "poor" || held[0].age_months >= figure(text, /at least (\d+) months/)
    : held.length < (kind === "monitor" ? figure(text, /hold (\d+) monitors/) : 1);
  if (!isDue) return declined(kind);

  const device_type = isLaptop ? laptopType(text, caller) : kind;
  const asset = await assignFromStock(desk, caller, device_type);
  if (asset && isLaptop) await call("asset_management_api_retire_device", { asset_id: held[0].asset_id });
  if (asset) return left("solved", kind, `Yours is ${asset}.`);

  const entry = (name) => new RegExp(`\\b${name}: ([^;.]+)`).exec(text)[1];
  await call("hardware_procurement_api_create_order", {
    device_type,
    device_model: entry(device_type),
    quantity: 1,
    expected_delivery_date: desk.inDays(figure(text, isLaptop ? /expected (\d+)/ : /(\d+) for anything else/)),
    ship_to_location: `${caller.full_name}, ${caller.remote_delivery_address ?? entry(caller.office_location)}`,
    requester_email: caller.email,
  });
  return left("hold", kind);
}

async function oneLicense(desk, text, software_name) {
  const { caller, call } = desk;
  const cost = (await call("license_management_api_check_license_type", { software_name })).annual_cost_per_license;
  if (cost > figure(text, /- Up to \$([\d,]+)/)) {
    if (caller.is_contractor) return declined(software_name);
    const department = cost > figure(text, /employee, up to \$([\d,]+)/) ? "finance_accounting" : undefined;
    return askApproval(desk, department, "license_purchase", software_name);
  }
  const { available_licenses } = await call("license_management_api_check_availability", { software_name });
  if (available_licenses === 0) return left("hold", software_name);
  await call("license_management_api_allocate_license", { software_name, email: caller.email });
  return left("solved", software_name);
}

export async function license(desk) {
  const text = await desk.article("Software licenses");
  const parts = [];
  for (const software_name of new Set(desk.request.match(/[A-Z][a-z]{6,}/g))) {
    const isProduct = await desk.tryCall("license_management_api_check_license_type", { software_name });
    if (isProduct) parts.push(await oneLicense(desk, text, software_name));
  }
  const waiting = parts.find(({ ticket }) => ticket.status !== "solved") ?? parts[0];
  return { ...waiting, reply: parts.map(({ about, reply }) => `${about}. ${reply}`).join(" ") };
}

export async function incident(desk) {
  const { caller, manager, call, ask } = desk;
  const text = await desk.article("Emergency access");
  const [app] = appsIn(text);
  const id = ask("incident id");
  const found = (await call("security_api_verify_incident", {})).incidents.find(
    ({ incident_id }) => incident_id === id,
  );
  if (!found?.is_active || text.includes(found.severity)) return declined(app.name);
  if (caller.is_contractor || !text.includes(caller.department)) return declined(app.name);
  if (caller.level < figure(text, /below level (\d+)/)) return escalated(app.name);

  const alert = { notification_type: "post_facto_manager_alert", subject: id, body: app.name, priority: "urgent" };
  await call("email_notification_api_send_notification", { recipient_email: manager.email, ...alert });
  await grant(desk, caller, app, desk.inDays(figure(text, /(\d+) day after today/)));
  return left("solved", app.name);
}

export async function signIn(desk) {
  const { request, caller, colleague, ask } = desk;
  if (colleague) return declined("sign-in");
  const text = await desk.article("Sign-in problems");
  const run = (operation, more) => secure(desk, caller, operation, more);
  const reply = "That concerns your account, its password and MFA.";
  if (/fake/.test(request)) {
    await run("force_password_reset");
    await run("invalidate_all_sessions");
    return { ...escalated("sign-in"), reply };
  }
  const mfa_device_id = /old phone/.test(request) && ask("device id");
  const isAtHome = /at home/.test(request);
  const byVideo = mfa_device_id || isAtHome || caller.level >= figure(text, /level (\d+) or above/);
  await run(byVideo ? "send_verification_video_call" : "send_verification_sms");
  if (mfa_device_id) {
    await run("send_mfa_enrollment_link");
    await run("remove_mfa_device", { mfa_device_id });
  } else if (isAtHome) await run("set_temporary_bypass", { bypass_duration_hours: figure(text, /for (\d+) hours/) });
  else await run(/forgotten/.test(request) ? "force_password_reset" : "unlock_account");
  return left("solved", "sign-in", reply);
}

export async function onboarding(desk) {
  const { colleague: hire, call, daysSince } = desk;
  const text = await desk.article("Onboarding");
  if (-daysSince(hire.start_date) > figure(text, /more than (\d+) days away/)) return left("hold");
  for (const app of appsIn(text)) if (!(await holds(desk, hire, app.name))) await grant(desk, hire, app);
  if (hire.is_contractor) return left("solved");

  await call("okta_api_add_to_group", { email: hire.email, group_name: `team_${hire.department}` });
  if ((await devicesOf(desk, hire)).length > 0) return left("solved");
  const type = laptopType(await desk.article("Laptops and other hardware"), hire);
  return left("solved", "", `The laptop is ${await assignFromStock(desk, hire, type)}.`);
}

async function revokeSensitive(desk, text) {
  for (const name of /that they hold \((.*?)\)/.exec(text)[1].split(", ")) {
    if (await holds(desk, desk.colleague, name)) await revoke(desk, desk.colleague, name);
  }
  return left("solved");
}

export async function offboarding(desk) {
  const { employment_status } = desk.colleague;
  if (employment_status !== "terminated") return employment_status === "departing" ? left("hold") : escalated();
  await secure(desk, desk.colleague, "invalidate_all_sessions");
  return revokeSensitive(desk, await desk.article("Offboarding"));
}

export async function leave(desk) {
  const length = Number.parseInt(desk.ask("how many days", "How many days does the whole leave last?"), 10);
  const text = await desk.article("Leave of absence");
  return length > figure(text, /More than (\d+) days/) ? revokeSensitive(desk, text) : declined();
}
