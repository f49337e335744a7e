import { EndstateError } from "../../base/errors.ts";
import { own } from "../../base/json.ts";
import { sqlAccess } from "../../db/access.ts";
import type { Schema, SqlTable } from "../../db/catalog.ts";
import { type Connection, quote, ROW } from "../../db/connection.ts";
import type { Row } from "../../state/rows.ts";
import { Refusal } from "../../world/refusal.ts";
import { sqlOn } from "./sql.ts";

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

  const reserve = (least: number) => reserveSerial(connection, table.name, async () => least, least);
  const values: string[] = [];
  for (const column of columns) {
    const value =
      column.made === "serial" ? await dialect.live.nextSerial(connection, table, column, reserve) : column.default;
    values.push(`${dialect.cast(column, value ?? "NULL")} AS ${quote(column.name)}`);
  }
  const [selected = {}] = await connection.query(
    `SELECT ${dialect.selection({ ...table, columns })} FROM (SELECT ${values.join(", ")}) AS ${ROW}`,
  );
  const completed = { ...row, ...dialect.decode({ ...table, columns }, selected) };
  const lacking = table.key.find((field) => (completed[field] ?? null) === null);
  if (lacking) throw new Refusal(`A new row of ${table.name} needs a value for ${lacking}.`);
  return completed;
}
