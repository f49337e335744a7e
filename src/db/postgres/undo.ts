// Puts a copy back as it was by writing the opposite of its log, so the cost follows the change and not the data.
// Those writes are logged too. Only if the whole log then comes to nothing is the undo committed.

import { z } from "zod";
import type { Json } from "../../base/json.ts";
import type { Row } from "../../state/rows.ts";
import type { SqlTable } from "../catalog.ts";
import { type BoundStatement, type Connection, isContention, SqlError } from "../connection.ts";
import { schemaChanges } from "../difference.ts";
import { literal, quote, transaction } from "../queries.ts";
import { PRINTING, RUN_DEFERRED } from "./capture.ts";
import { CATALOG_VERSION, readCatalogVersion, readLayouts, readObjects, shapeOf } from "./objects.ts";
import { prepared } from "./prepared.ts";
import { type CatalogState, LOG, RESETTING, type Untouched, type Watched } from "./watch.ts";

/** The state that a copy goes back to. */
export interface Baseline {
  readonly catalog: CatalogState;
  /** What the log holds up to here is kept. */
  readonly position: number;
  /** As JSON text. */
  readonly sequences: string;
  /** Stands for all that the log does not see. */
  readonly unlogged: string;
}

/** What a copy of one template needs in order to be undone. */
export interface UndoPlan {
  readonly watched: Watched;
  readonly readSequences: string;
  readonly readUnlogged: string;
  /** The role may turn off triggers and foreign keys for a transaction, as a superuser may. */
  readonly asReplica: boolean;
}

const PATH = `format('%I.%I', n.nspname, c.relname)`;
const RELATIONS = "pg_class c join pg_namespace n on n.oid = c.relnamespace";
const AS_REPLICA = "set local session_replication_role = replica";
const PAGE = 10_000;

/** Call it on the template, once its log is installed. */
export async function planUndo(connection: Connection, watched: Watched): Promise<UndoPlan> {
  const relations = await connection.query(
    `select ${PATH} as path, c.relname ~ '^_endstate' as ours, c.relkind = 'S' as sequence from ${RELATIONS}
     where c.oid >= 16384 and c.relpersistence <> 't' and n.nspname <> '_endstate' and case c.relkind
       when 'S' then has_sequence_privilege(c.oid, 'update') and has_sequence_privilege(c.oid, 'select')
       when 'r' then has_table_privilege(c.oid, 'select') and has_schema_privilege(n.oid, 'usage')
         and not exists (select from pg_trigger where tgrelid = c.oid and tgname = '_endstate_note') end`,
  );
  const paths = (test: (relation: Row) => unknown) => relations.filter(test).map(({ path }) => String(path));
  const sequences = paths(({ sequence }) => sequence).map(
    (path) => `union all select ${literal(path)}::regclass::oid, last_value, is_called from ${path}`,
  );
  const versionsIn = (tables: readonly string[]) =>
    tables.map((path) => `union all select xmin from ${path}`).join("\n");
  const catalogs = ["pg_largeobject_metadata", "pg_default_acl", "pg_event_trigger"];
  const unlogged = versionsIn([...catalogs, ...paths(({ sequence, ours }) => !sequence && !ours)]);
  const ofGate = versionsIn(paths(({ sequence, ours }) => !sequence && ours));
  const asReplica = await transaction(connection, () => connection.exec(AS_REPLICA)).then(
    () => true,
    () => false,
  );
  return {
    watched,
    asReplica,
    readSequences: `select coalesce(json_agg(s), '[]')::text from (
      select 0::oid as id, 0::bigint as value, true as called where false ${sequences.join("\n")}) as s`,
    readUnlogged: `select concat_ws(' ', count(*), sum(xmin::text::bigint),
      (select md5(string_agg(s::text, '' order by seqrelid)) from pg_sequence s
          join pg_class c on c.oid = seqrelid where relpersistence <> 't'),
        (select '|' || concat_ws(' ', count(*), sum(xmin::text::bigint))
          from (select null::xid as xmin ${ofGate}) as gate))
      from (select xmin from pg_db_role_setting
      where setrole = 0 and setdatabase = (select oid from pg_database where datname = current_database())
      ${unlogged}) as written`,
  };
}

