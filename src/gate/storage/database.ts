import { setTimeout as sleep } from "node:timers/promises";
import { EndstateError, Outage } from "../../base/errors.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { refusalOr, sqlAccess } from "../../db/access.ts";
import type { Recorder } from "../../db/capture.ts";
import { type Schema, storedTables } from "../../db/catalog.ts";
import { connect, isServerUrl } from "../../db/connect.ts";
import { type Connection, SqlError, transaction } from "../../db/connection.ts";
import { markStamps } from "../../db/generated.ts";
import { Pool } from "../../db/pool.ts";
import { discoverSchema } from "../../db/schema.ts";
import { type World, withDiscovered } from "../../world/world.ts";
import { refuseIdleRules } from "../idle-rules.ts";
import { CREATE_VERSIONS, migrate } from "../ledger/migrations.ts";
import { createMissingTables } from "./create.ts";
import { completedRow, serialFor } from "./keys.ts";
import { BEFORE_DRAFT, lockedOn } from "./locked.ts";
import { sqlOn, sqlOver } from "./sql.ts";
import type { Storage } from "./storage.ts";

const SERVER_CONNECTIONS = 5;
// Planning a short statement costs about as much as running it, and every other commit waits meanwhile.
const PREPARED_STATEMENTS = 300;
const MOST_TRIES = 12;

/** `address` is a Postgres URL or a SQLite file. `create` says whether to make the tables that it lacks. */
export async function openDatabase(declared: World, address: string, create?: boolean): Promise<Storage> {
  let opened = false;
  const pool = new Pool(isServerUrl(address) ? SERVER_CONNECTIONS : 1, () => {
    const mode = create === false || opened ? "write" : "create";
    return connect(address, { name: "endstate gate", prepared: PREPARED_STATEMENTS, mode });
  });
  try {
    const { schema, mark } = await pool.use((connection) => setUp(connection, declared, create));
    opened = true;
    // A world's `now` holds its tests still. In production, a deadline must be able to pass.
    const world = withDiscovered({ ...declared, now: undefined }, { tables: schema.tables });
    refuseIdleRules(world, schema);
    return storageOver(pool, schema, world, mark);
  } catch (error) {
    await pool.close();
    if (!(error instanceof SqlError)) throw error;
    throw new EndstateError("backend_unavailable", `The gate could not set up its tables: ${error.message}`, {
      hint: "Open it once as a role that may create tables and triggers. Nothing was changed.",
      cause: error,
    });
  }
}

function setUp(connection: Connection, world: World, create?: boolean) {
  const { live } = connection.dialect;
  const work = async () => {
    // Postgres asks for the right to create a table even if it is there, and a host's role may lack that.
    if (!(await live.hasTable(connection, "_endstate_gate_versions"))) await connection.exec(CREATE_VERSIONS);
    await migrate(sqlOn(connection));
    await createMissingTables(connection, world, create);
    const mark = await live.markTables(connection);
    const schema = await discoverSchema(connection, world.tables);
    await live.installCapture(connection, storedTables(schema.sqlTables.values()));
    return { schema, mark };
  };
  return transaction(connection, work, live.beginSetUp);
}

function storageOver(pool: Pool, schema: Schema, world: World, mark: string): Storage {
  const access = (connection: Connection) => sqlAccess(connection, schema);
  // Waiting here, and not on the database's lock, leaves the connections to the drafts that are reading.
  const inTurn = oneAtATime();
  const recorders = new WeakMap<Connection, Recorder>();
  return {
    world,
    sql: sqlOver(pool),
    live: {
      get: (table, key) => pool.use(async (connection) => access(connection).get(table, key)),
      find: (table, where) => pool.use(async (connection) => access(connection).find(table, where)),
      count: (table, where) => pool.use(async (connection) => access(connection).count(table, where)),
    },
    keyFields: (table) => schema.sqlTables.get(table)?.key ?? [],
    columns: (table) => schema.sqlTables.get(table)?.columns ?? [],
    markStamps: (changes, started) => markStamps(changes, started, schema),
    reserve: (table) => pool.use((connection) => serialFor(connection, schema, table)),
    async withKey(name, row) {
      const table = schema.sqlTables.get(name);
      return table ? pool.use((connection) => completedRow(connection, table, row)) : row;
    },
    atomically: (work) =>
      retrying(() => pool.use((connection) => transaction(connection, () => work(sqlOn(connection))))),
    exclusively(work) {
      const attempt = (savepoints: boolean) =>
        pool.use(async (pooled) => {
          const { live, abortsOnError } = pooled.dialect;
          const connection = abortsOnError && !savepoints ? withoutSavepoints(pooled) : pooled;
          const record =
            recorders.get(pooled) ?? (await live.recorder(pooled, storedTables(schema.sqlTables.values()), mark));
          recorders.set(pooled, record);
          const locked = lockedOn(connection, schema, record);
          // Commits take turns, which the chain needs anyway, so no two can each miss the other's rows.
          return transaction(pooled, () => work(locked), live.beginCommit("_endstate_gate_head", BEFORE_DRAFT));
        });
      const commit = () =>
        attempt(false).catch((error: unknown) =>
          error instanceof NeedsSavepoints ? attempt(true) : Promise.reject(error),
        );
      return retrying(() => inTurn(commit)).catch((error: unknown) => Promise.reject(refusalOr(error)));
    },
    close: () => inTurn(() => pool.close()),
  };
}

/** A transaction that lost a race was rolled back whole, so it is safe to run again. */
async function retrying<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (cause) {
      if (!(cause instanceof SqlError && cause.fault === "contention")) throw cause;
      // The others are waits for a lock, which have already taken long enough.
      if (tries === MOST_TRIES || !cause.code.startsWith("40")) {
        throw new Outage(`The database stayed busy, and nothing was written: ${cause.message}`, { cause });
      }
      await sleep(Math.random() * 5 * tries);
    }
  }
}

class NeedsSavepoints extends Error {}

/** Leaves out the savepoint around each statement, which triples the round trips, and gives up if one was needed. */
function withoutSavepoints(connection: Connection): Connection {
  const giveUp = (error: unknown) => Promise.reject(refusalOr(error) === error ? error : new NeedsSavepoints());
  return {
    ...connection,
    dialect: { ...connection.dialect, abortsOnError: false },
    query: (text, parameters) => connection.query(text, parameters).catch(giveUp),
  };
}
