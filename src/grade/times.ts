import type { Json } from "../base/json.ts";
import { INSTANT, instantOf, millisecondsOf, timeOf } from "../state/instants.ts";
import { DAY, durationOf, HOUR, millisecondsIn, type Period, periodOf } from "../state/period.ts";

/** A time that is further off than this was hardly counted from today. */
export const NEAR = 400 * DAY;
const MINUTE = 60_000;

export const unitOf = (count: number) => (timeOf(count) === count ? "milliseconds" : "seconds");

/** The matcher for a value that is this far from the clock. A number keeps its unit. */
export const fromNow = (now: string, value: Json): Json =>
  typeof value === "number" ? { now, as: unitOf(value) } : { now };

/** Whether a time is that of the trial, moved by `offset`. Undefined if the value is no time. */
export function isAround(value: Json | undefined, offset: string | 0, within: string | 0, period = periodOf({})) {
  const [shift, slack] = [millisecondsIn(offset), Math.abs(millisecondsIn(within))];
  // A value that was cut to whole seconds, or to a day, stands for all of them.
  const overlaps = (start: number, length = 1000) =>
    start + length > period.from + shift - slack && start <= period.to + shift + slack;
  if (typeof value === "number") return overlaps(value) || overlaps(value * 1000);
  const start = instantOf(value)?.ms;
  if (start === undefined) return undefined;
  const [, , time] = INSTANT.exec(String(value)) ?? [];
  const length = time === undefined ? DAY : undefined;
  const hasZone = time !== undefined && /(z|utc|[+-]\d\d:?(\d\d)?)$/i.test(String(value));
  return overlaps(start, length) || (!hasZone && overlaps(start - period.zone * 60_000, length));
}

/**
 * The duration from the clock to a time that was worked out from it. Its odd seconds show that: they are the clock's,
 * a whole number of hours away. One without a fraction says less, so it must be whole days away. With the values that
 * the same calls wrote a second `earlier`, there is no need to guess, and whole minutes will do.
 */
export function offsetOf(value: Json, period: Period, earlier?: ReadonlySet<Json>): string | undefined {
  const time = readingIn(value, period);
  if (time === undefined || (earlier ? earlier.has(value) : time % MINUTE === 0)) return undefined;
  return offsetAt(time, period) ?? (earlier && offsetAt(time, period, MINUTE));
}

/** Whether a time has the clock's seconds, but that proves too little. Only another run can show if it is the clock's. */
export function mayBeOffset(value: Json, period: Period, byMinutes: boolean): boolean {
  const hasSeconds = typeof value === "number" || /:\d\d:/.test(String(value));
  const time = hasSeconds ? readingIn(value, period) : undefined;
  if (time === undefined || offsetOf(value, period) !== undefined) return false;
  return offsetAt(time, period, byMinutes ? MINUTE : undefined) !== undefined;
}

/** In whole milliseconds. A number is taken for a time only if it is near the present. */
export function readingIn(value: Json, { to }: Period): number | undefined {
  const time = typeof value === "number" ? timeOf(value) : millisecondsOf(value);
  if (time === undefined || (typeof value === "number" && Math.abs(time - to) > NEAR)) return undefined;
  return Math.floor(time + 1e-3);
}

function offsetAt(time: number, { from, to }: Period, step = time % 1000 === 0 ? DAY : HOUR): string | undefined {
  const latest = time % 1000 === 0 ? time + 999 : time;
  const shift = Math.floor((latest - from) / step) * step;
  if (time - shift > to) return undefined;
  if (shift === 0) return "0s";
  return shift % DAY === 0 ? `${shift / DAY}d` : shift % HOUR === 0 ? `${shift / HOUR}h` : durationOf(shift);
}
