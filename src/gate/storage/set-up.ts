import { EndstateError } from "../../base/errors.ts";
import { sleep } from "../../base/timers.ts";
import { type SqlTable, storedTables } from "../../db/catalog.ts";
import { type Connection, isContention, SqlError } from "../../db/connection.ts";
import { refuseIdleRules } from "../../db/idle-rules.ts";
import { transaction } from "../../db/queries.ts";
import { discoverSchema } from "../../db/schema.ts";
import { type World, withDiscovered } from "../../world/world.ts";
import { CREATE_VERSIONS, hasGateTables, migrate } from "../ledger/migrations.ts";
import { createMissingTables } from "./create.ts";
import type { Catalog } from "./storage.ts";
import { sqlOn } from "./transaction.ts";

const TRIGGER_TRIES = 200;
const PAUSE_MS = 400;

export interface WatchedCatalog extends Catalog {
  readonly version: string;
  /** Stands for the tables whose writes are captured. */
  readonly mark: string;
}

/** Makes or migrates the gate's own tables. It takes no lock on a table that is in use. */
export function setUp(connection: Connection, world: World, create?: boolean): Promise<void> {
  const { live } = connection.dialect;
  const work = async () => {
    // Postgres asks for the right to create a table even if it is there, and a host's role may lack that.
    const isNew = !(await hasGateTables(connection));
    if (isNew) await connection.exec(CREATE_VERSIONS);
    await migrate(sqlOn(connection));
    await createMissingTables(connection, world, create);
    // The wrong database is left as it was.
    if (isNew) await discoverSchema(connection, world.tables);
    for (const statement of (await live.server?.missingRoutines(connection)) ?? []) await connection.exec(statement);
  };
  return transaction(connection, work, live.beginSetUp);
}

export async function schemaVersion(connection: Connection): Promise<string> {
  return String((await connection.query(connection.dialect.live.schemaVersion))[0]?.version);
}

/**
 * Reads the user's tables and watches each. A gate that is running goes on without a new table that it cannot watch
 * yet: under the `earlier` mark, only a call that writes to it is stopped.
 */
export async function readCatalog(
  connection: Connection,
  declared: World,
  earlier?: WatchedCatalog,
): Promise<WatchedCatalog> {
  const { live } = connection.dialect;
  // First, so that a change made meanwhile is noticed the next time.
  const [version, mark] = [await schemaVersion(connection), await live.markTables(connection)];
  const schema = await discoverSchema(connection, declared.tables);
  // A world's `now` holds its tests still. In production, a deadline must be able to pass.
  const world = withDiscovered({ ...declared, now: undefined }, { tables: schema.tables });
  if (!earlier) refuseIdleRules(world, schema);
  const tables = storedTables(schema.sqlTables.values());
  const catalog = { world, schema, version, mark, server: await live.server?.inspect(connection, tables) };
  try {
    const added = await addTriggers(connection, tables, earlier ? 1 : TRIGGER_TRIES);
    return added ? await readCatalog(connection, declared, earlier) : catalog;
  } catch (error) {
    if (!earlier || !(error instanceof SqlError || error instanceof EndstateError)) throw error;
    return { ...catalog, mark: earlier.mark, version: isContention(error) ? `${version} in part` : version };
  }
}

/** One table at a time, and never queueing for long: the host's writes would queue behind. */
async function addTriggers(connection: Connection, tables: readonly SqlTable[], tries: number): Promise<boolean> {
  const statements = (await connection.dialect.live.server?.missingTriggers(connection, tables)) ?? [];
  for (const statement of statements) {
    for (let left = tries - 1; ; left--) {
      try {
        await transaction(connection, () => connection.exec(statement));
        break;
      } catch (error) {
        if (!isContention(error) || left === 0) throw error;
        await sleep(PAUSE_MS);
      }
    }
  }
  return statements.length > 0;
}
