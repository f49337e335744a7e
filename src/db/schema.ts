import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { suggest } from "../base/words.ts";
import type { StoredField, Table, Tables } from "../world/table.ts";
import type { Connection, Dialect } from "./connection.ts";
import { literalFor } from "./literals.ts";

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
  /** The labels of an enum. */
  readonly labels?: readonly string[];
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
  /** What to `order by` for table order. Empty for a view. */
  readonly order: string;
  readonly view: boolean;
}

export interface Schema {
  readonly sqlTables: ReadonlyMap<string, SqlTable>;
  /** The same tables, as a world holds them. */
  readonly tables: Tables;
}

/** Reads a database's tables, and merges in what a world declares of them. */
export async function discoverSchema(connection: Connection, declared: Tables = {}): Promise<Schema> {
  const found = await connection.dialect.readSchema(connection);
  const names = found.map(({ name }) => name);
  for (const name of Object.keys(declared).filter((name) => !names.includes(name))) {
    throw new EndstateError("bad_world", `The world declares the table "${name}", which the database does not have.`, {
      hint: suggest(name, names),
    });
  }
  const fitted = found.map((table) => asDeclared(table, own(declared, table.name)));
  return {
    sqlTables: new Map(fitted.map((table) => [table.name, table])),
    tables: Object.fromEntries(
      fitted.map((table) => [table.name, worldTable(table, own(declared, table.name), connection.dialect.name)]),
    ),
  };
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

/** Makes the columns give values of the types that the world declares, so that its tools run as they do in memory. */
function asDeclared(table: SqlTable, declared: Table | undefined): SqlTable {
  if (!declared) return table;
  const names = table.columns.map(({ name }) => name);
  for (const field of Object.keys(declared.row.shape).filter((field) => !names.includes(field))) {
    throw new EndstateError(
      "bad_world",
      `The world declares ${table.name}.${field}, which the database does not have.`,
      {
        hint: suggest(field, names),
      },
    );
  }
  const columns = table.columns.map((column): Column => {
    const field = own(declared.row.shape, column.name);
    if (!field) return column;
    const absentWhenNull = !z.safeParse(field, null).success && z.safeParse(field, undefined).success;
    const type = jsonTypeOf(field);
    // SQLite's JSON may be text under a check, which a world is free to read as text.
    if (type === "string" && column.kind === "json" && !/json/i.test(column.type)) {
      return { ...column, absentWhenNull, kind: "text", declared: type };
    }
    if (type === "boolean" && column.kind !== "json") return { ...column, absentWhenNull, kind: "boolean" };
    if ((type === "array" || type === "object") && !column.nested) return { ...column, absentWhenNull, kind: "json" };
    return { ...column, absentWhenNull, ...((type === "number" || type === "string") && { declared: type }) };
  });
  return { ...table, columns, key: declared.key };
}

/** The one JSON type that a field has apart from null, if there is just one. */
export function jsonTypeOf(field: z.core.$ZodType): string | undefined {
  const typesOf = (schema: z.core.JSONSchema.BaseSchema): unknown[] =>
    (schema.anyOf ?? schema.oneOf)?.flatMap(typesOf) ?? [schema.type].flat();
  const types = new Set(typesOf(z.toJSONSchema(field, { unrepresentable: "any" })));
  types.delete("null");
  if (types.delete("integer")) types.add("number");
  const [type] = types;
  return types.size === 1 && typeof type === "string" ? type : undefined;
}

function worldTable({ columns, key }: SqlTable, declared: Table | undefined, database: Dialect["name"]): Table {
  const named = (test: (column: Column) => boolean, more: readonly string[] = []) => [
    ...new Set([...columns.filter(test).map(({ name }) => name), ...more]),
  ];
  const isUuidKey = ({ name, type }: Column) => key.length === 1 && key[0] === name && /^uuid$/i.test(type);
  // Clock defaults are not listed here. A writer may override one, so each change says whether it was made up.
  const isGenerated = (column: Column) =>
    !column.references && (column.made === "serial" || column.made === "random" || isUuidKey(column));
  // The database judges values, so that a bad one is a refusal that the agent reads, and not a tool's bug.
  const fields = Object.fromEntries(columns.map(({ name }) => [name, z.json().optional()]));
  const references = columns.flatMap(({ name, references }) => (references ? [[name, references]] : []));
  const stored = (column: Column): StoredField => ({
    read: (written) => literalFor(column, database, written),
    requiredText:
      column.kind === "text" && !(column.nullable || column.nested || column.labels || key.includes(column.name)),
  });
  const undeclared = columns.filter(({ name }) => !own(declared?.row.shape, name));
  return {
    ...declared,
    "~stored": Object.fromEntries(undeclared.map((column) => [column.name, stored(column)])),
    key,
    row: z.strictObject({ ...fields, ...declared?.row.shape }),
    generated: named(isGenerated, declared?.generated),
    decimals: named(
      ({ kind, type }) => kind === "decimal" || (kind === "float" && /^(dec|numeric)/i.test(type)),
      declared?.decimals,
    ),
    instants: named(({ kind }) => kind === "instant", declared?.instants),
    references: { ...Object.fromEntries(references), ...declared?.references },
  };
}
