import { Refusal, type ToolContext, z } from "../../../task/authoring.ts";
import { compatTool, DAY, found, freeId, integer, offsetForm, optional, storedForm } from "../compat/index.ts";
import { customerId } from "./arguments.ts";
import { tables } from "./tables.ts";

const MEMBERSHIP_TERM = 365 * DAY;

export const get_customer_profile = compatTool({
  description:
    "Get a customer's profile from the customer data platform: tier, lifetime value, number of orders, an internal " +
    "score from 0 to 100 and a behavioral segment. They decide how the policy applies, how much leeway you have and " +
    "how to tailor the service. Never tell the customer the score or the segment. Give either customer_id or email.",
  tables,
  input: z.strictObject({
    customer_id: optional(z.string()).describe("The customer's id, such as CUS-00012345"),
    email: optional(z.string()).describe("The customer's e-mail address"),
  }),
  readOnly: true,
  async run({ customer_id, email }, { db }) {
    const lookUp = async () => {
      if (customer_id) return found(await db.customers.get(customer_id), `customer ${customer_id}`);
      if (email) return found(await db.customers.first({ email }), `customer with the e-mail address ${email}`);
      throw new Refusal("Give either customer_id or email.");
    };
    const customer = await lookUp();
    return { ...customer, registration_date: offsetForm(customer.registration_date) };
  },
});

export const get_membership_details = compatTool({
  description:
    "Get a customer's Plus membership: its status, start and end dates and points balance. Use it to confirm " +
    "membership when you apply the policy, and to check points in a dispute.",
  tables,
  input: z.strictObject({ customer_id: customerId }),
  readOnly: true,
  async run({ customer_id }, { db }) {
    const active = await db.memberships.first({ customer_id, status: "active" });
    const { id, ...membership } = found(active, `active membership for customer ${customer_id}`);
    return {
      membership_id: id,
      ...membership,
      start_date: offsetForm(membership.start_date),
      end_date: offsetForm(membership.end_date),
    };
  },
});

export const update_membership_status = compatTool({
  description:
    "Start or end a customer's Plus membership. Check their present membership and the policy first. An upgrade " +
    "creates a membership and sets the customer's tier; cancelling ends the one they have and puts the tier back to " +
    "standard.",
  tables,
  input: z.strictObject({
    customer_id: customerId,
    action: z.enum(["upgrade", "cancel"]).describe("Whether to start a membership or end one"),
    membership_type: optional(z.string()).describe("Needed for an upgrade. The only kind is plus"),
  }),
  async run({ customer_id, action, membership_type }, context) {
    found(await context.db.customers.get(customer_id), `customer ${customer_id}`);
    if (action === "cancel") return cancelMembership(customer_id, context);
    if (!membership_type) throw new Refusal("An upgrade needs a membership_type.");
    return startMembership(customer_id, membership_type, context);
  },
});

async function startMembership(customer_id: string, membership_type: string, { db, now }: ToolContext<typeof tables>) {
  const midnight = new Date(now).setUTCHours(0, 0, 0, 0);
  const membership = await db.memberships.insert({
    id: await freeId(db.memberships, "MEM-2"),
    customer_id,
    membership_type,
    start_date: storedForm(midnight),
    end_date: storedForm(midnight + MEMBERSHIP_TERM).replace("00:00:00", "23:59:59.999999"),
    status: "active",
  });
  const { customer_tier } = await db.customers.update(customer_id, { customer_tier: "plus_member" });
  return {
    customer_id,
    membership_id: membership.id,
    new_tier: customer_tier,
    action_completed: "upgraded",
    start_date: offsetForm(membership.start_date),
    end_date: offsetForm(membership.end_date),
  };
}

async function cancelMembership(customer_id: string, { db }: ToolContext<typeof tables>) {
  // The first in any status, as in the benchmark: an old membership hides a newer one.
  const membership = found(await db.memberships.first({ customer_id }), `membership for customer ${customer_id}`);
  await db.memberships.update(membership.id, { status: "cancelled" });
  const { customer_tier } = await db.customers.update(customer_id, { customer_tier: "standard" });
  return { customer_id, new_tier: customer_tier, action_completed: "cancelled" };
}

export const add_points_to_balance = compatTool({
  description: "Credit reward points to a customer's Plus membership.",
  tables,
  input: z.strictObject({
    customer_id: customerId,
    points_to_add: integer().describe("How many points, as a whole number"),
    points_reason: z.enum(["refund_return", "service_recovery", "manual_adjustment"]).describe("Why they are given"),
  }),
  async run({ customer_id, points_to_add }, { db }) {
    const membership = found(await db.memberships.first({ customer_id }), `membership for customer ${customer_id}`);
    const new_balance = membership.points_balance + points_to_add;
    await db.memberships.update(membership.id, { points_balance: new_balance });
    return { customer_id, old_balance: membership.points_balance, points_added: points_to_add, new_balance };
  },
});
