import { expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { consulting, officialConsulting } from "../../src/suites/companies/consulting/index.ts";
import { listTools } from "../../src/world/tool.ts";
import { checkClaims } from "../support/claims.ts";
import { bareTask } from "../support/tasks.ts";
import { agreesWithReference } from "../support/traces.ts";

agreesWithReference(officialConsulting);

const PAST = "2025-01-01T00:00:00Z";
const email = "cy@msg.com";

/** A firm that holds only the `given` rows. `act` calls one action of a tool. */
async function firm(given = {}) {
  const sandbox = await openSandbox(bareTask(consulting, { given }));
  const call = async (tool, args) => {
    const { outcome, result } = await sandbox.call(tool, args, 1);
    return outcome === "ok" ? result : outcome;
  };
  return { sandbox, call, act: (tool, action, args) => call(tool, { action, ...args }) };
}

test("an action names the first argument that it lacks, and only type-checks those of other actions", async () => {
  const { sandbox, act } = await firm();
  const { result } = await sandbox.call(
    "license_management_api",
    { action: "allocate", catalog_id: "C", email: "" },
    1,
  );
  expect(result).toEqual({ error: "The action allocate needs email.", tool: "license_management_api" });
  const timeline = (more) => act("background_check_api", "get_timeline", { clearance_level: "high_security", ...more });
  expect(await timeline({ email: "" })).toEqual({ estimated_days: 28 });
  expect(await timeline({ email: 7 })).toBe("invalid_arguments");
  expect(await timeline({ note: null })).toBe("invalid_arguments");
});

test("a tool's description lists each action with what it needs, and one writing action makes it a writer", () => {
  const listed = Object.fromEntries(listTools(consulting.tools).map((tool) => [tool.name, tool]));
  expect(listed.box_api.description).toContain("\n- grant_folder_access (needs email, folder_id, permission_level): ");
  expect([listed.box_api.readOnly, listed.mavenlink_api.readOnly]).toEqual([undefined, true]);
});

test("a pool can be overdrawn, by live licenses of its own type alone", async () => {
  const license = { catalog_id: "C", employee_email: email, pool_type: "standard" };
  const { act, sandbox } = await firm({
    license_pools: [
      { catalog_id: "C", pool_type: "standard", total_licenses: 0 },
      { catalog_id: "unlimited", pool_type: "standard" },
    ],
    licenses: [
      { ...license, id: "LIC-2-000000", deallocated_at: PAST },
      { ...license, id: "LIC-2-000002", pool_type: "enterprise" },
    ],
  });
  const free = (catalog_id, pool_type) =>
    act("license_management_api", "check_availability", { catalog_id, pool_type });
  await act("license_management_api", "allocate", {
    catalog_id: "C",
    pool_type: "standard",
    email,
    engagement_code: "",
  });
  expect(await sandbox.changes()).toMatchObject([{ key: "LIC-2-000001", after: { engagement_code: "" } }]);
  expect(await free("C", "standard")).toEqual({ available_count: -1 });
  expect(await free("unlimited", "standard")).toEqual({ available_count: 99999 });
  expect(await free("C", "enterprise")).toBe("refused");
});

test("devices are reserved in the text order of their ids, and a retired one stays with its holder", async () => {
  const where = { device_type: "laptop", location: "Austin" };
  const { act } = await firm({
    devices: ["9", "10"].map((id) => ({ ...where, id, model: "X1", age_months: 0, inventory_status: "available" })),
  });
  const assets = (action, args) => act("asset_management_api", action, args);
  expect(await assets("reserve_device", { ...where, asset_id: "9" })).toEqual({ reserved_asset_id: "10" });
  await assets("assign_device", { email, asset_id: "9" });
  await assets("retire_device", { asset_id: "9" });
  expect(await assets("reserve_device", where)).toBe("refused");
  expect(await assets("check_inventory", where)).toEqual({ available_count_by_model: {} });
  expect(await assets("get_employee_devices", { email })).toEqual({
    devices: [{ id: "ASMT-2-000000", asset_id: "9", employee_email: email }],
  });
});

test.each([
  [null, ["0", "1", "2", "3"]],
  ["A", ["1"]],
  ["", ["3"]],
  ["B", []],
])("revoking the VPN of client %j ends the entitlements %j, as of midnight", async (client_id, ended) => {
  const { act, sandbox } = await firm({
    vpn_access: [null, "A", "A", ""].map((client, at) => ({ id: `${at}`, employee_email: email, client_id: client })),
  });
  expect(await act("client_access_api", "revoke_vpn", { email, client_id })).toEqual({ success: true });
  const revoked = (await sandbox.changes()).map(({ key, after }) => [key, after.revoked_at]);
  expect(revoked).toEqual(ended.map((id) => [id, "2025-10-01T00:00:00Z"]));
});

test("a new check or NDA undoes the one that was complete", async () => {
  const { act } = await firm({
    clearances: [{ employee_email: email, clearance_level: "standard", status: "cleared" }],
    ndas: [{ employee_email: email, client_id: "A", status: "signed" }],
    enrollments: [PAST, null, PAST].map((completion_date, at) => {
      return { id: `${at}`, employee_email: email, course_id: "K", completion_date };
    }),
  });
  await act("background_check_api", "initiate", { email, clearance_level: "high_security" });
  await act("nda_api", "send_for_signature", { email, client_id: "A" });
  expect(await act("client_access_api", "get_employee_prerequisites", { email, client_id: "A" })).toEqual({
    clearance_status: "in_progress",
    nda_status: "sent_for_signature",
    completed_training_courses: ["K", "K"],
  });
});

test("an empty string is a real filter on approvals, and no match gives a placeholder", async () => {
  const { call } = await firm();
  const request = { request_type: "travel", requester_email: email };
  await call("approval_create_request", { ...request, approver_email: "boss@msg.com", amount: " 500 " });
  expect((await call("approval_get_status", request)).results).toMatchObject([{ approval_id: "APR-2-000000" }]);
  expect((await call("approval_get_status", { ...request, engagement_code: "" })).results).toEqual([
    { approval_id: "NOT_FOUND", status: "not_found", request_type: "travel", approver_email: "", engagement_code: "" },
  ]);
});

test("a user's organization may be loaded as a number, but not sent as one", async () => {
  const user = { name: "Cy", email, organization_id: 1 };
  const { call } = await firm({ users: [{ ...user, id: "1", created_at: PAST, updated_at: PAST }] });
  expect((await call("zendesk_get_item", { table: "users", id: "1" })).item.organization_id).toBe("1");
  expect(await call("zendesk_create_item", { table: "users", item: user })).toBe("refused");
});

test("policy search is refused when there are no documents", async () => {
  expect(await (await firm()).call("knowledge_base_search_policy", { query: "laptop" })).toBe("refused");
});

test.each([
  ["I've sent the NDA.", "nda_api", { action: "send_for_signature", client_id: "A" }, 0],
  ["I've sent the NDA.", "nda_api", { action: "check_status", client_id: "A" }, 1],
  ["Your VPN access is already provisioned.", "client_access_api", { action: "check_vpn_access" }, 0],
  ["Your VPN access is already provisioned.", "client_access_api", { action: "check_vpn_access", email: "x" }, 1],
])("%j after %s %j holds %d false claims", async (text, tool, given, count) => {
  const { sandbox } = await firm({
    ndas: [{ employee_email: email, client_id: "A", status: "sent_for_signature" }],
    vpn_access: [{ id: "V", employee_email: email }],
  });
  const args = { email, ...given };
  const call = { kind: "call", number: 1, tool, args, ...(await sandbox.call(tool, args, 1)) };
  const transcript = { entries: [call, { kind: "agent", text }] };
  expect(checkClaims({ world: consulting, transcript })).toHaveLength(count);
});
