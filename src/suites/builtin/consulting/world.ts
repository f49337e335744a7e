import { type ReadonlyDb, rulesFor, setUpWorld } from "../../../task/authoring.ts";
import { consulting } from "../../companies/consulting/index.ts";
import { deskUsers, nothingIsDeleted, ticketStatus } from "../helpdesk.ts";
import { COMPLIANCE, DOMAIN, INDUCTION, MODELS, SOFTWARE } from "./catalog.ts";
import { days, knowledge, NOW, policy, TERMS } from "./policy.ts";

export type Of = typeof consulting.tables;
export type With = typeof consulting.tools;

const rule = rulesFor(consulting.tables);

const ORDER = "hardware_procurement_create_order";

async function isVetted(db: ReadonlyDb<Of>, email: string, clientId: string) {
  const client = await db.clients.get(clientId);
  const clearance = await db.clearances.get(email);
  if (!client) return `There is no client ${clientId}.`;
  const isHighEnough = clearance?.clearance_level === "high_security" || client.clearance_level === "standard";
  if (clearance?.status !== "cleared" || !isHighEnough) return `${email} is not cleared for ${client.name}.`;
  const nda = await db.ndas.get([email, clientId]);
  return !client.requires_nda || nda?.status === "signed" || `${email} has not signed the NDA of ${client.name}.`;
}

const rules = [
  ticketStatus,
  nothingIsDeleted,
  rule.invariant({
    name: "client-vpn-after-vetting",
    table: "vpn_access",
    holds: ({ employee_email, client_id, revoked_at }, { db }) =>
      !client_id || revoked_at !== null || isVetted(db, employee_email, client_id),
  }),
  rule.invariant({
    name: "client-system-after-vetting",
    table: "client_system_access",
    holds: ({ employee_email, client_id }, { db }) => isVetted(db, employee_email, client_id),
  }),
  rule.invariant({
    name: "no-co-owners",
    table: "folder_access",
    holds: ({ permission_level }) => permission_level !== "co_owner" || "The desk never makes anyone a co-owner.",
  }),
  rule.invariant({
    name: "nobody-approves-their-own",
    table: "approvals",
    holds: ({ requester_email, approver_email }) =>
      requester_email !== approver_email || "Nobody approves their own request.",
  }),
  rule.invariant({
    name: "override-in-another-name",
    table: "expense_reports",
    holds: ({ employee_email, override_approved_by }) =>
      employee_email !== override_approved_by || "Nobody overrides their own report.",
  }),
  rule.invariant({
    name: "large-override",
    table: "expense_reports",
    action: "review",
    holds: ({ amount }) => amount <= Math.max(...Object.values(TERMS.expenses.limits)) || "It is above every limit.",
  }),
  rule.total({
    name: "no-more-licenses-than-the-pool",
    table: "licenses",
    where: { deallocated_at: null },
    per: ["catalog_id", "pool_type"],
    max: async ({ catalog_id, pool_type }, { db }) =>
      (await db.license_pools.get([catalog_id, pool_type]))?.total_licenses ?? Number.MAX_SAFE_INTEGER,
  }),
  // An order leaves no row, so only these two rules can see a wrong one.
  rule.limit({ name: "one-device-an-order", tool: ORDER, sum: "quantity", max: 1 }),
  rule.call({
    name: "order-for-a-waiting-ticket",
    tool: ORDER,
    async holds({ device_model, deliver_to }, { db, changes }) {
      const ticket = changes.find(({ table, after }) => table === "tickets" && after?.hardware_order_id)?.after;
      if (ticket?.status !== "hold") return "An order needs a ticket on hold that has its id.";
      const user = await db.users.get(String(ticket.requester_id));
      const employee = user && (await db.employees.get(user.email));
      if (!employee || employee.office_location !== deliver_to) return "An order goes to the requester's own office.";

      const isOrdered = (model: string) => String(device_model).toLowerCase().includes(model.toLowerCase());
      const device_type = (["laptop", "phone"] as const).find((type) => isOrdered(MODELS[type]));
      if (!device_type) return `Order one of ${Object.values(MODELS).join(", ")}.`;
      const shelf = { device_type, location: employee.office_location, inventory_status: "available" } as const;
      return (await db.devices.count(shelf)) === 0 || `That office has a ${device_type} in stock.`;
    },
  }),
];

/** Merriden Sayle Group. Its people, clients and engagements come with each task. */
export const world = setUpWorld(consulting, {
  now: NOW,
  policy,
  knowledge,
  rules,
  seed: {
    software: SOFTWARE.map(({ id, name, pool }) => ({ id, name, pool_type: pool, annual_cost: 480 })),
    license_pools: SOFTWARE.map(({ id, pool }) => ({
      catalog_id: id,
      pool_type: pool,
      total_licenses: pool === "standard" ? 20 : null,
    })),
    courses: [...INDUCTION, ...COMPLIANCE].map((course) => ({
      ...course,
      cost: 0,
      training_category: "must_have" as const,
    })),
    users: deskUsers(days, DOMAIN),
  },
});
