import type { Json } from "../base/json.ts";
import { INSTANT, instantOf, millisecondsOf, timeOf } from "../state/instants.ts";
import { DAY, HOUR, millisecondsIn, type Period, periodOf } from "../state/period.ts";

/** A time that is further off than this was hardly counted from today. */
export const NEAR = 400 * DAY;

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
 * a whole number of hours away. One without a fraction says less, so it must be whole days away.
 */
export function offsetOf(value: Json, period: Period): string | undefined {
  const time = readingIn(value, period);
  return time === undefined || time % 60_000 === 0 ? undefined : offsetAt(time, period);
}

/** Whether a time has no odd seconds, and the clock had none either. Only another run can show if it is the clock's. */
export function mayBeOffset(value: Json, period: Period): boolean {
  const time = readingIn(value, period);
  return time !== undefined && time % 60_000 === 0 && offsetAt(time, period) !== undefined;
}

/** In whole milliseconds. A number is taken for a time only if it is near the present. */
function readingIn(value: Json, { to }: Period): number | undefined {
  const time = typeof value === "number" ? timeOf(value) : millisecondsOf(value);
  if (time === undefined || (typeof value === "number" && Math.abs(time - to) > NEAR)) return undefined;
  return Math.floor(time + 1e-3);
}

function offsetAt(time: number, { from, to }: Period): string | undefined {
  const [step, cut] = time % 1000 === 0 ? [DAY, 1000] : [HOUR, 1];
  const shift = Math.round((time - from) / step) * step;
  if (time - shift + cut <= from || time - shift > to) return undefined;
  return shift === 0 ? "0s" : shift % DAY === 0 ? `${shift / DAY}d` : `${shift / HOUR}h`;
}
