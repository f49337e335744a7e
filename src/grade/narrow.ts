import { isJsonList, isJsonObject, type Json, own, sameJson } from "../base/json.ts";
import { isMatcher } from "../task/effect.ts";
import { pairUp } from "./bipartite.ts";

/** Two values that differ, and where they stand, such as `flights[2].date`. */
export interface Mismatch {
  readonly path: string;
  readonly expected: Json | undefined;
  readonly actual: Json | undefined;
}

export interface Likeness {
  same(expected: Json, actual: Json | undefined): boolean;
  /** Of the outermost list. */
  readonly unordered?: boolean;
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

function partsOf({ path, expected, actual }: Mismatch, { same, unordered }: Likeness): Mismatch[] {
  if (isJsonObject(expected) && isJsonObject(actual)) {
    const keys = Object.keys({ ...expected, ...actual });
    return keys.map((key) => ({ path: `${path}.${key}`, expected: own(expected, key), actual: own(actual, key) }));
  }
  if (!isJsonList(expected) || !isJsonList(actual)) return [];
  if (!unordered) {
    const longer = expected.length > actual.length ? expected : actual;
    return longer.map((_, at) => ({ path: `${path}[${at}]`, expected: expected[at], actual: actual[at] }));
  }
  const [wanted, found] = [[...expected.entries()], [...actual.entries()]];
  const pairs = pairUp(wanted, found, ([, item], [, other]) => same(item, other));
  const paired = new Set(pairs.values());
  const missing = wanted.find((entry) => !pairs.has(entry));
  const stray = found.find((entry) => !paired.has(entry));
  if (!missing && !stray) return [];
  return [{ path: `${path}[${stray?.[0] ?? actual.length}]`, expected: missing?.[1], actual: stray?.[1] }];
}
