// A difference is a bag of whole rows, each counted +1 as it comes and -1 as it goes. Sums do not depend on order, so
// nested triggers, swapped keys, interleaved transactions and duplicate rows need no care of their own.
import { canonicalJson } from "../base/json.ts";
import { type Change, changeBetween, SCHEMA } from "../state/changeset.ts";
import { keyOf, type Row } from "../state/rows.ts";
import { type Connection, ROW } from "./connection.ts";
import { columnOf, type SqlTable } from "./schema.ts";

export interface Counted {
  readonly table: SqlTable;
  readonly row: Row;
  /** Positive for rows that came, negative for rows that went. */
  readonly count: number;
}

/** The most rows of one table that a changeset lists. An updated row counts twice. */
export const MOST_ROWS = 100_000;
/** Stands in for the changes of a table that has more than that. No task can allow it. */
const OVERFLOW = "$overflow";
const PAGE = 25_000;

class Bag {
  readonly #rows = new Map<string, Counted>();

  add({ table, row, count }: Counted): void {
    const id = `${table.name}\0${canonicalJson(row)}`;
    const sum = (this.#rows.get(id)?.count ?? 0) + count;
    if (sum === 0) this.#rows.delete(id);
    else this.#rows.set(id, { table, row, count: sum });
  }

  get size(): number {
    return this.#rows.size;
  }

  rows(): Counted[] {
    return [...this.#rows.values()];
  }
}

/** What a row is known by. Without a key, that is all that it holds. */
function identityOf({ key }: SqlTable, row: Row): string {
  return key.length > 0 ? keyOf(row, key) : canonicalJson(row);
}

/** Pairs the rows that went with those that came, by key. Rows that share an identity are numbered. */
export function changesOf(counted: Iterable<Counted>): Change[] {
  const groups = new Map<string, { table: string; key: string; rows: Counted[] }>();
  for (const one of counted) {
    const key = identityOf(one.table, one.row);
    const id = `${one.table.name}\0${key}`;
    const group = groups.get(id) ?? { table: one.table.name, key, rows: [] };
    groups.set(id, group);
    group.rows.push(one);
  }
  return [...groups.values()].flatMap(({ table, key, rows }) => {
    const bag = new Bag();
    for (const one of rows) bag.add(one);
    const copies = (sign: number) =>
      bag.rows().flatMap(({ row, count }) => Array.from({ length: count * sign }, () => row));
    const [went, came] = [copies(-1), copies(1)];
    return Array.from({ length: Math.max(went.length, came.length) }).flatMap(
      (_, at) => changeBetween(table, at === 0 ? key : `${key} #${at + 1}`, went[at], came[at]) ?? [],
    );
  });
}

/** The rows of one table in one state. */
interface Side {
  readonly connection: Connection;
  readonly table: SqlTable;
  /** What follows `from`. */
  readonly source: string;
}

export interface Comparison {
  readonly before?: Side;
  readonly after?: Side;
  /** Writes that `before` does not show, and that are not the agent's. */
  readonly given?: readonly Counted[];
}

/** Compares two states of a table row by row. They are read in step, so only what differs stays in memory. */
export async function compareRows({ before, after, given = [] }: Comparison): Promise<Change[]> {
  const table = (before ?? after)?.table;
  if (!table) return [];
  const bag = new Bag();
  for (const one of given) bag.add({ ...one, count: -one.count });
  const current = after && { ...after, table: asAltered(table, after.table) };
  const overflow = [{ op: "insert", table: OVERFLOW, key: table.name, after: tooMany(table.name) } as const];

  for (let offset = 0, more = true; more; offset += PAGE) {
    const [went, came] = [await pageOf(before, offset), await pageOf(current, offset)];
    for (const row of went) bag.add({ table, row, count: -1 });
    for (const row of came) bag.add({ table, row: withoutNewNulls(table, row), count: 1 });
    // Until the end, up to half of the bag may be rows whose twin is on a later page.
    if (bag.size > 2 * MOST_ROWS) return overflow;
    more = went.length === PAGE || came.length === PAGE;
  }
  const rows = bag.rows();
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
