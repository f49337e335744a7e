import { EndstateError, Outage } from "../../base/errors.ts";
import { sleep } from "../../base/timers.ts";
import { suggest } from "../../base/words.ts";
import { sqlAccess } from "../../db/access.ts";
import { type Schema, storedTables } from "../../db/catalog.ts";
import { connect, isServerUrl } from "../../db/connect.ts";
import { type Captured, type Connection, type Dialect, isContention, SqlError } from "../../db/connection.ts";
import { Pool } from "../../db/pool.ts";
import type { RowReader } from "../../world/db.ts";
import type { World } from "../../world/world.ts";
import { grouped } from "./grouped.ts";
import { readCatalog, schemaVersion, setUp, type WatchedCatalog } from "./set-up.ts";
import { NeedsSavepoints, RunAgain, type Storage, type WorldTransaction } from "./storage.ts";
import { sqlOn, sqlOver, Transaction } from "./transaction.ts";

const MOST_TRIES = 60;
const SCHEMA_CHECK_MS = 1000;

export interface DatabaseOptions {
  /** Whether to make the tables that the database lacks. */
  readonly createTables?: boolean;
  readonly secret: Readonly<Record<string, readonly string[]>>;
  readonly connections: number;
}

/** `address` is a Postgres URL or a SQLite file. */
export async function openDatabase(declared: World, address: string, options: DatabaseOptions): Promise<Storage> {
  const { createTables: create, connections } = options;
  let opened = false;
  const pool = new Pool(isServerUrl(address) ? connections : 1, () =>
    connect(address, { name: "endstate gate", shared: true, mode: create === false || opened ? "write" : "create" }),
  );
  try {
    return await pool.use(async (connection) => {
      await setUp(connection, declared, create);
      opened = true;
      const catalog = await readCatalog(connection, declared);
      requireColumns(options.secret, catalog.schema);
      return storageOver(pool, connection.dialect, declared, catalog);
    });
  } catch (error) {
    await pool.close();
    if (!(error instanceof SqlError)) throw error;
    throw new EndstateError("backend_unavailable", `The gate could not set up its tables: ${error.message}`, {
      hint:
        error.fault === "contention"
          ? "A long transaction holds one of your tables. Open the gate again when it has ended."
          : "Open it once as a role that may create tables, functions and triggers.",
      cause: error,
    });
  }
}

/** A misspelt column would be written to every receipt. */
function requireColumns(secret: DatabaseOptions["secret"], { sqlTables }: Schema): void {
  const known = [...sqlTables.values()].flatMap(({ name, columns }) =>
    columns.map((column) => `${name}.${column.name}`),
  );
  const named = Object.entries(secret).flatMap(([table, columns]) => columns.map((column) => `${table}.${column}`));
  const unknown = named.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new EndstateError("bad_option", `openGate: \`secret\` names ${unknown}, which the database does not have.`, {
    hint: suggest(unknown, known),
  });
}

class SchemaChanged extends RunAgain {}

