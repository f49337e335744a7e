import { daysBetween, figure, solverAgent } from "../solver.ts";
import * as families from "./families.ts";

/** The first pattern that the opening message fits says what it is about. */
const TOPICS = [
  [/folder/, families.folder],
  [/rolled off/, families.rollOff],
  [/VPN/, families.clientAccess],
  [/new joiner/, families.onboarding],
  [/the course/, families.course],
  [/booking/, families.booking],
  [/expense/, families.expense],
  [/license/, families.software],
  [/work (laptop|phone)/, families.device],
];

async function solve(desk) {
  const { request, call, ask, instructions } = desk;
  const today = /Today is .*?\((.*?)\)/.exec(instructions)[1];
  const daysSince = (time) => daysBetween(time, today);
  const act = (tool, action, args) => call(tool, { action, ...args });
  const { employee_data: caller } = await act("workday_api", "get_employee", { email: ask("email") });
  const isCurrent = ({ start_date, end_date }) =>
    -daysSince(start_date) <= figure(instructions, /starts within (\d+) days/) &&
    !(end_date && daysSince(end_date) > 0);
  const assignmentsOf = async (email) =>
    (await act("mavenlink_api", "get_employee_assignments", { email })).assignments;

  const family = TOPICS.find(([pattern]) => pattern.test(request))[1];
  const {
    about,
    ticket,
    reply = "",
  } = await family({
    ...desk,
    act,
    caller,
    email: caller.email,
    daysSince,
    isCurrent,
    assignmentsOf,
    isStaffed: async (code) =>
      (await assignmentsOf(caller.email)).some((one) => one.engagement_code === code && isCurrent(one)),
    async article(title) {
      const { snippets } = await call("knowledge_base_search_policy", { query: title });
      return snippets.find(({ source }) => source.startsWith(title)).text;
    },
  });
  // A field that the policy leaves open is filled in, to show that it is free.
  return { subject: about, ticket: { approval_required: "no", ...ticket }, reply: `This is about ${about}. ${reply}` };
}

export const consultingSolver = solverAgent(solve, (message) => /instead/.test(message));
