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

const NOT_OPTIONAL = ["id", "status", "requester_id", "created_at", "updated_at"];

/** The policies leave these to the agent, unless a task names one. An edit to another ticket still moves its `updated_at`. */
export const optionalTicketFields = <Shape extends object>({ row }: { row: { shape: Shape } }) => ({
  tickets: Object.keys(row.shape).filter((field) => !NOT_OPTIONAL.includes(field)) as (keyof Shape & string)[],
});

/** The helpdesk's own users. The first writes the comments. */
export function deskUsers(days: Calendar, domain: string) {
  const hired = { role: "agent", created_at: days.time(-900), updated_at: days.time(-900) } as const;
  return [
    { id: "1", name: "Support agent", email: `support@${domain}`, ...hired },
    { id: "2", name: "Duty supervisor", email: `supervisor@${domain}`, ...hired },
  ];
}
