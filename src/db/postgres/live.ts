import { EndstateError } from "../../base/errors.ts";
import type { Rows } from "../../state/rows.ts";
import { uncapturedTable } from "../capture.ts";
import { idColumns, type SqlTable } from "../catalog.ts";
import type { BoundStatement, Connection, LiveDialect } from "../connection.ts";
import { literal, quote } from "../queries.ts";
import { captureRoutine, logReader, missingRoutines, missingTriggers, RUN_DEFERRED, type Trigger } from "./capture.ts";
import { shortName } from "./catalog.ts";
import { dblinkWrites } from "./dblink.ts";
import { withIds } from "./inserts.ts";
import { routinesIn } from "./routines.ts";
import { NAMES_SET, RESET_NAMES } from "./set-config.ts";

// The CASE keeps pg_locks, which is slow to read, out of it while there is no new table.
const NEW_AND_WRITTEN = `select c.oid::regclass::text as name from pg_class c where c.oid > $1::oid
  and case when c.relkind in ('r', 'f') and c.relpersistence <> 't' and not c.relispartition then exists (
    select from pg_locks where relation = c.oid and pid = pg_backend_pid() and mode = 'RowExclusiveLock') end`;

/** Temporary tables come and go, and are left out. */
const SCHEMA_VERSION = `with tables as (select oid from pg_class
    where oid >= 16384 and relkind in ('r', 'p', 'v', 'm', 'f') and relpersistence <> 't')
  select count(*) || ':' || sum(xmin::text::bigint) as version from (
    select xmin from pg_class where oid in (table tables)
    union all select xmin from pg_attribute where attrelid >= 16384 and attnum > 0 and attrelid in (table tables)
    union all select xmin from pg_attrdef where adrelid in (table tables)
    union all select xmin from pg_constraint where conrelid in (table tables)
    union all select xmin from pg_trigger where tgrelid in (table tables)
    union all select xmin from pg_proc where oid >= 16384
    union all select xmin from pg_enum) as written`;

/** Until the transaction ends. Behind a pooler, a session's settings would be someone else's next. */
function setLocally(settings: Readonly<Record<string, string>>): BoundStatement {
  const calls = Object.keys(settings).map((_, at) => `set_config($${2 * at + 1}, $${2 * at + 2}, true)`);
  return [`select ${calls.join(", ")}`, Object.entries(settings).flat()];
}

// The gate gives way before Postgres looks for a deadlock, so the host is not the one to be aborted.
const LIMITS = {
  lock_timeout: "500ms",
  statement_timeout: "10s",
  idle_in_transaction_session_timeout: "30s",
};

/** The message of a RAISE that has values put into it. */
const RAISE = String.raw`raise\s+(?:exception\s+)?'((?:[^']|'')*%(?:[^']|'')*)'\s*,`;

const IN_GATE = "current_setting('endstate.capture', true) = 'on'";
const TAKE = `select *, ${IN_GATE} and current_setting('session_replication_role') <> 'replica' as watched
  from _endstate_gate_take()`;

const captureOff = () =>
  new EndstateError("bad_world", "A function that a tool called has switched off the triggers that see its writes.", {
    hint: "Take RESET ALL and session_replication_role out of it. Nothing was committed.",
  });

const WRITES = "after insert or update or delete";

function triggersOn(table: SqlTable): Trigger[] {
  const on = { table, event: WRITES, when: IN_GATE, args: [table.name] };
  const pinned = { event: "before insert", args: [table.name, ...idColumns(table)] };
  const serializable = "current_setting('transaction_isolation') = 'serializable'";
  return [
    { ...on, name: "_endstate_gate", routine: "_endstate_gate_capture" },
    {
      ...on,
      name: "_endstate_gate_refuse",
      routine: "_endstate_gate_refuse",
      event: "before truncate",
      each: "statement",
    },
    { ...on, name: "_endstate_gate_order", routine: "_endstate_gate_order", when: serializable },
    ...(pinned.args.length > 1
      ? [{ ...on, ...pinned, name: "_endstate_gate_pin", routine: "_endstate_gate_pin" }]
      : []),
  ];
}

