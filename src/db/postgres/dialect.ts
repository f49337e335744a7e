import { isJsonList, isJsonObject, type Json } from "../../base/json.ts";
import { escapedJson, JSON_NULL } from "../../state/json-null.ts";
import type { Row } from "../../state/rows.ts";
import type { SqlTable } from "../catalog.ts";
import { type Dialect, ROW } from "../connection.ts";
import { quote } from "../queries.ts";
import { instantInUtc } from "../spelling.ts";
import { decodedRow, hasTwoNulls, inUtc, jsonOfText, parseExactly, textOfJson } from "../values.ts";
import { rowAsJson } from "./capture.ts";
import { postgresLexicon, readPostgresSchema } from "./catalog.ts";
import { livePostgres } from "./live.ts";
import { readObjects } from "./objects.ts";
import { SHAPES } from "./spelling.ts";

const utc = (value: Json): Json =>
  isJsonList(value) ? value.map(utc) : typeof value === "string" ? inUtc(value) : value;

/** `text` is the row as Postgres prints it, where SQL's null is nothing at all. */
function fieldsPrintedNull({ columns }: SqlTable, row: Row, text: string): string[] {
  const printed = [...text.matchAll(/[(,]("(?:[^"]|"")*"|[^,)]*)/g)].map(([, field]) => field);
  // A partition may have another order than its table, and an object puts keys that are numbers first.
  const names = /^\d+$/.test(Object.keys(row)[0] ?? "") ? columns.map(({ name }) => name) : Object.keys(row);
  return names.filter((_, at) => printed[at] === "null");
}

export const postgresDialect: Dialect = {
  embedded: false,
  lexicon: postgresLexicon,
  begin: "begin",
  abortsOnError: true,
  overrideIdentity: "overriding system value",
  rowsPerInsert: 1,
  jsonType: "JSONB",
  clocks: ["clock_timestamp()", "clock_timestamp()::timestamp"],
  live: livePostgres,
  parameter: (position) => `$${position}`,
  quote,
  readSchema: readPostgresSchema,
  readObjects,
  selection: ({ columns }) =>
    `${columns.some(hasTwoNulls) ? rowAsJson(`coalesce(${ROW}.*)`) : `to_json(${ROW}.*)::text`} as stored`,

  decode(table, { stored }) {
    const [parsed, text] = [parseExactly(String(stored))].flat();
    const row = { ...(isJsonObject(parsed) && parsed) };
    const jsonNulls = typeof text === "string" ? fieldsPrintedNull(table, row, text) : [];
    for (const column of table.columns) {
      const { name, kind, type } = column;
      const value = row[name];
      if (value === undefined) continue;
      if (kind === "instant") row[name] = utc(value);
      else if (value === null && jsonNulls.includes(name) && hasTwoNulls(column)) row[name] = JSON_NULL;
      // A world may declare a list or an object over a column of plain text.
      else if (kind === "json" && /^(text|character)/.test(type)) row[name] = jsonOfText(column, value);
      else if (kind === "json") row[name] = escapedJson(value);
    }
    return decodedRow(table, row);
  },

  encode({ kind, nested, type }, value, bind) {
    if (value === null) return "null";
    if (nested) return `(select v from json_to_record(${bind({ v: value })}) as given(v ${type}))`;
    if (kind === "boolean" && /int/.test(type)) return bind(Number(value));
    return bind(kind === "json" || typeof value === "object" ? textOfJson(value) : value);
  },

  equals(column, value, bind) {
    const name = quote(column.name);
    const given = postgresDialect.encode(column, value, bind);
    if (column.nested) return `to_jsonb(${name}) = to_jsonb(${given})`;
    if (column.kind === "json") return `${name}::jsonb = ${given}::jsonb`;
    const hasNoEquality = column.type === "xml" || SHAPES.test(column.type);
    return `${name}${hasNoEquality ? "::text" : ""} = ${given}`;
  },

  cast: ({ type }, expression) => `cast(${expression} as ${type})`,

  // Postgres would drop the zone of a `timestamp`, and take a `timestamptz` without one to be in the server's zone.
  asGiven({ kind, nested, spell, comparison }, value) {
    // Money is read in the database's own locale.
    if (typeof value !== "string" || nested || comparison === "money") return value;
    if (kind === "instant") return instantInUtc(value) ?? value;
    const read = spell?.(value);
    return read && "value" in read ? read.value : value;
  },

  async advanceSequences(connection, { sql, columns }) {
    for (const column of columns.filter(({ made, kind }) => made === "serial" && kind === "integer")) {
      const named = /^nextval\('(.*)'::regclass\)$/.exec(column.default ?? "")?.[1]?.replaceAll("''", "'") ?? null;
      const [sequence] = await connection.query(
        `select seqrelid::regclass::text as name, seqmax from pg_sequence
         where seqrelid = coalesce($1, pg_get_serial_sequence($2, $3))::regclass and seqincrement > 0`,
        [named, sql, column.name],
      );
      if (!sequence) continue;
      await connection.query(
        `select setval($1, top) from ${sequence.name}, (select max(${quote(column.name)}) as top from ${sql}) t
         where top between last_value and $2::bigint`,
        [sequence.name ?? null, sequence.seqmax ?? null],
      );
    }
  },
};
