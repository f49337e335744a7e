import { type Db, type RowOf, z } from "../../../task/authoring.ts";
import { compatTool, found, integer } from "../compat/index.ts";
import { tables } from "./tables.ts";

type Account = RowOf<typeof tables.billing_accounts>;

const policyId = z.string().describe("The policy whose billing account is meant, such as POL-0012345678");

async function accountOf(db: Db<typeof tables>, policy_id: string): Promise<Account> {
  return found(await db.billing_accounts.first({ policy_id }), `billing account for policy ${policy_id}`);
}

/** Every arrangement counts, even a repeat of the last one. */
async function arrange(db: Db<typeof tables>, policyId: string, terms: Partial<Account>) {
  const account = await accountOf(db, policyId);
  const arrangements_12_months = account.arrangements_12_months + 1;
  await db.billing_accounts.update(account.id, { ...terms, arrangements_12_months });
  return { billing_account_id: account.id, arrangements_12_months };
}

export const billing_get_account_details = compatTool({
  description: "Get a policy's billing account, with its balance and the state of its payments.",
  tables,
  input: z.object({ policy_id: policyId }),
  readOnly: true,
  async run({ policy_id }, { db }) {
    const account = await accountOf(db, policy_id);
    return {
      billing_account_id: account.id,
      policy_id,
      status: account.status,
      monthly_payment: account.monthly_payment,
      past_due_amount: account.past_due_amount,
      current_due_date: account.current_due_date,
      payment_received: account.payment_received,
      arrangement_type: account.arrangement_type,
    };
  },
});

export const billing_get_arrangement_history = compatTool({
  description: "Get how many payment arrangements a policy was granted in the rolling last 12 months.",
  tables,
  input: z.object({ policy_id: policyId }),
  readOnly: true,
  async run({ policy_id }, { db }) {
    const { arrangements_12_months } = await accountOf(db, policy_id);
    return { arrangements_12_months };
  },
});

export const billing_grant_extension = compatTool({
  description: "Move a payment's due date later. This adds one to the account's count of arrangements.",
  tables,
  input: z.object({
    policy_id: policyId,
    new_due_date: z.string().describe("When the payment will now be due, such as 2025-02-15"),
  }),
  run: ({ policy_id, new_due_date }, { db }) =>
    arrange(db, policy_id, {
      arrangement_type: "Extension",
      current_due_date: new_due_date,
      new_due_date,
      installment_count: null,
      installment_amount: null,
    }),
});

export const billing_create_installment_plan = compatTool({
  description: "Split the overdue balance into several payments. This adds one to the account's count of arrangements.",
  tables,
  input: z.object({
    policy_id: policyId,
    installment_count: integer().describe("How many payments there are, such as 3"),
    installment_amount: integer().describe("The size of each payment, in cents, such as 10000"),
  }),
  run: ({ policy_id, ...plan }, { db }) => arrange(db, policy_id, { arrangement_type: "Installment Plan", ...plan }),
});

export const billing_reset_account_status = compatTool({
  description:
    "Bring a billing account back to Current. This clears the overdue amount and ends any arrangement or installment " +
    "plan.",
  tables,
  input: z.object({ policy_id: policyId }),
  async run({ policy_id }, { db }) {
    const { id } = await accountOf(db, policy_id);
    const { status } = await db.billing_accounts.update(id, {
      status: "Current",
      past_due_amount: 0,
      arrangement_type: "None",
      new_due_date: null,
      installment_count: null,
      installment_amount: null,
    });
    return { billing_account_id: id, status };
  },
});
