// The rules and the helpdesk users that every company has.
import { rulesFor } from "../../task/authoring.ts";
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
