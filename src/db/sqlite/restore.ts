// Makes a file hold what another does by ordinary writes, so that connections which are open to it go on working.
import type { Connection } from "../connection.ts";
import { quote, transaction } from "../queries.ts";
import { readOnlyUri } from "./connect.ts";

const objectsIn = (connection: Connection, database: string) =>
  connection.query(
    `select s.type, s.name, s.sql from ${database}.sqlite_schema s where s.sql not null and s.name not glob 'sqlite_*'
     and s.name not in (select name from pragma_table_list where schema = ?1 and type = 'shadow') order by s.rowid`,
    [database],
  );

/** The connection is left with foreign keys off, and `from` attached. */
export async function restore(connection: Connection, from: string): Promise<void> {
  await connection.exec("pragma foreign_keys = off; pragma synchronous = off");
  await connection.query("attach ?1 as start", [readOnlyUri(from)]);
  await transaction(connection, async () => {
    const [before, now] = [await objectsIn(connection, "start"), await objectsIn(connection, "main")];
    const outline = (objects: typeof now) => JSON.stringify(objects.map(({ sql }) => sql).sort());
    const isAltered = outline(before) !== outline(now);
    const ofKind = (objects: typeof now, triggers: boolean) =>
      objects.filter(({ type }) => (type === "trigger") === triggers);
    // Triggers are gone while the rows are written, or they would write rows of their own.
    for (const { type, name } of [...ofKind(now, true), ...(isAltered ? ofKind(now, false) : [])]) {
      await connection.exec(`drop ${type} if exists main.${quote(String(name))}`);
    }
    if (isAltered) {
      const tablesFirst = ofKind(before, false).sort((a, b) => Number(b.type === "table") - Number(a.type === "table"));
      for (const { sql } of tablesFirst) await connection.exec(String(sql));
    }
    // An insert may move sqlite_sequence, so that comes last. A virtual table's rows are in its shadow tables.
    const tables = await connection.query(
      `select name, wr from pragma_table_list where schema = 'start' and type in ('table', 'shadow')
       and (name not glob 'sqlite_*' or name = 'sqlite_sequence') order by name = 'sqlite_sequence'`,
    );
    for (const { name, wr } of tables) await restoreRows(connection, String(name), wr === 0);
    for (const { sql } of ofKind(before, true)) await connection.exec(String(sql));
    const [{ user_version } = {}] = await connection.query("pragma start.user_version");
    await connection.exec(`pragma main.user_version = ${Number(user_version)}`);
  });
}

async function restoreRows(connection: Connection, name: string, hasRowid: boolean): Promise<void> {
  const table = quote(name);
  const fields = await connection.query("select name, pk from pragma_table_xinfo(?1, 'start') where hidden = 0", [
    name,
  ]);
  const columns = fields.map((field) => quote(String(field.name)));
  const key = hasRowid ? ["_rowid_"] : columns.filter((_, at) => fields[at]?.pk !== 0);
  const listed = (names: readonly string[], alias: string) => names.map((column) => `${alias}.${column}`).join(", ");
  const samePlace = `(${listed(key, "theirs")}) = (${listed(key, "ours")})`;
  const exactly = (alias: string) => columns.map((one) => `${alias}.${one} collate binary, typeof(${alias}.${one})`);
  await connection.exec(
    `delete from main.${table} as ours where not exists (select 1 from start.${table} as theirs
       where ${samePlace} and (${exactly("theirs")}) is (${exactly("ours")}))`,
  );
  const written = hasRowid ? [...key, ...columns] : columns;
  await connection.exec(
    `insert into main.${table} (${written}) select ${listed(written, "theirs")} from start.${table} as theirs
     where not exists (select 1 from main.${table} as ours where ${samePlace})`,
  );
}
