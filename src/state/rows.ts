import { type Json, type JsonObject, own, sameJson } from "../base/json.ts";

export type Row = JsonObject;

/** Rows by table name. */
export type Rows = Readonly<Record<string, readonly Row[]>>;

/** A row's key as text: the value itself, or a JSON list of the values when the key has several fields. */
export function keyText(values: readonly (Json | undefined)[]): string {
  const texts = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value ?? null)));
  return texts.length === 1 ? texts.join() : JSON.stringify(texts);
}

export function keyOf(row: Row, keyFields: readonly string[]): string {
  return keyText(keyFields.map((field) => row[field]));
}

export function changedFields(before: Row, after: Row): string[] {
  const fields = new Set([...Object.keys(after), ...Object.keys(before)]);
  return [...fields].filter((field) => !sameJson(own(before, field), own(after, field)));
}

/** Keeps the rows whose fields equal those of `where`. */
export function rowsWhere(rows: readonly Row[], where: Row | undefined): readonly Row[] {
  if (where === undefined) return rows;
  const conditions = Object.entries(where);
  return rows.filter((row) => conditions.every(([field, value]) => sameJson(row[field] ?? null, value)));
}

export function pickFields(row: Row, fields: readonly string[]): Row {
  return Object.fromEntries(Object.entries(row).filter(([field]) => fields.includes(field)));
}
