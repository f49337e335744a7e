// The rules and the helpdesk users that every company has.
import { rulesFor, type Table } from "../../task/authoring.ts";
import { plainTicket } from "../companies/helpdesk/tables.ts";
import type { Calendar } from "./generate/calendar.ts";

const rule = rulesFor();

export const NEVER_CLOSED = { closed: () => "The desk never closes a ticket. Set it to solved." };

export const ticketStatus = rule.states({
  name: "ticket-status",
  table: "tickets",
  field: "status",
  guards: NEVER_CLOSED,
});

export const nothingIsDeleted = rule.changeset({
  name: "nothing-is-deleted",
  holds: ({ changes }) => changes.every(({ op }) => op !== "delete") || "The desk never deletes a record.",
});

/** The helpdesk's own users. The first writes the comments. */
export function deskUsers(days: Calendar, domain: string) {
  const hired = { role: "agent", created_at: days.time(-900), updated_at: days.time(-900) } as const;
  return [
    { id: "1", name: "Support agent", email: `support@${domain}`, ...hired },
    { id: "2", name: "Duty supervisor", email: `supervisor@${domain}`, ...hired },
  ];
}

/** The fields that a company adds to a ticket. */
export const ownTicketFields = ({ row }: Table) =>
  Object.keys(row.shape).filter((field) => !(field in plainTicket.shape));
