// Lengths and times of day, as Postgres prints them.
import Big from "big.js";

/** Each unit's names, and its length in months, days and seconds. */
const UNITS: readonly (readonly [RegExp, number, number, number])[] = [
  [/^(millenni(um|a)|mils?)$/, 12_000, 0, 0],
  [/^(c|cent|centur(y|ies))$/, 1200, 0, 0],
  [/^dec(ade)?s?$/, 120, 0, 0],
  [/^(y|yrs?|years?)$/, 12, 0, 0],
  [/^mon(th)?s?$/, 1, 0, 0],
  [/^(w|weeks?)$/, 0, 7, 0],
  [/^(d|days?)$/, 0, 1, 0],
  [/^(h|hrs?|hours?)$/, 0, 0, 3600],
  [/^(m|min(ute)?s?)$/, 0, 0, 60],
  [/^(s?|sec(ond)?s?)$/, 0, 0, 1],
  [/^(ms|msec(ond)?s?|milliseconds?)$/, 0, 0, 0.001],
  [/^(us|usec(ond)?s?|microseconds?)$/, 0, 0, 0.000001],
];

/** ISO 8601, the SQL standard's `1-2 3 4:05` and a clock's `4:05`, as amounts with units. */
function inUnits(text: string): string {
  const [, period, time = ""] = /^p(.*?)(?:t(.*))?$/.exec(text) ?? [];
  if (period !== undefined) return `${period.replace("m", "mon")} ${time}`;
  return text
    .replace(/^@|ago$|,/g, "")
    .replace(/(-?)(\d+)-(\d+)/, "$1$2 y $1$3 mon")
    .replace(/(\d) +(?=[+-]?\d+:)/, "$1 d ")
    .replace(/(-?)(\d+):(\d+)(?::([\d.]+))?/, (_, sign, h, m, s = 0) => `${sign}${h} h ${sign}${m} m ${sign}${s} s`);
}

export function interval(written: string): string | undefined {
  const text = written.toLowerCase();
  if (/^-?infinity$/.test(text)) return text;
  const amounts = inUnits(text).trim();
  const parts = [...amounts.matchAll(/\+?(-?(?:\d+\.?\d*|\.\d+)) *([a-z]*) */gy)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join("") !== amounts) return undefined;
  let [months, days, seconds] = [0, 0, new Big(0)];
  for (const [, amount = "", name = ""] of parts) {
    const [unit, inMonths = 0, inDays = 0, inSeconds = 0] = UNITS.find(([names]) => names.test(name)) ?? [];
    if (!unit) return undefined;
    const count = new Big(amount).times(text.endsWith("ago") ? -1 : 1);
    // Part of a month is carried into days, and part of a day into seconds. Part of a year is rounded to months.
    const ownMonths = inMonths > 1 ? count.times(inMonths).round() : count.times(inMonths);
    const ownDays = count.times(inDays).plus(ownMonths.mod(1).times(30));
    months += Math.trunc(ownMonths.toNumber());
    days += Math.trunc(ownDays.toNumber());
    seconds = seconds.plus(count.times(inSeconds)).plus(ownDays.mod(1).times(86_400));
  }

  const counts = Object.entries({ year: Math.trunc(months / 12), mon: months % 12, day: days });
  const printed: string[] = [];
  const signOf = (isNegative: boolean) => (isNegative ? "-" : printed.at(-1)?.startsWith("-") ? "+" : "");
  for (const [unit, count] of counts) {
    if (count !== 0) printed.push(`${signOf(count < 0)}${Math.abs(count)} ${unit}${count === 1 ? "" : "s"}`);
  }
  if (printed.length === 0 || !seconds.eq(0)) printed.push(signOf(seconds.lt(0)) + clock(seconds.abs()));
  return printed.join(" ");
}

function clock(seconds: Big): string {
  const minutes = Math.floor(seconds.toNumber() / 60);
  const parts = [Math.floor(minutes / 60), minutes % 60, seconds.mod(60).round(6).toFixed()];
  return parts.map((part) => String(part).replace(/^\d\b/, "0$&")).join(":");
}

const TIME = /^(\d\d?):(\d\d?)(?::(\d\d?(?:\.\d+)?))? ?([ap]m)? ?(?:z|utc|([+-])(\d\d?):?(\d\d)?(:\d\d)?)?$/i;

/** A time that needs a zone and has none is in UTC. */
export function timeOfDay(text: string, zoned: boolean): string | undefined {
  const [, hour, minute, second = 0, half, sign = "+", zoneHours = "0", zoneMinutes = "00", rest = ""] =
    TIME.exec(text) ?? [];
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  if (!(hours <= 24 && Number(minute) < 60)) return undefined;
  const zone = `${sign}${zoneHours.padStart(2, "0")}:${zoneMinutes}${rest}`.replace(/:00$/, "");
  return clock(new Big(second).plus(hours * 3600 + Number(minute) * 60)) + (zoned ? zone : "");
}
