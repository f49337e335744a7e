import { canonicalJson, type Json, type JsonObject, own, sameJson } from "../base/json.ts";
import { cached, groupBy } from "../base/maps.ts";

export type Row = JsonObject;

/** Rows by table name. */
export type Rows = Readonly<Record<string, readonly Row[]>>;

/** A row's key as text: the value itself, or a JSON list of the values when the key has several fields. */
export function keyText(values: readonly (Json | undefined)[]): string {
  return values.length === 1 ? textOf(values[0]) : JSON.stringify(values.map(textOf));
}

const textOf = (value: Json | undefined) => (typeof value === "string" ? value : JSON.stringify(value ?? null));

export function keyOf(row: Row, keyFields: readonly string[]): string {
  return keyText(keyFields.map((field) => row[field]));
}

export function changedFields(before: Row, after: Row): string[] {
  const fields = Object.keys(after).filter(
    (field) => before[field] !== after[field] && !sameJson(own(before, field), after[field]),
  );
  for (const field of Object.keys(before))
    if (!Object.hasOwn(after, field) && before[field] !== undefined) fields.push(field);
  return fields;
}

const indexes = new WeakMap<readonly Row[], Map<string, Map<string, Row[]>>>();
const SCANS_BEFORE_INDEXING = 4;
const scans = new WeakMap<readonly Row[], number>();

/** Keeps the rows whose fields equal those of `where`. A frozen list that is asked again and again gets an index. */
export function rowsWhere(rows: readonly Row[], where: Row | undefined): readonly Row[] {
  if (where === undefined) return rows;
  const conditions = Object.entries(where);
  // On a frozen list, V8's `filter` takes over twice as long as copying it and filtering that.
  const fitting = (among: readonly Row[]) =>
    [...among].filter((row) => conditions.every(([field, value]) => sameJson(row[field] ?? null, value)));
  if (rows.length < 100 || !Object.isFrozen(rows)) return fitting(rows);
  scans.set(rows, (scans.get(rows) ?? 0) + 1);
  if ((scans.get(rows) ?? 0) <= SCANS_BEFORE_INDEXING) return fitting(rows);

  const valuesOf = (row: Row) => canonicalJson(conditions.map(([field]) => row[field] ?? null));
  const byFields = cached(indexes, rows, () => new Map());
  const index = cached(byFields, JSON.stringify(Object.keys(where)), () => groupBy(rows, valuesOf));
  return fitting(index.get(valuesOf(where)) ?? []);
}

export function pickFields(row: Row, fields: readonly string[]): Row {
  return Object.fromEntries(Object.entries(row).filter(([field]) => fields.includes(field)));
}
