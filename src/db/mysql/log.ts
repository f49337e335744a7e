// Triggers log which rows were touched, and not what they held: that is read from the tables, beside an untouched
// copy. So the log may name too many rows, but never too few. Cascades fire no triggers, and are followed here.
import { cached } from "../../base/maps.ts";
import { type Column, columnOf, holdsNumbers, type SqlTable } from "../catalog.ts";
import type { Connection } from "../connection.ts";
import type { ForeignKey } from "./catalog.ts";
import { RESETTING } from "./definitions.ts";
import { quoteName } from "./lexicon.ts";

/** Past this many logged writes, the server compares the table faster than it finds the rows. */
const MOST_KEYS = 2000;
const MOST_COLUMNS = 6;
const EVENT = { written: 0, deleted: 1, referenceMoved: 2 };

export interface Logged {
  readonly tables: readonly SqlTable[];
  readonly foreignKeys: readonly ForeignKey[];
  /** Tables of an engine without transactions, whose writes outlast a rollback. They are compared whole. */
  readonly unlogged: readonly string[];
}

/** The names of the databases that hold the log, and the rows as they were. */
export interface Places {
  readonly log: string;
  readonly base: string;
}

/** A condition on the alias `s` that holds for every row which may differ from those of the table `other`. */
export type Scope = (other: string) => string;

/** The columns that the log knows a row by. They need not tell it from every other. */
function loggedColumns(table: SqlTable): Column[] {
  const columns = table.key.length > 0 ? table.key.flatMap((name) => columnOf(table, name) ?? []) : table.columns;
  const isExact = /^(\w*int|decimal|(var)?(char|binary)|date|datetime|enum|uuid)\b(?<!point)/;
  const usable = columns.filter(({ type, made }) => isExact.test(type) && made !== "computed");
  return table.key.length > 0 ? usable : usable.slice(0, MOST_COLUMNS);
}

/** An expression for those columns of a row, as literals with commas between them. */
function entryOf(table: SqlTable, row: string): string {
  const literals = loggedColumns(table).map((column) => {
    const value = `${row}.${quoteName(column.name)}`;
    if (column.type.includes("binary")) return `concat('x''', hex(${value}), '''')`;
    if (holdsNumbers(column) || column.type.startsWith("tinyint")) return `concat(${value})`;
    return `concat('_utf8mb4 x''', hex(convert(${value} using utf8mb4)), '''')`;
  });
  return `concat_ws(',', ${literals.map((literal) => `coalesce(${literal}, 'null')`).join(", ") || "''"})`;
}

/** An entry is `undone` once a reset is sure to cover it. One that is written meanwhile stays for the next. */
export const createLog = (log: string) => `create table ${log}.log (number int not null, event int not null,
  entry longtext character set ascii, undone bool not null) engine = InnoDB`;

export function logTriggers({ tables, foreignKeys, unlogged }: Logged, log: string): string[] {
  return tables.flatMap((table, number) => {
    if (unlogged.includes(table.name)) return [];
    const referenced = foreignKeys.flatMap((key) =>
      key.parent === table.name && key.actsOnUpdate ? key.referenced : [],
    );
    const stays = [...new Set(referenced)].map((name) => same(columnOf(table, name), "old", "new")).join(" and ");
    const entry = (row: string, event: number | string) =>
      `(${number}, ${event}, ${entryOf(table, row)}, ${RESETTING} is not null)`;
    const moved = `if(${stays || "true"}, ${EVENT.written}, ${EVENT.referenceMoved})`;
    return Object.entries({
      insert: entry("new", EVENT.written),
      update: `${entry("old", moved)}, ${entry("new", EVENT.written)}`,
      delete: entry("old", EVENT.deleted),
    }).map(
      ([op, values]) => `create trigger _endstate_${op}_${number} after ${op} on ${table.sql} for each row
        insert into ${log}.log values ${values}`,
    );
  });
}

/** Byte for byte, since a collation may ignore case, accents and trailing spaces. */
function same(column: Column | undefined, one: string, other: string): string {
  if (!column) return "false";
  const isText = ["text", "json", "other"].includes(column.kind) || /char|text/.test(column.type);
  const value = (row: string) => `${row}.${quoteName(column.name)}`;
  return [one, other].map((row) => (isText ? `cast(${value(row)} as binary)` : value(row))).join(" <=> ");
}

