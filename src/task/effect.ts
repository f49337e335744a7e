import { isJsonObject, type Json, type JsonObject, mapFields, mapParts } from "../base/json.ts";
import { isDuration, type Period } from "../state/period.ts";

/** Stands for a value in an expectation. Where it has several keys, all must hold. */
export type Matcher = {
  /** Any value, null included. Only an absent field fails. */
  readonly any?: true;
  /** A value that the system made up, such as a new id or the current time. */
  readonly generated?: true;
  readonly oneOf?: readonly Json[];
  readonly not?: Json;
  /** Bounds, both included: numbers, or ISO dates and times. A bare date is its midnight, and no zone means UTC. */
  readonly min?: number | string;
  readonly max?: number | string;
  /** The time of the trial, moved by this duration: `0s`, `-10d`, `2h`. */
  readonly now?: string | 0;
  /** How far from `now` the time may be. The default is a minute. */
  readonly within?: string | 0;
  /** What the time counts, if it is a number. Without it, either. */
  readonly as?: "seconds" | "milliseconds";
  /** A regular expression that the text must hold a match of. */
  readonly pattern?: string;
  /** Part of a text, in any letter case, an item of a list, or text or some of the fields inside an object. */
  readonly contains?: Json;
  /** The key of the inserted row that has this `as`, or with `"name.field"` another of its fields. */
  readonly ref?: string;
  /** This very value, for an object that would otherwise read as a matcher. */
  readonly equals?: Json;
};

export const MATCHER_KEYS = [
  "any",
  "generated",
  "oneOf",
  "not",
  "min",
  "max",
  "now",
  "within",
  "as",
  "pattern",
  "contains",
  "ref",
  "equals",
] as const;

export function isMatcher(value: Json | undefined): value is Matcher & JsonObject {
  if (!isJsonObject(value)) return false;
  // Stored JSON may well have these keys, so they make a matcher only with a duration.
  const { now, within, as } = value;
  if ((now !== undefined || within !== undefined || as !== undefined) && !isDuration(now)) return false;
  if (as !== undefined && as !== "seconds" && as !== "milliseconds") return false;
  const keys = Object.keys(value);
  return keys.length > 0 && keys.every((key) => MATCHER_KEYS.some((known) => known === key));
}

/** A change that is expected or allowed. The values of `where` and `with` may be matchers, at any depth. */
export interface Effect {
  readonly op: "insert" | "update" | "delete";
  readonly table: string;
  /** Picks the row to update or delete, by its key or by the values that it had before. */
  readonly key?: string;
  readonly where?: JsonObject;
  /** The values that the row is left with. An insert's other fields are free; an update's must not change. */
  readonly with?: JsonObject;
  /** The row has no fields but those of `with`, apart from ignored and generated ones. */
  readonly exact?: boolean;
  /** Names an inserted row, for `ref`. */
  readonly as?: string;
  /** How many changes an allowed effect may cover. Without it, any number. */
  readonly atMost?: number;
}

/** The changeset must hold all the effects of one of `anyOf`, and otherwise only what `allow` covers. */
export interface Expectation {
  readonly anyOf: readonly (readonly Effect[])[];
  readonly allow: readonly Effect[];
  /** The time that `now` stands for. Without it, the present. */
  readonly period?: Period;
}

/** Reads a `ref`: the `as` of an inserted row, and perhaps a field of it. */
export function splitRef(ref: string): { name: string; field: string | undefined } {
  const dot = ref.indexOf(".");
  return dot === -1 ? { name: ref, field: undefined } : { name: ref.slice(0, dot), field: ref.slice(dot + 1) };
}

/** Every matcher inside a value, at any depth. */
export function matchersIn(value: Json | undefined): Matcher[] {
  if (typeof value !== "object" || value === null) return [];
  if (!isMatcher(value)) return Object.values(value).flatMap(matchersIn);
  return [value, ...[value.oneOf, value.not, value.contains].flatMap(matchersIn)];
}

/** The names (`as`) that an effect refers to. */
export function namesReferredTo(effect: Effect): string[] {
  return refsOf(effect).map((ref) => splitRef(ref).name);
}

export function refsOf(effect: Effect): string[] {
  const values = [...Object.values(effect.with ?? {}), ...Object.values(effect.where ?? {})];
  return matchersIn(values).flatMap(({ ref }) => ref ?? []);
}

/** The pattern with each of its `ref`s rewritten. */
export function mapRefs(pattern: Json, rewrite: (ref: string) => string): Json {
  if (!isMatcher(pattern)) return mapParts(pattern, (part) => mapRefs(part, rewrite));
  return mapFields<Json, Json>(pattern, (value, key) =>
    key === "ref" ? rewrite(String(value)) : key === "equals" ? value : mapRefs(value, rewrite),
  );
}

/** The pattern that only this value fits. */
export function asPattern(value: Json): Json {
  return isMatcher(value) ? { equals: value } : mapParts(value, asPattern);
}
