import { z } from "zod";
import { own } from "../../base/json.ts";
import type { Connection } from "../../db/connection.ts";
import { quote, run } from "../../db/queries.ts";
import { discoverSchema, jsonTypeOf } from "../../db/schema.ts";
import { seedState } from "../../sandbox/start.ts";
import type { Table } from "../../world/table.ts";
import type { World } from "../../world/world.ts";

// Both databases take some 32,000 parameters in a statement.
const MOST_PARAMETERS = 20_000;

/** Creates the tables that the world declares and the database lacks, and seeds those alone. */
export async function createMissingTables(connection: Connection, world: World, asked?: boolean): Promise<void> {
  const existing = (await connection.dialect.readSchema(connection)).map(({ name }) => name);
  // Seed rows must never slip into a database that is in use.
  if (!(asked ?? (connection.dialect.embedded && existing.length === 0))) return;
  const missing = Object.entries(world.tables).filter(([name]) => !existing.includes(name));
  if (missing.length === 0) return;
  await connection.exec(missing.flatMap(([name, table]) => definition(connection, world, name, table)).join(";\n"));

  const { sqlTables } = await discoverSchema(connection, world.tables);
  for (const [name] of missing) {
    const { sql, columns = [] } = sqlTables.get(name) ?? {};
    const rows = seedState(world).rows(name);
    const batch = Math.floor(MOST_PARAMETERS / columns.length);
    for (let from = 0; from < rows.length; from += batch) {
      await run(connection, (bind) => {
        const tuples = rows
          .slice(from, from + batch)
          .map((row) =>
            columns.map((column) => connection.dialect.encode(column, own(row, column.name) ?? null, bind)),
          );
        return `INSERT INTO ${sql} VALUES ${tuples.map((values) => `(${values.join(", ")})`).join(", ")}`;
      });
    }
  }
}

function definition({ dialect }: Connection, world: World, name: string, table: Table): string[] {
  const columns = Object.entries(table.row.shape).map(([field, schema]) => {
    const required = !z.safeParse(schema, null).success && !z.safeParse(schema, undefined).success;
    const type = TYPES[jsonTypeOf(schema) ?? ""] ?? dialect.jsonType;
    return `${quote(field)} ${type}${required ? " NOT NULL" : ""}`;
  });
  // Tools follow references and limits look rows up, and neither should slow down as the table grows.
  const limited = world.rules.flatMap(({ kind, names }) => (kind === "limit" && own(names.fields, name)) || []);
  const indexed = new Set([...Object.keys(table.references ?? {}), ...limited]);
  return [
    `CREATE TABLE ${quote(name)} (${columns.join(", ")}, PRIMARY KEY (${table.key.map(quote).join(", ")}))`,
    ...[...indexed].map((field) => `CREATE INDEX ${quote(`${name}_by_${field}`)} ON ${quote(name)} (${quote(field)})`),
  ];
}

const TYPES: Readonly<Record<string, string>> = { string: "TEXT", number: "NUMERIC", boolean: "BOOLEAN" };
