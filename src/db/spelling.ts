// The spellings of values that database servers have in common.
import { INSTANT } from "../state/instants.ts";
import type { Column } from "./catalog.ts";
import { inUtc } from "./values.ts";

/** Gives nothing for text that it cannot read. */
export type Speller = (text: string) => string | undefined;

export const hex = (groups: readonly number[], separator: string): Speller => {
  const pattern = new RegExp(`^${groups.map((length) => `([\\da-f]{${length}})`).join("")}$`);
  return (text) =>
    pattern
      .exec(text.toLowerCase().replace(/[-:.{}]/g, ""))
      ?.slice(1)
      .join(separator);
};

export function date(text: string): string | undefined {
  const day = /^\d{4}-\d\d?-\d\d?(?=$|[T ]\d)/.exec(text)?.[0].replace(/\b\d\b/g, "0$&");
  if (day) return new Date(day).toJSON()?.startsWith(day) ? day : undefined;
  return /^-?infinity$| BC$|^\d{5}-/.test(text) ? text : undefined;
}

/** ISO text in UTC. A time without a zone is in UTC already. */
export function instantInUtc(text: string): string | undefined {
  const [, day, time = "00:00", seconds = ":00", fraction, hours = "+00", minutes = "00"] = INSTANT.exec(text) ?? [];
  const whole = `${day}T${time}${seconds}${`.${fraction ?? ""}`.replace(/\.?0*$/, "")}`;
  return new Date(`${whole}Z`).toJSON()?.startsWith(`${day}T`) ? inUtc(`${whole}${hours}:${minutes}`) : undefined;
}

export const UUID = [hex([8, 4, 4, 4, 12], "-"), "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"] as const;
export const DATE = [date, "2026-03-02"] as const;

export function spelling(type: string, [spell, example]: readonly [Speller, string]): NonNullable<Column["spell"]> {
  return (text) => {
    const value = spell(text.trim());
    return value === undefined ? { needs: `the column holds values of type ${type}, such as "${example}"` } : { value };
  };
}
