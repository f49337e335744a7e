// What a commit does to the world's tables, inside its transaction.
import { sqlAccess } from "../../db/access.ts";
import type { Connection } from "../../db/connection.ts";
import type { Schema } from "../../db/schema.ts";
import type { Changeset } from "../../state/changeset.ts";
import { isRefusal, Refusal } from "../../world/refusal.ts";
import { credited, type Written, writeChanges } from "./apply.ts";
import { capturedIn, type Recorder } from "./capture.ts";
import type { NewTables } from "./new-tables.ts";
import { sqlOn } from "../../db/pool.ts";
import { crossedByTrigger, writeSteps } from "./steps.ts";
import type { Locked } from "./storage.ts";

export const BEFORE_DRAFT = "SAVEPOINT endstate_draft";

/** As after a trigger's RAISE(ROLLBACK). */
const rolledBack = (connection: Connection) => connection.dialect.name === "sqlite" && !connection.inTransaction();

export function lockedOn(connection: Connection, schema: Schema, record: Recorder, newTables: NewTables): Locked {
  const access = sqlAccess(connection, schema, { overrideIdentity: true });
  let applied = false;
  const noting = async (write: () => Promise<Written[]>) => {
    const notes = await record();
    const written = await write();
    // Deferred triggers and constraints have their say now, while the rules can still see what they do.
    if (connection.dialect.name === "postgres") await access.sql("SET CONSTRAINTS ALL IMMEDIATE");
    else await newTables.check(connection);
    return { written, notes: await notes() };
  };
  const writeDraft = async (changes: Changeset, steps: Changeset) => {
    try {
      const net = await noting(() => writeChanges(access, changes, schema.tables, () => rolledBack(connection)));
      if (!crossedByTrigger(net.written, steps, net.notes, schema)) return net;
    } catch (error) {
      // Two rows that refer to each other, or that swap a unique value, can be written only a step at a time.
      if (!isRefusal(error) || rolledBack(connection) || steps.length === changes.length) throw error;
    }
    await connection.exec("ROLLBACK TO endstate_draft");
    return noting(() => writeSteps(access, changes, steps, schema));
  };
  return {
    sql: sqlOn(connection),
    rows: access,
    async apply(changes, steps) {
      if (changes.length === 0) return [];
      // On Postgres it came with the BEGIN, which saves a round trip.
      if (connection.dialect.name === "sqlite") await connection.exec(BEFORE_DRAFT);
      applied = true;
      const { written, notes } = await writeDraft(changes, steps);
      const captured = capturedIn(notes);
      const dropped = written.find(({ table, key }) => !captured.touched(table, key));
      if (dropped) throw new Refusal(`The database did not make the ${dropped.op} of ${dropped.table} ${dropped.key}.`);
      return credited(captured.changes, written, schema);
    },
    async undo(rehearse) {
      if (!applied) return undefined;
      const dangling = rehearse ? await danglingReferences(connection) : 0;
      await connection.exec("ROLLBACK TO endstate_draft");
      const worse = dangling > 0 && dangling > (await danglingReferences(connection));
      return worse ? "The database would refuse the commit: FOREIGN KEY constraint failed" : undefined;
    },
  };
}

/** SQLite checks a deferred foreign key only at the commit, and has no way to bring that forward. */
async function danglingReferences(connection: Connection): Promise<number> {
  if (connection.dialect.name !== "sqlite") return 0;
  const [found] = await connection.query(
    `SELECT count(*) AS n FROM sqlite_schema s, pragma_foreign_key_check(s.name)
     WHERE s.type = 'table' AND s.sql LIKE '%deferred%'`,
  );
  return Number(found?.n);
}
