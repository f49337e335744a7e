import { type Db, Refusal, z } from "../../../task/authoring.ts";

/** The kinds of record that the helpdesk says it has. Only a few of them can be reached. */
export const LISTED_TABLES = [
  "activities",
  "articles",
  "groups",
  "group_memberships",
  "organizations",
  "requests",
  "satisfaction_ratings",
  "sessions",
  "tags",
  "targets",
  "tickets",
  "ticket_audits",
  "ticket_comments",
  "ticket_fields",
  "ticket_metrics",
  "triggers",
  "users",
  "views",
];

export const EDITABLE = ["tickets", "users", "organizations", "comments"];
export const SUPPORTED = [...EDITABLE, "ticket_comments"];

export function tableArgument(usable: readonly string[]) {
  return z.enum([...LISTED_TABLES, "comments"]).describe(`Only these can be used: ${usable.join(", ")}`);
}

export const idArgument = z.string().describe('The id of the record, as a string, such as "12345"');

export function recordsOf(db: Db, table: string, usable: readonly string[]) {
  const records = usable.includes(table) ? db[table] : undefined;
  if (!records) throw new Refusal(`This tool does not work on ${table}. Use one of ${usable.join(", ")}.`);
  return records;
}

export async function existing(records: Db[string], table: string, id: string) {
  const row = await records.get(id);
  if (!row) throw new Refusal(`No record in ${table} has the id "${id}".`);
  return row;
}