/** An application may have a gate of its own. An undo cannot put that one's tables back, but they are no effect. */
export const withoutGate = (unlogged: Json | undefined) => String(unlogged).replace(/\|.*/, "");

/** Gives nothing if one of the tables that it reads has been dropped. */
export function readUnlogged(connection: Connection, plan: UndoPlan): Promise<Json | undefined> {
  return connection.query(`select (${plan.readUnlogged}) as unlogged`).then(
    ([row]) => row?.unlogged,
    (error: unknown) => (error instanceof SqlError && error.fault === "statement" ? undefined : Promise.reject(error)),
  );
}

export async function takeBaseline(connection: Connection, plan: UndoPlan, catalog: CatalogState): Promise<Baseline> {
  const [{ position, sequences, unlogged } = {}] = await connection.query(
    `select coalesce(max(position), 0) as position, (${plan.readSequences}) as sequences,
       (${plan.readUnlogged}) as unlogged from ${LOG}`,
  );
  return { catalog, position: Number(position), sequences: String(sequences), unlogged: String(unlogged) };
}

class NotUndone extends Error {}

/** Returns the baseline as it now is. Returns nothing, and leaves the rows alone, if the copy must be made anew. */
export async function undo(
  connection: Connection,
  plan: UndoPlan,
  baseline: Baseline,
  untouched: Untouched,
): Promise<Baseline | undefined> {
  for (let tries = 3; tries > 0; tries--) {
    try {
      return await undoAll(connection, plan, baseline, untouched);
    } catch (error) {
      if (connection.inTransaction()) await connection.exec("rollback");
      if (!(error instanceof NotUndone || error instanceof SqlError)) throw error;
      // An application's background job may have written at the same moment.
      if (!isContention(error)) break;
    }
  }
  return undefined;
}

// The log is read by its index however it was last analyzed, which makes plans look costly enough to compile.
const SETTINGS = [
  ...PRINTING,
  ...["row_security", "enable_seqscan", "jit"].map((name) => `set ${name} = off`),
  `set ${RESETTING} = on`,
];
const setLocally = (settings: readonly string[]) =>
  `select ${settings.map((one) => one.replace(/^set (?:local )?(\S+) = '?([^']*)'?$/, "set_config('$1', '$2', true)"))}`;
const unbound = (sql: string): BoundStatement => [sql, []];

/** Without DDL, this takes two round trips. */
async function undoAll(connection: Connection, plan: UndoPlan, baseline: Baseline, untouched: Untouched) {
  const { position } = baseline;
  const readWritten = await prepared(connection, writtenSince(position, plan.asReplica));
  const [[{ version } = {}] = [], logged] = (
    await connection.batch([
      unbound("begin isolation level repeatable read"),
      await prepared(connection, setLocally(plan.asReplica ? [...SETTINGS, AS_REPLICA] : SETTINGS)),
      await prepared(connection, CATALOG_VERSION),
      readWritten,
    ])
  ).slice(-2);
  const hadDdl = version !== baseline.catalog.version;
  const rewritten = hadDdl ? await rewrittenTables(connection, plan.watched, baseline.catalog) : [];
  for (const table of rewritten.filter(({ view }) => !view)) await logWhole(connection, table, position, untouched);

  const written = z.array(Written).parse(hadDdl ? await connection.query(...readWritten) : logged);
  const switches = written.flatMap(switchesOf);
  const writes =
    written.length === 0
      ? []
      : [
          ...switches.map(({ off }) => unbound(off)),
          opposite(written, plan),
          ...[RUN_DEFERRED, ...switches.map(({ on }) => on)].map(unbound),
        ];
  // Dividing by zero keeps the commit from running.
  const check = `with undone as (delete from ${LOG} where position > ${position} returning relation, exact, sign)
    select 1 / (not exists (select from undone group by relation, exact having sum(sign) <> 0)
      and (${plan.readUnlogged}) = ${literal(baseline.unlogged)})::int`;
  const sequences = `select count(setval(id, value, called))
    from json_to_recordset(${literal(baseline.sequences)}) as s(id oid, value bigint, called bool)`;
  const ending = [await prepared(connection, check), await prepared(connection, sequences), unbound("commit")];
  if (!hadDdl && switches.length === 0) {
    await connection.batch([...writes, ...ending]);
    return baseline;
  }
  await connection.batch(writes);
  await refresh(
    connection,
    rewritten.filter(({ view }) => view),
    untouched,
  );
  const catalog = { version: await readCatalogVersion(connection), layouts: await readLayouts(connection) };
  await connection.batch(ending);
  return { ...baseline, catalog };
}

