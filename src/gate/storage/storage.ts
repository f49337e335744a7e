import type { Schema } from "../../db/catalog.ts";
import type { BoundStatement, Captured, ServerFacts } from "../../db/connection.ts";
import type { RowReader } from "../../world/db.ts";
import type { World } from "../../world/world.ts";
import type { Sql } from "../ledger/sql.ts";
import type { Transaction } from "./transaction.ts";

/** The user's tables, as they were last read. */
export interface Catalog {
  /** With the tables that the database has. */
  readonly world: World;
  readonly schema: Schema;
  readonly server?: ServerFacts;
}

/** A transaction on the world's rows and the gate's own tables, which commit together. */
export interface WorldTransaction extends Catalog {
  readonly tx: Transaction;
  /** Reads that are made together travel together. */
  readonly rows: RowReader;
  /** What has been written since the last time. */
  captured(): Promise<Captured>;
  /** Throws, so that the transaction is run again, if the tables are no longer as the catalog has them. */
  requireCurrentSchema(): Promise<void>;
}

export interface CallStatements {
  /** These write the same again. */
  readonly writes: readonly BoundStatement[];
  /** All that a call ran through the tables, reads included. */
  readonly all?: readonly BoundStatement[];
}

/** Each `work` is run again if another writer got in its way, so it must do nothing outside its transaction. */
export interface Storage {
  readonly world: World;
  readonly sql: Sql;
  /** The statements that calls ran, by their seed. They may hold secrets, so they are never stored. */
  readonly statements: Map<string, CallStatements>;
  atomically<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  /** As `atomically`, for work that is one statement on a server. It may share its transaction with others like it. */
  grouped<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  onWorld<Result>(work: (on: WorldTransaction) => Promise<Result>): Promise<Result>;
  /** The committed rows. Reads that are made together travel together. */
  reader(settings?: Readonly<Record<string, string>>): RowReader;
  close(): Promise<void>;
}

/** Asks for the transaction to be run again. */
export class RunAgain extends Error {}

export class NeedsSavepoints extends RunAgain {}
