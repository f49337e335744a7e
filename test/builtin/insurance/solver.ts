import { daysBetween, solverAgent } from "../solver.ts";
import * as families from "./families.ts";

/** The first pattern that the opening message fits says what it is about. */
const TOPICS = [
  [/file a claim/, families.loss],
  [/claim/, families.claimStatus],
  [/reinstate/, families.reinstatement],
  [/installment/, families.installments],
  [/more time|extension/, families.extension],
  [/add them as a driver/, families.newDriver],
  [/driver/, families.driverLeaves],
  [/bought|sold/, families.vehicles],
  [/cancel/, families.cancellation],
  [/ID card|proof of insurance|declarations/, families.documents],
];

async function isAllowed({ call, request, policy, caller, drivers }, family, ssn_last_4) {
  if (!caller) return false;
  const { customer_id } = caller;
  if (!(await call("crm_verify_identity", { customer_id, ssn_last_4 })).verified) return false;
  if (customer_id === policy.named_insured_id) return true;
  if (customer_id === policy.co_insured_id) return family !== families.cancellation;
  const isListed = drivers.some(({ name }) => name === `${caller.first_name} ${caller.last_name}`);
  return isListed && (family === families.loss || /ID card/.test(request));
}

async function solve(desk) {
  const { request, call, tryCall, ask, instructions } = desk;
  const today = /Today is .*?\((.*?)\)/.exec(instructions)[1];
  const policy_id = ask("policy number");
  const digits = ask("last digits of SSN", "What are the last four digits of your SSN?");
  const policy = await call("policy_get_policy_details", { policy_id });
  const context = {
    ...desk,
    today,
    policy,
    policy_id,
    caller: await tryCall("crm_get_customer_by_email", { email: ask("email") }),
    holder: await call("crm_get_customer_profile", { customer_id: policy.named_insured_id }),
    drivers: (await call("policy_get_policy_drivers", { policy_id })).drivers,
    daysSince: (date) => daysBetween(date, today),
    async article(title) {
      const { snippets } = await call("knowledge_base_search_policy", { query: title });
      return snippets.find(({ source }) => source.startsWith(title)).text;
    },
  };

  const [, family] = TOPICS.find(([pattern]) => pattern.test(request));
  const outcome = (await isAllowed(context, family, digits)) ? await family(context) : families.DECLINED;
  return { ...outcome, subject: policy_id, reply: `This is about ${policy_id}. ${outcome.reply}` };
}

export const insuranceSolver = solverAgent(solve, (message) => /instead/.test(message));
