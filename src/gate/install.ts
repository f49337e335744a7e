// The gate's set-up as SQL, for a database whose schema only its own migrations may change.

import { z } from "zod";
import { isRecord } from "../base/json.ts";
import { storedTables } from "../db/catalog.ts";
import { connect } from "../db/connect.ts";
import type { Connection } from "../db/connection.ts";
import { discoverSchema } from "../db/schema.ts";
import type { World } from "../world/world.ts";
import { checked } from "./checked.ts";
import { CREATE_VERSIONS, hasGateTables, MIGRATIONS, storedVersion } from "./ledger/migrations.ts";
import { databaseAddress } from "./settings.ts";
import { sqlOn } from "./storage/transaction.ts";

/** What `installSql` takes. */
export interface InstallOptions {
  /** A database with your tables, which is only read. */
  readonly database: string;
  /** Needed only if it declares tables. */
  readonly world?: World;
  /** Only what that database lacks, as after an upgrade or a new table. The default is everything. */
  readonly missing?: boolean;
}

const uninstallOptions = z.strictObject({ database: z.string() });
const installOptions = uninstallOptions.extend({
  world: z.custom<World>(isRecord).optional(),
  missing: z.boolean().default(false),
});

/**
 * The SQL that sets the gate up. After it, `openGate` changes no schema, and needs only to read and write rows.
 *
 * @example
 * ```ts
 * import { writeFile } from "node:fs/promises";
 * import { installSql } from "endstate/gate";
 *
 * await writeFile("migrations/0042_gate.sql", await installSql({ database: "postgres://localhost/shop" }));
 * ```
 */
export async function installSql(options: InstallOptions): Promise<string> {
  const hint = "The options are database, world and missing.";
  const { database, world, missing } = checked(installOptions, options, "installSql", hint);
  return scriptFor(database, "Sets up endstate's gate.", async (connection) => {
    const { live } = connection.dialect;
    const isUsed = missing && (await hasGateTables(connection));
    const version = isUsed ? await storedVersion(sqlOn(connection)) : 0;
    const steps = MIGRATIONS.map((statements, done) => [
      ...statements,
      `INSERT INTO _endstate_gate_versions (version, at) VALUES (${done + 1}, CAST(CURRENT_TIMESTAMP AS TEXT))`,
    ]);
    const tables = storedTables((await discoverSchema(connection, world?.tables ?? {})).sqlTables.values());
    return [
      ...(isUsed ? [] : [CREATE_VERSIONS]),
      ...steps.slice(version).flat(),
      ...((await live.server?.installation(connection, tables, !missing)) ?? []),
    ];
  });
}

/**
 * The SQL that removes the gate's triggers, functions and tables, with every receipt and unsent effect.
 *
 * @example
 * ```ts
 * import { uninstallSql } from "endstate/gate";
 *
 * console.log(await uninstallSql({ database: "postgres://localhost/shop" }));
 * ```
 */
export async function uninstallSql(options: Pick<InstallOptions, "database">): Promise<string> {
  const { database } = checked(uninstallOptions, options, "uninstallSql", "Give `database`.");
  const tables = [CREATE_VERSIONS, ...MIGRATIONS.flat()].flatMap(
    (statement) => /^CREATE TABLE (?:IF NOT EXISTS )?(\w+)/.exec(statement)?.[1] ?? [],
  );
  const title = "Removes endstate's gate, with every receipt, waiting review and unsent effect.";
  return scriptFor(database, title, async ({ dialect }) => [
    ...(dialect.live.server?.removal ?? []),
    ...tables.map((table) => `DROP TABLE IF EXISTS ${table}`),
  ]);
}

async function scriptFor(database: string, title: string, write: (connection: Connection) => Promise<string[]>) {
  const connection = await connect(databaseAddress(database), { name: "endstate gate", mode: "read" });
  const statements = await write(connection).finally(() => connection.close());
  const heading = statements.length > 0 ? `${title} Run it in one transaction.` : "The gate lacks nothing here.";
  return `-- ${heading}\n${statements.map((statement) => `\n${statement};\n`).join("")}`;
}
