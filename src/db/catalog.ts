import type { Comparison } from "../state/comparable.ts";
import type { Literal, Tables } from "../world/table.ts";

/** How a column's values are written in a row. `other` is the database's own text or JSON for them. */
export type Kind = "text" | "integer" | "float" | "decimal" | "boolean" | "instant" | "bytes" | "json" | "other";

export interface Column {
  readonly name: string;
  /** As SQL names it. */
  readonly type: string;
  /** For an array, the kind of its items. */
  readonly kind: Kind;
  /** An array or a record. */
  readonly nested?: boolean;
  /** Digits after the point, where the type fixes them. */
  readonly scale?: number;
  /** The labels of an enum, or of a CHECK that lists the values. */
  readonly labels?: readonly string[];
  /** The database takes any value here, whatever the type says. */
  readonly unchecked?: boolean;
  /** How values that are printed differently can be equal. */
  readonly comparison?: Comparison;
  /** For a type that the database reads in many spellings and prints in one: that one. For an array, of an item. */
  readonly spell?: (written: string) => Literal;
  /** A search index of the row's other columns. */
  readonly searchIndex?: boolean;
  readonly nullable: boolean;
  /** The SQL expression. */
  readonly default?: string;
  /** How the database makes up a value. */
  readonly made?: "serial" | "random" | "clock" | "computed";
  /** One of the table's triggers assigns to it. */
  readonly setByTrigger?: boolean;
  /** Its foreign key, as `"table.field"`. */
  readonly references?: string;
  /** The type that the world's own schema gives the field, which values then take. */
  readonly declared?: "number" | "string";
  /** The world's own schema leaves the field out where SQL has null. */
  readonly absentWhenNull?: boolean;
}

export interface SqlTable {
  /** As tools and tasks name it: `orders`, or `billing.invoices` outside the default schema. */
  readonly name: string;
  /** As a statement names it. */
  readonly sql: string;
  /** The same after `from` or `update`, where it must leave out the tables that inherit from it. */
  readonly only: string;
  readonly columns: readonly Column[];
  /** The primary key, or else a unique key without nulls, or else nothing. */
  readonly key: readonly string[];
  /** The columns of each unique index. */
  readonly unique: readonly (readonly string[])[];
  /** What to `order by` for table order. Empty for a view. */
  readonly order: string;
  readonly view: boolean;
}

export interface Schema {
  readonly sqlTables: ReadonlyMap<string, SqlTable>;
  /** The same tables, as a world holds them. */
  readonly tables: Tables;
}

export function columnOf(table: SqlTable, name: string): Column | undefined {
  return table.columns.find((column) => column.name === name);
}

const RANDOM = /\b(\w*uuid\w*|\w*random\w*|\w*nanoid\w*|\w*ulid\w*|\w*cuid\w*)\s*\(/i;
const CLOCK =
  /\b(now|(clock|statement|transaction)_timestamp|timeofday)\(|\b(current_(timestamp|date|time)|localtime(stamp)?)\b|\('now'|,\s*'now'|\b(unixepoch|datetime|date|julianday)\(\s*('subsec(ond)?')?\)|strftime\('[^']*'\)/i;

/** What kind of value a default expression makes up, if it is not the same every time. */
export function madeBy(expression: string | undefined): Column["made"] {
  if (expression === undefined) return undefined;
  if (/\bnextval\(/i.test(expression)) return "serial";
  if (RANDOM.test(expression)) return "random";
  return CLOCK.test(expression) ? "clock" : undefined;
}

export const storedTables = (tables: Iterable<SqlTable>) => [...tables].filter(({ view }) => !view);

/** The columns in which the database makes up an id. */
export const idColumns = ({ columns }: SqlTable) =>
  columns.flatMap(({ name, made }) => (made === "serial" || made === "random" ? name : []));

export const holdsNumbers = ({ kind, nested }: Column) => !nested && ["integer", "float", "decimal"].includes(kind);

/** The only texts that a CHECK lets into a column, if it says no more than that. `tokens` are its expression's. */
export function labelsIn(tokens: readonly string[], column: string): string[] | undefined {
  const isColumn = (token: string) => token.replace(/^["`[]|["`\]]$/g, "").toLowerCase() === column.toLowerCase();
  const outline = tokens
    .map((token) => (token.startsWith("'") ? "'" : isColumn(token) ? "#" : token.toLowerCase()))
    .join("")
    .replace(/::(text|charactervarying|bpchar|citext)|[()[\]]/g, "");
  if (!outline.split("or").every((choice) => /^#((in|==?|=anyarray)'(,')*|isnull)$/.test(choice))) return undefined;
  const labels = tokens.filter((token) => token.startsWith("'")).map((text) => text.slice(1, -1).replaceAll("''", "'"));
  return labels.length > 0 ? labels : undefined;
}
