// Triggers and cascades write rows that no tool named. Our own triggers note every row that a commit writes.
import { EndstateError } from "../../base/errors.ts";
import { canonicalJson } from "../../base/json.ts";
import { type Connection, quote } from "../../db/connection.ts";
import type { Schema, SqlTable } from "../../db/schema.ts";
import { type Change, changeBetween } from "../../state/changeset.ts";
import { digest } from "../../state/digest.ts";
import { keyOf, type Row } from "../../state/rows.ts";
import { NEWEST_RELATION, type NewTables, newerThanGate } from "./new-tables.ts";

const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;
const realTables = ({ sqlTables }: Schema) => [...sqlTables.values()].filter(({ view }) => !view);

/** On Postgres the triggers are permanent, and do nothing outside a transaction that has run this. */
export const START_POSTGRES_CAPTURE = "SET LOCAL endstate.capture = 'on'";

const POSTGRES_FUNCTION = `
CREATE FUNCTION _endstate_gate_capture() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP <> 'INSERT' THEN INSERT INTO {log} VALUES (txid_current(), TG_ARGV[0], -1, to_json(OLD)::text); END IF;
  IF TG_OP <> 'DELETE' THEN INSERT INTO {log} VALUES (txid_current(), TG_ARGV[0], 1, to_json(NEW)::text); END IF;
  RETURN NULL;
END $$`;

export async function installPostgresCapture(connection: Connection, schema: Schema): Promise<void> {
  const [found] = await connection.query(
    "SELECT to_regproc('_endstate_gate_capture') IS NOT NULL AS made, current_schema()::text AS home",
  );
  const log = `${quote(String(found?.home))}._endstate_gate_captured`;
  if (!found?.made) await connection.exec(POSTGRES_FUNCTION.replaceAll("{log}", () => log));

  const unwatched = await connection.query(
    `SELECT name, sql, has_table_privilege(c.oid, 'TRIGGER') AS allowed,
       has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE') AS writable
     FROM json_to_recordset($1::json) AS t(name text, sql text)
     JOIN (SELECT c.oid, format('%I.%I', n.nspname, c.relname) AS path
           FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace) c ON c.path = t.sql
     WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgname = '_endstate_gate'
                       AND tgargs = convert_to(name, 'UTF8') || decode('00', 'hex'))`,
    [JSON.stringify(realTables(schema).map(({ name, sql }) => ({ name, sql })))],
  );
  for (const { name, sql, allowed, writable } of unwatched) {
    if (allowed) {
      await connection.exec(
        `CREATE OR REPLACE TRIGGER _endstate_gate AFTER INSERT OR UPDATE OR DELETE ON ${sql} FOR EACH ROW
         WHEN (current_setting('endstate.capture', true) = 'on')
         EXECUTE FUNCTION _endstate_gate_capture(${literal(String(name))})`,
      );
    } else if (writable) {
      throw new EndstateError("backend_unavailable", `The gate may write to ${name}, but may not watch it.`, {
        hint: `Open the gate once as the table's owner, or grant TRIGGER on ${sql} to this role.`,
      });
    }
  }
}

/** One version of a row: 1 if it was written, and -1 if it was replaced or deleted. */
export interface Note {
  readonly table: SqlTable;
  readonly row: Row;
  readonly count: number;
}

/** Starts to note what a transaction writes, and gives the way to read the notes. */
export type Recorder = () => Promise<() => Promise<readonly Note[]>>;

export function postgresRecorder(connection: Connection, schema: Schema, newTables: NewTables): Recorder {
  // Asking for the newest relation here spares most commits the check for new tables, and its round trip.
  const take = `DELETE FROM _endstate_gate_captured WHERE run = (SELECT txid_current())
                RETURNING name, sign, stored, ${NEWEST_RELATION} AS newest`;
  const read = async () => {
    const noted = await connection.query(take);
    if (noted[0]?.newest !== newTables.mark) await newTables.check(connection);
    return noted.map(({ name, sign, stored = null }) => {
      const table = schema.sqlTables.get(String(name));
      if (table) return { table, row: connection.dialect.decode(table, { stored }), count: Number(sign) };
      throw newerThanGate(name);
    });
  };
  return async () => read;
}

export interface Captured {
  readonly changes: Change[];
  /** Whether the database wrote this row at all. */
  touched(table: string, key: string): boolean;
}

/** What a transaction has written, each row once. */
export function capturedIn(notes: readonly Note[]): Captured {
  // Nested triggers can be noted out of order, so versions of a row cancel out instead of being replayed.
  const versions = new Map<string, Note>();
  for (const { table, row, count } of notes) {
    const text = canonicalJson([table.name, row]);
    versions.set(text, { table, row, count: (versions.get(text)?.count ?? 0) + count });
  }

  const rows = new Map<string, { table: string; key: string; before?: Row; after?: Row }>();
  for (const { table, row, count } of versions.values()) {
    const keyless = Array.from({ length: Math.abs(count) }, (_, copy) => `${digest(row).slice(0, 12)}#${copy + 1}`);
    for (const key of table.key.length > 0 ? [keyOf(row, table.key)] : keyless) {
      const known = rows.get(`${table.name}\0${key}`);
      if (count < 0 && (known?.before || (count < -1 && table.key.length > 0))) throw keyOfSeveral(table, key);
      const side = count === 0 ? {} : count < 0 ? { before: row } : { after: row };
      rows.set(`${table.name}\0${key}`, { ...known, table: table.name, key, ...side });
    }
  }
  return {
    changes: [...rows.values()].flatMap(
      ({ table, key, before, after }) => changeBetween(table, key, before, after) ?? [],
    ),
    touched: (table, key) => rows.has(`${table}\0${key}`),
  };
}

/** A world may declare a key that the database does not keep unique. Rules and the receipt would see one row of many. */
function keyOfSeveral({ name, key: fields }: SqlTable, key: string): EndstateError {
  return new EndstateError("bad_world", `${name} has several rows with the key ${key}, so nothing was committed.`, {
    hint: `Its key is declared as ${fields.join(", ")}. Give the table a \`key\` that is unique, such as its primary key.`,
  });
}
