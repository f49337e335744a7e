// The one call of a revert's draft. No agent is offered it.
import { z } from "zod";
import { isRecord, mapFields, own, sameJson } from "../base/json.ts";
import { showValue } from "../base/words.ts";
import { isJsonNull, JSON_NULL, plainJson, withPlainNulls } from "../state/json-null.ts";
import { changedFields, keyText, type Row } from "../state/rows.ts";
import type { Db } from "../world/db.ts";
import { isRefusal, Refusal } from "../world/refusal.ts";
import { tool } from "../world/tool.ts";

export const REVERT = "_revert";

const row = z.custom<Row>(isRecord);
const undoing = z.object({
  table: z.string(),
  key: z.array(z.union([z.string(), z.number()])),
  /** The fields as the draft left them, which they must still be. Absent if it deleted the row. */
  from: row.optional(),
  /** The fields to put back. Absent if it inserted the row. */
  to: row.optional(),
});

export type Undoing = z.output<typeof undoing>;

export const revertTool = tool({
  description: "Puts rows back as they were before a draft.",
  input: z.object({ rows: z.array(undoing) }),
  inputSchema: { type: "object" },
  async run({ rows }, { db }) {
    for (const each of rows) await requireUntouched(db, each);
    // Updates come last, since the triggers of the others may already have made them.
    const isUpdate = ({ from, to }: Undoing) => Number(Boolean(from && to));
    let left = rows.toReversed().toSorted((a, b) => isUpdate(a) - isUpdate(b));
    while (left.length > 0) left = await putBackWhatCanBe(db, left);
    // A trigger may have moved a total that was already put back.
    for (const each of rows.filter(isUpdate)) await putBack(db, each);
    return "The rows are put back.";
  },
});

function tableIn(db: Db, name: string) {
  const table = own(db, name);
  if (table) return table;
  throw new Refusal(`There is no longer a table ${name}.`);
}

const differing = (wanted: Row, found: Row) => changedFields(found, { ...found, ...wanted });

async function requireUntouched(db: Db, { table, key, from }: Undoing): Promise<void> {
  const found: Row | undefined = (await tableIn(db, table).get(key)) as Row | undefined;
  const name = `${table} ${keyText(key)}`;
  if (Boolean(found) !== Boolean(from))
    throw new Refusal(`${name} has been ${found ? "made again" : "deleted"} since.`);
  const left = from && withPlainNulls(from);
  const [field] = left && found ? differing(left, found) : [];
  if (field === undefined || sameJson(own(found, field) ?? null, own(left, field))) return;
  throw new Refusal(`The ${field} of ${name} has changed since: it is no longer ${showValue(own(left, field))}.`);
}

/** A foreign key may refuse one write until another has been made, so those that are refused are given back. */
async function putBackWhatCanBe(db: Db, rows: readonly Undoing[]): Promise<Undoing[]> {
  const refused = new Map<Undoing, Refusal>();
  for (const each of rows) {
    await putBack(db, each).catch((error: unknown) =>
      isRefusal(error) ? refused.set(each, error) : Promise.reject(error),
    );
  }
  if (refused.size === rows.length) throw refused.values().next().value;
  return [...refused.keys()];
}

async function putBack(db: Db, { table: name, key, from = {}, to }: Undoing): Promise<unknown> {
  const table = tableIn(db, name);
  const found = (await table.get(key)) as Row | undefined;
  if (!to) return found && table.delete(key);
  const fields = mapFields(to, (value) => (isJsonNull(value) ? JSON_NULL : plainJson(value)));
  if (!found) return table.insert(fields);
  // `db` shows both nulls alike.
  const isLeft = differing(to, found).length > 0 || Object.values(from).some(isJsonNull);
  return isLeft && table.update(key, fields);
}
