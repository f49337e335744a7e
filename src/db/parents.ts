import type { Json } from "../base/json.ts";
import type { Row } from "../state/rows.ts";
import { referenceTarget } from "../world/world.ts";
import type { Column, Schema, SqlTable } from "./catalog.ts";

/** One reference of a row's: the columns that hold it, and the values that its parent must have. */
export interface Parent {
  readonly table: SqlTable;
  readonly columns: Column[];
  readonly where: Record<string, Json>;
}

export function targetOf({ references }: Column, schema: Schema): { table: SqlTable; field: string } | undefined {
  const { table: name = "", field } = references ? referenceTarget(references, schema.tables) : {};
  const table = schema.sqlTables.get(name);
  return table && field !== undefined ? { table, field } : undefined;
}

/** The rows that a row refers to. Columns that point at parts of one table's key are one reference. */
export function parentsOf({ columns }: SqlTable, row: Row, schema: Schema): Parent[] {
  const parents: Parent[] = [];
  for (const column of columns) {
    const [target, value] = [targetOf(column, schema), row[column.name]];
    if (!target || value === undefined || value === null) continue;
    const { table, field } = target;
    const isPartOf = ({ table: other, where }: Parent) =>
      other === table &&
      !Object.hasOwn(where, field) &&
      [table.key, ...table.unique].some((key) => [field, ...Object.keys(where)].every((part) => key.includes(part)));
    const parent = parents.find(isPartOf);
    if (!parent) parents.push({ table, columns: [column], where: { [field]: value } });
    else {
      parent.columns.push(column);
      parent.where[field] = value;
    }
  }
  return parents;
}
