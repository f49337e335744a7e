// A trigger on each table logs every row as it was and as it became, in the writer's own transaction. So the log holds
// what was committed and nothing else, and reading it costs the same whatever the size of the tables. A table whose
// log may have a gap is compared row by row with an untouched copy.

import type { TrialDatabase } from "../../sandbox/sql/sandbox.ts";
import type { Change } from "../../state/changeset.ts";
import type { Row } from "../../state/rows.ts";
import { type Connection, transaction } from "../connection.ts";
import { type Counted, changesOf, compareRows, MOST_ROWS, schemaChanges } from "../difference.ts";
import type { Schema, SqlTable } from "../schema.ts";
import { OUTPUT_SETTINGS } from "./connect.ts";
import { readObjects, readSeals, readStamp } from "./objects.ts";

const LOG = "_endstate.log";

/** A row must print the same whichever session wrote it. */
const PRINTING = [...OUTPUT_SETTINGS, "set timezone = 'UTC'", "set lc_monetary = 'C'"];

/** With row security off, a policy that would hide rows from us is an error. */
const SNAPSHOT = ["begin isolation level repeatable read read only", ...PRINTING, "set row_security = off"]
  .map((statement) => statement.replace(/^set/, "set local"))
  .join(";");

const INSTALL = `
create schema _endstate;
create table ${LOG} (
  position bigint generated always as identity primary key,
  writer bigint not null default txid_current(),
  number int not null, before text, after text
);
create function _endstate.note() returns trigger language plpgsql security definer
set search_path = pg_catalog ${PRINTING.join(" ")} as $$ begin
  insert into ${LOG} (number, before, after) values (tg_argv[0]::int, to_json(old)::text, to_json(new)::text);
  return null;
end $$;
create function _endstate.keep() returns trigger language plpgsql as $$ begin return null; end $$;
create trigger _endstate_keep before update or delete on ${LOG} for each row execute function _endstate.keep();
alter table ${LOG} enable always trigger _endstate_keep;`;

// An ordinary trigger is silent when session_replication_role is replica.
const ALWAYS = `do $$ declare watched regclass; begin
  for watched in select tgrelid from pg_trigger where tgname = '_endstate_note' loop
    execute format('alter table %s enable always trigger _endstate_note', watched);
  end loop;
end $$`;

/** A template as it was when the log was installed. Its copies have the same catalogs, to the byte. */
export interface Watched {
  readonly schema: Schema;
  /** By the number that the log knows them by. */
  readonly tables: readonly SqlTable[];
  readonly stamp: string;
  readonly seals: ReadonlyMap<string, string>;
  readonly objects: readonly Row[];
}

export async function installLog(connection: Connection, schema: Schema): Promise<Watched> {
  const tables = [...schema.sqlTables.values()].filter(({ view }) => !view);
  const triggers = tables.map(
    ({ sql }, number) => `create trigger _endstate_note after insert or update or delete on ${sql}
      for each row execute function _endstate.note(${number});`,
  );
  await connection.exec([INSTALL, ...triggers, ALWAYS].join("\n"));
  return inSnapshot(connection, async () => ({
    schema,
    tables,
    stamp: await readStamp(connection),
    seals: await readSeals(connection),
    objects: await readObjects(connection),
  }));
}

export function inSnapshot<Result>(connection: Connection, work: () => Promise<Result>): Promise<Result> {
  return transaction(connection, work, SNAPSHOT);
}

/** Lends a connection to a copy of the template that no one has written to. */
export type Untouched = <Result>(use: (connection: Connection) => Promise<Result>) => Promise<Result>;

/** Watches one copy from now on. What its log already holds is the task's own rows. */
export async function watch(
  connection: Connection,
  watched: Watched,
  untouched: Untouched,
): Promise<Pick<TrialDatabase, "record" | "difference">> {
  const { schema, tables } = watched;
  const readLog = async (condition: string): Promise<Counted[]> => {
    const entries = await connection.query(`select * from ${LOG} where ${condition} order by position`);
    return entries.flatMap(({ number, before, after }) => {
      const table = tables[Number(number)];
      const counted = (stored: Row[string] | undefined, count: number) =>
        table && stored ? [{ table, row: connection.dialect.decode(table, { stored }), count }] : [];
      return [...counted(before, -1), ...counted(after, 1)];
    });
  };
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
    const { altered, now, unsealed } = await inspect(connection, watched);
    const whole = new Set(unsealed);
    let logged: Change[] = [];
    if (tables.some(({ name }) => !whole.has(name))) {
      // A long log may still come to little, and a comparison finds that out without holding it all.
      const crowded = await connection.query(
        `select number from ${LOG} group by number having count(before) + count(after) > ${MOST_ROWS}`,
      );
      for (const { number } of crowded) whole.add(tables[Number(number)]?.name ?? "");
      const numbers = tables.flatMap(({ name }, number) => (whole.has(name) ? [] : number));
      logged = changesOf(await readLog(`position > ${start} and number = any('{${numbers.join()}}')`));
    }
    const compared: Change[][] = [];
    for (const name of whole) compared.push(await compareWhole(name, now ?? [...schema.sqlTables.values()]));
    return { changes: [...altered, ...logged, ...compared.flat()], tables: now };
  };

  return {
    async record() {
      const last = await lastPosition();
      return async () => {
        // Deferred triggers may write too.
        await connection.exec("set constraints all immediate");
        return readLog(`position > ${last} and writer = txid_current()`);
      };
    },
    difference: () => inSnapshot(connection, difference),
  };
}

/** What DDL has done: the objects that it changed, the tables as they are now, and those whose log is not whole. */
async function inspect(connection: Connection, watched: Watched) {
  if ((await readStamp(connection)) === watched.stamp) return { altered: [], unsealed: [] };
  const altered = schemaChanges(watched.objects, await readObjects(connection));
  const now = await connection.dialect.readSchema(connection);
  const seals = await readSeals(connection);
  const broken = (name: string) => seals.get(name) !== watched.seals.get(name);
  // Renaming an enum's label changes rows without writing to them.
  const all = broken(LOG) || altered.some(({ op, before }) => op === "update" && before.kind === "type");
  const names = new Set([...watched.tables, ...now.filter(({ view }) => !view)].map(({ name }) => name));
  return { altered, now, unsealed: [...names].filter((name) => all || broken(name)) };
}
