import type { Row } from "../state/rows.ts";
import type { Column, SqlTable } from "./catalog.ts";
import { columnNamed } from "./conditions.ts";
import { type Bind, type Connection, SqlError } from "./connection.ts";
import { bound } from "./queries.ts";

const STATEMENTS_AT_ONCE = 1000;

/** Rows that follow one another and name the same columns. */
interface Insert {
  readonly fields: string;
  readonly columns: readonly Column[];
  readonly rows: Row[];
}

/** Inserts rows in order and in few round trips, inside a transaction. If any is rejected, none stays and it gives false. */
export async function insertAll(connection: Connection, table: SqlTable, rows: readonly Row[]): Promise<boolean> {
  const { dialect } = connection;
  const statements = insertsOf(table, rows, dialect.rowsPerInsert).map(({ columns, rows }) => {
    const tuple = (row: Row, bind: Bind) =>
      `(${columns.map((column) => dialect.encode(column, row[column.name] ?? null, bind))})`;
    const into = `insert into ${table.sql} (${columns.map(({ name }) => dialect.quote(name))})`;
    return bound(
      dialect,
      (bind) => `${into} ${dialect.overrideIdentity} values ${rows.map((row) => tuple(row, bind))}`,
    );
  });
  await connection.exec("savepoint endstate_bulk");
  try {
    for (let at = 0; at < statements.length; at += STATEMENTS_AT_ONCE) {
      await connection.batch(statements.slice(at, at + STATEMENTS_AT_ONCE));
    }
    await connection.exec("release savepoint endstate_bulk");
    return true;
  } catch (error) {
    if (!(error instanceof SqlError && connection.inTransaction())) throw error;
    await connection.exec("rollback to savepoint endstate_bulk");
    return false;
  }
}

function insertsOf(table: SqlTable, rows: readonly Row[], most: number): Insert[] {
  const inserts: Insert[] = [];
  for (const row of rows) {
    const [last, fields] = [inserts.at(-1), Object.keys(row).join("\0")];
    if (last?.fields === fields && last.rows.length < most) last.rows.push(row);
    else {
      const columns = Object.keys(row).map((field) => columnNamed(table, field));
      inserts.push({ fields, columns: columns.filter(({ made }) => made !== "computed"), rows: [row] });
    }
  }
  return inserts;
}
