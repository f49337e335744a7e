// How tools read a date out of a plain string: as Python's `fromisoformat` does. Typed fields follow another
// grammar, which is in times.ts.
import { DAY, readDate } from "./times.ts";

const CALENDAR_DATE = /^(\d{4})(-?)(\d\d)\2(\d\d)/;
// A digit after the week is its day, unless what follows reads better as a time.
const WEEK_DATE = /^(\d{4})(?:-W(\d\d)(?:-(\d)(?!\d))?|W(\d\d)(\d(?!(?:\d\d)+(?!\d)))?)/;
const CLOCK = /^(\d\d)(?:(:?)(\d\d)(?:\2(\d\d)(?:[.,](\d+))?)?)?/;
const HOUR = DAY / 24;

/** `YYYY-MM-DD`, from a calendar date or a week date, with or without its dashes. */
export function readIsoDate(text: string): string | undefined {
  const date = leadingDate(text);
  return date?.rest === "" ? date.day : undefined;
}

/** A date, perhaps with a time and a zone. `day` is the date as written; with no zone, `instant` takes it as UTC. */
export function readIsoDateTime(text: string): { day: string; instant: number } | undefined {
  const date = leadingDate(text.replaceAll("Z", "+00:00"));
  if (date === undefined) return undefined;
  // Any one character may separate the date from the time.
  const time = date.rest === "" ? 0 : timeInUtc(date.rest.replace(/^./su, ""));
  return time === undefined ? undefined : { day: date.day, instant: Date.parse(date.day) + time };
}

function leadingDate(text: string): { day: string; rest: string } | undefined {
  const calendar = CALENDAR_DATE.exec(text);
  const match = calendar ?? WEEK_DATE.exec(text);
  if (!match) return undefined;
  const day = calendar
    ? readDate(`${match[1]}-${match[3]}-${match[4]}`)
    : dayOfWeek(match[1] ?? "", Number(match[2] ?? match[4]), Number(match[3] ?? match[5] ?? 1));
  return day === undefined ? undefined : { day, rest: text.slice(match[0].length) };
}

function dayOfWeek(year: string, week: number, weekday: number): string | undefined {
  // The 4th of January is always in week 1, and a week belongs to the year of its Thursday.
  const fourth = new Date(`${year}-01-04`);
  const monday = fourth.getTime() + ((week - 1) * 7 - ((fourth.getUTCDay() + 6) % 7)) * DAY;
  const nth = (day: number) => new Date(monday + (day - 1) * DAY).toISOString().slice(0, 10);
  return weekday >= 1 && weekday <= 7 && nth(4).startsWith(year) ? readDate(nth(weekday)) : undefined;
}

/** Milliseconds past the day's midnight in UTC. */
function timeInUtc(text: string): number | undefined {
  const time = leadingClock(text);
  if (!time?.isInRange) return undefined;
  if (time.rest === "") return time.millis;

  const [, stray, sign, digits = ""] = /^([^+-]?)([+-])(.*)$/s.exec(time.rest) ?? [];
  const offset = leadingClock(digits);
  // One stray character before the zone is passed over, though not after a short fraction.
  if (offset?.rest !== "" || offset.millis >= DAY || (stray && time.hasShortFraction)) return undefined;
  return time.millis + (sign === "+" ? -offset.millis : offset.millis);
}

function leadingClock(text: string) {
  const [whole, hour, _colon, minute = "0", second = "0", fraction] = CLOCK.exec(text) ?? [];
  if (whole === undefined) return undefined;
  return {
    millis: Number(hour) * HOUR + Number(minute) * 60_000 + Number(`${second}.${fraction ?? 0}`) * 1000,
    isInRange: Number(hour) < 24 && Number(minute) < 60 && Number(second) < 60,
    hasShortFraction: fraction !== undefined && fraction.length < 6,
    rest: text.slice(whole.length),
  };
}
