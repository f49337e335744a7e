import { isJsonObject, type Json, type JsonObject } from "../base/json.ts";

/** Stands for a value in an expectation. Where it has several keys, all must hold. */
export type Matcher = {
  /** Any value at all. */
  readonly any?: true;
  readonly oneOf?: readonly Json[];
  readonly not?: Json;
  /** Bounds, both included: numbers, or ISO dates and times. */
  readonly min?: number | string;
  readonly max?: number | string;
  /** A regular expression that the text must hold a match of. */
  readonly pattern?: string;
  /** Part of a text, or an item of a list. */
  readonly contains?: Json;
  /** The key of the inserted row that has this `as`, or with `"name.field"` another of its fields. */
  readonly ref?: string;
  /** This very value, for an object that would otherwise read as a matcher. */
  readonly equals?: Json;
};

export const MATCHER_KEYS = ["any", "oneOf", "not", "min", "max", "pattern", "contains", "ref", "equals"] as const;

export function isMatcher(value: Json | undefined): value is Matcher & JsonObject {
  const keys = isJsonObject(value) ? Object.keys(value) : [];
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
}
