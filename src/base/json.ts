/** A value that JSON can hold. Rows, arguments and results are made of these. */
export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
/** A JSON value with named fields. */
export type JsonObject = { readonly [key: string]: Json };

export function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isJsonObject(value: Json | undefined): value is JsonObject {
  return isRecord(value);
}

export function isJsonList(value: Json | undefined): value is readonly Json[] {
  return Array.isArray(value);
}

/** Reads a property that may be named by a user or a model, so "constructor" finds nothing. */
export function own<Value>(record: Readonly<Record<string, Value>> | undefined, name: string): Value | undefined {
  return record !== undefined && Object.hasOwn(record, name) ? record[name] : undefined;
}

/** Deep equality. Key order does not count; absent, null and "" all differ. */
export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b || Object.is(a, b)) return true;
  if (isJsonList(a)) return isJsonList(b) && a.length === b.length && a.every((item, at) => sameJson(item, b[at]));
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => sameJson(a[key], own(b, key)));
}

/** JSON text with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    isRecord(inner) ? mapFields(inner, (field) => field, Object.keys(inner).sort()) : inner,
  );
}

/** A copy with each value changed, less those that become undefined. `Object.fromEntries` is four times slower. */
export function mapFields<From, To>(
  record: Readonly<Record<string, From>>,
  change: (value: From, field: string) => To | undefined,
  fields = Object.keys(record),
): Record<string, To> {
  let copy: Record<string, To> = {};
  for (const field of fields) {
    const value = change(record[field] as From, field);
    if (value === undefined) continue;
    // An assignment would set the prototype.
    if (field === "__proto__") copy = { ...copy, [field]: value };
    else copy[field] = value;
  }
  return copy;
}

/** The value as it comes back from JSON text. Plain data is copied without that detour. */
export function asJson(value: unknown): Json {
  return jsonCopy(value, 0) ?? null;
}

function jsonCopy(value: unknown, depth: number): Json | undefined {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  // JSON has no -0.
  if (typeof value === "number") return Number.isFinite(value) ? value + 0 : null;
  if (typeof value === "object" && depth < MAX_NESTING && !("toJSON" in value)) {
    if (Array.isArray(value)) return [...value].map((item) => jsonCopy(item, depth + 1) ?? null);
    if (isRecord(value) && Object.getPrototypeOf(value) === Object.prototype)
      return mapFields(value, (inner) => jsonCopy(inner, depth + 1));
  }
  const text: string | undefined = JSON.stringify(value);
  return text === undefined ? undefined : JSON.parse(text);
}

/** A length that the value's JSON text cannot pass, found much faster than the text is. An escape takes six. */
export function mostCharacters(value: Json | undefined): number {
  if (typeof value === "string") return 6 * value.length + 3;
  if (typeof value !== "object" || value === null) return 26;
  let sum = 3;
  if (isJsonList(value)) for (const item of value) sum += mostCharacters(item);
  else for (const field of Object.keys(value)) sum += mostCharacters(field) + mostCharacters(value[field]);
  return sum;
}

export function deepFreeze<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  for (const inner of Object.values(value)) deepFreeze(inner);
  return Object.freeze(value);
}

/** Far deeper values would overflow the stack of whatever walks them. */
export const MAX_NESTING = 100;

export const TOO_DEEP = `nested more than ${MAX_NESTING} deep`;

export function isTooDeep(value: unknown, levels = MAX_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isTooDeep(inner, levels - 1));
}

/** The value of JSON text, or nothing if it is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A list or an object with each of its own values changed. Anything else comes back as it is. */
export function mapParts(value: Json, change: (part: Json) => Json): Json {
  if (isJsonList(value)) return value.map((item) => change(item));
  return isJsonObject(value) ? mapFields(value, (inner) => change(inner)) : value;
}

export type Leaf = string | number | boolean;

/** The texts, numbers and booleans inside a value, each with its path. */
export function leavesOf(value: Json | undefined, path: readonly string[] = []): [readonly string[], Leaf][] {
  if (value === undefined || value === null) return [];
  if (typeof value !== "object") return [[path, value]];
  return Object.entries(value).flatMap(([step, inner]) => leavesOf(inner, [...path, step]));
}

export function withLeaf(value: Json | undefined, [step, ...rest]: readonly string[], leaf: Json): Json {
  if (step === undefined) return leaf;
  if (isJsonList(value)) return value.with(Number(step), withLeaf(value[Number(step)], rest, leaf));
  return isJsonObject(value) ? { ...value, [step]: withLeaf(value[step], rest, leaf) } : leaf;
}
