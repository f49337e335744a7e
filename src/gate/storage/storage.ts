import type { Changeset } from "../../state/changeset.ts";
import type { RowReader } from "../../world/db.ts";
import type { World } from "../../world/world.ts";
import type { Sql } from "../ledger/sql.ts";
import type { LiveTables } from "../overlay.ts";

/** A transaction that no other commit of the gate's overlaps. */
export interface Locked {
  readonly sql: Sql;
  readonly rows: RowReader;
  /**
   * Writes rows, and gives all that changed as a result. `steps` are the writes that `changes` is the net effect of.
   * If the database says no, let the Refusal end the transaction.
   */
  apply(changes: Changeset, steps: Changeset): Promise<Changeset>;
  /** Takes back what `apply` did. With `rehearse`, it also says why the commit itself would have been refused. */
  undo(rehearse: boolean): Promise<string | undefined>;
}

/** The world's rows and the gate's own tables, which commit together. Outside `work`, nothing stays open or locked. */
export interface Storage extends LiveTables {
  /** With the tables that the database has. */
  readonly world: World;
  readonly sql: Sql;
  /** Marks the time stamps that a tool has written since `started`, in milliseconds. */
  markStamps(changes: Changeset, started: number): Changeset;
  atomically<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  /** `work` is run again if another writer got in its way. A constraint that fails at the commit is a Refusal. */
  exclusively<Result>(work: (locked: Locked) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}
