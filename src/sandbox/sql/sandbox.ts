import { within } from "../../base/deadline.ts";
import { EndstateError, messageOf, Outage } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { seededRandom } from "../../base/random.ts";
import { redact } from "../../base/secrets.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { sqlAccess, withoutRowValues } from "../../db/access.ts";
import { attribute } from "../../db/attribution.ts";
import { changesOf, type Recorder } from "../../db/capture.ts";
import type { Schema } from "../../db/catalog.ts";
import { type Connection, SqlError } from "../../db/connection.ts";
import { asAltered, type Difference } from "../../db/difference.ts";
import { forgetRefusals, refusedDatabases } from "../../db/environment/other-databases.ts";
import { watchGenerated } from "../../db/generated.ts";
import { sqlSessionOn } from "../../db/queries.ts";
import { type Change, type Changeset, isEffectTable } from "../../state/changeset.ts";
import { pickFields, type Row } from "../../state/rows.ts";
import type { Unchecked } from "../../state/unchecked.ts";
import type { Activity, Sandbox, Start } from "../../world/backend.ts";
import { failedIn, runTool } from "../../world/call.ts";
import { type RowAccess, type RowReader, readerOver } from "../../world/db.ts";
import { isSqlStep } from "../../world/steps.ts";
import { clockOf, toolsOf } from "../../world/world.ts";
import { runSqlStep } from "./step.ts";

