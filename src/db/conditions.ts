// A search, in SQL.

import type { Json } from "../base/json.ts";
import { NUMERAL, showValue, suggest } from "../base/words.ts";
import { millisecondsOf } from "../state/instants.ts";
import { Refusal } from "../world/refusal.ts";
import { type Condition, InvalidRow, RANGES, type Search } from "../world/search.ts";
import { type Column, columnOf, holdsNumbers, type SqlTable } from "./catalog.ts";
import type { Bind, Dialect } from "./connection.ts";

export function columnNamed(table: SqlTable, field: string): Column {
  const column = columnOf(table, field);
  if (column) return column;
  const known = table.columns.map(({ name }) => name);
  throw new InvalidRow(`${table.name} has no column "${field}". ${suggest(field, known)}`);
}

export const equality = (dialect: Dialect, column: Column, value: Json, bind: Bind) =>
  value === null ? `${dialect.quote(column.name)} is null` : dialect.equals(column, value, bind);

export function conditionOn(dialect: Dialect, table: SqlTable, condition: Condition, bind: Bind): string {
  const column = columnNamed(table, condition.field);
  const name = dialect.quote(column.name);
  if (condition.op === "in" || condition.op === "notIn") {
    const any = anyOf(condition.value.map((value) => equality(dialect, column, value, bind)));
    return condition.op === "in" ? any : `${any} is not true`;
  }
  const { op, value } = condition as Extract<Condition, { value: string | number }>;
  const isTime = millisecondsOf(value) !== undefined;
  const isNumber = NUMERAL.test(String(value));
  // SQLite would compare anything with anything, and find no rows.
  if (
    column.nested ||
    column.kind === "json" ||
    (holdsNumbers(column) ? !isNumber : column.kind === "instant" && !isTime)
  ) {
    throw new Refusal(`${showValue(value)} cannot be compared with ${column.name}.`);
  }
  // A numeral needs no quoting, and takes part in a comparison with any type of number.
  if (holdsNumbers(column)) return `${name} ${RANGES[op]} ${value}`;
  if (isNumber && (typeof value === "number" || column.declared === "number"))
    return `cast(${name} as decimal(65, 20)) ${RANGES[op]} ${value}`;
  const sortable = (isTime && dialect.sortableTime) || String;
  const given = isTime ? dialect.asGiven(column, value) : value;
  return `${sortable(name)} ${RANGES[op]} ${sortable(dialect.encode(column, given, bind))}`;
}

/** In halves, because SQLite limits how deep an expression may be. */
function anyOf(conditions: readonly string[]): string {
  if (conditions.length <= 1) return `(${conditions[0] ?? "false"})`;
  const half = conditions.length >> 1;
  return `(${anyOf(conditions.slice(0, half))} or ${anyOf(conditions.slice(half))})`;
}

export function orderOf(dialect: Dialect, table: SqlTable, { order }: Search): string[] {
  return order.flatMap(({ field, descending }) => {
    const { name, kind, nullable } = columnNamed(table, field);
    const value = (kind === "instant" && dialect.sortableTime?.(dialect.quote(name))) || dialect.quote(name);
    return [...(nullable ? [`(${dialect.quote(name)} is null)`] : []), value].map(
      (part) => `${part}${descending ? " desc" : ""}`,
    );
  });
}
