import { isJsonList, isJsonObject, type Json, type JsonObject, own, sameJson } from "../base/json.ts";
import { shorten, showAgainst, showValue } from "../base/words.ts";
import {
  CALLS,
  type Change,
  type Changeset,
  callThatWrote,
  HANDOVERS,
  MESSAGES,
  REQUESTS,
  rowOf,
  SCHEMA,
} from "../state/changeset.ts";
import { comparable } from "../state/comparable.ts";
import { millisecondsIn } from "../state/period.ts";
import { pickFields } from "../state/rows.ts";
import { asPattern, type Effect, isMatcher, type Matcher, splitRef } from "../task/effect.ts";
import type { WrongField } from "./compare.ts";
import type { Finding } from "./finding.ts";
import { isBulky, narrowed } from "./narrow.ts";
import { type FieldRules, fits, pairItems } from "./values.ts";

type Resolve = FieldRules["resolve"];

const LONGEST_ROW = 300;

/** A request is compared by the fields that are named, so each of those that differs is a finding: `body.amount`. */
export function namedParts(whole: WrongField, rules: FieldRules): WrongField[] {
  const { field, expected, actual } = whole;
  if (rules.comparison !== "request") return [whole];
  if (!isJsonObject(expected) || isMatcher(expected) || !isJsonObject(actual)) {
    return [{ field, expected, actual: actual && comparable("request", actual) }];
  }
  return Object.entries(expected)
    .filter(([name, pattern]) => !fits(pattern, own(actual, name), rules))
    .flatMap(([name, pattern]) =>
      namedParts({ field: `${field}.${name}`, expected: pattern, actual: own(actual, name) }, rules),
    );
}

export function wrongValue(change: Change, difference: WrongField, rules: FieldRules): Finding {
  const { field, expected, actual, untouchable } = difference;
  const inside = { ...rules, unordered: false };
  const patternOf = (value: Json) => (untouchable ? asPattern(value) : value);
  const part = narrowed(
    { path: field, expected, actual },
    {
      same: (pattern, value) => fits(patternOf(pattern), value, inside),
      ...(rules.unordered && { pairItems: (wanted, found) => pairItems(wanted.map(patternOf), found, inside) }),
    },
  );
  const wanted =
    untouchable || typeof part.expected === "string"
      ? showAgainst(part.expected, part.actual)
      : describePattern(part.expected, rules.resolve);
  const should = `${untouchable ? "have stayed" : "be"} ${wanted}`;
  return {
    kind: "wrong_value",
    ...about(change, field),
    message: `${rowName(change)}: ${part.path} is ${showAgainst(part.actual, part.expected)}, should ${should}.`,
    field,
    ...(expected !== undefined && { expected }),
    ...(actual !== undefined && { actual }),
  };
}

/** `fields` are those of the change that count. */
export function extraEffect(change: Change, fields: readonly string[]): Finding {
  if (change.op !== "update") {
    const row = rowOf(change);
    const what = change.op === "insert" ? `${inserted(change.table)}: ${describeFields(pickFields(row, fields))}` : "";
    const message = `Not expected: ${what || `${rowName(change)} was deleted`}.`;
    return { kind: "extra_effect", ...about(change), message, [change.op === "insert" ? "actual" : "expected"]: row };
  }
  return {
    kind: "extra_effect",
    ...about(change, fields[0]),
    message: `Not expected: ${rowName(change)} was changed: ${describeSteps(change, fields)}.`,
    expected: pickFields(change.before, fields),
    actual: pickFields(change.after, fields),
  };
}

function describeSteps(change: Change, fields: readonly string[]): string {
  const steps = fields.map((field) => {
    const whole = { path: field, expected: own(change.before, field), actual: own(change.after, field) };
    const { path, expected, actual } = narrowed(whole);
    return `${path} ${showAgainst(expected, actual)} → ${showAgainst(actual, expected)}`;
  });
  return shorten(steps.join(", "), LONGEST_ROW);
}

export function missingEffect(effect: Effect): Finding {
  const { op, table, key } = effect;
  return {
    kind: "missing_effect",
    by: "state",
    message: `Missing: ${describeEffect(effect)}.`,
    op,
    table,
    ...(key !== undefined && { key }),
    ...(effect.with && { expected: effect.with }),
  };
}