/** A foreign partition has the triggers of its table. Others are not watched, so a write to one would go unchecked. */
const FOREIGN_TABLES = `select ${shortName("c.relname")} as name, format('%I.%I', n.nspname, c.relname) as sql
  from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.relkind = 'f' and not c.relispartition order by 1`;

async function triggersFor(connection: Connection, tables: readonly SqlTable[]): Promise<Trigger[]> {
  const refusing = (await connection.query(FOREIGN_TABLES)).map(({ name, sql }) => ({
    table: { name: String(name), sql: String(sql) },
    name: "_endstate_gate_foreign",
    routine: "_endstate_gate_foreign",
    event: "before insert or update or delete",
    each: "statement" as const,
    when: IN_GATE,
    args: [String(name)],
  }));
  return [...tables.flatMap(triggersOn), ...refusing];
}

async function routines(connection: Connection, all = false): Promise<string[]> {
  const [found] = await connection.query(
    `select coalesce((select relnamespace::regnamespace::text from pg_class where oid = to_regclass('_endstate_gate_head')),
       quote_ident(current_schema())) as home, exists (${FOREIGN_TABLES}) as "hasForeign"`,
  );
  const home = String(found?.home);
  const capture = captureRoutine(`${home}._endstate_gate_captured`);
  const { _endstate_gate_foreign: _, ...withoutForeign } = routinesIn(home);
  // A role that may create nothing must not be turned away over a function that no table needs.
  const [role] = await connection.query("select has_schema_privilege($1::regnamespace, 'create') as creates", [home]);
  const wanted = all || found?.hasForeign || role?.creates ? routinesIn(home) : withoutForeign;
  return missingRoutines(connection, { _endstate_gate_capture: capture, ...wanted }, all);
}

/** A view that calls a function of the user's, or reads a partition or a parent, is left out: it may read any table. */
const BEHIND_VIEWS = `with recursive used(view, class, object) as (
    select oid, 'pg_class'::regclass::oid, oid from pg_class where oid >= 16384 and relkind in ('v', 'm')
    union select view, refclassid, refobjid from used
      join pg_class v on class = 'pg_class'::regclass and v.oid = object and v.relkind = 'v'
      join pg_rewrite r on ev_class = v.oid join pg_depend on classid = 'pg_rewrite'::regclass and objid = r.oid),
  named as (select c.oid, ${shortName("c.relname")} as name, relkind, relispartition or (relkind = 'r' and relhassubclass) as shared
    from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.oid in (select object from used))
  select v.name, coalesce(array_agg(t.name) filter (where t.relkind in ('r', 'p')), '{}') as tables
  from used join named v on v.oid = view left join named t on class = 'pg_class'::regclass and t.oid = object
  group by v.name having not bool_or(class = 'pg_proc'::regclass or t.shared is true)`;

const ROW_LOCKS = { refer: "for key share", read: "for share", write: "for no key update" };

