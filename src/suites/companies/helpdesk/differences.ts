import type { z } from "../../../task/authoring.ts";

export type Fields = Readonly<Record<string, z.ZodType>>;

/** An item's fields, or a row's, by name. */
export type Values = Readonly<Record<string, unknown>>;

/** How a world's helpdesk differs from the plain one. */
export interface Differences<Extra extends Fields = Fields> {
  /** More ticket fields, each with its `describe`. The helpdesk makes them optional. */
  readonly ticketFields?: Extra;
  /** How those fields are compared. */
  readonly ticketShape?: {
    readonly ignore?: readonly string[];
    readonly money?: readonly string[];
    readonly references?: Readonly<Record<string, string>>;
  };
  /** How `item` takes its two lists, if not as arrays. Each field must give a list of strings. */
  readonly listInputs?: { readonly tags: z.ZodType<string[]>; readonly domain_names: z.ZodType<string[]> };
  /** An update that sends null for a list empties it. Otherwise null leaves a list alone, as it does other fields. */
  readonly nullEmptiesLists?: boolean;
  /** Comparisons that a filter accepts but does not evaluate, so that they hold for every row. */
  readonly ignoredComparisons?: readonly ("ne" | "ge" | "le")[];
  /** A filter can read `table_name`, which is the table's name on every row. */
  readonly filtersOnTableName?: boolean;
  /** Creating a ticket in any status but `open` adds a row to `ticket_status_violations`, which no tool shows. */
  readonly logsStatusViolations?: boolean;
  /** The stored `organization_id` of a user, for a world that loads it more loosely than as a string. */
  readonly userOrganizationId?: z.ZodType<string>;
  /** Fields to lay over those that a new ticket was given. */
  fillNewTicket?(given: Values): Values;
  /** The tags to store in place of those sent. The result of that one call still shows what was sent. */
  storedTags?(sent: readonly string[]): string[];
}
