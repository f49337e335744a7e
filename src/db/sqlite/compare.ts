// The changeset is a comparison of two files, so it holds whatever way a row was written, and the agent finds nothing
// of ours in its database.
import { own } from "../../base/json.ts";
import { type Change, type Changeset, callThatWrote } from "../../state/changeset.ts";
import { INSTANT } from "../../state/instants.ts";
import { type Schema, type SqlTable, storedTables } from "../catalog.ts";
import type { Connection } from "../connection.ts";
import { compareRows, type Difference, schemaChanges } from "../difference.ts";
import { quote, transaction } from "../queries.ts";
import { readObjects, readSqliteSchema } from "./catalog.ts";
import { connectSqlite, readOnlyUri } from "./connect.ts";

/** Compares a trial's file with the one that it was copied from. */
export async function compareFiles(start: string, file: string, schema: Schema): Promise<Difference> {
  // A new connection also sees a file that the agent has replaced or removed.
  const connection = await connectSqlite(file, "create");
  const compare = async () => {
    const altered = schemaChanges(await readObjects(connection, "start"), await readObjects(connection));
    const tables = altered.length > 0 ? await readSqliteSchema(connection) : undefined;
    const before = byName(schema.sqlTables.values());
    const after = tables ? byName(tables) : before;
    const rows: Change[][] = [];
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      const alike = !altered.some(({ key }) => key === `table ${name}`);
      const side = (table: SqlTable | undefined, home: string, other: string) =>
        table && { connection, table, source: alike ? rowsNotIn(table, home, other) : `${home}.${table.sql}` };
      const sides = { before: side(before.get(name), "start", "main"), after: side(after.get(name), "main", "start") };
      rows.push(await compareRows(sides));
    }
    return { changes: [...altered, ...rows.flat()], tables };
  };
  try {
    await connection.query("attach ?1 as start", [readOnlyUri(start)]);
    return await transaction(connection, compare, ["begin"]);
  } finally {
    await connection.close();
  }
}

const byName = (tables: Iterable<SqlTable>) => new Map(storedTables(tables).map((table) => [table.name, table]));

/** Leaves it to SQLite to pass over the rows that are the same, byte for byte, in both files. */
function rowsNotIn({ sql, order, columns }: SqlTable, home: string, other: string): string {
  const listed = (alias: string) => columns.map(({ name }) => `${alias}.${quote(name)} collate binary`).join(", ");
  // Inside the subquery, bare names are those of `theirs`.
  const place = order.replace(/"(?:[^"]|"")*"|_rowid_/g, "ours.$&");
  return `${home}.${sql} as ours where not exists (select 1 from ${other}.${sql} as theirs
    where (${order}) = (${place}) and (${listed("theirs")}) is (${listed("ours")}))`;
}

/**
 * SQLite lets ISO text into a column whose times are numbers, as Prisma's and Drizzle's are, and there it neither
 * sorts nor compares as a time. Each such write by the agent's own SQL gives a change that no task can allow.
 */
export async function mistypedTimes(start: string, schema: Schema, changes: Changeset): Promise<Change[]> {
  const found: Change[] = [];
  const holdsNumbers = new Map<string, boolean>();
  let connection: Connection | undefined;
  try {
    for (const change of changes) {
      const table = schema.sqlTables.get(change.table);
      for (const { name, kind, type } of table?.columns ?? []) {
        const [before, value] = [own(change.before, name), own(change.after, name)];
        const isTime = (kind === "instant" || kind === "integer") && typeof value === "string" && INSTANT.test(value);
        if (!isTime || value === before || change.generated?.includes(name) || callThatWrote(change, name)) continue;
        const id = `${change.table}\0${name}`;
        if (!holdsNumbers.has(id)) {
          connection ??= await connectSqlite(start, "read");
          const [{ kinds } = {}] = await connection.query(
            `select group_concat(distinct typeof(${quote(name)})) as kinds from ${table?.sql} where ${quote(name)} not null`,
          );
          holdsNumbers.set(id, kinds ? !String(kinds).includes("text") : /^(big)?int/i.test(type));
        }
        if (!holdsNumbers.get(id)) continue;
        const after = { table: change.table, field: name, problem: "a time as text, where the column holds numbers" };
        found.push({ op: "insert", table: "$mistyped", key: `${change.table} ${change.key} ${name}`, after });
      }
    }
    return found;
  } finally {
    await connection?.close();
  }
}
