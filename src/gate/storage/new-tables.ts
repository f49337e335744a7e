// A host migrates while its gate is open. What a cascade or a trigger wrote to a table that is newer than the gate
// would escape the rules, so such a commit is stopped.
import { EndstateError } from "../../base/errors.ts";
import type { Connection } from "../../db/connection.ts";

export interface NewTables {
  /** Stands for the tables that there were. On Postgres it is what `NEWEST_RELATION` gave. */
  readonly mark: string;
  /** Call it in a commit, after its writes. */
  check(connection: Connection): Promise<void>;
}

export const NEWEST_RELATION = "(SELECT max(oid)::text FROM pg_class)";

export function newerThanGate(table: unknown): EndstateError {
  return new EndstateError("conflict", `A commit may write to ${table}, which is newer than this gate.`, {
    hint: "Open the gate again, so that it reads the new table, and submit again. Nothing was committed.",
  });
}

const POSTGRES = {
  mark: `SELECT ${NEWEST_RELATION} AS mark`,
  // The CASE keeps pg_locks, which is slow to read, out of it while there is no new table.
  reached: `SELECT c.oid::regclass::text AS name FROM pg_class c WHERE c.oid > $1::oid
    AND CASE WHEN c.relkind = 'r' AND c.relpersistence <> 't' AND NOT c.relispartition THEN EXISTS (
      SELECT FROM pg_locks WHERE relation = c.oid AND pid = pg_backend_pid() AND mode = 'RowExclusiveLock') END`,
};

// SQLite does not say which tables were written, so this asks which could have been.
const SQLITE = {
  mark: "SELECT json_group_array(name) AS mark FROM sqlite_schema WHERE type = 'table'",
  reached: `SELECT name FROM sqlite_schema t WHERE type = 'table' AND name NOT IN (SELECT value FROM json_each(?))
    AND (EXISTS (SELECT 1 FROM pragma_foreign_key_list(t.name)
                 WHERE on_delete NOT IN ('NO ACTION', 'RESTRICT') OR on_update NOT IN ('NO ACTION', 'RESTRICT'))
      OR EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND instr(lower(sql), lower(t.name))))`,
};

/** Notes which tables there are now. */
export async function tablesFromNowOn(atOpening: Connection): Promise<NewTables> {
  const queries = atOpening.dialect.name === "postgres" ? POSTGRES : SQLITE;
  const mark = String((await atOpening.query(queries.mark))[0]?.mark);
  return {
    mark,
    async check(connection) {
      const [table] = await connection.query(queries.reached, [mark]);
      if (table) throw newerThanGate(table.name);
    },
  };
}
