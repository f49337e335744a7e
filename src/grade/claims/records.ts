import { isJsonList, isJsonObject, type Json, type JsonObject, own } from "../../base/json.ts";
import type { Called } from "../../task/transcript.ts";
import type { FieldValues } from "../../world/claims.ts";
import { parsedJson } from "../values.ts";

const DEEPEST = 24;

/** Visits each value inside `value`, itself included, with the name of the field that holds it. */
export function walk(
  value: Json | undefined,
  visit: (value: Json, field: string) => void,
  field = "",
  depth = 0,
): void {
  if (value === undefined || depth > DEEPEST) return;
  visit(value, field);
  if (isJsonList(value)) for (const item of value) walk(item, visit, field, depth + 1);
  else if (isJsonObject(value)) for (const name in value) walk(value[name], visit, name, depth + 1);
}

/** Some tools answer with JSON as text. */
export const resultOf = ({ result }: Called): Json => (typeof result === "string" && parsedJson(result)) || result;

/** All that a call shows: its arguments, its result, and the rows that it changed. */
export function contentsOf(call: Called): Json {
  return [
    call.args,
    resultOf(call),
    call.changes.map(({ key, before, after }) => [key, before ?? null, after ?? null]),
  ];
}

export function hasValues(record: Json | undefined, wanted: FieldValues = {}): boolean {
  return Object.entries(wanted).every(([field, choices]) => {
    const value = isJsonObject(record) ? own(record, field) : undefined;
    if (value === undefined || value === null || value === "" || (isJsonList(value) && value.length === 0))
      return false;
    const text = typeof value === "object" ? undefined : String(value).toLowerCase();
    return [choices].flat().some((choice) => choice === "*" || String(choice).toLowerCase() === text);
  });
}

/** The records, at any depth in the results of `calls`, that have one of the `wanted` sets of values. */
export function recordsSeen(
  calls: readonly Called[],
  wanted: readonly FieldValues[],
): { record: JsonObject; call: Called }[] {
  const seen: { record: JsonObject; call: Called }[] = [];
  for (const call of calls) {
    if (call.outcome !== "ok") continue;
    walk(resultOf(call), (record) => {
      if (isJsonObject(record) && wanted.some((values) => hasValues(record, values))) seen.push({ record, call });
    });
  }
  return seen;
}
