import { own } from "../../base/json.ts";
import type { Change, Changeset } from "../../state/changeset.ts";
import { changedFields, keyOf, type Row } from "../../state/rows.ts";
import type { RowAccess } from "../../world/db.ts";
import { isRefusal, Refusal } from "../../world/refusal.ts";
import type { TableShapes } from "../../world/table.ts";
import { rowId } from "../receipt.ts";

/** A change under the key that the database gave it, with the row as its own statement left it. */
export type Written = Change & { readonly stored?: Row };

/**
 * Writes a changeset. Folding a draft into its net changes can put a row before the one that it refers to,
 * so a write that is refused gets another turn after the rest.
 */
export async function writeChanges(
  access: RowAccess,
  changes: Changeset,
  shapes: TableShapes,
  ended: () => boolean,
): Promise<Written[]> {
  const written: Written[] = [];
  // Deletes go last, or a cascade could take a row that the draft had first moved out of its way.
  const ordered = changes.toSorted((a, b) => Number(a.op === "delete") - Number(b.op === "delete"));
  for (let left = ordered; left.length > 0; ) {
    const refused: { change: Change; reason: string }[] = [];
    for (const change of left) {
      try {
        written.push({ ...change, ...(await write(access, change, shapes)) });
      } catch (error) {
        // Once the transaction has ended, a further write would be committed by itself.
        if (!isRefusal(error) || ended()) throw error;
        refused.push({ change, reason: error.message });
      }
    }
    const [first] = refused;
    if (first && refused.length === left.length) throw refusalOf(first.change, first.reason);
    left = refused.map(({ change }) => change);
  }
  return written;
}

export function refusalOf({ op, table, key }: Change, reason: string): Refusal {
  return new Refusal(`The database refused the ${op} of ${table} ${key}: ${reason}`);
}

export async function write(
  access: RowAccess,
  change: Change,
  shapes: TableShapes,
): Promise<{ key: string; stored?: Row }> {
  const { table, key } = change;
  if (change.op === "delete") {
    await access.delete(table, key);
    return { key };
  }
  if (change.op === "insert") {
    const stored = await access.insert(table, change.after);
    return { key: keyOf(stored, own(shapes, table)?.key ?? []), stored };
  }
  const { before, after } = change;
  const changed = Object.fromEntries(changedFields(before, after).map((field) => [field, own(after, field) ?? null]));
  return { key, stored: await access.update(table, key, { changed, whole: after }) };
}

/** What the database did, with the draft's own changes first and each credited to its call. */
export function credited(actual: Changeset, written: Changeset): Change[] {
  const rest = new Map(actual.map((change) => [rowId(change), change]));
  const staged = written.flatMap((asked) => {
    const change = rest.get(rowId(asked));
    rest.delete(rowId(asked));
    const { call, rewrittenBy, generated } = asked;
    // A tool's time stamps were judged when it ran, which may be long before the commit.
    return change ? { ...change, call, ...(rewrittenBy && { rewrittenBy }), ...(generated && { generated }) } : [];
  });
  return [...staged, ...rest.values()];
}
