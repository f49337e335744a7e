// Times that a task gives relative to now, and the stretch of time that "now" was for one trial.

import { isJsonObject, type Json, mapParts } from "../base/json.ts";

/** When a trial began and ended, in milliseconds since 1970. It is stored, so that a regrade reads the same clock. */
export interface Period {
  readonly from: number;
  readonly to: number;
  /** Minutes east of UTC where it ran, for a time that an application wrote without a zone. */
  readonly zone: number;
}

/** From `started` until now, or the one instant of a world whose clock stands still. */
export function periodOf({ now }: { readonly now?: string }, started = Date.now()): Period {
  if (now !== undefined) return { from: Date.parse(now), to: Date.parse(now), zone: 0 };
  return { from: started, to: Date.now(), zone: 0 - new Date().getTimezoneOffset() };
}

const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
export const { h: HOUR, d: DAY } = UNITS;
const DURATION = /^(0|[+-]?(\d{1,6}(\.\d+)?(ms|[smhdw]))+)$/;

export const DURATION_HINT = "Write a duration such as 0s, -10d, 2h or 1h30m. The units are ms, s, m, h, d and w.";

export function isDuration(value: unknown): value is string | 0 {
  return value === 0 || (typeof value === "string" && DURATION.test(value));
}

export function millisecondsIn(duration: string | 0): number {
  const parts = [...String(duration).matchAll(/([\d.]+)(ms|[smhdw])/g)];
  const length = parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNITS[unit as keyof typeof UNITS], 0);
  return String(duration).startsWith("-") ? -length : length;
}

/** How a time can be written in a row. */
export const TIME_FORMS = {
  iso: (time: number) => new Date(time).toISOString(),
  sql: (time: number) => new Date(time).toISOString().slice(0, 19).replace("T", " "),
  date: (time: number) => new Date(time).toISOString().slice(0, 10),
  seconds: (time: number) => Math.floor(time / 1000),
  milliseconds: (time: number) => Math.floor(time),
};

export type TimeForm = keyof typeof TIME_FORMS;

/** `{ now: "-10d" }` among a task's starting rows. */
export type RelativeTime = { readonly now: string | 0; readonly as?: TimeForm };

export function isRelativeTime(value: Json | undefined): value is RelativeTime {
  return isJsonObject(value) && isDuration(value.now) && Object.keys(value).every((key) => /^(now|as)$/.test(key));
}

export function hasRelativeTime(value: Json | undefined): boolean {
  return isRelativeTime(value) || (typeof value === "object" && Object.values(value ?? {}).some(hasRelativeTime));
}

/** The value with each relative time in it worked out. */
export function withTimesAt(value: Json, now: number): Json {
  if (isRelativeTime(value)) return TIME_FORMS[value.as ?? "iso"](now + millisecondsIn(value.now));
  return mapParts(value, (part) => withTimesAt(part, now));
}

/** Whole seconds as a duration, such as -10d2h. */
export function durationOf(milliseconds: number): string {
  let left = Math.abs(milliseconds);
  const parts = (["d", "h", "m", "s"] as const).map((unit) => {
    const count = Math.floor(left / UNITS[unit]);
    left -= count * UNITS[unit];
    return count > 0 ? `${count}${unit}` : "";
  });
  return parts.some(Boolean) ? `${milliseconds < 0 ? "-" : ""}${parts.join("")}` : "0s";
}
