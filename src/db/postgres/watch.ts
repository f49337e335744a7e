// The log holds what was committed and nothing else, and reading it costs the same whatever the size of the tables.
// A table whose log may have a gap is compared row by row with an untouched copy.
import type { Change } from "../../state/changeset.ts";
import type { Row } from "../../state/rows.ts";
import { changesOf, type Recorder } from "../capture.ts";
import { type Schema, type SqlTable, storedTables } from "../catalog.ts";
import type { Connection } from "../connection.ts";
import { compareRows, type Difference, MOST_ROWS, schemaChanges } from "../difference.ts";
import { transaction } from "../queries.ts";
import { logReader, missingTriggers, PRINTING, RUN_DEFERRED, rowAsJson } from "./capture.ts";
import { readCatalogVersion, readLayouts, readObjects } from "./objects.ts";

export const LOG = "_endstate.log";
/** While this setting is on, the log lets its rows be deleted. */
export const RESETTING = "endstate.resetting";
const TRIGGER = {
  name: "_endstate_note",
  event: "after insert or update or delete",
  when: "true",
  routine: "_endstate.note",
};

/** With row security off, a policy that would hide rows from us is an error. */
const SNAPSHOT = ["begin isolation level repeatable read read only", ...PRINTING, "set row_security = off"]
  .map((statement) => statement.replace(/^set/, "set local"))
  .join(";");

// JSON is for the changeset. It reads some values alike, such as arrays with other bounds, so an undo needs the row's own text.
const logging = (row: string, sign: number, unless: string) => `if tg_op <> '${unless}' then
  insert into ${LOG} (run, name, sign, stored, relation, place, exact)
  values (txid_current(), tg_argv[0], ${sign}, ${rowAsJson(row)}, part, ${row}.ctid, ${row}::text); end if;`;

const INSTALL = `
create schema _endstate;
create table ${LOG} (
  run bigint not null, name text not null, sign int not null, stored text not null,
  relation text, place tid, exact text, position bigint generated always as identity primary key
);
create function _endstate.keep() returns trigger language plpgsql as $$ begin return null; end $$;
create trigger _endstate_keep before update or delete on ${LOG} for each row
  when (current_setting('${RESETTING}', true) is distinct from 'on') execute function _endstate.keep();
alter table ${LOG} enable always trigger _endstate_keep;
create function ${TRIGGER.routine}() returns trigger language plpgsql security definer
set search_path = pg_catalog, pg_temp ${PRINTING.join(" ")} as $$
declare part text := format('%I.%I', tg_table_schema, tg_table_name);
begin
  ${logging("old", -1, "INSERT")}
  ${logging("new", 1, "DELETE")}
  return null;
end $$;`;

// An ordinary trigger is silent when session_replication_role is replica.
const ALWAYS = `do $$ declare watched regclass; begin
  for watched in select tgrelid from pg_trigger where tgname = '_endstate_note' loop
    execute format('alter table %s enable always trigger _endstate_note', watched);
  end loop;
end $$`;

// A pooled session would keep the ids that it has cached through a reset, and give them out a second time.
const UNCACHED = `do $$ declare cached regclass; begin
  for cached in select seqrelid from pg_sequence join pg_class c on c.oid = seqrelid
    where seqcache > 1 and pg_has_role(relowner, 'usage') loop
    execute format('alter sequence %s cache 1', cached);
  end loop;
end $$`;

export interface CatalogState {
  readonly version: string;
  readonly layouts: Readonly<Record<string, string>>;
}

/** A template as it was when the log was installed. Its copies have the same catalogs, to the byte. */
export interface Watched {
  readonly schema: Schema;
  readonly tables: readonly SqlTable[];
  readonly catalog: CatalogState;
  readonly objects: readonly Row[];
}

