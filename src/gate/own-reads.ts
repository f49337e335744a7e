// The rows that a tool's own SQL depends on. A condition that is not understood is left out, which only widens a search.
import type { Json } from "../base/json.ts";
import { type Column, columnOf, type SqlTable } from "../db/catalog.ts";
import { NAME, plainName } from "../db/postgres/inserts.ts";
import { keyOf, type Row } from "../state/rows.ts";
import type { Dependency } from "./reads.ts";

const MOST_LISTED = 100;
const TEXT_OR_COMMENT = /"[^"]*"|'((?:[^']|'')*)'|--[^\n]*|\/\*.*?\*\//gs;
const INNERMOST = /(\w+|\S|^)\s*\(([^()]*)\)/g;
const CLAUSE = /\b(?:group|having|window|order\s+by|limit|offset|fetch|for|returning|on\s+conflict)\b(?!")/i;
const JOINED = /,|\b((?:left|right|full)\s+(?:outer\s+)?)?join\b(?!")|\busing\b(?!")/i;
const SOURCE = new RegExp(
  String.raw`^\s*(?:only\s+)?(${NAME})(?:\s+(?:as\s+)?(?!(?:on|inner|cross|natural)\b)("[^"]+"|\w+))?`,
  "i",
);
const TERM = String.raw`\s*(\$\d+(?:::\w+)?|-?\d+|(?:(?:"[^"]+"|\w+)\.)*(?:"[^"]+"|\w+))\s*`;
const EQUALS = new RegExp(String.raw`^${TERM}(?:=${TERM}|(?:\sin|=\s*any)\s*<(.*)>\s*)$`, "i");
const AGGREGATE = /\b(count|sum|min|max|avg|bool_\w+|\w+_agg)\s*\(/i;

interface Source {
  readonly table: SqlTable;
  readonly alias: string;
  readonly conditions: readonly string[];
}

export interface Answered {
  readonly text: string;
  readonly values?: readonly unknown[];
  readonly gaveRows: boolean;
}

export function readsOf(
  { text, values: given = [], gaveRows }: Answered,
  tables: ReadonlyMap<string, SqlTable>,
): Dependency[] {
  if (!/\b(from|using)\b/i.test(text)) return [];
  const values = [...given];
  const code = text.replace(TEXT_OR_COMMENT, (found, inner?: string) =>
    inner === undefined ? (found[0] === '"' ? found : " ") : `$${values.push(inner.replaceAll("''", "'"))}`,
  );
  const queries = queriesIn(code);
  const allFound = gaveRows && queries.length === 1 && !AGGREGATE.test(code) && !/\b(left|right|full)\s/i.test(code);
  return queries.flatMap((query) => {
    const sources = sourcesIn(query, tables);
    // It must not wait for the rows that it means to pass over.
    if (/\bskip\s+locked\b/i.test(query)) return [];
    const reads = sources.flatMap((source) => dependencies(source, sources, values, allFound));
    return /\bfor\s+(no\s+key\s+)?update\b/i.test(query) ? reads.map((read) => ({ ...read, exclusive: true })) : reads;
  });
}

/** Each subquery by itself, with no brackets left: a list of values is in <>, and what is not understood is a ?. */
function queriesIn(code: string): string[] {
  const queries: string[] = [];
  const replaced = (_: string, before: string, inner: string) => {
    const isQuery = /^\s*(select|with|insert|update|delete)\b/i.test(inner);
    if (isQuery) queries.push(inner);
    if (/^(in|any)$/i.test(before) && !isQuery) return `${before} <${inner.replaceAll(",", "|")}>`;
    const onlyGroups = /^(where|and|on|from|join|\()$/i.test(before) && !isQuery && !/\bor\b/i.test(inner);
    return `${before} ${onlyGroups ? inner : "?"} `;
  };
  let rest = code;
  for (let last = ""; last !== rest; ) [last, rest] = [rest, rest.replace(INNERMOST, replaced)];
  return [...queries, rest].flatMap((query) => query.split(/\b(?:union|intersect|except)\b(?!")/i));
}

const conjuncts = (condition = "") => (/\b(or|case)\b(?!")/i.test(condition) ? [] : condition.split(/\band\b/i));

function sourcesIn(query: string, tables: ReadonlyMap<string, SqlTable>): Source[] {
  const [, rest = ""] = /(?:(?<!(?:delete|distinct)\s+)\bfrom|\busing)\b(?!")(.*)/is.exec(query) ?? [];
  const [from = "", where] = (rest.split(CLAUSE)[0] ?? "").split(/\bwhere\b(?!")/i);
  const parts = ["", ...from.split(JOINED)];
  const joins = parts.flatMap((outer, at) => {
    const part = parts[at + 1] ?? "";
    const on = /\b(right|full)\s/i.test(from)
      ? []
      : conjuncts(part.split(/\bon\b(?!")/i)[1]?.replace(/\b(inner|cross)\s*$/i, ""));
    return at % 2 === 0 ? { part, outer, on } : [];
  });
  const shared = [...conjuncts(where), ...joins.flatMap(({ outer, on }) => (outer ? [] : on))];
  return joins.flatMap(({ part, on }) => {
    const [, name = "", alias = name] = SOURCE.exec(part) ?? [];
    const table = tables.get(plainName(name));
    return table ? { table, alias: plainName(alias), conditions: [...shared, ...on] } : [];
  });
}

function fieldOf({ table, alias }: Source, term = ""): string | undefined {
  const [, qualifier = "", field = ""] = /^(?:(.*)\.)?([^.]*)$/.exec(plainName(term)) ?? [];
  const isOwn = !qualifier || `.${alias}`.endsWith(`.${qualifier}`);
  return isOwn && !term.startsWith("$") && columnOf(table, field) ? field : undefined;
}

/** Each condition of the source's that sets one of its fields equal to one of some terms. */
function equalities(source: Source): [field: string, terms: string[]][] {
  return source.conditions.flatMap((condition): [string, string[]][] => {
    const [, left, right, list = ""] = EQUALS.exec(condition) ?? [];
    const [field, other] = [fieldOf(source, left), fieldOf(source, right)];
    if (field) return [[field, right ? [right] : list.split("|")]];
    return other && left ? [[other, [left]]] : [];
  });
}

/** A cast or a like-named subquery lets a query compare with a value that would fail the statement that locks it. */
function fits(column: Column | undefined, text: string): boolean {
  if (column?.kind === "integer") return /^-?\d{1,18}$/.test(text);
  return column?.type !== "uuid" || /^[\da-f]{32}$/i.test(text.replaceAll("-", ""));
}

/** One row of fields for each value of a list. */
function filtersOf(source: Source, values: readonly unknown[]): Row[] {
  const valueIn = (term: string) => {
    const [, place, literal] = /^\s*(?:\$(\d+)|(-?\d+|true|false))(?:::\w+(?:\[\])?)?\s*$/i.exec(term) ?? [];
    if (place) return values[Number(place) - 1];
    return /^[tf]/i.test(literal ?? "") ? /^t/i.test(literal ?? "") : literal;
  };
  const isPlain = (value: unknown): value is Json => /^(string|number|boolean)$/.test(typeof value);
  let filters: Row[] = [{}];
  for (const [field, terms] of equalities(source)) {
    const listed = terms.flatMap(valueIn);
    // A list may come as one text, in Postgres's own form.
    const known = listed.every(
      (value) => isPlain(value) && !String(value).startsWith("{") && fits(columnOf(source.table, field), String(value)),
    );
    if (known && filters.length * listed.length <= MOST_LISTED)
      filters = filters.flatMap((filter) => listed.map((value) => ({ ...filter, [field]: value as Json })));
  }
  return filters;
}

const isNarrow = (filters: readonly Row[]) => filters.every((filter) => Object.keys(filter).length > 0);

function dependencies(
  source: Source,
  all: readonly Source[],
  values: readonly unknown[],
  allFound: boolean,
): Dependency[] {
  const { name: table, key } = source.table;
  const search = (where: Row, found = false): Dependency => {
    if (key.length === 0 || !key.every((field) => field in where)) return { kind: "find", table, where, many: true };
    const id = keyOf(where, key);
    const byKey = Object.fromEntries(key.map((field) => [field, where[field] ?? null]));
    return found ? { kind: "get", table, key: id, found: [id] } : { kind: "find", table, where: byKey, found: [id] };
  };
  const filters = filtersOf(source, values);
  if (isNarrow(filters)) return filters.map((where) => search(where, allFound && filters.length === 1));

  for (const [field, [term]] of equalities(source)) {
    const other = all.find((one) => one !== source && fieldOf(one, term));
    const [column = "", theirs] = other ? [fieldOf(other, term), filtersOf(other, values)] : [];
    if (!other || !theirs || !isNarrow(theirs)) continue;
    if (theirs.every((where) => column in where))
      return theirs.map((where) => search({ [field]: where[column] ?? null }));
    if (key.join() === field)
      return theirs.map((where) => ({ kind: "find", table, through: { table: other.table.name, column, where } }));
  }
  return [search({})];
}
