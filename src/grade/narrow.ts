import { isJsonList, isJsonObject, type Json, own, sameJson } from "../base/json.ts";
import { isMatcher } from "../task/effect.ts";

/** Two values that differ, and where they stand, such as `flights[2].date`. */
export interface Mismatch {
  readonly path: string;
  readonly expected: Json | undefined;
  readonly actual: Json | undefined;
}

export interface Likeness {
  same(expected: Json, actual: Json | undefined): boolean;
  /** Pairs the places of the items of the outermost list, if its order does not count. */
  readonly pairItems?: (expected: readonly Json[], actual: readonly Json[]) => ReadonlyMap<number, number>;
}

const READ_AT_A_GLANCE = 40;

export function isBulky(value: Json | undefined): boolean {
  return typeof value === "object" && JSON.stringify(value).length > READ_AT_A_GLANCE;
}

/** Goes into bulky lists and objects, as far as the first part that differs. */
export function narrowed(whole: Mismatch, likeness: Likeness = { same: sameJson }): Mismatch {
  if (isMatcher(whole.expected) || !(isBulky(whole.expected) || isBulky(whole.actual))) return whole;
  const part = partsOf(whole, likeness).find(
    ({ expected, actual }) => expected === undefined || !likeness.same(expected, actual),
  );
  return part ? narrowed(part, { same: likeness.same }) : whole;
}

function partsOf({ path, expected, actual }: Mismatch, { pairItems }: Likeness): Mismatch[] {
  if (isJsonObject(expected) && isJsonObject(actual)) {
    const keys = Object.keys({ ...expected, ...actual });
    return keys.map((key) => ({ path: `${path}.${key}`, expected: own(expected, key), actual: own(actual, key) }));
  }
  if (!isJsonList(expected) || !isJsonList(actual)) return [];
  if (!pairItems) {
    const longer = expected.length > actual.length ? expected : actual;
    return longer.map((_, at) => ({ path: `${path}[${at}]`, expected: expected[at], actual: actual[at] }));
  }
  const pairs = pairItems(expected, actual);
  const paired = new Set(pairs.values());
  const missing = expected.findIndex((_, at) => !pairs.has(at));
  const stray = actual.findIndex((_, at) => !paired.has(at));
  if (missing === -1 && stray === -1) return [];
  return [
    { path: `${path}[${stray === -1 ? actual.length : stray}]`, expected: expected[missing], actual: actual[stray] },
  ];
}
