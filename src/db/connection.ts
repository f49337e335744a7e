// What each database's driver provides. A connection and its dialect name each other, so they stand together.
import type { Json } from "../base/json.ts";
import type { Row, Rows } from "../state/rows.ts";
import type { SqlQuery } from "../world/tool.ts";
import type { RowVersion } from "./capture.ts";
import type { Column, SqlTable } from "./catalog.ts";
import type { Lexicon } from "./statements.ts";

/** One session with a database. A lost connection is thrown as an Outage, and a rejected statement as a SqlError. */
export interface Connection {
  readonly dialect: Dialect;
  /** Runs one statement. Parameters are `$1`, `$2` on Postgres and `?` elsewhere; `dialect.parameter` writes either. */
  query(sql: string, parameters?: readonly Json[]): Promise<Row[]>;
  /** Runs any number of statements, without parameters or results. */
  exec(script: string): Promise<void>;
  /** Runs statements in order, in one round trip where the database can. A failure skips the rest. */
  batch(statements: readonly BatchStatement[]): Promise<Row[][]>;
  /** Runs a statement as the `pg` driver does, in one round trip with `before`. Absent on other databases. */
  native?(query: SqlQuery, before?: readonly BatchStatement[]): Promise<unknown>;
  inTransaction(): boolean;
  /** False once the server has hung up. */
  alive(): boolean;
  close(): Promise<void>;
}

/** The drivers' clients behind these connections, as against an application's. */
export const ownClients = new WeakSet<object>();

/** Adds a value to a statement's parameters, and gives its placeholder. */
export type Bind = (value: Json) => string;

export type BoundStatement = readonly [text: string, parameters: readonly Json[]];

/** The rows of one that is `unread` need not be fetched. */
export type BatchStatement = readonly [...BoundStatement, unread?: boolean];

/** All that differs between two databases. Nothing outside a dialect's folder asks which one it has. */
export interface Dialect {
  /** A database is a file of this process's, with one writer at a time, and not a server's. */
  readonly embedded: boolean;
  readonly lexicon: Lexicon;
  /** Starts a transaction that is going to write. */
  readonly begin: string;
  /** After a statement fails, a transaction refuses every other until it goes back to a savepoint. */
  readonly abortsOnError: boolean;
  /** What goes before `values` to give a value to a column that the database always numbers. */
  readonly overrideIdentity: string;
  /** How many rows one `insert` may take, with each checked, and seen by triggers, as it would be alone. */
  readonly rowsPerInsert: number;
  readonly jsonType: string;
  /** Expressions for the time now, where the database's clock or zone need not be ours. */
  readonly clocks: readonly string[];
  readonly live: LiveDialect;
  /** The placeholder at this position, from 1. */
  parameter(position: number): string;
  quote(identifier: string): string;
  /** For a database without `returning`: inserts a row, and gives its `selection`. */
  insertRow?(connection: Connection, table: SqlTable, fields: readonly [Column, Json][]): Promise<Row[]>;
  /** The user's tables and views, sorted by name. */
  readSchema(connection: Connection): Promise<SqlTable[]>;
  /** The user's tables, views, indexes and the like, as rows of `$schema`. */
  readObjects(connection: Connection): Promise<Row[]>;
  /** What follows `select` or `returning` to give whole rows. On Postgres the table must have the alias `ROW`. */
  selection(table: SqlTable): string;
  /** A result of `selection`, as a row. */
  decode(table: SqlTable, selected: Row): Row;
  /** An expression that gives `value` as this column stores it. */
  encode(column: Column, value: Json, bind: Bind): string;
  /** A condition that holds where this column equals `value`, which is not null. */
  equals(column: Column, value: Json, bind: Bind): string;
  /** An expression that sorts as the time which `value` names, where a time may be stored in several ways. */
  sortableTime?(value: string): string;
  /** Gives an expression the column's type. */
  cast(column: Column, expression: string): string;
  /** A value of a starting row, written so that the database takes it as a task means it. */
  asGiven(column: Column, value: Json): Json;
  /** Moves the counters behind serial columns past the ids that rows have brought with them. */
  advanceSequences(connection: Connection, table: SqlTable): Promise<void>;
}

