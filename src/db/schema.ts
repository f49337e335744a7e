import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { suggest } from "../base/words.ts";
import { declaredLiteral } from "../task/effect-values.ts";
import { linkOf } from "../world/links.ts";
import type { FieldTraits, StoredField, Table, Tables } from "../world/table.ts";
import type { Column, Kind, Schema, SqlTable } from "./catalog.ts";
import type { Connection } from "./connection.ts";
import { literalFor } from "./literals.ts";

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
  const targets = fitted.flatMap(({ columns }) => columns.flatMap(({ references }) => references ?? []));
  return {
    sqlTables: new Map(fitted.map((table) => [table.name, table])),
    tables: Object.fromEntries(
      fitted.map((table) => [table.name, worldTable(table, own(declared, table.name), targets)]),
    ),
  };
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

function worldTable(table: SqlTable, declared: Table | undefined, targets: readonly string[]): Table {
  const { columns, key } = table;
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
  const comparisons = columns.flatMap(({ name, kind, comparison, declared, labels, references }) => {
    const isOpenText = kind === "text" && !(declared || labels || references || key.includes(name));
    return comparison || isOpenText ? [[name, comparison ?? "text"]] : [];
  });
  const link = linkOf(table, targets);
  return {
    ...declared,
    "~stored": Object.fromEntries(
      columns.flatMap((column) => {
        const field = storedField(table, column, own(declared?.row.shape, column.name));
        return field ? [[column.name, field]] : [];
      }),
    ),
    ...(comparisons.length > 0 && { comparisons: Object.fromEntries(comparisons) }),
    ...(link && { link }),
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

/** A field that the world declares is read by its own schema, unless the database knows more of its text. */
function storedField({ key }: SqlTable, column: Column, declared?: z.core.$ZodType): StoredField | undefined {
  const { kind, name, nullable, nested, labels, spell } = column;
  if (declared && !(column.declared === "string" && (labels || spell))) return undefined;
  return {
    read(written) {
      const first = declared && kind === "text" ? declaredLiteral(declared, written) : { value: written };
      return "value" in first ? literalFor(column, first.value) : first;
    },
    ...(/^date$/i.test(column.type) && { timeForm: "date" }),
    traits: traitsOf(column),
    structured: column.nested === true || column.kind === "json",
    requiredText: kind === "text" && !(declared || nullable || nested || labels || key.includes(name)),
  };
}

const TYPES: Partial<Record<Kind, FieldTraits["type"]>> = {
  integer: "number",
  float: "number",
  decimal: "number",
  boolean: "boolean",
  instant: "time",
  json: "object",
};

/** A default that is a plain value, perhaps with a cast. */
const CONSTANT = /^\(?(?:'((?:[^']|'')*)'|(-?[\d.]+|true|false))\)?(::[\w ."]+)?$/i;

function traitsOf(column: Column): FieldTraits {
  const { kind, nested, labels, nullable, made, setByTrigger, searchIndex } = column;
  const [, text, bare] = CONSTANT.exec(column.default ?? "") ?? [];
  const digits = /^(?:dec|num)\w*\(\d+, ?(\d+)\)/i.exec(column.type)?.[1];
  const constant = text?.replaceAll("''", "'") ?? bare?.toLowerCase();
  const read = constant === undefined || kind === "json" ? undefined : literalFor(column, constant);
  return {
    type: nested ? "object" : /^date$/i.test(column.type) ? "time" : (TYPES[kind] ?? "string"),
    labels,
    scale: kind === "integer" ? 0 : (column.scale ?? (digits === undefined ? undefined : Number(digits))),
    default: read && "value" in read ? read.value : undefined,
    optional: nullable,
    made: Boolean(made || setByTrigger || searchIndex),
  };
}
