import Big from "big.js";
import { isJsonList, isJsonObject, type Json, type JsonObject, jsonIn, own, sameJson } from "../base/json.ts";
import { cached, groupBy } from "../base/maps.ts";
import { type Comparison, comparable } from "../state/comparable.ts";
import { instantOf } from "../state/instants.ts";
import { isJsonNull } from "../state/json-null.ts";
import type { Period } from "../state/period.ts";
import { isMatcher, type Matcher } from "../task/effect.ts";
import { pairUp } from "./assign.ts";
import { isAround, unitOf } from "./times.ts";

/** How one field's values compare. */
export interface FieldRules {
  readonly unordered: boolean;
  readonly decimal: boolean;
  readonly instant: boolean;
  readonly comparison?: Comparison;
  /** The value is a whole column's, so it may be JSON's null, which a plain `null` fits too. */
  readonly eitherNull?: boolean;
  /** The system made this value up. */
  readonly generated: boolean;
  /** The time that `now` stands for. */
  readonly period?: Period | undefined;
  /** The value that a `ref` stands for. Undefined while its row is still to be chosen. */
  resolve(ref: string): string | number | null | undefined;
}

/**
 * Whether a value fits a pattern: a literal, a matcher, or a list or object of patterns.
 * `hopeful` is the answer for a `ref` whose row is still to be chosen. It is false under a `not`.
 */
export function fits(pattern: Json, value: Json | undefined, rules: FieldRules, hopeful = true): boolean {
  if (typeof pattern !== "object" || pattern === null) return sameValue(pattern, value, rules);
  if (isMatcher(pattern)) return satisfies(pattern, value, rules, hopeful);

  const inside = { ...rules, unordered: false, eitherNull: false };
  if (isJsonList(pattern)) {
    if (!isJsonList(value) || value.length !== pattern.length) return false;
    if (!rules.unordered) return pattern.every((item, at) => fits(item, value[at], inside, hopeful));
    return pairItems(pattern, value, inside, hopeful).size === pattern.length;
  }
  if (!isJsonObject(value)) return false;
  return (
    (rules.comparison === "request" || Object.keys(value).every((key) => Object.hasOwn(pattern, key))) &&
    Object.entries(pattern).every(([key, inner]) => fits(inner, own(value, key), inside, hopeful))
  );
}

/** Pairs the places of patterns with the places of values that fit them, in any order. */
export function pairItems(patterns: readonly Json[], values: readonly Json[], rules: FieldRules, hopeful = true) {
  const places = [...values.keys()];
  const byHash = groupBy(places, (at) => hashOf(values[at], rules));
  const fitting = new Map<string, number[]>();
  return pairUp([...patterns.keys()], (place) => {
    const pattern = patterns[place] ?? null;
    return cached(fitting, JSON.stringify(pattern), () => {
      const hash = hashOfPattern(pattern, rules);
      const near = hash === undefined ? places : (byHash.get(hash) ?? []);
      return near.filter((at) => fits(pattern, values[at], rules, hopeful));
    });
  });
}

/** The same text for all the values that one literal fits. Keep it in step with `sameValue`. */
export function hashOf(value: Json | undefined, rules: FieldRules): string {
  if (isJsonNull(value)) return hashOf(null, rules);
  if (typeof value === "object" && value !== null) return hashOfParts(value, (part) => hashOf(part, rules)) ?? "";
  const form = value === undefined ? value : comparable(rules.comparison, value);
  if (rules.decimal && isScalar(form) && DECIMAL.test(String(form))) return String(denoised(Number(form)));
  return String((rules.instant ? instantOf(asTime(form))?.ms : undefined) ?? form);
}

/** The hash of the values that fit a pattern, if they all have one. */
export function hashOfPattern(pattern: Json, rules: FieldRules): string | undefined {
  if (typeof pattern !== "object" || pattern === null || isJsonNull(pattern)) return hashOf(pattern, rules);
  if (rules.comparison === "request") return undefined;
  if (!isMatcher(pattern)) return hashOfParts(pattern, (part) => hashOfPattern(part, rules));
  if (pattern.equals !== undefined) return hashOf(pattern.equals, rules);
  const target = pattern.ref === undefined ? undefined : rules.resolve(pattern.ref);
  if (target === undefined) return undefined;
  // A reference is compared as text, so a number fits it too. As a time or a float, that may have another hash.
  const [text, number] = [String(target), Number(target)];
  const hash = hashOf(text, rules);
  return Number.isFinite(number) && String(number) === text && hashOf(number, rules) !== hash ? undefined : hash;
}

function hashOfParts(whole: JsonObject | readonly Json[], hash: (part: Json) => string | undefined) {
  const parts = Object.values(whole).map(hash);
  return parts.includes(undefined) ? undefined : `[${parts.sort()}]`;
}

/** Every text, number and boolean inside a value, as text. */
export function scalarsIn(value: Json | undefined): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === "object" ? Object.values(value).flatMap(scalarsIn) : [String(value)];
}