/** The tables that were emptied or rewritten, and the views that were refreshed. Any other DDL cannot be undone. */
async function rewrittenTables(connection: Connection, { objects, schema }: Watched, before: CatalogState) {
  if (schemaChanges(objects, await readObjects(connection)).length > 0) throw new NotUndone();
  const layouts = await readLayouts(connection);
  const differing = [LOG, ...schema.sqlTables.keys()].filter((name) => layouts[name] !== before.layouts[name]);
  return differing.map((name) => {
    const table = schema.sqlTables.get(name);
    if (!table || shapeOf(layouts[name]) !== shapeOf(before.layouts[name])) throw new NotUndone();
    return table;
  });
}

/** Makes up for a gap in a table's log: every row of the baseline went, and every row that it has now came. */
async function logWhole(connection: Connection, { name, sql }: SqlTable, position: number, untouched: Untouched) {
  const into = `insert into ${LOG} (run, name, stored, relation, sign, exact, place) select 0, $1, '', $2::text`;
  const parts = await connection.query(
    `select ${PATH} as path from ${RELATIONS}
     where c.relkind = 'r' and coalesce(pg_partition_root(c.oid), c.oid) = $1::regclass`,
    [sql],
  );
  await connection.query(`delete from ${LOG} where name = $1 and position > $2`, [name, position]);
  for (const { path = null } of parts) {
    const log = (rest: string, ...values: Json[]) => connection.query(`${into}, ${rest}`, [name, path, ...values]);
    await log(`-sign, exact, null from ${LOG} where relation = $2 and position <= $3`, position);
    await log(`1, (t.*)::text, t.ctid from only ${path} t`);
    await untouched(async (original) => {
      await original.exec(`declare page cursor for select (t.*)::text as exact from only ${path} t`);
      for (let more = true; more; ) {
        const rows = (await original.query(`fetch ${PAGE} from page`)).map(({ exact }) => String(exact));
        await log("-1, exact, null from unnest($3::text[]) as exact", rows);
        more = rows.length === PAGE;
      }
    });
  }
}

// By table or partition: where the rows that came are, and the rows that went.
const writtenSince = (position: number, asReplica: boolean) => `
select name, relation, came, went, c.relforcerowsecurity as forced,
  exists (select from pg_constraint where confrelid = c.oid and confdeltype <> 'a') as cascades,
  (select coalesce(json_object_agg(tgname, tgenabled), '{}') from pg_trigger
    where tgrelid = c.oid and tgname <> '_endstate_note'
      and (tgconstraint = 0 or not tgisinternal) and tgenabled::text in ('A', '${asReplica ? "R" : "O"}')) as triggers
from (
  select name, relation, coalesce(array_agg(place::text) filter (where net > 0), '{}') as came,
    coalesce(array_agg(exact order by place) filter (where net < 0), '{}') as went
  from (select name, relation, place, exact, sum(sign) as net from ${LOG} where position > ${position} group by 1, 2, 3, 4) as rows,
    generate_series(1, abs(net))
  group by 1, 2) as written
join pg_class c on c.oid = relation::regclass order by relation`;

