import { type Db, z } from "../../../task/authoring.ts";
import { compatTool, stamp } from "../compat/index.ts";
import type { Differences, Values } from "./differences.ts";
import { itemChanges, newItem } from "./item.ts";
import { EDITABLE, existing, idArgument, recordsOf, SUPPORTED, tableArgument } from "./records.ts";

const FIRST_TICKET_COMMENT_ID = 23118465221916;
// An edited ticket is stamped later than a new one, so "created, then solved" differs from "created as solved".
const TICKET_EDIT_DELAY = 5000;

export function createItem(differences: Differences) {
  return compatTool({
    description:
      "Add one record to a helpdesk table and get it back: open a support ticket, register a user or an organization, " +
      "or write a comment. The fields of `item` depend on `table`.",
    input: z.object({
      table: tableArgument(SUPPORTED),
      item: newItem(differences).describe("The new record's fields"),
    }),
    keepsNulls: true,
    async run({ table, item }, { db, now }) {
      const records = recordsOf(db, table, SUPPORTED);
      const count = await records.count();
      const fields = {
        ...withEmptiedLists(item),
        id: String(count + 1),
        created_at: stamp(now),
        updated_at: stamp(now),
        ...(table === "tickets" && differences.fillNewTicket?.(item)),
        ...(table === "ticket_comments" && ticketCommentFields(item, FIRST_TICKET_COMMENT_ID + count)),
      };
      const row = await writeTagged(differences, table, fields, (stored) => records.insert(stored));
      if (table === "tickets") await logViolation(db, row);
      return { item: row };
    },
  });
}

export function updateItem(differences: Differences) {
  return compatTool({
    description:
      "Edit an existing ticket, user, organization or comment and get it back. Only the fields in `item` change. " +
      "Rows of ticket_comments cannot be edited.",
    input: z.object({
      table: tableArgument(EDITABLE),
      id: idArgument,
      item: itemChanges(differences).describe("The fields to change"),
    }),
    keepsNulls: true,
    async run({ table, id, item }, { db, now }) {
      const records = recordsOf(db, table, EDITABLE);
      await existing(records, table, id);
      const given = Object.entries(differences.nullEmptiesLists ? withEmptiedLists(item) : item);
      const fields = {
        ...Object.fromEntries(given.filter(([, value]) => value !== null)),
        updated_at: stamp(now, table === "tickets" ? TICKET_EDIT_DELAY : 0),
      };
      return { item: await writeTagged(differences, table, fields, (stored) => records.update(id, stored)) };
    },
  });
}

export const deleteItem = compatTool({
  description:
    "Remove one ticket, user, organization or comment from the helpdesk. Rows of ticket_comments cannot be removed.",
  input: z.object({ table: tableArgument(EDITABLE), id: idArgument }),
  async run({ table, id }, { db }) {
    const records = recordsOf(db, table, EDITABLE);
    await existing(records, table, id);
    await records.delete(id);
    return { success: true };
  },
});

function withEmptiedLists(item: Values): Values {
  return { ...item, ...(item.tags === null && { tags: [] }), ...(item.domain_names === null && { domain_names: [] }) };
}

function ticketCommentFields(item: Values, id: number): Values {
  const html = `<div class="zd-comment" dir="auto"><p dir="auto">${item.body}</p></div>`;
  return { id, key: String(id), html_body: item.html_body === undefined ? html : item.html_body };
}

/** Writes the fields, with the tags that this world stores, and gives the row with the tags that were sent. */
async function writeTagged(
  { storedTags }: Differences,
  table: string,
  fields: Values,
  write: (fields: Values) => Promise<Values>,
): Promise<Values> {
  const { tags } = fields;
  if (!storedTags || table !== "tickets" || !Array.isArray(tags)) return write(fields);
  return { ...(await write({ ...fields, tags: storedTags(tags) })), tags };
}

async function logViolation({ ticket_status_violations: log }: Db, ticket: Values): Promise<void> {
  if (!log || ticket.status === "open") return;
  await log.insert({
    id: `VIOLATION-${(await log.count()) + 1}`,
    ticket_id: ticket.id,
    created_status: ticket.status,
    created_at: ticket.created_at,
  });
}
