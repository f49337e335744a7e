// Version 2 of the generator: what a new row must hold besides the values that its task names.

import type { JsonObject } from "../../base/json.ts";
import type { TaskDefinition } from "../../task/define-task.ts";
import { setUpWorld, type World } from "../../world/world.ts";

type ByTable = Readonly<Record<string, JsonObject>>;

/** The policies leave these to the agent. */
const anyOf = (...choices: (string | boolean)[]) => ({ oneOf: choices });
const ANY = { any: true };

const CALLER = {
  role: "end-user",
  active: true,
  organization_id: { oneOf: [null, ""] },
  name: ANY,
  verified: anyOf(true, false),
};
const HOTELS_TICKET = { status: "open", priority: "high", type: "incident" };

const NEW_ROWS: Readonly<Record<string, ByTable>> = {
  retail: {
    returns: { status: "approved", is_defective: anyOf(true, false) },
    orders: {
      status: "processing",
      fulfillment_type: "warehouse",
      subtotal_amount: 0,
      discount_amount: 0,
      points_used: 0,
      points_value: 0,
      shipping_cost: 0,
      total_amount: 0,
    },
    line_items: { base_price: 0, discount_amount: 0, final_price: 0 },
    warranty_claims: { status: "pending" },
    refunds: { status: "pending" },
    payments: { status: "authorized" },
    memberships: { points_balance: 0 },
    tracking: { status: "pending" },
  },
  travel: { transactions: { currency: "USD", payment_status: anyOf("successful", "pending") } },
  insurance: {
    claims: { claim_stage: "Open – Initial Review" },
    drivers: { is_named_insured: false, is_co_insured: false, removal_date: null, relationship: ANY },
    vehicles: {
      status: "Active",
      removal_date: null,
      collision_coverage: true,
      comprehensive_coverage: true,
      rental_coverage: false,
    },
  },
  neobank: {
    okta_app_access: { revoked_at: null },
    okta_group_membership: { is_active: true },
    okta_security_audit: { success: true },
    license_allocations: { is_active: true },
    approval_requests: { status: "pending", urgency: anyOf("standard", "urgent", "critical") },
    procurement_orders: { status: "pending" },
    email_notifications: { priority: anyOf("low", "normal", "high", "urgent") },
  },
  consulting: {
    approvals: { status: "pending" },
    client_system_access: { revoked_at: null },
    licenses: { deallocated_at: null },
    device_assignments: { returned_at: null },
  },
};

const NOT_OPTIONAL = ["id", "status", "requester_id", "created_at", "updated_at"];

const optionalTicketFields = ({ tables }: World) =>
  Object.keys(tables.tickets?.row.shape ?? {}).filter((field) => !NOT_OPTIONAL.includes(field));

/**
 * A generated task names each of these fields that its policy asks for, and an edit to another ticket still moves its
 * `updated_at`. A user's own task may rely on any of them, so `builtinWorld` ignores none.
 */
export const withOptionalFieldsIgnored = (world: World): World =>
  setUpWorld(world, { ignore: { tickets: optionalTicketFields(world) } });

interface DrawnEffect {
  readonly insert?: string;
  readonly update?: string;
  readonly as?: string;
  readonly with?: object;
}

type Drawn = TaskDefinition & { readonly expect?: readonly DrawnEffect[]; readonly allow?: readonly DrawnEffect[] };

export function withNewRowsPinned(task: Drawn, world: World): Drawn {
  const expect = task.expect?.map((effect) => {
    const { insert = "", as } = effect;
    const usual =
      insert === "users" ? CALLER : insert === "tickets" && !as ? HOTELS_TICKET : NEW_ROWS[task.world]?.[insert];
    return usual ? { ...effect, with: { ...usual, ...effect.with } } : effect;
  });
  // Once exported, the task must grade the same in a world that ignores nothing.
  const free = Object.fromEntries(optionalTicketFields(world).map((field) => [field, ANY]));
  const allow = task.allow?.map((effect: DrawnEffect) =>
    effect.update === "tickets" ? { ...effect, with: { ...free, ...effect.with } } : effect,
  );
  return { ...task, expect, allow };
}
