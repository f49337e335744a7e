// The changeset is a comparison of two files, so it holds whatever way a row was written, and the agent finds nothing
// of ours in its database. Temporary triggers, which only our connection has, tell which call wrote what.

import type { TrialDatabase } from "../../sandbox/sql/sandbox.ts";
import type { Change } from "../../state/changeset.ts";
import { type Connection, quote, transaction } from "../connection.ts";
import { compareRows, schemaChanges } from "../difference.ts";
import type { Schema, SqlTable } from "../schema.ts";
import { readSqliteSchema } from "./catalog.ts";
import { connectSqlite, readOnlyUri } from "./connect.ts";

export function readObjects(connection: Connection, database = "main") {
  return connection.query(
    `select type as kind, name, sql as definition from ${database}.sqlite_schema
     where name not glob 'sqlite_*' and name not in (select name from pragma_table_list where type = 'shadow')
     order by type, name`,
  );
}

/** Compares a trial's file with the one that it was copied from. */
export async function compareFiles(
  start: string,
  file: string,
  schema: Schema,
): ReturnType<TrialDatabase["difference"]> {
  // A new connection also sees a file that the agent has replaced or removed.
  const connection = await connectSqlite(file, "create");
  const compare = async () => {
    const altered = schemaChanges(await readObjects(connection, "start"), await readObjects(connection));
    const tables = altered.length > 0 ? await readSqliteSchema(connection) : undefined;
    const before = storedTables(schema.sqlTables.values());
    const after = tables ? storedTables(tables) : before;
    const rows: Change[][] = [];
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      const alike = !altered.some(({ key }) => key === `table ${name}`);
      const side = (table: SqlTable | undefined, own: string, other: string) =>
        table && { connection, table, source: alike ? rowsNotIn(table, own, other) : `${own}.${table.sql}` };
      const sides = { before: side(before.get(name), "start", "main"), after: side(after.get(name), "main", "start") };
      rows.push(await compareRows(sides));
    }
    return { changes: [...altered, ...rows.flat()], tables };
  };
  try {
    await connection.query("attach ?1 as start", [readOnlyUri(start)]);
    return await transaction(connection, compare, "begin");
  } finally {
    await connection.close();
  }
}

function storedTables(tables: Iterable<SqlTable>): Map<string, SqlTable> {
  return new Map([...tables].filter(({ view }) => !view).map((table) => [table.name, table]));
}

/** Leaves it to SQLite to pass over the rows that are the same, byte for byte, in both files. */
function rowsNotIn({ sql, order, columns }: SqlTable, own: string, other: string): string {
  const listed = (alias: string) => columns.map(({ name }) => `${alias}.${quote(name)} collate binary`).join(", ");
  // Inside the subquery, bare names are those of `theirs`.
  const place = order.replace(/"(?:[^"]|"")*"|_rowid_/g, "ours.$&");
  return `${own}.${sql} as ours where not exists (select 1 from ${other}.${sql} as theirs
    where (${order}) = (${place}) and (${listed("theirs")}) is (${listed("ours")}))`;
}

/** Starts to log what this connection writes, and returns the way to read the log for one transaction. */
export async function recorder(connection: Connection, schema: Schema): Promise<TrialDatabase["record"]> {
  const virtual = await connection.query("select name from pragma_table_list where type = 'virtual'");
  const tables = [...storedTables(schema.sqlTables.values()).values()].filter(
    (table) => !virtual.some(({ name }) => name === table.name),
  );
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
