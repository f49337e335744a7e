// Makes up rows that a schema is likely to accept. Whether it does is found out by trying.
import type { Json } from "../../base/json.ts";
import { type Column, columnOf, type Schema, type SqlTable } from "../../db/catalog.ts";
import { sampleValue } from "../../db/sample-values.ts";
import type { Row } from "../../state/rows.ts";
import { referenceTarget } from "../../world/world.ts";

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
