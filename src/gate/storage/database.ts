import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { EndstateError, Outage } from "../../base/errors.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { refusalOr, sqlAccess } from "../../db/access.ts";
import { type Connection, SqlError, transaction } from "../../db/connection.ts";
import { isPostgresUrl } from "../../db/postgres/address.ts";
import { connectPostgres } from "../../db/postgres/connect.ts";
import { discoverSchema, type Schema } from "../../db/schema.ts";
import { connectSqlite } from "../../db/sqlite/connect.ts";
import { recorder } from "../../db/sqlite/compare.ts";
import { type World, withDiscovered } from "../../world/world.ts";
import { refuseIdleRules } from "../idle-rules.ts";
import { CREATE_VERSIONS, migrate } from "../ledger/migrations.ts";
import { installPostgresCapture, postgresRecorder, type Recorder, START_POSTGRES_CAPTURE } from "./capture.ts";
import { createMissingTables } from "./create.ts";
import { completedRow, serialFor } from "./keys.ts";
import { BEFORE_DRAFT, lockedOn } from "./locked.ts";
import { type NewTables, tablesFromNowOn } from "./new-tables.ts";
import { Pool, sqlOn, sqlOver } from "../../db/pool.ts";
import type { Storage } from "./storage.ts";

const POSTGRES_CONNECTIONS = 5;
// Planning a short statement costs about as much as running it, and every other commit waits meanwhile.
const PREPARED_STATEMENTS = 300;
const MOST_TRIES = 12;

// Commits take turns, which the chain needs anyway, so no two can each miss the other's rows. The lock comes before
// the snapshot. The isolation level stops an update over a newer one from outside the gate, and orders a commit with
// the host's own serializable transactions. The limits free the lock if its holder hangs.
const BEGIN_POSTGRES_COMMIT = `BEGIN ISOLATION LEVEL SERIALIZABLE;
  SET LOCAL idle_in_transaction_session_timeout = '30s'; SET LOCAL lock_timeout = '30s'; ${START_POSTGRES_CAPTURE};
  LOCK TABLE _endstate_gate_head IN EXCLUSIVE MODE; ${BEFORE_DRAFT}`;
const BEGIN_POSTGRES_SET_UP =
  "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(hashtext('endstate gate'))";

/** `address` is a Postgres URL or a SQLite file. `create` says whether to make the tables that it lacks. */
export async function openDatabase(declared: World, address: string, create?: boolean): Promise<Storage> {
  const onPostgres = isPostgresUrl(address);
  let opened = false;
  const pool = new Pool(onPostgres ? POSTGRES_CONNECTIONS : 1, async () => {
    if (onPostgres) return connectPostgres(address, "endstate gate", { prepared: PREPARED_STATEMENTS });
    const isNew = !existsSync(address);
    const connection = await connectSqlite(address, create === false || opened ? "write" : "create");
    if (isNew) await connection.query("PRAGMA journal_mode = WAL");
    return connection;
  });
  try {
    const { schema, newTables } = await pool.use((connection) => setUp(connection, declared, create));
    opened = true;
    // A world's `now` holds its tests still. In production, a deadline must be able to pass.
    const world = withDiscovered({ ...declared, now: undefined }, { tables: schema.tables });
    refuseIdleRules(world, schema);
    return storageOver(pool, schema, world, newTables);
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
  const onPostgres = connection.dialect.name === "postgres";
  const work = async () => {
    // Postgres asks for the right to create a table even if it is there, and a host's role may lack that.
    const [found] = onPostgres ? await connection.query("SELECT to_regclass('_endstate_gate_versions') AS made") : [];
    if (!found?.made) await connection.exec(CREATE_VERSIONS);
    await migrate(sqlOn(connection));
    await createMissingTables(connection, world, create);
    const newTables = await tablesFromNowOn(connection);
    const schema = await discoverSchema(connection, world.tables);
    if (onPostgres) await installPostgresCapture(connection, schema);
    return { schema, newTables };
  };
  return transaction(connection, work, onPostgres ? BEGIN_POSTGRES_SET_UP : undefined);
}

function storageOver(pool: Pool, schema: Schema, world: World, newTables: NewTables): Storage {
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
    reserve: (table) => pool.use((connection) => serialFor(connection, schema, table)),
    async withKey(name, row) {
      const table = schema.sqlTables.get(name);
      return table ? pool.use((connection) => completedRow(connection, table, row)) : row;
    },
    atomically: (work) =>
      retrying(() => pool.use((connection) => transaction(connection, () => work(sqlOn(connection))))),
    exclusively(work) {
      const attempt = (careful: boolean) =>
        pool.use(async (connection) => {
          const onPostgres = connection.dialect.name === "postgres";
          const record =
            recorders.get(connection) ??
            (onPostgres ? postgresRecorder(connection, schema, newTables) : await recorder(connection, schema));
          recorders.set(connection, record);
          const locked = lockedOn(onPostgres && !careful ? hasty(connection) : connection, schema, record, newTables);
          return transaction(connection, () => work(locked), onPostgres ? BEGIN_POSTGRES_COMMIT : undefined);
        });
      const hastyThenCareful = () =>
        attempt(false).catch((error: unknown) => (error instanceof NeedsCare ? attempt(true) : Promise.reject(error)));
      return retrying(() => inTurn(hastyThenCareful)).catch((error: unknown) => Promise.reject(refusalOr(error)));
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

class NeedsCare extends Error {}

/** Leaves out the savepoint around each statement, which triples the round trips, and gives up if one was needed. */
function hasty(connection: Connection): Connection {
  const giveUp = (error: unknown) => Promise.reject(refusalOr(error) === error ? error : new NeedsCare());
  return {
    ...connection,
    inTransaction: () => false,
    query: (text, parameters) => connection.query(text, parameters).catch(giveUp),
  };
}
