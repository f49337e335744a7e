import type { LiveDialect } from "../connection.ts";
import { recorder } from "./capture.ts";

export const liveSqlite: LiveDialect = {
  beginSetUp: ["begin immediate"],
  begin: "begin immediate",
  forUpdate: "",
  schemaVersion: "select schema_version as version from pragma_schema_version",
  hasTable: async (connection, name) =>
    (await connection.query("select 1 from sqlite_schema where name = ?", [name])).length > 0,

  // No table can be added during a transaction.
  markTables: async () => "",

  async recorder(pooled, tables) {
    const read = await (await recorder(pooled, tables))();
    return async (connection) => {
      // What is waiting to be sent goes first.
      await connection.batch([]);
      const versions = await read();
      await connection.exec(liveSqlite.forgetCaptured);
      return { versions };
    };
  },

  forgetCaptured: "delete from _endstate_log",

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
