import { EndstateError } from "../../base/errors.ts";
import { own } from "../../base/json.ts";
import { sqlAccess } from "../../db/access.ts";
import { type Connection, quote, ROW, run } from "../../db/connection.ts";
import type { Schema, SqlTable } from "../../db/schema.ts";
import type { Row } from "../../state/rows.ts";
import { Refusal } from "../../world/refusal.ts";
import { sqlOn } from "../../db/pool.ts";

/** The number for `newKey`. If the database numbers the rows too, both draw on one series, or they would collide. */
export async function serialFor(connection: Connection, schema: Schema, name: string): Promise<number> {
  const table = schema.sqlTables.get(name);
  const serial = table?.columns.find((column) => column.made === "serial" && table.key.includes(column.name));
  if (!table || serial?.kind !== "integer") {
    return reserveSerial(connection, name, async () => (await sqlAccess(connection, schema).count(name)) + 1);
  }
  return Number((await completedRow(connection, { ...table, columns: [serial] }, {}))[serial.name]);
}

/** A number that nobody else is given. `start` says where a new series starts, and `least` where it has to be by now. */
async function reserveSerial(connection: Connection, name: string, start: () => Promise<number>, least = 0) {
  const sql = sqlOn(connection);
  const next = `CASE WHEN s.serial < ${least} THEN ${least} ELSE s.serial + 1 END`;
  const serialIn = ([row]: readonly unknown[]) => row && Number(Reflect.get(Object(row), "serial"));
  const going = await sql.query(
    `UPDATE _endstate_gate_serials AS s SET serial = ${next} WHERE name = ? RETURNING serial`,
    [name],
  );
  if (going.length > 0) return Number(serialIn(going));
  const started = await sql.query(
    `INSERT INTO _endstate_gate_serials AS s (name, serial) VALUES (?, ?)
     ON CONFLICT (name) DO UPDATE SET serial = ${next} RETURNING serial`,
    [name, await start()],
  );
  return Number(serialIn(started));
}

/** A new row as the database would complete it. Times and computed fields are left until the commit. */
export async function completedRow(connection: Connection, table: SqlTable, row: Row): Promise<Row> {
  if (table.key.length === 0) {
    throw new EndstateError("bad_world", `A tool inserts into ${table.name}, which has no key.`, {
      hint: "Give the table a primary key. The gate cannot tell a draft's rows apart without one.",
    });
  }
  const { dialect } = connection;
  const columns = table.columns.filter(
    ({ name, made }) =>
      own(row, name) === undefined && made !== "computed" && (made !== "clock" || table.key.includes(name)),
  );
  if (columns.length === 0) return row;

  const isRowid = dialect.name === "sqlite" && columns.some(({ made }) => made === "serial");
  const rowid = isRowid ? await reserveRowid(connection, table) : 0;
  const [selected = {}] = await run(connection, (bind) => {
    const values = columns.map(({ name, type, made, default: fallback }) => {
      if (dialect.name === "sqlite") return `(${made === "serial" ? rowid : (fallback ?? "NULL")}) AS ${quote(name)}`;
      const identity = () => `nextval(pg_get_serial_sequence(${bind(table.sql)}, ${bind(name)}))`;
      return `CAST(${fallback ?? (made === "serial" ? identity() : "NULL")} AS ${type}) AS ${quote(name)}`;
    });
    return `SELECT ${dialect.selection({ ...table, columns })} FROM (SELECT ${values.join(", ")}) AS ${ROW}`;
  });
  const completed = { ...row, ...dialect.decode({ ...table, columns }, selected) };
  const lacking = table.key.find((field) => (completed[field] ?? null) === null);
  if (lacking) throw new Refusal(`A new row of ${table.name} needs a value for ${lacking}.`);
  return completed;
}

/** SQLite has no sequences, so the gate keeps one, ahead of the ids that the table has given out. */
async function reserveRowid(connection: Connection, table: SqlTable): Promise<number> {
  const [counting] = await connection.query("SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_sequence'");
  const [used] = counting ? await connection.query("SELECT seq FROM sqlite_sequence WHERE name = ?", [table.name]) : [];
  const [top] = await connection.query(`SELECT max(_rowid_) AS id FROM ${table.sql}`);
  const least = Math.max(Number(top?.id ?? 0), Number(used?.seq ?? 0)) + 1;
  const id = await reserveSerial(connection, table.name, async () => least, least);
  if (counting) await keepFromHost(connection, table.name, id);
  return id;
}

/** With AUTOINCREMENT, the host's own inserts can be made to pass over an id. Otherwise, taking it is a conflict. */
async function keepFromHost(connection: Connection, table: string, id: number): Promise<void> {
  await connection.query(
    `INSERT INTO sqlite_sequence SELECT name, 0 FROM sqlite_schema WHERE type = 'table' AND name = ?
     AND sql LIKE '%autoincrement%' AND name NOT IN (SELECT name FROM sqlite_sequence)`,
    [table],
  );
  await connection.query("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", [id, table]);
}
