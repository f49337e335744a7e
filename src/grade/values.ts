import Big from "big.js";
import { isJsonList, isJsonObject, type Json, own, sameJson } from "../base/json.ts";
import { INSTANT } from "../state/instants.ts";
import { isMatcher, type Matcher } from "../task/effect.ts";
import { pairUp } from "./bipartite.ts";

/** How one field's values compare. */
export interface FieldRules {
  readonly unordered: boolean;
  readonly decimal: boolean;
  readonly instant: boolean;
  /** The system made this value up. */
  readonly generated: boolean;
  /** The value that a `ref` stands for. Undefined while its row is still to be chosen. */
  resolve(ref: string): string | number | null | undefined;
}

/**
 * Whether a value fits a pattern: a literal, a matcher, or a list or object of patterns.
 * `hopeful` is the answer for a `ref` whose row is still to be chosen.
 */
export function fits(pattern: Json, value: Json | undefined, rules: FieldRules, hopeful = true): boolean {
  if (typeof pattern !== "object" || pattern === null) return sameValue(pattern, value, rules);
  if (isMatcher(pattern)) return satisfies(pattern, value, rules, hopeful);

  const inside = { ...rules, unordered: false };
  if (isJsonList(pattern)) {
    if (!isJsonList(value) || value.length !== pattern.length) return false;
    if (!rules.unordered) return pattern.every((item, at) => fits(item, value[at], inside, hopeful));
    const pairs = pairUp([...pattern.entries()], [...value.entries()], ([, item], [, actual]) =>
      fits(item, actual, inside, hopeful),
    );
    return pairs.size === pattern.length;
  }
  if (!isJsonObject(value)) return false;
  return (
    Object.keys(value).every((key) => Object.hasOwn(pattern, key)) &&
    Object.entries(pattern).every(([key, inner]) => fits(inner, own(value, key), inside, hopeful))
  );
}

function satisfies(matcher: Matcher, value: Json | undefined, rules: FieldRules, hopeful: boolean): boolean {
  const { any, generated, oneOf, not, min, max, pattern, contains, ref, equals } = matcher;
  if (any && value === undefined) return false;
  if (generated && (!rules.generated || value === undefined || value === null)) return false;
  if (equals !== undefined && !sameValue(equals, value, rules)) return false;
  if (oneOf && !oneOf.some((option) => fits(option, value, rules, hopeful))) return false;
  if (not !== undefined && fits(not, value, rules, !hopeful)) return false;
  if (min !== undefined && !(order(value, min, rules) >= 0)) return false;
  if (max !== undefined && !(order(value, max, rules) <= 0)) return false;
  if (pattern !== undefined && !(isScalar(value) && new RegExp(pattern).test(String(value)))) return false;
  if (contains !== undefined && !holds(value, contains, rules, hopeful)) return false;
  if (ref === undefined) return true;
  const target = rules.resolve(ref);
  return isScalar(value) && (target === undefined ? hopeful : target !== null && String(value) === String(target));
}

function holds(value: Json | undefined, part: Json, rules: FieldRules, hopeful: boolean): boolean {
  if (isJsonList(value)) return value.some((item) => fits(part, item, rules, hopeful));
  return typeof value === "string" && isScalar(part) && value.toLowerCase().includes(String(part).toLowerCase());
}

function isScalar(value: Json | undefined): value is string | number {
  return typeof value === "string" || typeof value === "number";
}

function sameValue(literal: Json, value: Json | undefined, rules: FieldRules): boolean {
  if (sameJson(literal, value)) return true;
  if (rules.decimal)
    return compareNumbers(denoised(value), typeof value === "number" ? denoised(literal) : literal) === 0;
  return rules.instant && compareInstants(asTime(value), literal) === 0;
}

/** Negative, zero or positive as `value` is below, at or above `bound`; NaN if they cannot be compared. */
function order(value: Json | undefined, bound: number | string, rules: FieldRules): number {
  if (typeof bound === "number") return compareNumbers(rules.decimal ? denoised(value) : value, bound);
  return compareInstants(rules.instant ? asTime(value) : value, bound);
}

/** SQLite does a decimal's sums in floats, so that 100.10 - 100 is 0.09999999999999432. */
function denoised(value: Json | undefined): Json | undefined {
  if (typeof value !== "number" || Number(value.toPrecision(12)) === value) return value;
  const rounded = Number(value.toFixed(6));
  return Math.abs(rounded - value) <= Math.max(1e-9, Math.abs(value) * 4 * Number.EPSILON) ? rounded : value;
}

/** Prisma keeps a time on SQLite as milliseconds since 1970. */
function asTime(value: Json | undefined): Json | undefined {
  return typeof value === "number" ? new Date(value).toJSON() : value;
}

const DECIMAL = /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,4})?$/i;

function compareNumbers(a: Json | undefined, b: Json | undefined): number {
  const comparable = isScalar(a) && isScalar(b) && DECIMAL.test(String(a)) && DECIMAL.test(String(b));
  return comparable ? new Big(a).cmp(b) : Number.NaN;
}

function compareInstants(a: Json | undefined, b: Json): number {
  const [first, second] = [instantOf(a), instantOf(b)];
  return first && second ? first.ms - second.ms || first.fraction - second.fraction : Number.NaN;
}

/** Keeps the fraction apart, because a Date would drop microseconds. A time with no zone is in UTC. */
function instantOf(value: Json | undefined): { ms: number; fraction: number } | undefined {
  const parts = typeof value === "string" ? INSTANT.exec(value) : null;
  if (!parts) return undefined;
  const [, day, time = "00:00", seconds = ":00", fraction = "0", zoneHours = "+00", zoneMinutes = "00"] = parts;
  const ms = Date.parse(`${day}T${time}${seconds}${zoneHours}:${zoneMinutes}`);
  return Number.isNaN(ms) ? undefined : { ms, fraction: Number(`0.${fraction}`) };
}
