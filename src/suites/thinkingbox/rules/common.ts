// This folder holds the five policies, as far as code can check them, written from the policies and not from the tasks.
// It leaves out what depends on the conversation, such as identity checks, and also travel's change fees, retail's
// return windows and consulting's hardware and training approvals. `deed-on-a-ticket` is stricter than four of the
// policies: it wants the ticket settled in the turn that acts, because a draft cannot know that it is the last.

import { isDeepStrictEqual } from "node:util";
import type { Changeset } from "../../../state/changeset.ts";
import { DAY, HOUR } from "../../../state/period.ts";
import type { Row } from "../../../state/rows.ts";
import { rulesFor } from "../../../task/authoring.ts";
import type { Rule } from "../../../world/rules.ts";
import type { World } from "../../../world/world.ts";
import { instantOf } from "../../companies/compat/index.ts";

/** A rule's name, and the place in the policy that it comes from, which ends each of its findings. */
export const clause = (name: string, place: string) => ({ name, hint: `(Policy: ${place}.)` });

/** Every objection among these answers, so that an agent can fix them in one go. */
export function all(...answers: readonly (true | string)[]): true | string {
  return answers.filter((answer) => answer !== true).join(" ") || true;
}

export const among = (value: unknown, ...choices: readonly unknown[]) => choices.includes(value);

export const hoursUntil = (time: string, now: Date) => (instantOf(time) - now.getTime()) / HOUR;
export const daysSince = (time: string, now: Date) => -hoursUntil(time, now) / 24;
export const dayOf = (now: Date, daysOn = 0) => new Date(now.getTime() + daysOn * DAY).toISOString().slice(0, 10);

/** The policies do not all say how to round, so either neighbouring cent will do. */
export const sameMoney = (a: unknown, b: number) => Math.abs(Number(a) - b) < 0.0101;

export function isAmount(given: unknown, due: number, what: string): true | string {
  return sameMoney(given, due) || `${what} must be ${due.toFixed(2)}.`;
}

export function newRows(changes: Changeset, table: string): Row[] {
  return changes.flatMap((change) => (change.table === table && change.op === "insert" ? [change.after] : []));
}

export const isSettled = ({ status }: { status?: unknown }) => among(status, "pending", "hold", "solved");

/** The tools of a world, less those that its policy gives no use. No policy lets an agent delete a record. */
export function toolsBut({ tools }: World, ...unused: string[]): string[] {
  return Object.keys(tools).filter((name) => name !== "zendesk_delete_item" && !unused.includes(name));
}

export const INSERT = { ops: ["insert"] } as const;
export const UPDATE = { ops: ["update"] } as const;
export const UPSERT = { ops: ["insert", "update"] } as const;
/** All five policies forbid comments. */
export const DESK_WRITES = { tickets: UPSERT, users: UPSERT };
/** Some helpdesks log a ticket that did not start open. `ticket-status` objects to that, in plainer words. */
export const STATUS_LOG = { ticket_status_violations: INSERT };

interface DeskPolicy {
  /** The part of the policy that is about tickets. */
  readonly place: string;
  readonly assignee: string;
  readonly types: readonly string[];
  /** Fields that an agent must leave alone. */
  readonly unused: readonly string[];
  /** The tables whose change resolves a request. */
  readonly deeds: readonly string[];
  /** Tickets that a tool files by itself. */
  readonly isAutomatic?: (ticket: { id?: unknown }) => boolean;
}

const rule = rulesFor();
const isEmpty = (value: unknown) => value == null || (Array.isArray(value) && value.length === 0);

/** What the five policies all say of tickets, each with its own values. */
export function deskRules({ place, assignee, types, unused, deeds, isAutomatic }: DeskPolicy): Rule[] {
  return [
    rule.states({
      ...clause("ticket-status", place),
      table: "tickets",
      field: "status",
      initial: ["open"],
      guards: { new: () => "Only the system sets that.", closed: () => "Only the system sets that." },
    }),
    rule.invariant({
      ...clause("ticket-fields", place),
      table: "tickets",
      holds(ticket, { before }) {
        if (isAutomatic?.(ticket)) return true;
        const kept = (field: string) => before !== undefined && isDeepStrictEqual(before[field], ticket[field]);
        return all(
          kept("assignee_id") || ticket.assignee_id === assignee || `Assign it to "${assignee}".`,
          kept("type") || among(ticket.type, ...types) || `Its type must be one of ${types.join(", ")}.`,
          ...["requester_id", "priority"].map((field) => kept(field) || !isEmpty(ticket[field]) || `Set ${field}.`),
          ...unused.map((field) => kept(field) || isEmpty(ticket[field]) || `Leave ${field} empty.`),
        );
      },
    }),
    // A draft cannot know that it is a conversation's last, so a ticket may stay open until something is done.
    rule.changeset({
      ...clause("deed-on-a-ticket", place),
      holds: ({ changes, calls }) =>
        !changes.some(({ table }) => deeds.includes(table)) ||
        calls.some((call) =>
          call.changes.some(({ table, after }) => table === "tickets" && after && isSettled(after)),
        ) ||
        "Record what you did on a ticket, and set that to pending, hold or solved.",
    }),
  ];
}
