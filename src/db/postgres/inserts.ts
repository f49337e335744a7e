// A default is worked out before any trigger, so a row whose id is pinned would still use up a number of its sequence.
import { own } from "../../base/json.ts";
import type { Rows } from "../../state/rows.ts";
import { idColumns, type SqlTable } from "../catalog.ts";
import { literal, quote } from "../queries.ts";
import { postgresLexicon } from "./catalog.ts";

export const NAME = String.raw`(?:"[^"]+"|\w+)(?:\.(?:"[^"]+"|\w+))?`;
const INSERT = new RegExp(
  String.raw`^(\s*insert\s+into\s+(${NAME})(?:\s+as\s+\S+)?\s*)\(([^()]+)\)\s*(?:overriding\s+system\s+value\s+)?values\s*`,
  "i",
);

const DRAWN = /^\s*(default|[\w.]*uuid\w*\(\))\s*$/i;

/** A name in a statement, as the catalog has it. */
export function plainName(written: string): string {
  const parts = (written.match(/"[^"]+"|\w+/g) ?? []).map((part) =>
    part[0] === '"' ? part.slice(1, -1) : part.toLowerCase(),
  );
  return parts.join(".").replace(/^public\./, "");
}

/** Gives a function that writes `ids` into the plain `insert … values` statements of one call, in their order. */
export function withIds(ids: Rows, tables: ReadonlyMap<string, SqlTable>): (statement: string) => string {
  const used = new Map<string, number>();
  return (statement) => {
    const [head = "", into, written = "", listed = ""] = INSERT.exec(statement) ?? [];
    const name = plainName(written);
    const table = tables.get(name);
    const parsed = own(ids, name) && tuplesIn(statement.slice(head.length));
    if (!table || !parsed) return statement;
    const first = used.get(name) ?? 0;
    used.set(name, first + parsed.tuples.length);

    const serial = table.columns.find(({ made }) => made === "serial")?.name;
    const columns = listed.split(",");
    if (serial && !columns.map(plainName).includes(serial)) columns.push(quote(serial));
    const names = columns.map(plainName);
    const tuples = parsed.tuples.map((values, at) => {
      const row = own(ids, name)?.[first + at];
      const filled = names.map((column, place) => {
        const [id, value = "default"] = [own(row, column), values[place]];
        return id != null && DRAWN.test(value) ? literal(String(id)) : value;
      });
      return `(${[...filled, ...values.slice(names.length)].join(",")})`;
    });
    return `${into}(${columns.join(",")}) overriding system value values ${tuples.join(", ")} ${parsed.rest}`;
  };
}

const TARGET = new RegExp(
  String.raw`\binsert\s+into\s+(${NAME})(?:\s+as\s+\S+)?\s*(?:\((?!\s*select\b)([^()]+)\))?\s*(?:overriding\s+system\s+value\s+)?(default\s+values|values)?`,
  "gi",
);
const DRAWS = /^\s*default\s*$|(?:nextval|random|uuid)\w*\s*\(/i;

/** The id columns, as `table.column`, for which a statement brings a value of its own. */
export function givenIds(statement: string, tables: ReadonlyMap<string, SqlTable>): string[] {
  const given = [...statement.matchAll(TARGET)].flatMap(
    ({ 0: head, 1: written = "", 2: listed, 3: form, index, input }) => {
      const table = tables.get(plainName(written));
      if (!table || /^default/i.test(form ?? "")) return [];
      const columns = listed?.split(",").map(plainName) ?? table.columns.map(({ name }) => name);
      const rest = input.slice(index + head.length);
      return idColumns(table).flatMap((column) => {
        const place = columns.indexOf(column);
        if (place === -1) return [];
        const values = (form && tuplesIn(rest)?.tuples.map((tuple) => tuple[place] ?? "default")) || [rest];
        return values.every((value) => DRAWS.test(value)) ? [] : `${table.name}.${column}`;
      });
    },
  );
  return [...new Set(given)];
}

/** Nothing where the text takes more than counting brackets to split. */
function tuplesIn(text: string): { tuples: string[][]; rest: string } | undefined {
  const tuples: string[][] = [];
  let [depth, from] = [0, 0];
  for (const { 0: token, index } of text.matchAll(postgresLexicon.tokens)) {
    if (token === "/*" || postgresLexicon.opensQuote?.(token)) return undefined;
    if (depth === 0 && token !== "(" && token !== ",") {
      return /^(on|returning|;|\))$/i.test(token) ? { tuples, rest: text.slice(index) } : undefined;
    }
    if (depth === 0 && token === "(") tuples.push([]);
    if (depth === 1 && (token === "," || token === ")")) tuples.at(-1)?.push(text.slice(from, index));
    if (token === "(" || token === "[") depth++;
    if (token === ")" || token === "]") depth--;
    if (depth === 1 && (token === "(" || token === ",")) from = index + 1;
  }
  return { tuples, rest: "" };
}
