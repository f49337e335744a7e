import { isJsonList, type Json, mapParts, own } from "../base/json.ts";
import { cached, groupBy } from "../base/maps.ts";
import { type Change, type Changeset, isEffectTable } from "../state/changeset.ts";
import { drawnIdsIn } from "../state/drawn-ids.ts";
import { UPDATED } from "../state/instants.ts";
import { isJsonNull } from "../state/json-null.ts";
import type { Period } from "../state/period.ts";
import { changedFields } from "../state/rows.ts";
import { asPattern, type Effect, isMatcher } from "../task/effect.ts";
import type { Task } from "../task/task.ts";
import type { TableShapes } from "../world/table.ts";
import { referenceTarget } from "../world/world.ts";
import { Comparer, isGenerated } from "./compare.ts";
import { ignoredPaths, withoutPaths } from "./ignored-paths.ts";
import { withoutRestoredLinks } from "./join-rows.ts";
import { fromNow, offsetOf } from "./times.ts";

const ABSENT = { not: { any: true } };

const plain = (id: Json | undefined) => String(id).toLowerCase().replaceAll("-", "");

/**
 * The effects that stand for a solution's changes, and for any changes that are just as right.
 * With the `period` in which they were made, a time that was read off the clock becomes a relative one.
 */
export function effectsOf(...args: Parameters<typeof effectsByChange>): Effect[] {
  return [...effectsByChange(...args).values()];
}

/** The same, each under the change that it stands for. */
export function effectsByChange(
  made: Changeset,
  shapes: TableShapes,
  { allow = [], user, given }: Partial<Pick<Task, "allow" | "user" | "given">> = {},
  period?: Period,
  earlier?: ReadonlySet<Json>,
): Map<Change, Effect> {
  const changes = withoutRestoredLinks(made, shapes);
  // A UUID key counts as generated. But no one made up a UUID that the task itself holds, so no other will do.
  const named = new Set(drawnIdsIn(JSON.stringify([user, given])).map(plain));
  const isMadeUp = (change: Change, field: string) =>
    isGenerated(change, field, own(shapes, change.table)) && !named.has(plain(own(change.after, field)));
  const names = new Map<Change, string>();
  const inserts = groupBy(
    changes.filter(({ op }) => op === "insert"),
    ({ table }) => table,
  );
  const numbers = new Map(
    [...inserts.values()].flatMap((rows) => rows.map((row, at) => [row, rows.length > 1 ? ` ${at + 1}` : ""])),
  );
  const nameOf = (row: Change) => cached(names, row, () => `${row.table.replaceAll(".", "_")} row${numbers.get(row)}`);
  const targets = new Map<string, Map<string, Change[]>>();

  /** A reference to a generated value of a new row becomes a `ref`. */
  const following = (value: Json, reference: string): Json => {
    if (isJsonList(value)) return value.map((item) => following(item, reference));
    const { table, field } = referenceTarget(reference, shapes);
    if (field === undefined || (typeof value !== "string" && typeof value !== "number")) return asPattern(value);
    const byValue = cached(targets, reference, () =>
      groupBy(inserts.get(table)?.filter((row) => isMadeUp(row, field)) ?? [], (row) => String(own(row.after, field))),
    );
    const target = byValue.get(String(value))?.[0];
    return target ? { ref: `${nameOf(target)}.${field}` } : value;
  };

  const byTheClock = (pattern: Json): Json => {
    if (!period || isMatcher(pattern)) return pattern;
    const now = offsetOf(pattern, period, earlier);
    return now === undefined ? mapParts(pattern, byTheClock) : fromNow(now, pattern);
  };

  const patternFor = (change: Change, field: string): Json => {
    const shape = own(shapes, change.table);
    const value = own(change.after, field);
    if (value === undefined) return ABSENT;
    // Which of the two nulls an ORM writes is not the agent's choice.
    if (isJsonNull(value) && !isEffectTable(change.table)) return null;
    const reference = own(shape?.references, field);
    if (reference) return following(value, reference);
    if (value !== null && isMadeUp(change, field)) return { generated: true };
    return byTheClock(asPattern(withoutPaths(value, ignoredPaths(shape, field))));
  };

  const comparer = new Comparer(shapes, allow, new Map(), period);
  const effectFor = (change: Change): Effect => {
    const { op, table, key } = change;
    if (op === "delete") return { op, table, key };
    const { ignore = [] } = own(shapes, table) ?? {};
    const unexcused = comparer.unexcusedFields(change);
    // A generated value is free, but it must be there: a `closed_at` left null is a difference.
    // An `updated_at` only says that the row was saved.
    const isStamped = (field: string) => change.generated?.includes(field) && !UPDATED.test(field);
    const required = (field: string) =>
      unexcused.includes(field) || (!ignore.includes(field) && (op === "insert" || isStamped(field)));
    const fields = changedFields(change.before ?? {}, change.after).filter(required);
    const values = Object.fromEntries(fields.map((field) => [field, patternFor(change, field)]));
    return op === "insert" ? { op, table, with: values, exact: true } : { op, table, key, with: values };
  };

  // A change that is allowed need not happen, unless a required row points at it. `names` grows as those turn up.
  const effects = new Map(changes.flatMap((change) => (comparer.isFree(change) ? [] : [[change, effectFor(change)]])));
  for (const row of names.keys()) if (!effects.has(row)) effects.set(row, effectFor(row));
  return new Map(
    [...effects].map(([change, effect]) => [change, names.has(change) ? { ...effect, as: names.get(change) } : effect]),
  );
}
