// A trigger on each table logs every row as it was and as it became, in the writer's own transaction.
import { EndstateError } from "../../base/errors.ts";
import type { Row } from "../../state/rows.ts";
import { type RowVersion, uncapturedTable } from "../capture.ts";
import type { SqlTable } from "../catalog.ts";
import { type Connection, literal } from "../connection.ts";

/** What decides how values are printed. The time zone is left alone, because it also decides what is stored. */
export const OUTPUT_SETTINGS = [
  "set datestyle = 'ISO'",
  "set intervalstyle = 'postgres'",
  "set extra_float_digits = 3",
  "set bytea_output = 'hex'",
];

/** A row must print the same whichever session wrote it. */
export const PRINTING = [...OUTPUT_SETTINGS, "set timezone = 'UTC'", "set lc_monetary = 'C'"];

/** Deferred triggers may write too, and deferred constraints have their say while the changes can still be judged. */
export const RUN_DEFERRED = "set constraints all immediate";

export interface CaptureNames {
  /** A table that starts with the columns run, name, sign and stored, with its schema. */
  readonly log: string;
  readonly routine: string;
  readonly trigger: string;
  /** The condition under which a write is logged. */
  readonly when: string;
}

/** Adds the function and the triggers that are not there yet. */
export async function installTriggers(connection: Connection, tables: readonly SqlTable[], names: CaptureNames) {
  const { log, routine, trigger, when } = names;
  const [found] = await connection.query("select to_regproc($1) is not null as made", [routine]);
  if (!found?.made) {
    await connection.exec(`create function ${routine}() returns trigger language plpgsql security definer
      set search_path = pg_catalog, pg_temp ${PRINTING.join(" ")} as $$ begin
        insert into ${log} (run, name, sign, stored) select txid_current(), tg_argv[0], sign, stored
        from (values (-1, to_json(old)::text), (1, to_json(new)::text)) as version(sign, stored) where stored is not null;
        return null;
      end $$`);
  }
  const uncaptured = await connection.query(
    `select name, sql, g.oid is not null as renamed, has_table_privilege(c.oid, 'TRIGGER') as allowed,
       has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE') as writable
     from json_to_recordset($1::json) as t(name text, sql text)
     join (select c.oid, format('%I.%I', n.nspname, c.relname) as path
           from pg_class c join pg_namespace n on n.oid = c.relnamespace) c on c.path = t.sql
     left join pg_trigger g on tgrelid = c.oid and tgname = $2
     where tgargs is distinct from convert_to(name, 'UTF8') || decode('00', 'hex')`,
    [JSON.stringify(tables.map(({ name, sql }) => ({ name, sql }))), trigger],
  );
  const statements = uncaptured.map(({ name, sql, renamed, allowed, writable }) => {
    if (allowed) {
      return `create ${renamed ? "or replace" : ""} trigger ${trigger} after insert or update or delete on ${sql}
        for each row when (${when}) execute function ${routine}(${literal(String(name))});`;
    }
    if (!writable) return "";
    throw new EndstateError("backend_unavailable", `This role may write to ${name}, but may not watch it.`, {
      hint: `Start once as the table's owner, or grant TRIGGER on ${sql} to this role.`,
    });
  });
  await connection.exec(statements.join(""));
}

/** Gives the way to read rows of a log. */
export function logReader({ dialect }: Connection, tables: readonly SqlTable[]) {
  const byName = new Map(tables.map((table) => [table.name, table]));
  return (entry: Row): RowVersion => {
    const table = byName.get(String(entry.name));
    if (!table) throw uncapturedTable(entry.name);
    return { table, row: dialect.decode(table, entry), count: Number(entry.sign) };
  };
}
