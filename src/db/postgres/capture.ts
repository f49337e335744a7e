// A trigger on each table logs every row as it was and as it became, in the writer's own transaction.
import { EndstateError } from "../../base/errors.ts";
import type { Row } from "../../state/rows.ts";
import { type RowVersion, uncapturedTable } from "../capture.ts";
import type { SqlTable } from "../catalog.ts";
import type { Connection } from "../connection.ts";
import { literal } from "../queries.ts";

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

/** JSON reads SQL's null and its own alike, so a row that may hold the latter comes with its text. */
export const rowAsJson = (row: string) =>
  `(case when ${row}::text ~ '[(,]null[,)]' then json_build_array(${row}, ${row}::text) else to_json(${row}) end)::text`;

/** What follows a function's name. `log` is a table that starts with the columns run, name, sign and stored. */
export const captureRoutine = (log: string) => `() returns trigger language plpgsql security definer
  set search_path = pg_catalog, pg_temp ${PRINTING.join(" ")} as $$ begin
    insert into ${log} (run, name, sign, stored) select txid_current(), tg_argv[0], sign, stored
    from (values (-1, ${rowAsJson("old")}), (1, ${rowAsJson("new")})) as version(sign, stored) where stored is not null;
    return null;
  end $$`;

/** The statements that add the functions which are not there yet, and renew the triggers' where this role may. */
export async function missingRoutines(connection: Connection, routines: Readonly<Record<string, string>>, all = false) {
  const missing = await connection.query(
    `select name, p.oid is not null and not $3 as outdated
     from unnest($1::text[], $2::text[]) as wanted(name, body) left join pg_proc p on p.oid = to_regproc(name)
     where $3 or p.oid is null
       or (prorettype = 'trigger'::regtype and pg_has_role(proowner, 'usage')
         and has_schema_privilege(pronamespace, 'create') and strpos(body, prosrc) = 0)`,
    [Object.keys(routines), Object.values(routines), all],
  );
  return missing.map(
    ({ name, outdated }) => `create ${outdated ? "or replace " : ""}function ${name}${routines[String(name)]}`,
  );
}

export interface Trigger {
  readonly table: Pick<SqlTable, "name" | "sql">;
  readonly name: string;
  readonly event: string;
  readonly each?: "statement";
  readonly when: string;
  readonly routine: string;
  readonly args: readonly string[];
}

/** The statements that add the triggers which are not there yet, or have other arguments. */
export async function missingTriggers(
  connection: Connection,
  triggers: readonly Trigger[],
  orReplace = "",
  all = false,
) {
  const wanted = triggers.map(({ table, name, args }, place) => ({
    place,
    sql: table.sql,
    name,
    args: Buffer.from(`${args.join("\0")}\0`).toString("hex"),
  }));
  const missing = await connection.query(
    `select place, has_table_privilege(c.oid, 'TRIGGER') as allowed,
       has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE') as writable
     from json_to_recordset($1::json) as t(place int, sql text, name text, args text)
     join (select c.oid, format('%I.%I', n.nspname, c.relname) as path
           from pg_class c join pg_namespace n on n.oid = c.relnamespace) c on c.path = t.sql
     left join pg_trigger g on tgrelid = c.oid and tgname = t.name
     where $2 or tgargs is distinct from decode(args, 'hex') order by place`,
    [JSON.stringify(wanted), all],
  );
  return missing.flatMap(({ place, allowed, writable }) => {
    const trigger = triggers[Number(place)];
    if (!trigger || !(all || allowed || writable)) return [];
    const { table, name, event, each = "row", when, routine, args } = trigger;
    if (all || allowed) {
      return `create ${orReplace} trigger ${name} ${event} on ${table.sql}
        for each ${each} when (${when}) execute function ${routine}(${args.map(literal).join(", ")})`;
    }
    throw new EndstateError("backend_unavailable", `This role may write to ${table.name}, but may not watch it.`, {
      hint: `Start once as the table's owner, or grant TRIGGER on ${table.sql} to this role.`,
    });
  });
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
