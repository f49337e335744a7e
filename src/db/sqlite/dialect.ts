import { decoderFor } from "../../base/files/text.ts";
import type { Json } from "../../base/json.ts";
import type { Dialect } from "../connection.ts";
import { quote } from "../queries.ts";
import { bytesAsText, decodedRow, jsonOfText, parseOrKeep, textOfJson } from "../values.ts";
import { readObjects, readSqliteSchema, sqliteLexicon } from "./catalog.ts";
import { liveSqlite } from "./live.ts";

// The library cuts text at a NUL and aborts on bad UTF-8, so text travels in hex. A byte-order mark shows the encoding.
const inHex = (name: string) =>
  `case typeof(${name}) when 'text' then 't' || hex(char(65279) || ${name}) when 'blob' then 'b' || hex(${name}) else ${name} end`;

function fromHex(value: Json): Json {
  if (typeof value !== "string" || !/^[tb]/.test(value)) return value;
  const bytes = Buffer.from(value.slice(1), "hex");
  if (value.startsWith("b")) return bytesAsText(bytes);
  try {
    return decoderFor(bytes).decode(bytes);
  } catch {
    return bytesAsText(bytes.subarray(3));
  }
}

export const sqliteDialect: Dialect = {
  embedded: true,
  lexicon: sqliteLexicon,
  begin: "begin immediate",
  abortsOnError: false,
  overrideIdentity: "",
  rowsPerInsert: 100,
  jsonType: "JSON TEXT",
  clocks: [],
  live: liveSqlite,
  parameter: (position) => `?${position}`,
  quote,
  readSchema: (connection) => readSqliteSchema(connection),
  readObjects: (connection) => readObjects(connection),
  selection: ({ columns }) => columns.map(({ name }, at) => `${inHex(quote(name))} as endstate_${at}`).join(", "),

  decode(table, selected) {
    const fields = table.columns.map((column, at) => {
      const value = fromHex(selected[`endstate_${at}`] ?? null);
      return [column.name, column.kind === "json" ? jsonOfText(column, value) : value];
    });
    return decodedRow(table, Object.fromEntries(fields));
  },

  encode({ kind }, value, bind) {
    if (kind === "json" && value !== null) return bind(textOfJson(value));
    const isHex = kind === "bytes" && typeof value === "string" && /^\\x([\da-f]{2})*$/i.test(value);
    return isHex ? `unhex(${bind(value.slice(2))})` : bind(value);
  },

  sortableTime: (value) => `(select case typeof(t) when 'text' then round((julianday(t) - 2440587.5) * 86400000)
    else t * iif(t > 1e11, 1, 1000) end from (select ${value} as t))`,

  equals(column, value, bind) {
    const name = quote(column.name);
    const given = sqliteDialect.encode(column, value, bind);
    if (column.kind === "json") return `case when json_valid(${name}) then json(${name}) = json(${given}) end`;
    // A column without a type does not take the text of a key for the number that it holds.
    if (column.type === "" && typeof value === "string") return `${name} in (${given}, ${bind(parseOrKeep(value))})`;
    return `${name} = ${given}`;
  },

  cast: (_, expression) => `(${expression})`,
  asGiven: (_, value) => value,
  async advanceSequences() {},
};