/** Leaves it to the server to find the rows that differ. */
export function wholeOf(table: SqlTable): Scope {
  if (table.key.length === 0) return () => "true";
  const byKey = table.key.map((name) => `o.${quoteName(name)} = s.${quoteName(name)}`);
  const conditions = [...byKey, ...table.columns.map((column) => same(column, "o", "s"))].join(" and ");
  return (other) => `not exists (select 1 from ${other} as o where ${conditions})`;
}

function among(columns: readonly string[], entries: ReadonlySet<string>): string {
  const names = columns.map((name) => `s.${quoteName(name)}`);
  if (names.length === 1 && !entries.has("null")) return `${names[0]} in (${[...entries]})`;
  const matching = (entry: string) => entry.split(",").map((literal, at) => `${names[at]} <=> ${literal}`);
  return [...entries].map((entry) => matching(entry).join(" and ")).join(" or ");
}

/** Where the tables may differ from the base, as long as there has been no DDL. */
export async function readScopes(
  connection: Connection,
  logged: Logged,
  places: Places,
): Promise<Map<SqlTable, Scope>> {
  const { tables, foreignKeys } = logged;
  const byName = new Map(tables.map((table) => [table.name, table]));
  const whole = new Set(logged.unlogged);
  const touched = new Map<string, Set<string>>();
  const touchedIn = (name: string) => cached(touched, name, () => new Set<string>());
  const [lostRows, movedKeys] = [new Set<string>(), new Set<string>()];

  const totals = await connection.query(
    `select number, count(*) as writes, max(event) as worst from ${places.log}.log group by number`,
  );
  const listed: number[] = [];
  for (const { number, writes, worst } of totals) {
    const table = tables[Number(number)];
    if (!table) continue;
    if (Number(writes) > MOST_KEYS || loggedColumns(table).length === 0) whole.add(table.name);
    else listed.push(Number(number));
    if (worst !== EVENT.written) lostRows.add(table.name);
    if (worst === EVENT.referenceMoved) movedKeys.add(table.name);
  }
  const entries = `select number, entry from ${places.log}.log where number in (${listed})`;
  for (const { number, entry } of listed.length > 0 ? await connection.query(entries) : []) {
    touchedIn(tables[Number(number)]?.name ?? "").add(String(entry));
  }

  // Any touched row of a table that lost rows may be one that went, and have taken its children with it.
  for (const name of lostRows) {
    const parent = byName.get(name);
    for (const key of foreignKeys.filter((one) => one.parent === name)) {
      const child = byName.get(key.child);
      const hasMoved = movedKeys.has(name) && key.actsOnUpdate;
      if (!parent || !child || !(key.actsOnDelete || hasMoved)) continue;
      const state = () => `${touchedIn(child.name).size} ${whole.has(child.name)} ${movedKeys.has(child.name)}`;
      const before = lostRows.has(child.name) && state();
      const referenced = loggedColumns(parent).map((column) => column.name);
      const followsKey =
        key.referenced.length === referenced.length && key.referenced.every((one) => referenced.includes(one));
      const keepsIdentity = child.key.length > 0 && loggedColumns(child).length > 0;
      if (hasMoved || whole.has(name) || !followsKey || !keepsIdentity) whole.add(child.name);
      else if (touchedIn(name).size > 0) {
        const columns = referenced.map((one) => key.columns[key.referenced.indexOf(one)] ?? "");
        const rows = await connection.query(`select ${entryOf(child, "s")} as entry
          from ${places.base}.${child.sql} as s where ${among(columns, touchedIn(name))} limit ${MOST_KEYS + 1}`);
        for (const { entry } of rows) touchedIn(child.name).add(String(entry));
        if (touchedIn(child.name).size > MOST_KEYS) whole.add(child.name);
      }
      // What the server wrote to the child's columns may cascade in its turn.
      const isReferenced = (other: ForeignKey) =>
        other.parent === child.name &&
        other.referenced.some((one) => key.columns.includes(one) && (hasMoved || !child.key.includes(one)));
      if (foreignKeys.some(isReferenced)) movedKeys.add(child.name);
      if (before === state()) continue;
      // A set visits again what is added again.
      lostRows.delete(child.name);
      lostRows.add(child.name);
    }
  }

  const scopes = new Map<SqlTable, Scope>();
  for (const table of tables) {
    const columns = loggedColumns(table).map(({ name }) => name);
    if (whole.has(table.name)) scopes.set(table, wholeOf(table));
    else if (touched.get(table.name)?.size) scopes.set(table, () => among(columns, touchedIn(table.name)));
  }
  return scopes;
}
