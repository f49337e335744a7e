import { uncapturedTable } from "../capture.ts";
import { type LiveDialect, literal, quote } from "../connection.ts";
import { installTriggers, logReader, RUN_DEFERRED } from "./capture.ts";

const LOG = "_endstate_gate_captured";
const NEWEST_RELATION = "(select max(oid)::text from pg_class)";

// The CASE keeps pg_locks, which is slow to read, out of it while there is no new table.
const NEW_AND_WRITTEN = `select c.oid::regclass::text as name from pg_class c where c.oid > $1::oid
  and case when c.relkind = 'r' and c.relpersistence <> 't' and not c.relispartition then exists (
    select from pg_locks where relation = c.oid and pid = pg_backend_pid() and mode = 'RowExclusiveLock') end`;

export const livePostgres: LiveDialect = {
  beginSetUp: ["begin isolation level read committed; select pg_advisory_xact_lock(hashtext('endstate gate'))"],

  // The lock comes before the snapshot. The isolation level stops an update over a newer one from outside, and orders a
  // commit with the host's own serializable transactions. The limits free the lock if its holder hangs.
  beginCommit: (lockTable, first) => [
    `begin isolation level serializable; set local idle_in_transaction_session_timeout = '30s';
     set local lock_timeout = '30s'; set local endstate.capture = 'on';
     lock table ${lockTable} in exclusive mode; ${first}`,
  ],

  hasTable: async (connection, name) =>
    Boolean((await connection.query("select to_regclass($1) as oid", [name]))[0]?.oid),
  markTables: async (connection) => String((await connection.query(`select ${NEWEST_RELATION} as mark`))[0]?.mark),

  // The triggers are permanent, and do nothing outside a transaction that `beginCommit` has started.
  async installCapture(connection, tables) {
    const [found] = await connection.query("select current_schema()::text as home");
    await installTriggers(connection, tables, {
      log: `${quote(String(found?.home))}.${LOG}`,
      routine: "_endstate_gate_capture",
      trigger: "_endstate_gate",
      when: "current_setting('endstate.capture', true) = 'on'",
    });
  },

  async recorder(connection, tables, mark) {
    const versionIn = logReader(connection, tables);
    return async () => async () => {
      await connection.exec(RUN_DEFERRED);
      // Asking for the newest relation here spares most commits the check for new tables, and its round trip.
      const entries = await connection.query(
        `delete from ${LOG} where run = (select txid_current()) returning name, sign, stored, ${NEWEST_RELATION} as newest`,
      );
      const [newer] = entries[0]?.newest === mark ? [] : await connection.query(NEW_AND_WRITTEN, [mark]);
      if (newer) throw uncapturedTable(newer.name);
      return entries.map(versionIn);
    };
  },

  nextSerial: async (_, table, column) =>
    column.default ?? `nextval(pg_get_serial_sequence(${literal(table.sql)}, ${literal(column.name)}))`,
  danglingReferences: async () => 0,
};
