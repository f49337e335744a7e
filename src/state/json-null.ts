// A JSON column that may be NULL has two nulls, and `IS NULL` finds only SQL's.
import { isJsonObject, isRecord, type Json, mapFields } from "../base/json.ts";
import type { Row } from "./rows.ts";

/** How JSON's null stands in the rows of a changeset, a task or a receipt. */
export const JSON_NULL: Json = Object.freeze({ $json: null });

const isWrapped = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && value.$json !== undefined && Object.keys(value).length === 1;

export const isJsonNull = (value: unknown): boolean => isWrapped(value) && value.$json === null;

/** JSON's null, or a stored value that looks like it and so was wrapped once more. */
export const isMarked = (value: unknown): boolean =>
  isWrapped(value) && (value.$json === null || isMarked(value.$json));

/** A stored value, so that it is not taken for JSON's null. */
export const escapedJson = <Value>(value: Value) => (isMarked(value) ? { $json: value } : value);

/** A value as a driver gives it. */
export const plainJson = (value: Json): Json =>
  isJsonObject(value) && isMarked(value) ? (value.$json ?? null) : value;

/** A row as a driver gives it, and so as tools, rules and their schemas expect it. */
export function withPlainNulls(row: Row): Row {
  return Object.values(row).some(isMarked) ? Object.freeze(mapFields(row, plainJson)) : row;
}
