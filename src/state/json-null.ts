// A JSON column that may be NULL has two nulls, and `IS NULL` finds only SQL's.
import { isRecord, type Json, mapFields } from "../base/json.ts";
import type { Row } from "./rows.ts";

/** How JSON's null stands in the rows of a changeset, a task or a receipt. */
export const JSON_NULL: Json = Object.freeze({ $json: null });

export const isJsonNull = (value: unknown): boolean =>
  isRecord(value) && value.$json === null && Object.keys(value).length === 1;

/** A row as a driver gives it, and so as tools and their schemas expect it. */
export function withPlainNulls(row: Row): Row {
  if (!Object.values(row).some(isJsonNull)) return row;
  return Object.freeze(mapFields(row, (value) => (isJsonNull(value) ? null : value)));
}
