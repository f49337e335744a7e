import { canonicalJson, isJsonList, isTooDeep, type Json, jsonIn, mapParts } from "../base/json.ts";
import { instantOf } from "./instants.ts";

/** The kinds of column in which values that are printed differently can be equal. */
export type Comparison = "caseless" | "float4" | "float8" | "money" | "interval" | "numrange" | "request" | "text";

/** One form for all the values that count as equal in such a column. Money and intervals become numbers. */
export function comparable(comparison: Comparison | undefined, value: Json): Json {
  if (!comparison) return value;
  if (isJsonList(value)) return value.map((item) => comparable(comparison, item));
  if (comparison === "request") return fromForm(value);
  if (typeof value === "number") return comparison.startsWith("float") ? withoutNoise(value, comparison) : value;
  if (typeof value !== "string") return value;
  if (comparison === "text") return mayBeRespelled(value) ? inOneSpelling(value) : value;
  if (comparison === "caseless") return value.toLowerCase();
  if (comparison === "numrange") return value.replace(/\.0+\b|(\.\d*[1-9])0+\b/g, "$1");
  if (comparison === "interval") return secondsIn(value) ?? value;
  return comparison === "money" && /^-?\$[\d,]{1,17}\.\d\d$/.test(value) ? Number(value.replace(/[$,]/g, "")) : value;
}

const LONG_NUMBER = /\d[\d.]{15}|[[:,]\s*-?[\d.]+e[+-]?\d{3}/i;
const ZONED_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-][\d:]+)$/;

/** JSON, or a time with a zone, which applications keep in columns of plain text. Long numbers would be rounded. */
export const mayBeRespelled = (value: Json): boolean =>
  typeof value === "string" && (/^[[{]/.test(value) ? !LONG_NUMBER.test(value) : ZONED_TIME.test(value));

function inOneSpelling(text: string): string {
  const instant = instantOf(text);
  if (instant) return `${new Date(instant.ms).toISOString().slice(0, -5)}${instant.fraction.toFixed(9).slice(1)}Z`;
  const parsed = jsonIn(text);
  if (parsed === undefined || isTooDeep(parsed)) return text;
  const spelt = canonicalJson(parsed);
  // Of a key that is given twice, SQLite reads the first value and JavaScript the last.
  return quotesIn(spelt) === quotesIn(text) ? spelt : text;
}

const quotesIn = (json: string) => json.replace(/\\./g, "").split('"').length;

/** A form has only text. Digits that a number would not give back, as in "007" or a long id, stay text. */
function fromForm(value: Json): Json {
  if (typeof value !== "string") return mapParts(value, (part) => comparable("request", part));
  if (/^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
  return value.length <= 15 && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value) ? Number(value) : value;
}

const PRINTED_INTERVAL =
  /^(?:([+-]?\d+) years? ?)?(?:([+-]?\d+) mons? ?)?(?:([+-]?\d+) days? ?)?(?:([+-]?)(\d+):(\d\d):([\d.]+))?$/;

/** As Postgres compares intervals: a month is 30 days, and a day 24 hours. */
function secondsIn(interval: string): number | undefined {
  const parts = interval && PRINTED_INTERVAL.exec(interval);
  if (!parts) return undefined;
  const [, years = 0, months = 0, days = 0, sign, hours = 0, minutes = 0, seconds = 0] = parts;
  const time = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === "-" ? -1 : 1);
  return Number(((Number(years) * 360 + Number(months) * 30 + Number(days)) * 86_400 + time).toFixed(6));
}

/** The number with the fewest digits that `isClose` takes. */
function shortest(value: number, isClose: (rounded: number) => boolean): number {
  for (let digits = 1; digits < 17; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (isClose(rounded)) return rounded;
  }
  return value;
}

/** A number of up to `exact` digits is what someone meant. A longer one may be off by what sums of floats leave. */
const NOISE = {
  float4: { round: Math.fround, exact: 5, relative: 2 ** -22, places: 2, absolute: 2e-5 },
  float8: { round: Number, exact: 13, relative: 2 ** -50, places: 6, absolute: 1e-9 },
};

function withoutNoise(written: number, type: Comparison): number {
  const { round, exact, relative, places, absolute } = type === "float4" ? NOISE.float4 : NOISE.float8;
  if (Number(written.toPrecision(exact)) === written) return written;
  const value = round(written);
  const size = Math.abs(value);
  // Taking one amount from another leaves an error of their size, and not of the result's. What is left of nothing, as
  // by 0.1 + 0.2 - 0.3, is a small multiple of a power of two, which a tiny measurement is not.
  const amount = Number(value.toFixed(places)) + 0;
  const bits = size / 2 ** (Math.floor(Math.log2(size)) - 11);
  const isResidue = amount !== 0 || Math.abs(bits - Math.round(bits)) < relative * 4096;
  if (isResidue && Math.abs(amount - value) <= absolute) return amount;
  // However large the amount, a cent is never noise.
  return shortest(
    value,
    (rounded) => round(rounded) === value || Math.abs(rounded - value) <= Math.min(0.004, size * relative),
  );
}
