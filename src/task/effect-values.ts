import { z } from "zod";
import type { Path } from "../base/files/document.ts";
import { isJsonList, isJsonObject, type Json, type JsonObject, own } from "../base/json.ts";
import { showValue, suggest } from "../base/words.ts";
import { comparable, mayBeRespelled } from "../state/comparable.ts";
import { isJsonNull } from "../state/json-null.ts";
import { DURATION_HINT, isDuration } from "../state/period.ts";
import { keyText } from "../state/rows.ts";
import { describeIssues } from "../world/issues.ts";
import type { Literal, Table } from "../world/table.ts";
import { type Effect, isMatcher, MATCHER_KEYS, type Matcher, matchersIn } from "./effect.ts";

export type Refuse = (path: Path, problem: string, hint: string) => never;

const bound = z.union([z.number(), z.string().regex(/^\d{4}-\d\d-\d\d/, "expected a number or an ISO date")]);
const matcherSchema = z.looseObject({
  any: z.literal(true).optional(),
  generated: z.literal(true).optional(),
  oneOf: z.array(z.unknown()).min(1).optional(),
  min: bound.optional(),
  max: bound.optional(),
  within: z.custom(isDuration, "expected a duration such as 30s or 5m").optional(),
  pattern: z.string().refine(compiles, "expected a regular expression").optional(),
  ref: z.string().optional(),
});

function compiles(pattern: string): boolean {
  try {
    return new RegExp(pattern) instanceof RegExp;
  } catch {
    return false;
  }
}

const TYPE_HINT = `Write a value of the field's type, in quotes if it is text, or a matcher: ${MATCHER_KEYS.join(", ")}.`;

export function isComparedByMeaning(
  { decimals, instants, comparisons }: Table,
  field: string,
  value: Json = null,
): boolean {
  const comparison = own(comparisons, field);
  if (decimals?.includes(field) || instants?.includes(field)) return true;
  return comparison === "text" ? mayBeRespelled(value) : comparison !== undefined;
}

/** Gives the values of a `with` or `where` the form that rows have. One that could never match is an error. */
export function readValues(written: JsonObject, table: Table | undefined, path: Path, refuse: Refuse): JsonObject {
  const entries = Object.entries(written).map(([field, value]) => {
    const refuseField = (problem: string, hint: string) => refuse([...path, field], problem, hint);
    const stored = own(table?.["~stored"], field);
    const comparison = own(table?.comparisons, field);
    // A bound on money or an interval is written as its values are, and compared as a number.
    const boundsOf = (matcher: Matcher) =>
      (["min", "max"] as const).flatMap((side) => {
        const read = typeof matcher[side] === "string" && stored?.read(matcher[side]);
        const number = read && "value" in read && comparable(comparison, read.value);
        return comparison && typeof number === "number" ? [[side, number] as const] : [];
      });
    for (const inner of matchersIn(value)) {
      const matcher = { ...inner, ...Object.fromEntries(boundsOf(inner)) };
      const parsed = matcherSchema.safeParse(matcher);
      if (!parsed.success) refuseField(describeIssues(parsed.error, matcher), "Correct the matcher.");
      const { min, max } = matcher;
      if (typeof min === "number" && typeof max === "number" && min > max) {
        refuseField(`\`min\` is above \`max\`, so no ${field} can fit.`, "Swap them.");
      }
    }
    const isTime = table?.instants?.includes(field) && isJsonObject(value) && !isMatcher(value);
    if (isTime)
      refuseField(`${showValue(value)} is neither a time nor a matcher.`, `Write { now: 0s }. ${DURATION_HINT}`);
    if (!table || table["~open"]) return [field, value];
    const schema = own(table.row.shape, field);
    if (!schema) return refuseField(`the table has no field "${field}".`, suggest(field, Object.keys(table.row.shape)));
    if (stored?.requiredText && (value === null || (isMatcher(value) && value.not === null))) {
      const hint = 'Empty text is "". Write { not: "" } for text that is filled in, or { any: true }.';
      refuseField(`${field} can never be null: the column is NOT NULL.`, hint);
    }
    if (!stored && [table.decimals, table.instants].some((fields) => fields?.includes(field))) return [field, value];

    const asStored = (pattern: Json): Json => {
      if (isMatcher(pattern)) {
        const oneOf = isJsonList(pattern.oneOf) && { oneOf: pattern.oneOf.map(asStored) };
        const equals = pattern.equals !== undefined && stored?.read(pattern.equals);
        const items =
          pattern.contains !== undefined &&
          matchersIn(pattern.contains).length === 0 &&
          stored?.read([pattern.contains]);
        return {
          ...pattern,
          ...oneOf,
          ...Object.fromEntries(boundsOf(pattern)),
          ...(pattern.not != null && { not: asStored(pattern.not) }),
          ...(equals && "value" in equals && { equals: equals.value }),
          ...(items && "value" in items && isJsonList(items.value) && { contains: items.value[0] ?? null }),
        };
      }
      if (matchersIn(pattern).length > 0 || isJsonNull(pattern)) return pattern;
      const read = stored ? stored.read(pattern) : declaredLiteral(schema, pattern);
      if ("value" in read) return read.value;
      return refuseField(`${field} can never be ${showValue(pattern)}: ${read.needs}.`, TYPE_HINT);
    };
    return [field, asStored(value)];
  });
  return Object.fromEntries(entries);
}

export function declaredLiteral(schema: z.core.$ZodType, written: Json): Literal {
  const parsed = z.safeParse(schema, written);
  return parsed.success
    ? { value: parsed.data as Json }
    : { needs: describeIssues(parsed.error, written).slice(0, -1) };
}

type KeyPart = string | number;

/** A key that holds a time or a decimal has many spellings, so it picks its row as a `where` does. */
export function readKey(
  written: KeyPart | readonly KeyPart[],
  name: string,
  table: Table | undefined,
  refuse: Refuse,
): Pick<Effect, "key" | "where"> {
  const parts = [written].flat();
  // A finding shows a key of several fields, or a row without a key, as JSON, and that text names the row too.
  const asShown = table?.key.length !== 1 && typeof written === "string" && /^(\["|\{")/.test(written);
  if (!table || asShown) return { key: keyText(parts) };
  if (table.key.length === 0) refuse(["key"], `${name} has no key.`, "Pick the row with `where`.");
  if (parts.length !== table.key.length) {
    const problem = `the key of ${name} is ${table.key.join(", ")}, so ${showValue(written)} names no row.`;
    refuse(["key"], problem, "Give a value for each field, as a list in that order, or use `where`.");
  }
  const fields = table.key.map((field, at): [string, Json] => {
    const part = parts[at] ?? null;
    // Keys are compared as text, so 42 will do for "42".
    const read = own(table["~stored"], field)?.read(Number.isSafeInteger(part) ? String(part) : part) ?? {
      value: part,
    };
    if ("value" in read) return [field, read.value];
    return refuse(["key"], `${field} can never be ${showValue(part)}: ${read.needs}.`, "Correct the key.");
  });
  if (table.key.some((field) => isComparedByMeaning(table, field))) return { where: Object.fromEntries(fields) };
  return { key: keyText(fields.map(([, value]) => value)) };
}
