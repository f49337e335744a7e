import { isJsonList, isJsonObject, type Json } from "../../base/json.ts";
import { type Dialect, quote, ROW } from "../connection.ts";
import { inUtc, parseExactly, parseOrKeep, settledRow } from "../values.ts";
import { readPostgresSchema } from "./catalog.ts";

const WITHOUT_EQUALITY = /^(xml|point|polygon|path|box|circle|line|lseg)$/;

const utc = (value: Json): Json =>
  isJsonList(value) ? value.map(utc) : typeof value === "string" ? inUtc(value) : value;

export const postgresDialect: Dialect = {
  name: "postgres",
  begin: "begin",
  parameter: (position) => `$${position}`,
  readSchema: readPostgresSchema,
  selection: () => `to_json(${ROW}.*)::text as stored`,

  decode(table, { stored }) {
    const parsed = parseExactly(String(stored));
    const row = { ...(isJsonObject(parsed) && parsed) };
    for (const { name, kind, type } of table.columns) {
      const value = row[name];
      if (value === undefined) continue;
      if (kind === "instant") row[name] = utc(value);
      // A world may declare a list or an object over a column of plain text.
      else if (kind === "json" && /^(text|character)/.test(type)) row[name] = parseOrKeep(value);
    }
    return settledRow(table, row);
  },

  encode({ kind, nested, type }, value, bind) {
    if (value === null) return "null";
    if (nested) return `(select v from json_to_record(${bind({ v: value })}) as given(v ${type}))`;
    if (kind === "boolean" && /int/.test(type)) return bind(Number(value));
    return bind(kind === "json" || typeof value === "object" ? JSON.stringify(value) : value);
  },

  equals(column, value, bind) {
    const name = quote(column.name);
    const given = postgresDialect.encode(column, value, bind);
    if (column.nested) return `to_jsonb(${name}) = to_jsonb(${given})`;
    if (column.kind === "json") return `${name}::jsonb = ${given}::jsonb`;
    return `${name}${WITHOUT_EQUALITY.test(column.type) ? "::text" : ""} = ${given}`;
  },
};
