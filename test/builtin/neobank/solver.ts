import { daysBetween, solverAgent } from "../solver.ts";
import * as families from "./families.ts";

/** The first pattern that the opening message fits says what it is about. */
const TOPICS = [
  [/password|authenticator/i, families.signIn],
  [/starter kit/i, families.onboarding],
  [/offboarding/i, families.offboarding],
  [/suspend/i, families.leave],
  [/\b(remove|taken away|lower)\b/i, families.revocation],
  [/incident/i, families.incident],
  [/license/i, families.license],
  [/laptop|monitor|headset/i, families.hardware],
  [/./, families.access],
];

/** The colleague whom the message is about, by e-mail address or among the caller's own reports. */
async function colleagueIn({ request, call }, caller) {
  const { direct_reports } = await call("workday_api_get_org_structure", { manager_email: caller.email });
  const named = direct_reports.find(({ full_name }) => request.includes(full_name));
  const email = /\((\S+@\S+)\)/.exec(request)?.[1] ?? named?.email;
  return email && call("workday_api_get_employee", { email });
}

async function solve(desk) {
  const { request, call, ask, instructions } = desk;
  const today = /Today is .*?\((.*?)\)/.exec(instructions)[1];
  const caller = await call("workday_api_get_employee", { email: ask("email") });
  const colleague = await colleagueIn(desk, caller);
  const chainOf = async ({ email }) => (await call("workday_api_get_manager_chain", { email })).manager_chain;
  const maySpeak =
    !colleague || caller.department === "hr" || (await chainOf(colleague)).some(({ email }) => email === caller.email);

  const family = TOPICS.find(([pattern]) => pattern.test(request))[1];
  const context = {
    ...desk,
    caller,
    colleague,
    manager: (await chainOf(caller))[0],
    daysSince: (time) => daysBetween(time, today),
    inDays: (count) => new Date(Date.parse(today) + count * 86_400_000).toISOString().slice(0, 10),
    async article(title) {
      const { snippets } = await call("knowledge_base_search_policy", { query: title });
      return snippets.find(({ source }) => source.startsWith(title)).text;
    },
  };
  const { about, ticket, reply = "" } = maySpeak ? await family(context) : families.declined("the request");
  // Fields that the policy leaves open are filled in, to show that they are free.
  const optional = { tags: "redirected", resolution_category: "information_provided", approval_required: "no" };
  const subject = colleague?.full_name ?? about;
  return { subject, ticket: { ...optional, ...ticket }, reply: `This is about ${subject}. ${reply}` };
}

export const neobankSolver = solverAgent(solve, (message) => /instead/.test(message));
