import type { Json } from "../base/json.ts";
import type { Row } from "../state/rows.ts";
import type { Recorder } from "./capture.ts";
import type { Column, SqlTable } from "./catalog.ts";
import type { Lexicon } from "./statements.ts";

/** One session with a database. A lost connection is thrown as an Outage, and a rejected statement as a SqlError. */
export interface Connection {
  readonly dialect: Dialect;
  /** Runs one statement. Parameters are `$1`, `$2` on Postgres and `?` on SQLite; `dialect.parameter` writes either. */
  query(sql: string, parameters?: readonly Json[]): Promise<Row[]>;
  /** Runs any number of statements, without parameters or results. */
  exec(script: string): Promise<void>;
  inTransaction(): boolean;
  /** False once the server has hung up. */
  alive(): boolean;
  close(): Promise<void>;
}

/** Adds a value to a statement's parameters, and gives its placeholder. */
export type Bind = (value: Json) => string;

export type BoundStatement = readonly [text: string, parameters: readonly Json[]];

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
  readonly jsonType: string;
  /** Expressions for the time now, where the database's clock or zone need not be ours. */
  readonly clocks: readonly string[];
  readonly live: LiveDialect;
  /** The placeholder at this position, from 1. */
  parameter(position: number): string;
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
  /** Gives an expression the column's type. */
  cast(column: Column, expression: string): string;
  /** A value of a starting row, written so that the database takes it as a task means it. */
  asGiven(column: Column, value: Json): Json;
  /** Moves the counters behind serial columns past the ids that rows have brought with them. */
  advanceSequences(connection: Connection, table: SqlTable): Promise<void>;
  /** Joins writes that do not depend on each other into as few statements as the database allows. */
  batch(statements: readonly BoundStatement[]): readonly BoundStatement[];
}

/** What it takes to write to a database that other code uses at the same time. */
export interface LiveDialect {
  /** Starts a transaction that no other set-up overlaps. */
  readonly beginSetUp: readonly string[];
  /** Starts a captured transaction that no other on `lockTable` overlaps, and then runs `first`. */
  beginCommit(lockTable: string, first: string): readonly string[];
  hasTable(connection: Connection, name: string): Promise<boolean>;
  /** Stands for the tables that there are now. */
  markTables(connection: Connection): Promise<string>;
  /** Adds to the database whatever `recorder` needs there. */
  installCapture(connection: Connection, tables: readonly SqlTable[]): Promise<void>;
  /** Its reading throws if a table that is newer than `mark` may have been written. */
  recorder(connection: Connection, tables: readonly SqlTable[], mark: string): Promise<Recorder>;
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

export function quote(identifier: string): string {
  return `"${identifier.replaceAll('"', '""')}"`;
}

export const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** Runs the statement that `write` gives, with the values that it binds. */
export function run(connection: Connection, write: (bind: Bind) => string): Promise<Row[]> {
  const parameters: Json[] = [];
  return connection.query(
    write((value) => connection.dialect.parameter(parameters.push(value))),
    parameters,
  );
}

/** Commits if `work` returns, and rolls back if it or the commit throws. */
export async function transaction<Result>(
  connection: Connection,
  work: () => Promise<Result>,
  begin: readonly string[] = [connection.dialect.begin],
): Promise<Result> {
  try {
    for (const statement of begin) await connection.exec(statement);
    const result = await work();
    await connection.exec("commit");
    return result;
  } finally {
    if (connection.inTransaction()) await connection.exec("rollback");
  }
}

/** Lets a transaction go on after `work` fails. */
export async function recoverably<Result>(connection: Connection, work: () => Promise<Result>): Promise<Result> {
  if (!connection.dialect.abortsOnError || !connection.inTransaction()) return work();
  await connection.exec("savepoint endstate");
  try {
    const result = await work();
    if (connection.inTransaction()) await connection.exec("release endstate");
    return result;
  } catch (error) {
    if (connection.inTransaction()) await connection.exec("rollback to endstate; release endstate");
    throw error;
  }
}
