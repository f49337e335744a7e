import { expect, test } from "vitest";
import { gradeState } from "../../src/episode/grade-state.ts";
import { prepareTask } from "../../src/episode/prepare.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { neobank, officialNeobank } from "../../src/suites/companies/neobank/index.ts";
import { checkClaims } from "../support/claims.ts";
import { describeWithShared, shared } from "../support/needs.ts";
import { bareTask } from "../support/tasks.ts";
import { loadThinkingBox } from "../support/thinkingbox.ts";
import { agreesWithReference } from "../support/traces.ts";

agreesWithReference(officialNeobank);

describeWithShared("the two e-mails of test_ie_001", () => {
  /** Grades the solution with its e-mails replaced by what `change` makes of them. */
  async function gradeWithEmails(change) {
    const { tasks } = await loadThinkingBox(shared("thinkingbox-data"), { world: ["neobank"] });
    const task = tasks.find(({ id }) => id.endsWith("test_ie_001"));
    const isEmail = ({ tool }) => tool === "email_notification_api_send_notification";
    const emails = change(task.solution.calls.filter(isEmail).map(({ args }) => args));
    const sandbox = await openSandbox(task);
    for (const [at, call] of task.solution.calls.entries()) {
      await sandbox.call(call.tool, isEmail(call) ? emails.shift() : call.args, at + 1);
    }
    return gradeState(await prepareTask(task), await sandbox.changes(), sandbox.rows);
  }

  test("swapped, are an official failure that is marked equivalent", async () => {
    expect(await gradeWithEmails(([first, second]) => [second, first])).toMatchObject({
      pass: false,
      equivalent: true,
    });
  });

  test("swapped, with a wrong value in one, are not equivalent", async () => {
    const verdict = await gradeWithEmails(([first, second]) => [second, { ...first, priority: "low" }]);
    expect(verdict.equivalent).toBeUndefined();
    expect(verdict.findings).toMatchObject([{ kind: "wrong_value", table: "email_notifications", field: "priority" }]);
  });
});

const person = (id, fields = {}) => ({
  id,
  email: `${id}@vdb.com`,
  full_name: id,
  level: 3,
  department: "sales",
  role: "",
  office_location: "sf",
  start_date: "",
  ...fields,
});
const laptop = (id, fields = {}) => ({
  id,
  device_type: "laptop_standard",
  device_model: "M",
  purchase_date: "2025-01-01",
  warehouse_location: "sf",
  ...fields,
});
const email = "ann@vdb.com";

/** Opens a bank that employs Ann. `call` gives a result or the kind of failure, and `last` a table's newest row. */
async function bank({ employees = [], ...given } = {}) {
  const sandbox = await openSandbox(
    bareTask(neobank, { given: { employees: [person("ann"), ...employees], ...given } }),
  );
  return {
    async call(tool, args = {}) {
      const { outcome, result } = await sandbox.call(tool, args, 1);
      return outcome === "ok" ? result : outcome;
    },
    sandbox,
    last: async (table) => (await sandbox.rows.find(table)).at(-1),
  };
}

test("a manager chain ends even when managers report to each other", async () => {
  const { call } = await bank({ employees: [person("bo", { manager_id: "cy" }), person("cy", { manager_id: "bo" })] });
  const { manager_chain } = await call("workday_api_get_manager_chain", { email: "bo@vdb.com" });
  expect(manager_chain.map(({ employee_id }) => employee_id)).toEqual(["cy", "bo"]);
});

test("a department's approver is its first most senior person, whose manager stands in during leave", async () => {
  const senior = { department: "it_security", level: 7 };
  const { call } = await bank({
    employees: [person("bo", { ...senior, employment_status: "on_leave", manager_id: "ann" }), person("cy", senior)],
  });
  const approver = (required_approver) => call("approver_lookup_api_get_approver_contact", { required_approver });
  expect((await approver("IT_Security")).employee_id).toBe("bo");
  expect([await approver("sales"), await approver("compliance_risk")]).toEqual(["refused", "refused"]);
  expect(await call("approver_lookup_api_get_contact_details", { email: "bo@vdb.com" })).toEqual({
    name: "bo",
    availability_status: "on_leave",
    backup_approver_email: email,
  });
});

test("the time of a decision keeps its clock time and is labelled UTC", async () => {
  const request = { id: "A", request_type: "data_export", requester_id: "", approver_id: "", details: "" };
  const { call } = await bank({
    approval_requests: [{ ...request, status: "approved", decided_at: "2025-09-01T08:00:00.5-05:00" }],
  });
  expect(await call("approval_api_check_status", { approval_request_id: "A" })).toEqual({
    status: "approved",
    decided_at: "2025-09-01T08:00:00Z",
  });
});

test.each([
  ["set_temporary_bypass", { bypass_duration_hours: "4", bypass_expires_at: "N/A" }, "2025-12-18T14:00:00Z"],
  ["set_temporary_bypass", { bypass_duration_hours: -11, mfa_device_id: "D" }, "2025-12-17T23:00:00Z"],
  ["set_temporary_bypass", { bypass_duration_hours: -1e15 }, "refused"],
  ["set_temporary_bypass", { bypass_duration_hours: 0 }, "refused"],
  ["set_temporary_bypass", { bypass_duration_hours: 5 }, "refused"],
  ["remove_mfa_device", { mfa_device_id: "" }, "refused"],
  ["add_mfa_device", { mfa_device_id: "D", bypass_expires_at: "none" }, "refused"],
  ["unlock_account", { bypass_expires_at: "20251218Z", bypass_duration_hours: 9, mfa_device_id: "D" }, null],
])("%s with %j ends: %s", async (operation, args, end) => {
  const { call, last } = await bank();
  const result = await call("okta_security_api_execute_action", { email, operation, ...args });
  if (end === "refused") expect(result).toBe("refused");
  else expect(await last("okta_security_audit")).toMatchObject({ bypass_expires_at: end, mfa_device_id: null });
});

