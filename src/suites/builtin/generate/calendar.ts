import { EndstateError } from "../../../base/errors.ts";
import { DAY } from "../../../state/period.ts";

/** Days counted from a world's clock, in UTC: 0 is today and -3 is three days ago. */
export interface Calendar {
  /** Such as 2026-03-11. */
  date(days: number): string;
  /** Such as 2026-03-11T12:00:00Z. The default hour is 12. */
  time(days: number, hour?: number): string;
  /** Such as "Wednesday, March 11". */
  spoken(days: number): string;
  isWeekend(days: number): boolean;
}

const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const MONTHS = "January February March April May June July August September October November December".split(" ");

/**
 * Counts days from `now`, a world's clock.
 *
 * @example
 * ```ts
 * import { calendar } from "endstate/generate";
 *
 * calendar("2026-03-11T09:00:00Z").date(-3); // "2026-03-08"
 * ```
 */
export function calendar(now: string): Calendar {
  if (!/^\d{4}-\d\d-\d\d(T.*(Z|[+-]\d\d:\d\d))?$/.test(now) || Number.isNaN(Date.parse(now))) {
    throw new EndstateError("bad_world", `A calendar cannot start from "${now}".`, {
      hint: "Give the world's clock, with its zone, such as 2026-03-02T09:00:00Z.",
    });
  }
  const day = (days: number) => new Date(Date.parse(now) + days * DAY);
  const date = (days: number) => day(days).toISOString().slice(0, 10);
  return {
    date,
    time: (days, hour = 12) => `${date(days)}T${String(hour).padStart(2, "0")}:00:00Z`,
    spoken: (days) =>
      `${WEEKDAYS[day(days).getUTCDay()]}, ${MONTHS[day(days).getUTCMonth()]} ${day(days).getUTCDate()}`,
    isWeekend: (days) => day(days).getUTCDay() % 6 === 0,
  };
}
