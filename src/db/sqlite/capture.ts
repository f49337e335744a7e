// Temporary triggers, which only our connection has, log what it writes.
import type { Recorder } from "../capture.ts";
import type { SqlTable } from "../catalog.ts";
import { type Connection, quote } from "../connection.ts";

/** Starts to log what this connection writes, and returns the way to read the log for one transaction. */
export async function recorder(connection: Connection, stored: readonly SqlTable[]): Promise<Recorder> {
  const virtual = await connection.query("select name from pragma_table_list where type = 'virtual'");
  const tables = stored.filter((table) => !virtual.some(({ name }) => name === table.name));
  const width = Math.max(1, ...tables.map(({ columns }) => columns.length));
  const slots = (count: number) => Array.from({ length: count }, (_, at) => `endstate_${at}`).join(", ");
  const triggers = tables.flatMap((table, number) => {
    const log = (row: string, sign: number) => {
      const fields = table.columns.map(({ name }) => `${row}.${quote(name)} as ${quote(name)}`).join(", ");
      return `insert into _endstate_log (number, sign, ${slots(table.columns.length)})
        select ${number}, ${sign}, ${connection.dialect.selection(table)} from (select ${fields});`;
    };
    const bodies = { insert: log("new", 1), update: log("old", -1) + log("new", 1), delete: log("old", -1) };
    return Object.entries(bodies).map(
      ([op, body]) =>
        `create temp trigger _endstate_${op}_${number} after ${op} on main.${table.sql} begin ${body} end;`,
    );
  });
  await connection.exec(`create temp table _endstate_log (number, sign, ${slots(width)}); ${triggers.join("\n")}`);

  return async () => {
    await connection.exec("delete from _endstate_log");
    return async () =>
      (await connection.query("select * from _endstate_log order by rowid")).flatMap((logged) => {
        const table = tables[Number(logged.number)];
        return table ? { table, row: connection.dialect.decode(table, logged), count: Number(logged.sign) } : [];
      });
  };
}

/** For a connection that seldom writes. The triggers are made in the first transaction, and go if it is rolled back. */
export function lazyRecorder(connection: Connection, stored: readonly SqlTable[]): Recorder {
  let record: Recorder | undefined;
  return async () => {
    const [log] = await connection.query("select 1 from sqlite_temp_master where name = '_endstate_log'");
    if (!log || !record) record = await recorder(connection, stored);
    return record();
  };
}