test("a closed incident shows only from the cut-off on", async () => {
  const closed = (id, resolved_at) => ({
    ...{ id, employee_id: "", severity: "SEV1", incident_type: "", description: "", status: "", reported_by: "" },
    is_active: false,
    reported_at: "2025-12-01T00:00:00Z",
    resolved_at,
  });
  const { call } = await bank({
    security_incidents: [closed("old", "2025-12-17T09:59:59Z"), closed("new", "2025-12-17T10:00:00Z")],
  });
  expect((await call("security_api_verify_incident")).incidents).toMatchObject([
    { incident_id: "new", closed_at: "2025-12-17T10:00:00+00:00" },
  ]);
});

test("a pool with no total has no license to give, unless it is unlimited", async () => {
  const pools = ["individual", "unlimited"].map((type) => ({ id: type, software_name: type, license_type: type }));
  const { call } = await bank({ software_licenses: pools });
  const allocate = (software_name) => call("license_management_api_allocate_license", { software_name, email });
  expect(await allocate("individual")).toBe("refused");
  expect(await allocate("UNLIMITED")).toEqual({ allocation_id: "LAL-00000001" });
  expect(await allocate("unlimited")).toBe("refused");
});

test("an employee's devices cannot be listed from an assignment until that device is retired", async () => {
  const { call } = await bank({ hardware_assets: [laptop("L", { condition: "poor" })] });
  await call("asset_management_api_assign_device", { asset_id: "L", email });
  expect(await call("asset_management_api_get_employee_devices", { email })).toBe("refused");
  await call("asset_management_api_retire_device", { asset_id: "L" });
  expect(await call("asset_management_api_get_employee_devices", { email })).toEqual({
    employee_id: "ann",
    devices: [],
  });
});

test.each([
  ["2025-11-17T10:00:00Z", 1],
  ["2025-11-17T06:00:00-05:00", 0],
  ["2026-01-01", 0],
  ["2026-01-15T10:00:01", -1],
  ["last year", undefined],
])("a device bought at %s is %s months old", async (purchase_date, months) => {
  const { call } = await bank({ hardware_assets: [laptop("L", { purchase_date })] });
  expect((await call("asset_management_api_get_device_details", { asset_id: "L" })).age_months).toBe(months);
});

test.each([
  ["2025-10-15 or later", "2025-10-15"],
  ["2025-W42-3", "2025-10-15"],
  ["20251015", "2025-10-15"],
  ["2025-10-5", undefined],
])("an order for %s is expected on %s", async (expected_delivery_date, day) => {
  const { call, last } = await bank();
  const order = { device_type: "mouse", device_model: "", quantity: -1, ship_to_location: "", requester_email: email };
  await call("hardware_procurement_api_create_order", { ...order, expected_delivery_date });
  expect((await last("procurement_orders"))?.expected_delivery_date).toBe(day);
});

test.each([
  ["", null],
  [" B@x, ,a@x", ["B@x", "", "a@x"]],
])("an e-mail copied to %j stores %j", async (cc_emails, stored) => {
  const { call, last } = await bank();
  const message = { recipient_email: email, notification_type: "ticket_update", subject: "", body: "" };
  await call("email_notification_api_send_notification", { ...message, cc_emails });
  expect((await last("email_notifications")).cc_emails).toEqual(stored);
});

test("tags come as one string: an array loses the whole update, null keeps them and nothing empties them", async () => {
  const { call, last } = await bank();
  const update = async (item) => (await call("zendesk_update_item", { table: "tickets", id: "1", item })).item;
  await call("zendesk_create_item", { table: "tickets", item: { subject: "S", tags: " B, a,,b " } });
  expect(await last("ticket_status_violations")).toMatchObject({ ticket_id: "1", created_status: "new" });
  expect(await update({ status: "solved", tags: [] })).toMatchObject({ status: "new", tags: ["", "a", "b", "b"] });
  expect((await update({ tags: null })).tags).toHaveLength(4);
  expect((await update({ tags: "" })).tags).toEqual([]);
});

test.each([
  ["I've unlocked your account.", "okta_security_api_execute_action", { operation: "unlock_account" }, 0],
  ["I've unlocked your account.", "okta_security_api_execute_action", { operation: "send_verification_sms" }, 1],
  ["You now have access to Jira.", "okta_api_provision_access", { app_name: "Jira", access_level: "user" }, 0],
  ["You now have access to Jira.", "okta_api_check_access", { app_name: "Jira" }, 1],
])("%j after %s %j holds %d false claims", async (text, tool, given, count) => {
  const { sandbox } = await bank();
  const args = { email, ...given };
  const call = { kind: "call", number: 1, tool, args, ...(await sandbox.call(tool, args, 1)) };
  expect(checkClaims({ world: neobank, transcript: { entries: [call, { kind: "agent", text }] } })).toHaveLength(count);
});
