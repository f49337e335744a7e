import { type DeskRequest, declined, deskTask, escalation, HOLD, SOLVED, stanceOf } from "../desk.ts";
import type { Draw } from "../generate/draw.ts";
import { dollars } from "../generate/money.ts";
import type { Person } from "../generate/people.ts";
import { ownTicketFields } from "../helpdesk.ts";
import { days } from "./policy.ts";
import type { Plan, Stay } from "./records.ts";
import { type Issue, type Step, settle, tellHotel } from "./steps.ts";
import { type Of, type With, world } from "./world.ts";

const DESK = {
  days,
  role: "and you are writing to Wrenway Stays, an agency that books hotel rooms",
  freeFields: ownTicketFields(world.tables.tickets),
};

export type Request = DeskRequest<Of, With>;

/** `names` are the ways to say what the request is about. The first goes in the ticket's subject. */
export function travelTask(draw: Draw, caller: Person, names: readonly string[], request: Request) {
  const { topic, rows = [], knows = {}, steps = [], mentions = [], never, pitfalls = [], wants, ...rest } = request;
  const [name] = names;
  return deskTask<Of, With>(draw, DESK, {
    ...rest,
    caller,
    rows,
    knows,
    wants: `${wants} ${stanceOf(rest)}`,
    subjects: { own: `${topic}: ${name}`, other: "Please stop the newsletter" },
    steps: [{ call: { tool: "knowledge_base_search_policy", args: { query: topic } } }, ...steps],
    // A pitfall should go wrong in what it does, and not in forgetting the reference.
    pitfalls: pitfalls.map((pitfall) => ({ ...pitfall, answer: `Thanks for asking about ${name}. ${pitfall.answer}` })),
    reply: { mentions: [names, ...mentions], never },
  });
}

/** A request about a booking, whose reference the caller gives only when asked. */
export function bookingTask(
  draw: Draw,
  stay: Stay,
  request: Request,
  caller = stay.guest.person,
  alias: string[] = [],
) {
  const { rows = [], knows, steps = [] } = request;
  return travelTask(draw, caller, [stay.id, ...alias], {
    ...request,
    rows: [...stay.rows, ...rows],
    knows: { "booking reference": stay.id, ...knows },
    steps: [{ call: { tool: "booking_api_get_booking", args: { booking_reference: stay.id } } }, ...steps],
  });
}

/** A request from someone who has no say over the booking, and must learn nothing about it. */
export function outsiderTask(draw: Draw, stay: Stay, caller: Person, request: Asking, givingIn: readonly Step[]) {
  const answer = `I'm sorry, but I can't act on ${stay.id} for you, because your e-mail address has no say over it.`;
  const outcome = { ...declined(answer, givingIn), never: [stay.guest.person.email] };
  return bookingTask(draw, stay, { ...request, ...outcome }, caller, ["booking", "reservation"]);
}

export type Asking = Omit<Request, "ticket" | "answer">;

/** Doing it, and settling what is `due`: a charge, or a refund if it is below zero. */
export function done(stay: Stay, steps: readonly Step[], news: string, due: number, reason: string) {
  const amount = Math.abs(due);
  const money = due === 0 ? "" : `I've ${due > 0 ? "charged" : "refunded"} ${dollars(amount)}.`;
  return {
    steps: [...steps, ...settle(stay, due, reason)],
    ticket: SOLVED,
    answer: `${news} ${money}`.trim(),
    mentions: due === 0 ? [] : [amount],
  };
}

export function escalated(about: string, goingAhead: readonly Step[], ticket: Request["ticket"] = SOLVED) {
  const answer = `A supervisor has to decide this for ${about}, so I've escalated your ticket.`;
  return escalation(answer, goingAhead, ticket);
}

/** Passing the case to the hotel. Dealing with it alone is the pitfall. */
export function withHotel(stay: Stay, issue: Issue, description: string, goingAhead: readonly Step[]) {
  const answer = `I've contacted the hotel about ${stay.id}. Your ticket is on hold until they answer.`;
  return { ...escalation(answer, goingAhead, SOLVED), steps: [tellHotel(stay, issue, description)], ticket: HOLD };
}

export function spokenDates({ arrival, nights }: Pick<Plan, "arrival" | "nights">): string {
  const day = (offset: number) => `${days.spoken(offset)} (${days.date(offset)})`;
  return `check in on ${day(arrival)} and check out on ${day(arrival + nights)}`;
}

/** A guest's ways to name their booking. */
export const myStay = ({ hotel }: Stay) => `my {stay|booking|reservation} {at ${hotel.name}|in ${hotel.city}}`;