/** One trial's database, with the task's rows in it. */
export interface TrialDatabase {
  readonly url: string;
  readonly connection: Connection;
  readonly schema: Schema;
  readonly record: Recorder;
  difference(): Promise<Difference>;
  activity(): Promise<Activity>;
  unchecked?(): Promise<Unchecked[]>;
  readonly onLateWrite?: Sandbox["onLateWrite"];
  /** Writes that the database let in and should not have, as further changes. */
  mistyped?(changes: Changeset): Promise<Change[]>;
  /** Runs a read that a transaction which the agent has left open must not hold up. */
  unblocked<Result>(read: () => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

export interface SettleContext {
  /** The trial's database, as the agent was given it. */
  readonly databaseUrl: string;
  /** Runs one statement on that database. */
  query(sql: string, parameters?: readonly Json[]): Promise<Row[]>;
  /** Aborted when the time for settling is up. */
  readonly signal: AbortSignal;
}

export type Settle = (context: SettleContext) => unknown;

const SETTLE_SECONDS = 120;

export async function sqlSandbox(task: Start, database: TrialDatabase, settle?: Settle): Promise<Sandbox> {
  const { world } = task;
  const { connection, schema } = database;
  const random = seededRandom("sandbox", task.id);
  const inTurn = oneAtATime();
  let closed = false;
  // The database may be another trial's by then.
  const inOrder: typeof inTurn = (work) =>
    inTurn(() => (closed ? Promise.reject(new Outage("The trial's database is closed.")) : work()));
  const history: Change[] = [];
  const markGenerated = await watchGenerated(connection, schema);
  let serials = await startingSerials(connection, schema);
  let current = schema;

  const attempt: Sandbox["call"] = async (tool, args, number, earlier) => {
    const pending = { serials: new Map(serials), sent: [] as Change[] };
    await connection.exec(connection.dialect.begin);
    const written = await database.record();
    const stored = sqlAccess(connection, schema);
    const access = accessForCall(
      earlier ? withRandomValuesOf(earlier, stored, schema) : stored,
      schema,
      history,
      pending,
    );
    const reply = isSqlStep(tool, args)
      ? await runSqlStep(connection, args)
      : await runTool(world, tool, args, { access, now: clockOf(world), random, sql: sqlSessionOn(connection) });
    if (reply.outcome !== "ok") return { ...reply, changes: [] };

    const rows = changesOf(await written());
    await connection.exec("commit");
    serials = pending.serials;
    const changes = [...(await markGenerated(rows)), ...pending.sent].map((change) => ({ ...change, call: number }));
    for (const change of changes) history.push(change);
    return { ...reply, changes };
  };

  const call: Sandbox["call"] = async (tool, args, number, earlier) => {
    try {
      return await attempt(tool, args, number, earlier).finally(
        () => connection.inTransaction() && connection.exec("rollback"),
      );
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      // A deferred constraint, a lock that the agent holds and a table that it has dropped are not the tool's bugs.
      if (error.fault === "statement" && !(await database.difference()).tables) throw error;
      return { ...failedIn(world, "refused", tool, withoutRowValues(error)), changes: [] };
    }
  };

  const changes = async () => {
    const { changes: found, tables } = await database.difference();
    current = schema;
    if (tables) {
      const altered = tables.map((now) => [now.name, asAltered(schema.sqlTables.get(now.name), now)] as const);
      current = { ...schema, sqlTables: new Map(altered) };
    }
    const sent = history.filter(({ table }) => isEffectTable(table));
    const all = attribute(
      [...(await markGenerated(found)), ...sent],
      history,
      (table) => schema.sqlTables.get(table)?.key.length === 0,
    );
    return [...all, ...((await database.mistyped?.(all)) ?? [])];
  };

  /** A table that the agent has dropped reads as empty, so that the trial is still graded. */
  const read = <Result>(table: string, empty: Result, work: (rows: RowReader) => Result | Promise<Result>) =>
    inOrder(async () =>
      current.sqlTables.has(table) ? database.unblocked(async () => work(sqlAccess(connection, current))) : empty,
    );
  const sentRows = (table: string) =>
    history.flatMap((change) => (change.table === table && change.after ? [change.after] : []));
  const sent = readerOver({
    rows: sentRows,
    get: (table, key) => sentRows(table)[Number(key) - 1],
    count: (table) => sentRows(table).length,
  });

  return {
    tools: toolsOf(world),
    databaseUrl: database.url,
    rows: {
      get: (table, key) =>
        isEffectTable(table) ? sent.get(table, key) : read(table, undefined, (rows) => rows.get(table, key)),
      find: (table, where) =>
        isEffectTable(table) ? sent.find(table, where) : read(table, [], (rows) => rows.find(table, where)),
      count: (table, where) =>
        isEffectTable(table) ? sent.count(table, where) : read(table, 0, (rows) => rows.count(table, where)),
    },
    call: (...made) => inOrder(() => call(...made)),
    activity: () => inOrder(() => database.activity()),
    async changes() {
      if (settle) await settled(settle, database.url, (...statement) => inOrder(() => connection.query(...statement)));
      return inOrder(changes);
    },
    unchecked: async () => [
      ...refusedDatabases(database.url),
      ...((await inOrder(async () => database.unchecked?.())) ?? []),
    ],
    onLateWrite: database.onLateWrite,
    close() {
      if (!closed) forgetRefusals(database.url);
      closed = true;
      return database.close();
    },
  };
}

/** `newKey` counts on from the starting rows, as it does in memory. */
async function startingSerials(connection: Connection, schema: Schema): Promise<ReadonlyMap<string, number>> {
  const serials = new Map<string, number>();
  for (const [name, { newKey }] of Object.entries(schema.tables)) {
    if (newKey) serials.set(name, await sqlAccess(connection, schema).count(name));
  }
  return serials;
}

/** Keeps messages and handovers out of the database, and never gives out the key of a deleted row. */
function accessForCall(
  rows: RowAccess,
  schema: Schema,
  history: readonly Change[],
  { serials, sent }: { serials: Map<string, number>; sent: Change[] },
): RowAccess {
  const deleted = new Set(history.filter(({ op }) => op === "delete").map(({ table, key }) => `${table}\0${key}`));
  return {
    ...rows,
    insert(table, row) {
      if (!isEffectTable(table)) return rows.insert(table, row);
      sent.push({ op: "insert", table, key: String(row.id), after: row });
      return row;
    },
    delete(table, key) {
      deleted.add(`${table}\0${key}`);
      return rows.delete(table, key);
    },
    nextSerial(table) {
      const newKey = schema.tables[table]?.newKey;
      const first = (serials.get(table) ?? 0) + 1;
      let serial = first;
      while (newKey && deleted.has(`${table}\0${newKey(serial)}`) && serial < first + deleted.size) serial++;
      serials.set(table, serial);
      return serial;
    },
  };
}

/** Each row that is inserted takes, for its random defaults, what the database drew for that row before. */
function withRandomValuesOf(earlier: Changeset, rows: RowAccess, schema: Schema): RowAccess {
  const inserts = earlier.filter(({ op }) => op === "insert");
  return {
    ...rows,
    insert(table, row) {
      const first = inserts.find((change) => change.table === table);
      if (!first?.after) return rows.insert(table, row);
      inserts.splice(inserts.indexOf(first), 1);
      const random = schema.sqlTables.get(table)?.columns.flatMap(({ name, made }) => (made === "random" ? name : []));
      return rows.insert(table, { ...pickFields(first.after, random ?? []), ...row });
    },
  };
}

async function settled(settle: Settle, databaseUrl: string, query: SettleContext["query"]): Promise<void> {
  const late = () => new Error(`it took over ${SETTLE_SECONDS} s`);
  try {
    await within(SETTLE_SECONDS, (signal) => settle({ databaseUrl, query, signal }), late);
  } catch (cause) {
    if (cause instanceof EndstateError) throw cause;
    throw new Outage(redact(`The settle hook failed: ${messageOf(cause)}`), { cause });
  }
}
