import { Refusal } from "../../../task/authoring.ts";
import { DAY, readIsoDate } from "../compat/index.ts";

const MONTH = 30 * DAY;

/** The day that is so many 30-day months before `from`. As in Python, a year below 1000 is not padded. */
export function monthsBefore(from: string, months: number): string {
  const [, year = "", month = "", day = ""] = /^(\d{4})-(\d\d?)-(\d\d?)$/.exec(from) ?? [];
  const start = readIsoDate(`${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`);
  if (start === undefined) throw new Refusal(`Months cannot be counted back from "${from}", which is not YYYY-MM-DD.`);
  const then = new Date(Date.parse(start) - months * MONTH);
  const inCalendar = then.getUTCFullYear() >= 1 && then.getUTCFullYear() <= 9999;
  if (!inCalendar) throw new Refusal(`${months} months before ${from} is outside the calendar.`);
  return then.toISOString().slice(0, 10).replace(/^0+/, "");
}
