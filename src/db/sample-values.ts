// Values that a column is likely to accept. Whether it does is found out by trying.
import type { Json } from "../base/json.ts";
import { type Column, holdsNumbers, type SqlTable } from "./catalog.ts";

/** Keeps made-up ids clear of a small table's own. */
const FIRST_ID = 9000;

const dayOf = (n: number) => new Date(Date.UTC(2026, 0, n)).toISOString().slice(0, 10);
/** A period must often end after it starts. */
const ENDS = /(^|_)(end|ends|ended|until|to|due|expires?|expiry|out)(_|$)/i;

const BY_TYPE: readonly [RegExp, (n: number) => Json][] = [
  [/^uuid/i, (n) => `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`],
  [/^(timestamp|datetime)/i, (n) => `${dayOf(n)}T09:00:00Z`],
  [/^date/i, dayOf],
  [/^time/i, (n) => `${String(n % 24).padStart(2, "0")}:00:00`],
  [/^interval/i, (n) => `${n} days`],
  [/^(inet|cidr)/i, (n) => `192.0.2.${n % 256}`],
  [/^money/i, (n) => `${n}`],
];

const USUAL_TEXT: readonly [RegExp, string][] = [
  [/currency(_?code)?$/i, "USD"],
  [/country(_?code)?$/i, "US"],
  [/time_?zone$/i, "UTC"],
  [/(locale|language)$/i, "en"],
];

/** The `n`th value, from 1, for a column. */
export function sampleValue(table: SqlTable, column: Column, n: number): Json {
  const { name, type, kind, nested, labels = [] } = column;
  const isKey = table.key.includes(name);
  const isUnique = isKey || table.unique.some((columns) => columns.includes(name));
  if (nested) return [];
  if (labels.length > 0) return labels[isKey ? (n - 1) % labels.length : 0] ?? null;
  const byType = BY_TYPE.find(([pattern]) => pattern.test(type));
  if (byType) return byType[1](ENDS.test(name) ? n + 1 : n);
  if (kind === "boolean") return false;
  if (kind === "json") return {};
  if (kind === "bytes") return `\\x${n.toString(16).padStart(n < 256 ? 2 : 8, "0")}`;
  if (holdsNumbers(column) || /serial/i.test(type)) return isUnique ? FIRST_ID + n : n;
  const usual = isUnique ? undefined : USUAL_TEXT.find(([pattern]) => pattern.test(name))?.[1];
  const text = usual ?? (/e_?mail/i.test(name) ? `customer${n}@example.com` : `${isKey ? table.name : name}-${n}`);
  return text.slice(-(lengthOf(column) ?? text.length));
}

/** The most characters that a column of text takes. */
export function lengthOf({ type }: Column): number | undefined {
  const length = /\((\d+)\)/.exec(type)?.[1];
  return length === undefined ? undefined : Number(length);
}