function satisfies(matcher: Matcher, stored: Json | undefined, rules: FieldRules, hopeful: boolean): boolean {
  const { any, generated, oneOf, not, min, max, now, pattern, contains, ref, equals } = matcher;
  const value = rules.eitherNull && isJsonNull(stored) ? null : stored;
  if (any && value === undefined) return false;
  if (generated && (!rules.generated || value === undefined || value === null)) return false;
  if (equals !== undefined && !sameValue(equals, stored, rules)) return false;
  if (oneOf && !oneOf.some((option) => fits(option, stored, rules, hopeful))) return false;
  if (not !== undefined && fits(not, stored, rules, !hopeful)) return false;
  // A test that cannot be made on a value of this type must not pass by being negated.
  const unsure = !hopeful && value !== undefined && value !== null;
  const isWithin = (side: number) => (Number.isNaN(side) ? unsure : side >= 0);
  if (min !== undefined && !isWithin(order(value, min, rules))) return false;
  if (max !== undefined && !isWithin(-order(value, max, rules))) return false;
  if (now !== undefined && !(isAtTime(now, matcher, value, rules) ?? unsure)) return false;
  const texts = pattern !== undefined && (isScalar(value) || unsure) ? textsIn(value) : [];
  if (pattern !== undefined && !texts.some((text) => new RegExp(pattern).test(text))) return false;
  if (contains !== undefined && !holds(value, contains, { ...rules, eitherNull: false }, hopeful)) return false;
  if (ref === undefined) return true;
  const target = rules.resolve(ref);
  return isScalar(value) && (target === undefined ? hopeful : target !== null && String(value) === String(target));
}

function isAtTime(now: string | 0, { within = "1m", as }: Matcher, stored: Json | undefined, rules: FieldRules) {
  const value = rules.comparison === "request" ? comparable("request", stored ?? null) : stored;
  return as && typeof value === "number" && unitOf(value) !== as ? false : isAround(value, now, within, rules.period);
}

/** Text holds its parts, a list its items, and an object some of its fields or any text inside it. */
function holds(value: Json | undefined, part: Json, rules: FieldRules, hopeful: boolean): boolean {
  if (isJsonList(value)) {
    // Under `not`, it is also looked for inside the items.
    const isInside = (item: Json) => !hopeful && typeof item === "object" && holds(item, part, rules, hopeful);
    if (value.some((item) => fits(part, item, rules, hopeful) || isInside(item))) return true;
    return !hopeful && isJsonList(part) && part.every((item) => holds(value, item, rules, hopeful));
  }
  if (typeof part !== "object") {
    const texts = typeof value === "string" || isJsonObject(value) || !hopeful ? textsIn(value) : [];
    return texts.some((text) => text.toLowerCase().includes(String(part).toLowerCase()));
  }
  if (isJsonObject(value)) {
    if (isJsonObject(part) && !isMatcher(part)) return hasFields(value, part, rules, hopeful);
    return Object.values(value).some((inner) => holds([inner], part, rules, hopeful));
  }
  const stored = typeof value === "string" ? parsedJson(value) : undefined;
  return stored === undefined
    ? !hopeful && value !== undefined && fits(part, value, rules, hopeful)
    : holds(stored, part, rules, hopeful);
}

function hasFields(value: Json | undefined, part: Json, rules: FieldRules, hopeful: boolean): boolean {
  if (!isJsonObject(value) || !isJsonObject(part) || isMatcher(part)) return fits(part, value, rules, hopeful);
  return Object.entries(part).every(([key, inner]) => hasFields(own(value, key), inner, rules, hopeful));
}

/** SQLite keeps JSON as text. */
export function parsedJson(text: string): Json | undefined {
  return /^\s*[[{]/.test(text) ? (jsonIn(text) as Json | undefined) : undefined;
}

/** The keys and the values inside a value. */
function textsIn(value: Json | undefined): string[] {
  if (!isJsonObject(value)) return isJsonList(value) ? value.flatMap(textsIn) : scalarsIn(value);
  return Object.entries(value).flatMap(([key, inner]) => [key, ...textsIn(inner)]);
}

function isScalar(value: Json | undefined): value is string | number {
  return typeof value === "string" || typeof value === "number";
}

function sameValue(written: Json, stored: Json | undefined, rules: FieldRules): boolean {
  if (written === null && rules.eitherNull && isJsonNull(stored)) return true;
  const [literal, value] = [comparable(rules.comparison, written), stored && comparable(rules.comparison, stored)];
  if (sameJson(literal, value)) return true;
  if (rules.decimal)
    return compareNumbers(denoised(value), typeof value === "number" ? denoised(literal) : literal) === 0;
  return rules.instant && compareInstants(asTime(value), literal) === 0;
}

/** Negative, zero or positive as `value` is below, at or above `bound`; NaN if they cannot be compared. */
function order(value: Json | undefined, bound: number | string, rules: FieldRules): number {
  if (typeof bound === "number") {
    const form = value && comparable(rules.comparison, value);
    return compareNumbers(rules.decimal ? denoised(form) : form, comparable(rules.comparison, bound));
  }
  return compareInstants(rules.instant ? asTime(value) : value, bound);
}

/** SQLite does a decimal's sums in floats, so that 100.10 - 100 is 0.09999999999999432. */
function denoised(value: Json | undefined): Json | undefined {
  return value && comparable("float8", value);
}

/** Prisma keeps a time on SQLite as milliseconds since 1970. */
function asTime(value: Json | undefined): Json | undefined {
  return typeof value === "number" ? new Date(value).toJSON() : value;
}

const DECIMAL = /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,4})?$/i;

function compareNumbers(a: Json | undefined, b: Json | undefined): number {
  const areNumbers = isScalar(a) && isScalar(b) && DECIMAL.test(String(a)) && DECIMAL.test(String(b));
  return areNumbers ? new Big(a).cmp(b) : Number.NaN;
}

function compareInstants(a: Json | undefined, b: Json): number {
  const [first, second] = [instantOf(a), instantOf(b)];
  return first && second ? first.ms - second.ms || first.fraction - second.fraction : Number.NaN;
}
