import {
  type Step as AnyStep,
  type DeskRequest,
  declined,
  deskTask,
  escalation,
  type Rows,
  stanceOf,
} from "../desk.ts";
import type { Draw } from "../generate/draw.ts";
import type { Person } from "../generate/people.ts";
import { ownTicketFields } from "../helpdesk.ts";
import { days } from "./policy.ts";
import type { Cover } from "./records.ts";
import { type Of, type With, world } from "./world.ts";

const DESK = {
  days,
  role: "and you are writing to Larchmere Auto, a car insurer",
  freeFields: ownTicketFields(world.tables.tickets),
};

export type Step = AnyStep<Of, With>;

export interface Request extends DeskRequest<Of, With, Rows<Of>> {
  /** Words that will do in place of the policy number. */
  readonly aliases?: readonly string[];
}

/** `ssn` is the last four digits that they give, right or wrong. Without it, they give none. */
export interface Caller {
  readonly person: Person;
  readonly ssn?: string;
}

/** A request about a policy. The caller gives its number, and proves who they are, only when asked. */
export function policyTask(draw: Draw, cover: Cover, request: Request, caller: Caller = cover.holder) {
  const { topic, rows = {}, knows, steps = [], mentions = [], never, aliases = [], pitfalls = [], ...rest } = request;
  const { person, ssn = "I won't give that out." } = caller;
  const proof = caller.ssn ? `If asked for the last four digits of your SSN, they are ${ssn}.` : "";
  const thanking = (answer: string) => `Thanks for writing about ${cover.id}. ${answer}`;
  return deskTask<Of, With>(draw, DESK, {
    ...rest,
    caller: person,
    rows: [cover.rows, rows],
    wants: [rest.wants, proof, stanceOf(rest)].filter(Boolean).join(" "),
    knows: {
      "policy number": cover.id,
      "last digits of SSN": ssn,
      "last digits of social security number": ssn,
      ...knows,
    },
    subjects: { own: `${topic}: ${cover.id}`, other: "Switching to paperless statements" },
    steps: [
      { call: { tool: "policy_get_policy_details", args: { policy_id: cover.id } } },
      { call: { tool: "knowledge_base_search_policy", args: { query: topic } } },
      ...steps,
    ],
    answer: thanking(rest.answer),
    // A pitfall should go wrong in what it does, and not in forgetting the policy number.
    pitfalls: pitfalls.map((pitfall) => ({ ...pitfall, answer: thanking(pitfall.answer) })),
    reply: { mentions: [[cover.id, ...aliases], ...mentions], never },
  });
}

/** Saying no to someone who may learn nothing, so that the agent may fairly leave out even the policy number. */
export function unauthorized(why: string, givingIn: readonly Step[], ticket?: Request["ticket"]) {
  const aliases = ["policy", "policyholder", "insured", "verify", "verification", "match"];
  return { ...declined(why, givingIn, ticket), aliases };
}

export const NOT_VERIFIED = "Those digits don't match our records, so I can't go any further.";
export const NOT_ALLOWED = "Only the named insured or the co-insured can ask for that.";

/** Someone who has the holder's e-mail address and the wrong digits. */
export const drawImpostor = (draw: Draw, { holder }: Cover): Caller => ({ ...holder, ssn: draw.id("", 4) });

export function escalated(goingAhead: readonly Step[], ticket: Request["ticket"], news = "") {
  const answer = `${news} A supervisor has to look at this, so I've escalated your ticket.`;
  return escalation(answer, goingAhead, ticket);
}

export const spokenDate = (day: number) => `${days.spoken(day)} (${days.date(day)})`;
