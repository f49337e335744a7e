// What a commit does to the world's tables, inside its transaction.
import { EndstateError } from "../../base/errors.ts";
import { refusalOr, sqlAccess } from "../../db/access.ts";
import { changesOf, identityOf, type Recorder } from "../../db/capture.ts";
import type { Schema } from "../../db/catalog.ts";
import { type Connection, recoverably } from "../../db/connection.ts";
import { watchGenerated } from "../../db/generated.ts";
import type { Changeset } from "../../state/changeset.ts";
import { isRefusal, Refusal } from "../../world/refusal.ts";
import { rowId } from "../receipt.ts";
import { credited, type Written, writeChanges } from "./apply.ts";
import { sqlOn } from "./sql.ts";
import { crossedByTrigger, writeSteps } from "./steps.ts";
import type { Locked } from "./storage.ts";

export const BEFORE_DRAFT = "SAVEPOINT endstate_draft";

export function lockedOn(connection: Connection, schema: Schema, record: Recorder): Locked {
  const started = Date.now();
  const { danglingReferences } = connection.dialect.live;
  // As after a trigger's RAISE(ROLLBACK).
  const rolledBack = () => !connection.inTransaction();
  const access = sqlAccess(connection, schema, { overrideIdentity: true });
  let applied = false;
  const noting = async (write: () => Promise<Written[]>) => {
    const notes = await record();
    const written = await write();
    return { written, notes: await recoverably(connection, notes).catch((error) => Promise.reject(refusalOr(error))) };
  };
  const writeDraft = async (changes: Changeset, steps: Changeset) => {
    try {
      const net = await noting(() => writeChanges(access, changes, schema.tables, rolledBack));
      if (!crossedByTrigger(net.written, steps, net.notes, schema)) return net;
    } catch (error) {
      // Two rows that refer to each other, or that swap a unique value, can be written only a step at a time.
      if (!isRefusal(error) || rolledBack() || steps.length === changes.length) throw error;
    }
    await connection.exec("ROLLBACK TO endstate_draft");
    return noting(() => writeSteps(access, changes, steps, schema));
  };
  return {
    sql: sqlOn(connection),
    rows: access,
    async apply(changes, steps) {
      if (changes.length === 0) return [];
      const markGenerated = await watchGenerated(connection, schema, started);
      applied = true;
      const { written, notes } = await writeDraft(changes, steps);
      const touched = new Set(notes.map(({ table, row }) => rowId({ table: table.name, key: identityOf(table, row) })));
      const dropped = written.find((change) => !touched.has(rowId(change)));
      if (dropped) throw new Refusal(`The database did not make the ${dropped.op} of ${dropped.table} ${dropped.key}.`);
      return markGenerated(credited(withUniqueKeys(changesOf(notes), schema), written));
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

/** A world may declare a key that the database does not keep unique. Rules and the receipt would see one row of many. */
function withUniqueKeys(changes: Changeset, schema: Schema): Changeset {
  for (const { table: name, key, before } of changes) {
    const table = schema.sqlTables.get(name);
    if (!before || !table?.key.length || key === identityOf(table, before)) continue;
    const problem = `${name} has several rows with the key ${identityOf(table, before)}, so nothing was committed.`;
    throw new EndstateError("bad_world", problem, {
      hint: `Its key is declared as ${table.key.join(", ")}. Give the table a \`key\` that is unique, such as its primary key.`,
    });
  }
  return changes;
}
