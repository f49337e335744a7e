import { isJsonList, type Json } from "../base/json.ts";

/** The kinds of column in which values that are printed differently can be equal. */
export type Comparison = "caseless" | "float4" | "float8" | "money" | "interval" | "numrange";

/** One form for all the values that count as equal in such a column. Money and intervals become numbers. */
export function comparable(comparison: Comparison | undefined, value: Json): Json {
  if (!comparison) return value;
  if (isJsonList(value)) return value.map((item) => comparable(comparison, item));
  if (typeof value === "number") return comparison.startsWith("float") ? withoutNoise(value, comparison) : value;
  if (typeof value !== "string") return value;
  if (comparison === "caseless") return value.toLowerCase();
  if (comparison === "numrange") return value.replace(/\.0+\b|(\.\d*[1-9])0+\b/g, "$1");
  if (comparison === "interval") return secondsIn(value) ?? value;
  return comparison === "money" && /^-?\$[\d,]{1,17}\.\d\d$/.test(value) ? Number(value.replace(/[$,]/g, "")) : value;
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
export function shortest(value: number, isClose: (rounded: number) => boolean): number {
  for (let digits = 1; digits < 17; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (isClose(rounded)) return rounded;
  }
  return value;
}

/** A number of up to `exact` digits is what someone meant. A longer one may be off by what sums of floats leave. */
const NOISE = {
  float4: { exact: 6, relative: 2 ** -22, cancelled: 1e-5, share: 1e-4 },
  float8: { exact: 13, relative: 2 ** -50, cancelled: 1e-9, share: 1e-8 },
};

function withoutNoise(value: number, type: Comparison): number {
  const { exact, relative, cancelled, share } = type === "float4" ? NOISE.float4 : NOISE.float8;
  if (Number.isInteger(value) || Number(value.toPrecision(exact)) === value) return value;
  const size = Math.abs(value);
  // What 0.1 + 0.2 - 0.3 leaves is tiny and, unlike a measurement, a small multiple of a power of two.
  const bits = size / 2 ** (Math.floor(Math.log2(size)) - 7);
  if (size < cancelled && Math.abs(bits - Math.round(bits)) < relative * 256) return 0;
  // However large the amount, a cent is never noise.
  const slack = Math.min(0.004, Math.max(size * relative, Math.min(cancelled, size * share)));
  return shortest(value, (rounded) => Math.abs(rounded - value) <= slack);
}
