// Makes up rows that a schema is likely to accept. Whether it does is found out by trying.
import type { Json } from "../../base/json.ts";
import { type Column, columnOf, type Schema, type SqlTable } from "../../db/catalog.ts";
import type { Row } from "../../state/rows.ts";
import { referenceTarget } from "../../world/world.ts";

/** Keeps made-up ids clear of a small table's own. A row that has one all the same is laid over. */
const FIRST_ID = 9000;

const BY_TYPE: readonly [RegExp, (n: number) => Json][] = [
  [/^uuid/i, (n) => `00000000-0000-4000-8000-00000000000${n}`],
  [/^(timestamp|datetime)/i, (n) => `2026-01-0${n}T09:00:00Z`],
  [/^date/i, (n) => `2026-01-0${n}`],
  [/^time/i, (n) => `0${n}:00:00`],
  [/^interval/i, (n) => `${n} days`],
  [/^(inet|cidr)/i, (n) => `192.0.2.${n}`],
  [/^money/i, (n) => `${n}`],
];

/** The `n`th value, from 1 to 9, for a column. */
export function sampleValue(table: SqlTable, column: Column, n: number): Json {
  const { name, type, kind, nested } = column;
  const isKey = table.key.includes(name);
  if (nested) return [];
  const choices = column.labels ?? [];
  if (choices.length > 0) return choices[isKey ? n - 1 : 0] ?? null;
  const byType = BY_TYPE.find(([pattern]) => pattern.test(type));
  if (byType) return byType[1](n);
  if (kind === "boolean") return false;
  if (kind === "json") return {};
  if (kind === "bytes") return `\\x0${n}`;
  if (kind === "integer" || kind === "float" || kind === "decimal" || /serial/i.test(type)) {
    return isKey ? FIRST_ID + n : n;
  }
  const text = /e_?mail/i.test(name) ? `customer${n}@example.com` : `${isKey ? table.name : name}-${n}`;
  return text.slice(-Number(/\((\d+)\)/.exec(type)?.[1] ?? text.length));
}

/** Two rows of a table, with the rows that they must refer to. `also` are columns to fill even if they may be empty. */
export function sampleRows(catalog: Schema, start: SqlTable, also: readonly string[]): Record<string, Row[]> {
  const rows = new Map<string, Record<string, Json>[]>();

  const valueIn = (table: SqlTable, column: Column, n: number): Json => {
    const row = rowsOf(table)[n - 1] ?? {};
    if (Object.hasOwn(row, column.name)) return row[column.name] ?? null;
    row[column.name] = sampleValue(table, column, n);
    const target = column.references && referenceTarget(column.references, catalog.tables);
    const parent = target ? catalog.sqlTables.get(target.table) : undefined;
    const referred = parent && target && columnOf(parent, target.field ?? "");
    if (parent && referred) row[column.name] = valueIn(parent, referred, n);
    return row[column.name] ?? null;
  };

  const rowsOf = (table: SqlTable, wanted: readonly string[] = []) => {
    const known = rows.get(table.name);
    if (known) return known;
    const pair: Record<string, Json>[] = [{}, {}];
    rows.set(table.name, pair);
    const needed = ({ name, nullable, default: fallback, made }: Column) =>
      table.key.includes(name) || wanted.includes(name) || (!nullable && fallback === undefined && !made);
    for (const column of table.columns.filter(needed)) for (const n of [1, 2]) valueIn(table, column, n);
    return pair;
  };

  rowsOf(start, also);
  return Object.fromEntries([...rows].reverse());
}
