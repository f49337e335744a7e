// Finds changes by comparing two states, where no log of the writes can be had.
import { type Change, changeBetween, SCHEMA } from "../state/changeset.ts";
import type { Row } from "../state/rows.ts";
import { changesOf, Multiset, type RowVersion } from "./capture.ts";
import { columnOf, type SqlTable } from "./catalog.ts";
import { type Connection, ROW } from "./connection.ts";

/** All that any connection has committed and, if the schema may have changed, the tables as they are now. */
export interface Difference {
  readonly changes: Change[];
  readonly tables?: readonly SqlTable[];
}

/** The most rows of one table that a changeset lists. An updated row counts twice. */
export const MOST_ROWS = 100_000;
/** Stands in for the changes of a table that has more than that. No task can allow it. */
const OVERFLOW = "$overflow";
const PAGE = 25_000;

/** The rows of one table in one state. */
interface Side {
  readonly connection: Connection;
  readonly table: SqlTable;
  /** What follows `from`. */
  readonly source: string;
}

interface Sides {
  readonly before?: Side;
  readonly after?: Side;
  /** Writes that `before` does not show, and that are not the agent's. */
  readonly given?: readonly RowVersion[];
}

/** Compares two states of a table row by row. They are read in step, so only what differs stays in memory. */
export async function compareRows({ before, after, given = [] }: Sides): Promise<Change[]> {
  const table = (before ?? after)?.table;
  if (!table) return [];
  const net = new Multiset();
  for (const one of given) net.add({ ...one, count: -one.count });
  const current = after && { ...after, table: asAltered(table, after.table) };
  const overflow = [{ op: "insert", table: OVERFLOW, key: table.name, after: tooMany(table.name) } as const];

  for (let offset = 0, more = true; more; offset += PAGE) {
    const [went, came] = [await pageOf(before, offset), await pageOf(current, offset)];
    for (const row of went) net.add({ table, row, count: -1 });
    for (const row of came) net.add({ table, row: withoutNewNulls(table, row), count: 1 });
    // Until the end, up to half of the net may be rows whose twin is on a later page.
    if (net.size > 2 * MOST_ROWS) return overflow;
    more = went.length === PAGE || came.length === PAGE;
  }
  const rows = net.rows();
  return rows.reduce((sum, { count }) => sum + Math.abs(count), 0) > MOST_ROWS ? overflow : changesOf(rows);
}

function tooMany(table: string): Row {
  return { table, problem: "too many changed rows to list" };
}

async function pageOf(side: Side | undefined, offset: number): Promise<Row[]> {
  if (!side) return [];
  const { connection, table, source } = side;
  const page = `select * from ${source} order by ${table.order} limit ${PAGE} offset ${offset}`;
  const selected = await connection.query(`select ${connection.dialect.selection(table)} from (${page}) as ${ROW}`);
  return selected.map((row) => connection.dialect.decode(table, row));
}

/** A table as it is now, with what the world declares of the columns that it has kept. */
export function asAltered(original: SqlTable | undefined, now: SqlTable): SqlTable {
  if (!original) return now;
  const columns = now.columns.map((column) => {
    const known = columnOf(original, column.name);
    return known?.type === column.type ? known : column;
  });
  return { ...now, columns, key: original.key };
}

/** A new column changes no row until it holds something. */
function withoutNewNulls(original: SqlTable, row: Row): Row {
  const fields = Object.entries(row);
  const kept = fields.filter(([name, value]) => value !== null || columnOf(original, name));
  return kept.length === fields.length ? row : Object.fromEntries(kept);
}

/** Changes of tables, indexes, views and the like. Each object is a row with a `kind`, a `name` and a `definition`. */
export function schemaChanges(before: readonly Row[], after: readonly Row[]): Change[] {
  const byKey = (objects: readonly Row[]) => new Map(objects.map((row) => [`${row.kind} ${row.name}`, row]));
  const [old, current] = [byKey(before), byKey(after)];
  return [...new Set([...old.keys(), ...current.keys()])].flatMap(
    (key) => changeBetween(SCHEMA, key, old.get(key), current.get(key)) ?? [],
  );
}
