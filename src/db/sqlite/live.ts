import { uncapturedTable } from "../capture.ts";
import type { LiveDialect } from "../connection.ts";
import { recorder } from "./capture.ts";

// SQLite does not say which tables were written, so this asks which could have been.
const NEW_AND_REACHABLE = `select name from sqlite_schema t
  where type = 'table' and name not in (select value from json_each(?))
    and (exists (select 1 from pragma_foreign_key_list(t.name)
                 where on_delete not in ('NO ACTION', 'RESTRICT') or on_update not in ('NO ACTION', 'RESTRICT'))
      or exists (select 1 from sqlite_schema where type = 'trigger' and instr(lower(sql), lower(t.name))))`;

export const liveSqlite: LiveDialect = {
  beginSetUp: ["begin immediate"],
  beginCommit: (_, first) => ["begin immediate", first],
  hasTable: async (connection, name) =>
    (await connection.query("select 1 from sqlite_schema where name = ?", [name])).length > 0,

  async markTables(connection) {
    const [found] = await connection.query(
      "select json_group_array(name) as mark from sqlite_schema where type = 'table'",
    );
    return String(found?.mark);
  },

  async installCapture() {},

  async recorder(connection, tables, mark) {
    const record = await recorder(connection, tables);
    return async () => {
      const read = await record();
      return async () => {
        const [newer] = await connection.query(NEW_AND_REACHABLE, [mark]);
        if (newer) throw uncapturedTable(newer.name);
        return read();
      };
    };
  },

  // With AUTOINCREMENT, the host's own inserts can be made to pass over an id. Otherwise, taking it is a conflict.
  async nextSerial(connection, { name, sql }, _, reserve) {
    const counting = await liveSqlite.hasTable(connection, "sqlite_sequence");
    const [used] = counting ? await connection.query("select seq from sqlite_sequence where name = ?", [name]) : [];
    const [top] = await connection.query(`select max(_rowid_) as id from ${sql}`);
    const id = await reserve(Math.max(Number(top?.id ?? 0), Number(used?.seq ?? 0)) + 1);
    if (counting) {
      await connection.query(
        `insert into sqlite_sequence select name, 0 from sqlite_schema where type = 'table' and name = ?
         and sql like '%autoincrement%' and name not in (select name from sqlite_sequence)`,
        [name],
      );
      await connection.query("update sqlite_sequence set seq = max(seq, ?) where name = ?", [id, name]);
    }
    return String(id);
  },

  async danglingReferences(connection) {
    const [found] = await connection.query(
      `select count(*) as n from sqlite_schema s, pragma_foreign_key_check(s.name)
       where s.type = 'table' and s.sql like '%deferred%'`,
    );
    return Number(found?.n);
  },
};
