// A draft is written as its net changes. Where the order of its writes matters, they are made one by one instead.
import { own, sameJson } from "../../base/json.ts";
import type { RowVersion } from "../../db/capture.ts";
import { holdsNumbers, type Schema } from "../../db/catalog.ts";
import type { Change, Changeset } from "../../state/changeset.ts";
import { STAMP } from "../../state/instants.ts";
import { changedFields, keyOf, pickFields, type Row } from "../../state/rows.ts";
import type { RowAccess } from "../../world/db.ts";
import { isRefusal, Refusal } from "../../world/refusal.ts";
import { rowId } from "../receipt.ts";
import { refusalOf, type Written, write } from "./apply.ts";

/** The amounts and counts that an update sets. A tool has probably worked them out from what it read. */
function numbersSet(step: Change, schema: Schema): string[] {
  if (step.op !== "update") return [];
  const changed = changedFields(step.before, step.after);
  return (schema.sqlTables.get(step.table)?.columns ?? [])
    .filter((column) => changed.includes(column.name) && holdsNumbers(column) && !column.references)
    .flatMap(({ name }) => (STAMP.test(name) ? [] : name));
}

/** Whether a trigger also moved a number that the draft set, so that one may have undone or doubled the other. */
export function crossedByTrigger(
  written: readonly Written[],
  steps: Changeset,
  notes: readonly RowVersion[],
  schema: Schema,
): boolean {
  if (notes.length === written.reduce((sum, { op }) => sum + (op === "update" ? 2 : 1), 0)) return false;
  const set = new Map<string, string[]>();
  for (const step of steps) set.set(rowId(step), [...(set.get(rowId(step)) ?? []), ...numbersSet(step, schema)]);
  const asked = new Map(written.map((change) => [rowId(change), change]));
  return notes.some(({ table, row }) => {
    const id = rowId({ table: table.name, key: keyOf(row, table.key) });
    const { before, stored } = asked.get(id) ?? {};
    return set.get(id)?.some((field) => ![before, stored].some((side) => sameJson(own(side, field), own(row, field))));
  });
}

/** Makes the draft's writes in their order, and gives its net changes under the keys that the database stored. */
export async function writeSteps(access: RowAccess, changes: Changeset, steps: Changeset, schema: Schema) {
  const keys = new Map<string, string>();
  // What the draft's earlier writes left in a row, as the database rounded it.
  const left = new Map<string, Row>();
  for (const step of steps) {
    await requireUnmoved(access, step, { ...step.before, ...left.get(rowId(step)) }, schema);
    const { key, stored = {} } = await write(access, step, schema.tables).catch((error: unknown) =>
      Promise.reject(isRefusal(error) ? refusalOf(step, error.message) : error),
    );
    const fields = step.op === "update" ? changedFields(step.before, step.after) : Object.keys(stored);
    keys.set(rowId(step), key);
    left.set(rowId(step), { ...left.get(rowId(step)), ...pickFields(stored, fields) });
  }
  return changes.map((change) => ({ ...change, key: keys.get(rowId(change)) ?? change.key }));
}

async function requireUnmoved(access: RowAccess, step: Change, expected: Row, schema: Schema): Promise<void> {
  const fields = numbersSet(step, schema);
  const current = fields.length > 0 ? await access.get(step.table, step.key) : undefined;
  const isKnown = (field: string) =>
    [expected, step.after].some((row) => sameJson(own(row, field), own(current, field)));
  const moved = current && fields.find((field) => !isKnown(field));
  if (!moved) return;
  throw new Refusal(
    `A trigger on an earlier write changes ${moved} of ${step.table} ${step.key}, and your later write would undo that. Make that write first, or in a request of its own.`,
  );
}