export async function installLog(connection: Connection, schema: Schema): Promise<Watched> {
  const tables = storedTables(schema.sqlTables.values());
  await connection.exec(INSTALL);
  const triggers = tables.map((table) => ({ ...TRIGGER, table, args: [table.name] }));
  await connection.exec((await missingTriggers(connection, triggers)).join(";"));
  await connection.exec(`${ALWAYS}; ${UNCACHED}`);
  return inSnapshot(connection, async () => ({
    schema,
    tables,
    catalog: { version: await readCatalogVersion(connection), layouts: await readLayouts(connection) },
    objects: await readObjects(connection),
  }));
}

export function inSnapshot<Result>(connection: Connection, work: () => Promise<Result>): Promise<Result> {
  return transaction(connection, work, [SNAPSHOT]);
}

/** Lends a connection to a copy of the template that no one has written to. */
export type Untouched = <Result>(use: (connection: Connection) => Promise<Result>) => Promise<Result>;

/** Watches one copy from now on. What its log already holds is the task's own rows. */
export async function watch(
  connection: Connection,
  watched: Watched,
  untouched: Untouched,
): Promise<{ record: Recorder; difference(): Promise<Difference> }> {
  const { schema, tables } = watched;
  const versionIn = logReader(connection, tables);
  const readLog = async (condition: string, ...parameters: string[][]) =>
    (
      await connection.query(`select name, sign, stored from ${LOG} where ${condition} order by position`, parameters)
    ).map(versionIn);
  const lastPosition = async () =>
    Number((await connection.query(`select coalesce(max(position), 0) as last from ${LOG}`))[0]?.last);
  const start = await lastPosition();
  const given = start > 0 ? await readLog("true") : [];

  const compareWhole = (name: string, now: readonly SqlTable[]) =>
    untouched((original) => {
      const side = (on: Connection, among: readonly SqlTable[]) => {
        const table = among.find((one) => one.name === name && !one.view);
        return table && { connection: on, table, source: table.only };
      };
      const own = given.filter(({ table }) => table.name === name);
      return compareRows({ before: side(original, tables), after: side(connection, now), given: own });
    });

  const difference = async () => {
    const { altered, now, withGaps } = await inspect(connection, watched);
    const whole = new Set(withGaps);
    let logged: Change[] = [];
    if (tables.some(({ name }) => !whole.has(name))) {
      // A long log may still come to little, and a comparison finds that out without holding it all.
      const long = await connection.query(`select name from ${LOG} group by name having count(*) > ${MOST_ROWS}`);
      for (const { name } of long) whole.add(String(name));
      const names = tables.flatMap(({ name }) => (whole.has(name) ? [] : name));
      logged = changesOf(await readLog(`position > ${start} and name = any($1)`, names));
    }
    const compared: Change[][] = [];
    for (const name of whole) compared.push(await compareWhole(name, now ?? [...schema.sqlTables.values()]));
    return { changes: [...altered, ...logged, ...compared.flat()], tables: now };
  };

  return {
    async record() {
      const last = await lastPosition();
      return async () => {
        await connection.exec(RUN_DEFERRED);
        return readLog(`position > ${last} and run = txid_current()`);
      };
    },
    difference: () => inSnapshot(connection, difference),
  };
}

/** What DDL has done: the objects that it changed, the tables as they are now, and those whose log is not whole. */
export async function inspect(connection: Connection, watched: Watched) {
  const version = await readCatalogVersion(connection);
  if (version === watched.catalog.version) return { altered: [], withGaps: [], catalog: watched.catalog };
  const altered = schemaChanges(watched.objects, await readObjects(connection));
  const now = await connection.dialect.readSchema(connection);
  const layouts = await readLayouts(connection);
  const broken = (name: string) => layouts[name] !== watched.catalog.layouts[name];
  // Renaming an enum's label changes rows without writing to them.
  const all = broken(LOG) || altered.some(({ op, before }) => op === "update" && before.kind === "type");
  const names = new Set([...watched.tables, ...storedTables(now)].map(({ name }) => name));
  return { altered, now, withGaps: [...names].filter((name) => all || broken(name)), catalog: { version, layouts } };
}