const Written = z.object({
  name: z.string(),
  relation: z.string(),
  came: z.array(z.string()),
  went: z.array(z.string()),
  forced: z.boolean(),
  cascades: z.boolean(),
  triggers: z.record(z.string(), z.enum(["O", "A", "R"])),
});
type Written = z.output<typeof Written>;

const FIRING = { O: "", A: "always", R: "replica" };

/** What the table's owner can turn off, so that rows are written just as they are given. */
function switchesOf({ relation, triggers, forced }: Written): { off: string; on: string }[] {
  const pairs = Object.entries(triggers).map(([name, mode]) => [
    `disable trigger ${quote(name)}`,
    `enable ${FIRING[mode]} trigger ${quote(name)}`,
  ]);
  if (forced) pairs.push(["no force row level security", "force row level security"]);
  return pairs.map(([off, on]) => ({
    off: `alter table only ${relation} ${off}`,
    on: `alter table only ${relation} ${on}`,
  }));
}

/** One statement for all tables, so that foreign keys are checked, and cascade, only once every row is back. */
function opposite(written: readonly Written[], { watched, asReplica }: UndoPlan): BoundStatement {
  const steps = written.flatMap(({ name, relation, cascades }, at) => {
    const table = watched.schema.sqlTables.get(name);
    if (!table) throw new NotUndone();
    const came = `t.ctid = any($${2 * at + 1}::text[]::tid[])`;
    const went = `unnest($${2 * at + 2}::text[]::${relation}[]) as w`;
    const columns = table.columns.filter(({ made }) => made !== "computed");
    const names = columns.map((column) => quote(column.name));
    const insert = `insert into ${relation} (${names}) overriding system value select ${names} from ${went} where`;
    // Counting a step's rows makes it run first, which frees the unique values that it held.
    const after = (step: string) => `(select count(*) from ${step}${at}) >= 0`;
    // Where deleting a row would take others with it, a row that only changed is changed back.
    const assigned = columns.filter(
      (column) => !table.key.includes(column.name) && (column.made !== "serial" || column.default),
    );
    if (asReplica || !cascades || table.key.length === 0) {
      return [
        `deleted${at} as (delete from only ${relation} t where ${came} returning 1)`,
        `inserted${at} as (${insert} ${after("deleted")})`,
      ];
    }
    const sameKey = table.key
      .map(quote)
      .map((field) => `t.${field} = w.${field}`)
      .join(" and ");
    const set = (assigned.length > 0 ? assigned : columns).map(
      (column) => `${quote(column.name)} = w.${quote(column.name)}`,
    );
    return [
      `deleted${at} as (delete from only ${relation} t where ${came} and not exists (select from ${went} where ${sameKey}) returning 1)`,
      `updated${at} as (update only ${relation} t set ${set} from ${went} where ${came} and ${sameKey} and ${after("deleted")} returning t.*)`,
      `inserted${at} as (${insert} ${after("deleted")} and ${after("updated")} and not exists (select from updated${at} t where ${sameKey}))`,
    ];
  });
  return [`with ${steps.join(",\n")} select`, written.flatMap(({ came, went }) => [came, went])];
}

/** A materialized view cannot be written to. Refreshing it puts it back, unless the template's own is out of date. */
async function refresh(connection: Connection, views: readonly SqlTable[], untouched: Untouched): Promise<void> {
  if (views.length === 0) return;
  const contents = async (on: Connection, path: Json | undefined) =>
    (await on.query(`select md5(string_agg(md5((t.*)::text), '' order by md5((t.*)::text))) as sum from ${path} t`))[0]
      ?.sum;
  await untouched(async (original) => {
    // A view is newer than those that it reads.
    const inOrder = await original.query(
      "select path, relispopulated as filled from unnest($1::text[]) path join pg_class c on c.oid = path::regclass order by c.oid",
      [views.map(({ sql }) => sql)],
    );
    for (const { path, filled } of inOrder) {
      await connection.exec(`refresh materialized view ${path} with ${filled ? "" : "no"} data`);
      if (filled && (await contents(connection, path)) !== (await contents(original, path))) throw new NotUndone();
    }
  });
}