function storageOver(pool: Pool, dialect: Dialect, declared: World, first: WatchedCatalog): Storage {
  const { server, recorder } = dialect.live;
  const recorders = new WeakMap<Connection, { catalog: WatchedCatalog; read(on: Connection): Promise<Captured> }>();
  let current = first;
  let checked = Date.now();
  let refreshing: Promise<void> | undefined;
  const refresh = () => {
    refreshing ??= pool
      .use(async (connection) => {
        current = await readCatalog(connection, declared, current);
        checked = Date.now();
        // Its triggers are those of the old tables.
        if (dialect.embedded) await connection.close();
      })
      .finally(() => {
        refreshing = undefined;
      });
    return refreshing;
  };

  async function onWorld<Result>(
    pooled: Connection,
    savepoints: boolean,
    work: (on: WorldTransaction) => Promise<Result>,
  ) {
    const catalog = current;
    const requireVersion = async (connection: Connection) => {
      if ((await schemaVersion(connection)) !== catalog.version) throw new SchemaChanged();
    };
    const tx = new Transaction(pooled, savepoints);
    try {
      let known = recorders.get(pooled);
      if (known?.catalog !== catalog) {
        known = {
          catalog,
          read: await recorder(pooled, storedTables(catalog.schema.sqlTables.values()), catalog.mark),
        };
        recorders.set(pooled, known);
      }
      const { read } = known;
      const { connection } = tx;
      if (server) tx.defer(server.setLocally({ ...server.capturing, ...catalog.server?.printing }));
      if (dialect.embedded || Date.now() - checked > SCHEMA_CHECK_MS) {
        checked = Date.now();
        await requireVersion(connection);
      }
      const rows = savepoints ? sqlAccess(connection, catalog.schema) : readerOn(connection, catalog.schema);
      const requireCurrentSchema = () => requireVersion(connection);
      const result = await work({ ...catalog, tx, rows, captured: () => read(connection), requireCurrentSchema });
      await tx.commit();
      return result;
    } catch (error) {
      await tx.close();
      if (error instanceof RunAgain || error instanceof Outage || isContention(error)) throw error;
      // A new column or table shows as any kind of failure.
      await requireVersion(pooled);
      throw error instanceof SqlError && !savepoints ? new NeedsSavepoints() : error;
    }
  }

  const atomically: Storage["atomically"] = (work) =>
    retrying(() =>
      pool.use(async (pooled) => {
        const tx = new Transaction(pooled);
        const committing = work(tx.sql).then((result) => tx.commit().then(() => result));
        return committing.finally(() => tx.close());
      }),
    );
  const standalone = (query: Connection["query"]) => ({ dialect, query, inTransaction: () => false }) as Connection;
  const readingWith = (settings: Readonly<Record<string, string>>) => {
    const wanted = { ...first.server?.printing, ...settings };
    return standalone(grouped(pool, server && Object.keys(wanted).length > 0 ? [server.setLocally(wanted)] : []));
  };
  const reading = readingWith({});
  const writing = grouped(
    pool,
    [[dialect.live.begin, []], ...(server ? [server.setLocally(server.capturing)] : [])],
    [["commit", []]],
  );

  return {
    get world() {
      return current.world;
    },
    sql: sqlOver(dialect, (work) => pool.use(work)),
    statements: new Map(),
    atomically,
    grouped: (work) => (server ? retrying(() => work(sqlOn(standalone(writing)))) : atomically(work)),
    onWorld(work) {
      let savepoints = false;
      return retrying(async () => {
        await refreshing;
        return pool
          .use((pooled) => onWorld(pooled, savepoints, work))
          .catch(async (error: unknown) => {
            if (error instanceof SchemaChanged) await refresh();
            else savepoints ||= error instanceof NeedsSavepoints;
            throw error;
          });
      });
    },
    reader: (settings = {}) =>
      readerOn(Object.keys(settings).length > 0 ? readingWith(settings) : reading, current.schema),
    close: () => pool.close(),
  };
}

/** One access makes its reads in turn, so each read gets its own. */
function readerOn(connection: Connection, schema: Schema): RowReader {
  return {
    searches: true,
    get: (...query) => sqlAccess(connection, schema).get(...query),
    find: (...query) => sqlAccess(connection, schema).find(...query),
    count: (...query) => sqlAccess(connection, schema).count(...query),
  };
}

/** A transaction that lost a race was rolled back whole, so it is safe to run again. */
async function retrying<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (cause) {
      if (!(cause instanceof RunAgain || isContention(cause))) throw cause;
      // A slow statement, and SQLite's wait for its one lock, have already taken long enough.
      if (tries === MOST_TRIES || (isContention(cause) && !/^(40|55P03)/.test(cause.code))) {
        throw new Outage(`The database stayed busy, and nothing was written: ${cause.message}`, { cause });
      }
      if (tries > 1) await sleep(Math.random() * 5 * tries);
    }
  }
}