/** What it takes to write to a database that other code uses at the same time. */
export interface LiveDialect {
  /** Starts a transaction that no other set-up overlaps. */
  readonly beginSetUp: readonly string[];
  /** Starts a transaction in which each statement sees all that has been committed. */
  readonly begin: string;
  /** Ends a `select` that keeps its rows from other writers. */
  readonly forUpdate: string;
  /** A statement whose `version` changes when the user's tables do. */
  readonly schemaVersion: string;
  /** Absent where a transaction has the whole database to itself. */
  readonly server?: ServerDialect;
  hasTable(connection: Connection, name: string): Promise<boolean>;
  /** Stands for the tables that there are now. */
  markTables(connection: Connection): Promise<string>;
  /** What it gives reads the writes since the last reading, and throws if a table newer than `mark` may be among them. */
  recorder(
    pooled: Connection,
    tables: readonly SqlTable[],
    mark: string,
  ): Promise<(on: Connection) => Promise<Captured>>;
  /** A statement that leaves the writes so far out of the next reading. */
  readonly forgetCaptured: string;
  /** An expression for an id that no one else gets. `reserve` keeps a series for a database that has none. */
  nextSerial(
    connection: Connection,
    table: SqlTable,
    column: Column,
    reserve: (least: number) => Promise<number>,
  ): Promise<string>;
  /** How many broken foreign keys only the commit will notice. */
  danglingReferences(connection: Connection): Promise<number>;
}

export interface Captured {
  readonly versions: readonly RowVersion[];
  /** By table, the ids that each insert was given, where the database keeps count of them. */
  readonly ids?: Rows;
}

type Settings = Readonly<Record<string, string>>;

/** From the weakest: a row that a new row refers to, one that was read, and one that is written or stands for others. */
export type RowLockMode = "refer" | "read" | "write";

export interface ServerFacts {
  /** The tables whose rows this role may not lock. */
  readonly unlockable: ReadonlySet<string>;
  /** By view, the tables that it reads, if they are known. */
  readonly behindViews: ReadonlyMap<string, readonly string[]>;
  /** The messages that its functions raise, with % for each value. */
  readonly raised: readonly string[];
  /** Transactions are serializable unless they say otherwise. */
  readonly serializable: boolean;
  /** It has constraints or triggers that can wait for the commit. */
  readonly defers: boolean;
  /** What in a statement may write to another database, where no rollback reaches. */
  dblinkWriteIn(statement: string): string | undefined;
  /** What has to be set for values to be printed as rows hold them. */
  readonly printing: Settings;
}

/** What it takes where transactions run side by side. */
export interface ServerDialect {
  /** Statements that add what is not there yet. */
  missingRoutines(connection: Connection): Promise<string[]>;
  /** Each takes a transaction of its own, and gives up at once if its table is in use. */
  missingTriggers(connection: Connection, tables: readonly SqlTable[]): Promise<string[]>;
  /** The routines and triggers for a user's migration: `all` of them, or those that are not there yet. */
  installation(connection: Connection, tables: readonly SqlTable[], all: boolean): Promise<string[]>;
  readonly removal: readonly string[];
  inspect(connection: Connection, tables: readonly SqlTable[]): Promise<ServerFacts>;
  readonly limits: Settings;
  /** The settings of a transaction whose writes are captured, with those limits. */
  readonly capturing: Settings;
  setLocally(settings: Settings): BoundStatement;
  /** Makes the next inserts take these ids. */
  beforeCall(ids: Rows, role?: string): BoundStatement;
  /** Replaces those ids, part of the way through a call. */
  pin(ids: Rows): BoundStatement;
  /** Puts these settings back, after doing what a commit would where the database `defers`. */
  afterCall(reset: readonly string[], defers: boolean): string[];
  readonly betweenCalls: string;
  /** Rewrites a call's statements so that they do not draw `ids` again. */
  withIds(ids: Rows, tables: ReadonlyMap<string, SqlTable>): (statement: string) => string;
  /** Ends a `select`. Without `wait`, a lock that is taken is a failure. */
  rowLock(mode: RowLockMode, wait: boolean): string;
  /** Takes numbered locks in this order: shared, or exclusive where the number is negative. */
  lockStripes(stripes: readonly number[], wait: boolean): BoundStatement;
  /** Makes a serializable transaction fail if it began before this commit and writes under one of these. */
  markStripes(stripes: readonly number[]): BoundStatement;
  /** Locks a draft. It gives that row as JSON beside the version of the tables, and then the lines of its log. */
  readonly open: string;
  /** Adds a receipt to the chain. It takes the draft, its latest receipt, the content, and the draft's new fields. */
  readonly append: string;
}

export const ROW = "endstate_row";

/** A constraint or trigger said no; a value does not suit its type; another transaction is in the way; anything else. */
export type SqlFault = "constraint" | "value" | "contention" | "statement";

/** The database rejected a statement. */
export class SqlError extends Error {
  override readonly name = "SqlError";
  readonly fault: SqlFault;
  /** The SQLSTATE, or SQLite's name for the result code. */
  readonly code: string;

  constructor(fault: SqlFault, code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.fault = fault;
    this.code = code;
  }
}

export const isContention = (error: unknown): error is SqlError & { fault: "contention" } =>
  error instanceof SqlError && error.fault === "contention";

/** For `catch`, where a statement may be rejected. */
export function ignoreRejection(error: unknown): void {
  if (!(error instanceof SqlError)) throw error;
}
