import { EndstateError } from "../../base/errors.ts";
import { type Schema, storedTables } from "../../db/catalog.ts";
import type { Connection } from "../../db/connection.ts";
import { readForeignKeys, readTables } from "../../db/mysql/catalog.ts";
import { connectMysql } from "../../db/mysql/connect.ts";
import { type Definition, readDefinitions, readObjects } from "../../db/mysql/definitions.ts";
import { quoteName } from "../../db/mysql/lexicon.ts";
import type { Logged } from "../../db/mysql/log.ts";
import { discoverSchema } from "../../db/schema.ts";
import { digest } from "../../state/digest.ts";
import type { Row } from "../../state/rows.ts";
import type { World } from "../../world/world.ts";
import { requireTables, setUpFailure } from "../sql/failures.ts";
import { runMigrate } from "../sql/migrate.ts";
import type { SqlOptions } from "../sql/options.ts";
import { writeSeed } from "../sql/seed.ts";
import { loadSources } from "./load.ts";
import { otherDatabaseIn } from "./qualifiers.ts";
import type { Server } from "./server.ts";

/** A database whose rows others are compared with, and go back to. */
export interface Base {
  readonly name: string;
  /** By table, the next AUTO_INCREMENT id. */
  readonly counters: ReadonlyMap<string, number>;
}

/** A world's starting state. */
export interface Origin extends Logged {
  readonly base: Base;
  readonly schema: Schema;
  readonly definitions: readonly Definition[];
  /** Set by the first copy. MySQL prints some definitions otherwise once they have been made from its own text. */
  readonly copied: { objects?: readonly Row[] };
  /** Tables that keep their old rows, which no undo takes back. */
  readonly versioned: readonly string[];
  readonly fingerprint: string;
}

const LOCAL_ENGINES = /^(InnoDB|MyISAM|Aria|MEMORY|CSV)$/i;

export async function readCounters(connection: Connection): Promise<Map<string, number>> {
  return new Map((await readTables(connection)).map(({ name, next }) => [String(name), Number(next) || 1]));
}

export async function buildOrigin(
  server: Server,
  plan: SqlOptions & { readonly sources: readonly string[] },
  world: World,
  folder: string,
): Promise<Origin> {
  try {
    const name = await server.create();
    const sources = await loadSources(server, name, plan.sources, folder);
    await runMigrate(plan, server.addressOf(name).href, folder);
    const connection = await connectMysql(server.addressOf(name));
    const origin = await describe(server, connection, name, world).finally(() => connection.close());
    await server.lockOut(name, 1);
    return { ...origin, fingerprint: digest([sources, await server.useIn(name, readObjects)]) };
  } catch (cause) {
    throw setUpFailure(world, cause, "the user in `url` must have all privileges");
  }
}

async function describe(
  server: Server,
  connection: Connection,
  name: string,
  world: World,
): Promise<Omit<Origin, "fingerprint">> {
  const refuse = (problem: string, hint: string) =>
    new EndstateError("bad_world", `World "${world.name}": ${problem}.`, { hint });
  const stored = (await readTables(connection)).filter(({ type }) => type !== "VIEW");
  for (const { name, engine } of stored.filter(({ engine }) => !LOCAL_ENGINES.test(String(engine)))) {
    throw refuse(
      `the table ${name} has the engine ${engine}, whose rows a trial cannot have to itself`,
      `Add a file to \`from\` that replaces it with an InnoDB table.`,
    );
  }
  const readAll = async () => (await server.useIn(name, readDefinitions)) ?? [];
  for (const { kind, name, body } of await readAll()) {
    // It would write on the server's clock, and not for anything that the agent did.
    if (kind === "event") await connection.query(`drop event ${quoteName(name)}`);
    const other = body && otherDatabaseIn(body);
    if (!other) continue;
    throw refuse(
      `the trigger ${name} uses the database ${other}, which no trial can reach`,
      "Add a file to `from` that drops the trigger, or that gives it a table in this database.",
    );
  }
  const schema = requireTables(await discoverSchema(connection, world.tables), world);
  await writeSeed(connection, schema, world);
  const definitions = await readAll();
  return {
    base: { name, counters: await readCounters(connection) },
    schema,
    tables: storedTables(schema.sqlTables.values()),
    foreignKeys: await readForeignKeys(connection),
    unlogged: stored.flatMap(({ name, engine }) => (engine === "InnoDB" ? [] : String(name))),
    versioned: stored.flatMap(({ name, type }) => (type === "SYSTEM VERSIONED" ? String(name) : [])),
    definitions: definitions.map((one) => ({ ...one, sql: one.sql.replaceAll(`${quoteName(name)}.`, "") })),
    copied: {},
  };
}