/** A missing update of a bulky value says little until it is set against the old value, which the solution knows. */
export function pinpointed(finding: Finding, solution: Changeset): Finding {
  const { kind, op, table, key, expected } = finding;
  if (kind !== "missing_effect" || op !== "update" || !isJsonObject(expected)) return finding;
  const change = solution.find((change) => change.table === table && change.key === key);
  if (!change || !Object.values(expected).some(isBulky)) return finding;
  return {
    ...finding,
    message: `Missing: a change of ${rowName(change)}: ${describeSteps(change, Object.keys(expected))}.`,
  };
}

export function describeEffect({ op, table, key, where, with: values = {} }: Effect): string {
  const fields = describeFields(values);
  if (op === "insert") return `${inserted(table)}${fields && ` with ${fields}`}`;
  const row =
    key === undefined ? `a row of ${table}${where ? ` with ${describeFields(where)}` : ""}` : `${table} ${key}`;
  return op === "delete" ? `the deletion of ${row}` : `a change of ${row}${fields && ` to ${fields}`}`;
}

/** A value or a matcher, in words. */
export function describePattern(pattern: Json | undefined, resolve: Resolve = () => undefined): string {
  if (isMatcher(pattern)) return describeMatcher(pattern, resolve);
  if (isJsonList(pattern)) return shorten(`[${pattern.map((item) => describePattern(item, resolve)).join(", ")}]`, 200);
  return showValue(pattern);
}

function describeMatcher(matcher: Matcher, resolve: Resolve): string {
  const { any, generated, oneOf, not, min, max, now, pattern, contains, ref, equals } = matcher;
  const parts = [
    any && "anything",
    generated && "set by the system",
    oneOf && `one of ${oneOf.map((option) => describePattern(option, resolve)).join(", ")}`,
    not !== undefined && (isMatcher(not) && not.any ? "(absent)" : `not ${describePattern(not, resolve)}`),
    min !== undefined && `at least ${min}`,
    max !== undefined && `at most ${max}`,
    now !== undefined && describeTime(now, matcher),
    pattern !== undefined && `like /${pattern}/`,
    contains !== undefined && `something with ${describePattern(contains, resolve)}`,
    ref !== undefined && describeRef(ref, resolve),
    equals !== undefined && showValue(equals),
  ];
  return parts.filter(Boolean).join(" and ");
}

function describeTime(offset: string | 0, { within, as }: Matcher): string {
  const [shift, length] = [millisecondsIn(offset), String(offset).replace(/^[+-]/, "")];
  const time = shift === 0 ? "now" : shift < 0 ? `${length} ago` : `${length} from now`;
  return `${time}${as ? ` in ${as}` : ""}${within === undefined ? "" : ` (within ${within})`}`;
}

function describeRef(ref: string, resolve: Resolve): string {
  const { name, field = "key" } = splitRef(ref);
  const value = resolve(ref);
  return value != null ? `${showValue(value)} (the new ${name})` : `the ${field} of the new ${name}`;
}

function describeFields(fields: JsonObject): string {
  const telling = Object.entries(fields).filter(
    ([field, value]) =>
      value !== null && !(isMatcher(value) && value.generated) && !(field === "query" && sameJson(value, {})),
  );
  return shorten(telling.map(([field, value]) => `${field} ${describePattern(value)}`).join(", "), LONGEST_ROW);
}

function about(change: Change, field?: string) {
  const call = callThatWrote(change, field);
  return {
    by: "state",
    op: change.op,
    table: change.table,
    key: change.key,
    ...(call !== undefined && { call }),
  } as const;
}

const EFFECT_NOUNS: Readonly<Record<string, string>> = {
  [MESSAGES]: "message",
  [HANDOVERS]: "handover",
  [CALLS]: "held call",
  [REQUESTS]: "request",
  [SCHEMA]: "schema object",
};

function inserted(table: string): string {
  const noun = own(EFFECT_NOUNS, table);
  return noun ? `a ${table === SCHEMA ? "new " : ""}${noun}` : `a new row in ${table}`;
}

function rowName({ table, key, after }: Change): string {
  if (table === REQUESTS)
    return `request ${key} to ${after?.service} (${after?.method} ${shorten(String(after?.path), 80)})`;
  return `${own(EFFECT_NOUNS, table) ?? table} ${shorten(key, 80)}`;
}
