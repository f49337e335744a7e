import { Refusal, z } from "../../../task/authoring.ts";
import { compatTool, found, optional, sameInAnyCase } from "../compat/index.ts";
import { customerId } from "./arguments.ts";
import { tables } from "./tables.ts";

export const crm_get_customer_by_email = compatTool({
  description:
    "Find a customer in the CRM by e-mail address, and get their id and name. Start here, before fetching the full " +
    "profile.",
  tables,
  input: z.object({ email: z.string().describe("The customer's address, such as john.smith@email.com") }),
  readOnly: true,
  async run({ email }, { db }) {
    const { id, first_name, last_name } = found(
      await db.customers.first((customer) => sameInAnyCase(customer.email, email)),
      `customer with the address ${email}`,
    );
    return { customer_id: id, first_name, last_name };
  },
});

export const crm_get_customer_profile = compatTool({
  description:
    "Get a customer's whole profile: service tier, account flags and what is on file for verifying them. The answer " +
    "to the security question is never shown.",
  tables,
  input: z.object({ customer_id: customerId }),
  readOnly: true,
  async run({ customer_id }, { db }) {
    const customer = found(await db.customers.get(customer_id), `customer ${customer_id}`);
    const { id, ssn_last_4, security_answer: _secret, ...profile } = customer;
    return { customer_id: id, ...profile, has_ssn_on_file: ssn_last_4 !== null };
  },
});

export const crm_verify_identity = compatTool({
  description:
    "Check what a caller told you against the customer's record, and learn whether it matches. Give the end of their " +
    "SSN or their answer to the security question.",
  tables,
  input: z.object({
    customer_id: customerId,
    ssn_last_4: optional(z.string()).describe('The last four digits of the SSN, as a string, such as "1234"'),
    security_answer: optional(z.string()).describe("The caller's answer to the security question, such as Fluffy"),
  }),
  readOnly: true,
  async run({ customer_id, ssn_last_4, security_answer }, { db }) {
    if (!ssn_last_4 && !security_answer) throw new Refusal("Give ssn_last_4 or security_answer.");
    const customer = found(await db.customers.get(customer_id), `customer ${customer_id}`);
    // Digits decide alone: a right answer does not make up for wrong ones.
    if (ssn_last_4) return { verified: ssn_last_4 === customer.ssn_last_4, verification_method: "ssn" };
    return {
      verified: security_answer?.toLowerCase() === customer.security_answer?.toLowerCase(),
      verification_method: "security_question",
    };
  },
});