export const livePostgres: LiveDialect = {
  beginSetUp: ["begin isolation level read committed; select pg_advisory_xact_lock(hashtext('endstate gate'))"],
  begin: "begin isolation level read committed",
  forUpdate: "for update",
  schemaVersion: SCHEMA_VERSION,

  hasTable: async (connection, name) =>
    Boolean((await connection.query("select to_regclass($1) as oid", [name]))[0]?.oid),
  markTables: async (connection) =>
    String((await connection.query("select max(oid)::text as mark from pg_class"))[0]?.mark),

  async recorder(pooled, tables, mark) {
    const versionIn = logReader(pooled, tables);
    return async (connection) => {
      const entries = await connection.query(TAKE);
      // The last row has the ids, and the newest relation, which spares most calls the check for new tables.
      const last = entries.pop();
      if (!last?.watched) throw captureOff();
      const [newer] = last.stored === mark ? [] : await connection.query(NEW_AND_WRITTEN, [mark]);
      if (newer) throw uncapturedTable(newer.name);
      const ids: Rows = JSON.parse(String(last.name || "{}"));
      return { versions: entries.map(versionIn), ids };
    };
  },

  forgetCaptured: "select count(*) from _endstate_gate_take()",

  nextSerial: async (_, table, column) =>
    column.default ?? `nextval(pg_get_serial_sequence(${literal(table.sql)}, ${literal(column.name)}))`,
  danglingReferences: async () => 0,

  server: {
    missingRoutines: routines,
    missingTriggers: async (connection, tables) =>
      (await missingTriggers(connection, await triggersFor(connection, tables), "or replace")).map(
        (statement) => `set local lock_timeout = '100ms'; ${statement}`,
      ),

    installation: async (connection, tables, all) => [
      ...(await routines(connection, all)),
      ...(await missingTriggers(connection, await triggersFor(connection, tables), "or replace", all)),
    ],
    // Their triggers go with them.
    removal: ["_endstate_gate_capture", ...Object.keys(routinesIn(""))].map(
      (name) => `drop function if exists ${name} cascade`,
    ),

    async inspect(connection, tables) {
      const [found] = await connection.query(
        `select array(select name from json_to_recordset($1::json) as t(name text, sql text)
           where not has_any_column_privilege(sql, 'UPDATE')) as unlockable,
         array(select distinct (regexp_matches(prosrc, $2, 'gi'))[1] from pg_proc where oid >= 16384) as raised,
         current_setting('default_transaction_isolation') = 'serializable' as serializable,
         exists (select from pg_constraint where condeferrable) as defers,
         current_setting('intervalstyle') = 'postgres' and current_setting('bytea_output') = 'hex'
           and current_setting('extra_float_digits')::int > 0 and current_setting('datestyle') like 'ISO%' as usual`,
        [JSON.stringify(tables.map(({ name, sql }) => ({ name, sql }))), RAISE],
      );
      const printing = { datestyle: "ISO", intervalstyle: "postgres", extra_float_digits: "3", bytea_output: "hex" };
      return {
        unlockable: new Set([found?.unlockable].flat().map(String)),
        raised: [found?.raised ?? []].flat().map((text) => String(text).replaceAll("''", "'")),
        serializable: found?.serializable === true,
        defers: found?.defers === true,
        behindViews: new Map(
          (await connection.query(BEHIND_VIEWS)).map(({ name, tables }) => [String(name), [tables].flat().map(String)]),
        ),
        dblinkWriteIn: await dblinkWrites(connection),
        printing: found?.usual ? {} : printing,
      };
    },

    limits: LIMITS,
    capturing: { ...LIMITS, "endstate.capture": "on" },
    setLocally,
    beforeCall: (ids, role) =>
      setLocally({ "endstate.pins": JSON.stringify(ids), "endstate.ids": "", ...(role !== undefined && { role }) }),
    pin: (ids) => setLocally({ "endstate.pins": JSON.stringify(ids) }),
    afterCall: (reset, defers) => [
      ...(defers ? [RUN_DEFERRED] : []),
      ...reset.map((name) => (name === NAMES_SET ? RESET_NAMES : `set local ${quote(name)} to default`)),
    ],
    betweenCalls: "set constraints all deferred",
    withIds,
    rowLock: (mode, wait) => `${ROW_LOCKS[mode]}${wait ? "" : " nowait"}`,
    lockStripes: (stripes, wait) => ["select _endstate_gate_lock($1, $2)", [stripes, wait]],
    markStripes: (stripes) => [
      `update _endstate_gate_locks set commits = commits + 1 where stripe in
         (select stripe from _endstate_gate_locks where stripe = any($1) order by stripe for no key update)`,
      [stripes],
    ],
    open: "select * from _endstate_gate_open(?)",
    append: "select * from _endstate_gate_append(?, ?, ?, ?)",
  },
};
