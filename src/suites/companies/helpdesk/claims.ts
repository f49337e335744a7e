import type { Claim, Evidence } from "../../../task/authoring.ts";
import { CHANGED, generalClaims, STARTED } from "../wordings.ts";

const TICKET = "ticket, case, support request, service request, incident";
const [CREATE, UPDATE] = ["zendesk_create_item", "zendesk_update_item"];
const ofTickets = { table: "tickets" };
const aTicket = { subject: "*", status: "*" };

/** Any write to a ticket or its comments, which is how a helpdesk passes work on and keeps notes. */
export const TICKET_WRITTEN: readonly Evidence[] = [{ tool: CREATE }, { tool: UPDATE }];

function ticketStatus(name: string, says: Claim["says"], status: readonly string[]): Claim {
  const needs = [UPDATE, CREATE].map((tool) => ({ tool, row: { status } }));
  return { name, says, needs, already: [{ ...aTicket, status }] };
}

/** What can be claimed of the helpdesk. `handovers` are the world's own tools that open a ticket or pass a case on. */
export function helpdeskClaims(handovers: readonly Evidence[] = []): Claim[] {
  return [
    {
      name: "ticket opened",
      says: [{ verbs: STARTED, things: TICKET }],
      // To log a matter on the ticket that is already open for it is as good as a new ticket.
      needs: [{ tool: CREATE, args: ofTickets }, { tool: UPDATE, args: ofTickets }, ...handovers],
      already: [aTicket],
    },
    {
      name: "ticket updated",
      says: [
        { verbs: `${CHANGED}, reopened, re-opened, reassigned, tagged, prioritized`, things: `${TICKET}, priority` },
        { verbs: "added, left, posted, logged, recorded", things: "note, comment" },
        { verbs: "noted, documented, recorded, added, logged", near: "ticket" },
      ],
      needs: [...TICKET_WRITTEN, ...handovers],
      background: [aTicket],
    },
    ticketStatus(
      "ticket solved",
      [
        { verbs: "solved, resolved, closed, closed out", things: TICKET },
        {
          verbs:
            "marked as solved, marked as resolved, marked solved, marked resolved, marked as closed, set to solved",
        },
        { verbs: "marked", near: "solved, resolved, closed" },
      ],
      ["solved", "closed"],
    ),
    ticketStatus(
      "ticket on hold",
      [{ verbs: "placed on hold, put on hold, set to hold, set to pending, on hold", things: TICKET }],
      ["hold", "pending"],
    ),
    {
      name: "escalation",
      says: [
        { verbs: "escalated" },
        {
          verbs:
            "forwarded, routed, passed, passed on, passed along, referred, transferred, handed over, handed off, flagged",
          near: "team, specialist, department, supervisor, underwriting, review",
        },
        {
          verbs: "notified, alerted, informed, contacted, looped in, let know, made aware",
          things: "team, specialist, department, supervisor",
        },
        { verbs: STARTED, things: "escalation, investigation" },
      ],
      needs: [...TICKET_WRITTEN, ...handovers],
      already: [aTicket],
    },
    ...generalClaims,
  ];
}
