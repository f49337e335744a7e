import Big from "big.js";
import type { Json } from "../../base/json.ts";
import type { Column } from "../../db/schema.ts";
import { exactNumber } from "../../db/values.ts";
import type { Row } from "../../state/rows.ts";

const NUMERAL = /^-?\d+(\.\d+)?$/;

export const holdsNumbers = ({ kind, nested }: Column) => !nested && ["integer", "float", "decimal"].includes(kind);

/** A value as its column would give it back, where that is only a matter of spelling. Rounding is the database's. */
export function asStored(column: Column, value: Json): Json {
  if (column.nested || (typeof value !== "string" && typeof value !== "number")) return value;
  const { kind, declared, scale, type } = column;
  const text = String(value);
  if (kind === "boolean") return value === 0 || value === 1 ? value === 1 : value;
  if (type === "uuid" && kind !== "text") return text.toLowerCase();
  if (kind === "text") return declared === "number" ? value : text;
  if (!holdsNumbers(column) || !NUMERAL.test(text)) return value;

  if (typeof value === "number" && kind !== "decimal" && declared !== "string") return value;
  const number = new Big(text);
  if (kind === "decimal" && declared !== "number")
    return number.eq(number.toFixed(scale)) ? number.toFixed(scale) : value;
  return declared === "string" ? number.toFixed() : exactNumber(number.toFixed());
}

export function rowAsStored(columns: readonly Column[], row: Row): Row {
  const given = columns.filter(({ name }) => Object.hasOwn(row, name));
  return {
    ...row,
    ...Object.fromEntries(given.map((column) => [column.name, asStored(column, row[column.name] ?? null)])),
  };
}
