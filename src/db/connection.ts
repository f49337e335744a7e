import type { Json } from "../base/json.ts";
import type { Row } from "../state/rows.ts";
import type { Column, SqlTable } from "./schema.ts";

/** One session with a database. A lost connection is thrown as an Outage, and a rejected statement as a SqlError. */
export interface Connection {
  readonly dialect: Dialect;
  /** Runs one statement. Parameters are `$1`, `$2` on Postgres and `?` on SQLite; `dialect.parameter` writes either. */
  query(sql: string, parameters?: readonly Json[]): Promise<Row[]>;
  /** Runs any number of statements, without parameters or results. */
  exec(script: string): Promise<void>;
  inTransaction(): boolean;
  close(): Promise<void>;
}

/** Adds a value to a statement's parameters, and gives its placeholder. */
export type Bind = (value: Json) => string;

/** All that differs between two databases in reading a schema and in reading and writing rows. */
export interface Dialect {
  readonly name: "postgres" | "sqlite";
  /** Starts a transaction that is going to write. */
  readonly begin: string;
  /** The placeholder at this position, from 1. */
  parameter(position: number): string;
  /** The user's tables and views, sorted by name. */
  readSchema(connection: Connection): Promise<SqlTable[]>;
  /** What follows `select` or `returning` to give whole rows. On Postgres the table must have the alias `ROW`. */
  selection(table: SqlTable): string;
  /** A result of `selection`, as a row. */
  decode(table: SqlTable, selected: Row): Row;
  /** An expression that gives `value` as this column stores it. */
  encode(column: Column, value: Json, bind: Bind): string;
  /** A condition that holds where this column equals `value`, which is not null. */
  equals(column: Column, value: Json, bind: Bind): string;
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
  begin = connection.dialect.begin,
): Promise<Result> {
  await connection.exec(begin);
  try {
    const result = await work();
    await connection.exec("commit");
    return result;
  } finally {
    if (connection.inTransaction()) await connection.exec("rollback");
  }
}

/** Lets a transaction go on after `work` fails. Without a savepoint, Postgres would refuse every later statement. */
export async function recoverably<Result>(connection: Connection, work: () => Promise<Result>): Promise<Result> {
  if (connection.dialect.name === "sqlite" || !connection.inTransaction()) return work();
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
