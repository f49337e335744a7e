/** A date, perhaps with a time and a zone. Its groups: day, hours and minutes, seconds, fraction, zone hours and minutes. */
export const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.(\d+))? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?)?$/i;

/** The columns that ORMs stamp, without a default or a trigger to show for it. */
export const CREATED = /^(date_?)?(created|inserted)(_?(at|on))?$/i;
export const UPDATED = /^((date_?)?(updated|modified)|last_?(updated?|modified))(_?(at|on))?$/i;
export const STAMP = new RegExp(`${CREATED.source}|${UPDATED.source}`, "i");

/** Keeps the fraction apart, because a Date would drop microseconds. A time with no zone is in UTC. */
export function instantOf(value: unknown): { ms: number; fraction: number } | undefined {
  const parts = typeof value === "string" ? INSTANT.exec(value) : null;
  if (!parts) return undefined;
  const [, day, time = "00:00", seconds = ":00", fraction = "0", zoneHours = "+00", zoneMinutes = "00"] = parts;
  const ms = Date.parse(`${day}T${time}${seconds}${zoneHours}:${zoneMinutes}`);
  // Date.parse takes February 30 for a day in March.
  const date = Number(day?.slice(8));
  const isNoDay = date > 28 && new Date(`${day}T00:00Z`).getUTCDate() !== date;
  return Number.isNaN(ms) || isNoDay ? undefined : { ms, fraction: Number(`0.${fraction}`) };
}

export function millisecondsOf(value: unknown): number | undefined {
  const instant = instantOf(value);
  return instant && instant.ms + instant.fraction * 1000;
}

/** A time as text, or as a count of seconds or of milliseconds since 1970, in whole milliseconds. */
export function timeOf(value: unknown): number | undefined {
  return typeof value === "number" ? (value < 1e11 ? value * 1000 : value) : instantOf(value)?.ms;
}
