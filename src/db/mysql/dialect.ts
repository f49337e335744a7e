import type { Json } from "../../base/json.ts";
import { NUMERAL } from "../../base/words.ts";
import type { Row } from "../../state/rows.ts";
import { type Column, holdsNumbers, type SqlTable } from "../catalog.ts";
import type { Bind, Connection, Dialect } from "../connection.ts";
import { run } from "../queries.ts";
import { instantInUtc } from "../spelling.ts";
import { decodedRow, exactNumber, jsonOfText, textOfJson } from "../values.ts";
import { noGate } from "./address.ts";
import { readMysqlSchema } from "./catalog.ts";
import { readObjects } from "./definitions.ts";
import { mysqlLexicon, quoteName } from "./lexicon.ts";
import { trimFraction } from "./spelling.ts";

const isNumeric = (column: Column) => holdsNumbers(column) || column.kind === "boolean";

/** As text, but for bytes. The server prints a FLOAT to six digits, which is fewer than it holds. */
export function printed({ name, type, kind }: Column): string {
  const sql = quoteName(name);
  if (kind === "bytes") return `cast(${sql} as binary)`;
  return `cast(${sql}${type.startsWith("bit") ? " + 0" : /^float(?!\()/.test(type) ? " + 0e0" : ""} as char)`;
}

function fromText(column: Column, text: string): Json {
  const { kind, type } = column;
  if (kind === "json") return jsonOfText(column, text);
  if (kind === "instant") return trimFraction(text.replace(" ", "T")) + (type.startsWith("timestamp") ? "Z" : "");
  if (/^time\b/.test(type)) return trimFraction(text);
  if (kind === "float") return type.startsWith("float") ? shortestFloat(Number(text)) : Number(text);
  return isNumeric(column) && kind !== "decimal" ? exactNumber(text) : text;
}

function shortestFloat(value: number): number {
  const roundings = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return roundings.find((rounded) => Math.fround(rounded) === Math.fround(value)) ?? value;
}

function encode(column: Column, value: Json, bind: Bind): string {
  const { kind, type } = column;
  if (value === null) return "null";
  if (kind === "json" || typeof value === "object") return bind(textOfJson(value));
  const text = String(typeof value === "boolean" && isNumeric(column) ? Number(value) : value);
  // A bound number would be a double, and bound text would be taken for a BIT's bytes.
  if (isNumeric(column) && NUMERAL.test(text)) return text;
  if (kind === "instant") return bind((instantInUtc(text) ?? text).replace("T", " ").replace(/Z$/, ""));
  const spelled = type.startsWith("binary") ? column.spell?.(text) : undefined;
  const bytes = spelled && "value" in spelled ? String(spelled.value) : text;
  return kind === "bytes" && /^\\x([\da-f]{2})*$/i.test(bytes) ? `x'${bytes.slice(2)}'` : bind(text);
}

/** Finds the new row by its key, since MySQL has no RETURNING. So a key that a default would give is drawn first. */
async function insertRow(connection: Connection, table: SqlTable, given: readonly [Column, Json][]) {
  const fields = new Map(given);
  const key = table.columns.filter(({ name }) => table.key.includes(name));
  for (const column of key.filter((column) => !fields.has(column) && column.default !== undefined)) {
    const drawn = { ...table, columns: [column] };
    const [row = {}] = await connection.query(
      `select ${mysqlDialect.selection(drawn)} from (select ${column.default} as ${quoteName(column.name)}) as drawn`,
    );
    fields.set(column, mysqlDialect.decode(drawn, row)[column.name] ?? null);
  }
  await run(connection, (bind) => {
    const values = [...fields].map(([column, value]) => encode(column, value, bind));
    return `insert into ${table.sql} (${[...fields.keys()].map(({ name }) => quoteName(name))}) values (${values})`;
  });
  const identifying = key.length > 0 ? key : [...fields.keys()];
  const found = await run(connection, (bind) => {
    const conditions = identifying.map((column) => {
      const [name, value] = [quoteName(column.name), fields.get(column) ?? null];
      if (column.made === "serial" && !value) return `${name} = last_insert_id()`;
      return value === null ? `${name} is null` : mysqlDialect.equals(column, value, bind);
    });
    return `select ${mysqlDialect.selection(table)} from ${table.sql} where ${conditions.join(" and ") || "true"}`;
  });
  return found.slice(-1);
}

export const mysqlDialect: Dialect = {
  embedded: false,
  lexicon: mysqlLexicon,
  begin: "begin",
  abortsOnError: false,
  overrideIdentity: "",
  rowsPerInsert: 1,
  jsonType: "JSON",
  clocks: ["utc_timestamp(6)", "convert_tz(utc_timestamp(6), '+00:00', @@global.time_zone)"],
  get live(): never {
    throw noGate();
  },
  parameter: () => "?",
  quote: quoteName,
  insertRow,
  readSchema: readMysqlSchema,
  readObjects,
  selection: ({ columns }) => columns.map((column, at) => `${printed(column)} as endstate_${at}`).join(", "),

  decode(table: SqlTable, selected: Row) {
    const fields = table.columns.map((column, at) => {
      const text = selected[`endstate_${at}`] ?? null;
      return [column.name, text === null ? null : fromText(column, String(text))];
    });
    return decodedRow(table, Object.fromEntries(fields));
  },

  encode,

  equals(column, value, bind) {
    const name = quoteName(column.name);
    // The server would read "1abc" as 1, and "abc" as 0.
    if (isNumeric(column) && typeof value !== "boolean" && !NUMERAL.test(String(value))) return "false";
    const given = encode(column, value, bind);
    if (column.kind !== "json") return `${name} = ${column.type === "float" ? `cast(${given} as float)` : given}`;
    // The first comment is MariaDB's alone, and the second MySQL's.
    const both = (sql: string) => `/*M!100700 json_normalize*/ /*!80000 json_extract*/(${sql} /*!80000 , '$' */)`;
    return `${both(name)} = ${both(given)}`;
  },

  cast: ({ kind, type }, expression) =>
    kind === "instant" || type === "date"
      ? `cast(${expression} as ${type.replace("timestamp", "datetime")})`
      : expression,

  asGiven({ spell, kind }, value) {
    const read = typeof value === "string" && kind !== "json" ? spell?.(value) : undefined;
    return read && "value" in read ? read.value : value;
  },

  async advanceSequences() {},
};
