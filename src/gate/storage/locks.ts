// What keeps a commit's reads true until it ends. Rows are locked as the host locks them. A search has no row to lock,
// so it takes a numbered lock alone, which every commit that writes a row that it could find takes shared.

import { hash } from "node:crypto";
import { type Json, own } from "../../base/json.ts";
import { groupBy } from "../../base/maps.ts";
import { keyFields } from "../../db/access.ts";
import { type Column, columnOf, type SqlTable } from "../../db/catalog.ts";
import type { BoundStatement, RowLockMode, ServerDialect } from "../../db/connection.ts";
import { STRIPES } from "../../db/postgres/routines.ts";
import { quote } from "../../db/queries.ts";
import { type Changeset, rowId, rowOf } from "../../state/changeset.ts";
import { keyText, type Row } from "../../state/rows.ts";
import { referenceTarget } from "../../world/world.ts";
import type { Dependency } from "../reads.ts";
import type { Catalog } from "./storage.ts";

const MODES: readonly RowLockMode[] = ["refer", "read", "write"];
const EVERY_TABLE = "*";
/** A search that finds more rows than this locks none of them. */
const MOST_MATCHES = 100;

/** As the trigger `_endstate_gate_order` works it out. */
const stripeOf = (name: string) => (Number.parseInt(hash("sha256", name).slice(0, 4), 16) % STRIPES) + 1;

/** A value's text, if every spelling that the database takes as equal has that text too. */
function lockText(column: Column | undefined, value: Json | undefined): string | undefined {
  if (!column || column.nested || (typeof value !== "string" && typeof value !== "number")) return undefined;
  const text = String(value).toLowerCase();
  if (column.kind === "integer") return /^(0|-?[1-9]\d{0,17})$/.test(text) ? text : undefined;
  if (column.type === "uuid") return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text) ? text : undefined;
  const isText = column.kind === "text" && !column.type.startsWith("character(");
  return isText && /^[ -~]{0,100}$/.test(String(value)) ? text : undefined;
}

const namesOf = (table: SqlTable, row: Row) =>
  Object.entries(row).flatMap(([field, value]) => {
    const text = lockText(columnOf(table, field), value);
    return text === undefined ? [] : `${table.name}.${field}=${text}`;
  });

interface RowLock {
  readonly table: SqlTable;
  readonly where: Row;
  readonly mode: RowLockMode;
  /** `where` is a search, and not a key. */
  readonly many?: true;
  /** `where` is on this table, whose column has the keys. */
  readonly through?: { readonly table: SqlTable; readonly column: string };
}

export class Locks {
  readonly #catalog: Catalog;
  readonly #rows = new Map<string, RowLock>();
  /** True for one that is held alone. */
  readonly #stripes = new Map<number, boolean>();
  /** A serializable transaction that writes under one of these may have changed what the commit relied on. */
  readonly marks = new Set<number>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  get hasExclusive(): boolean {
    return [...this.#stripes.values()].includes(true);
  }

  /** The rows that are updated or deleted. */
  addRows(changes: Changeset): this {
    for (const { table, key, op } of changes) if (op !== "insert") this.#lockKey(table, key, "write");
    return this;
  }

  /** What makes a write wait for a search. The rows that it refers to come first, so that it does not wait holding these. */
  addWrites(changes: Changeset, parents?: RowLockMode): this {
    for (const change of changes) {
      const table = this.#catalog.schema.sqlTables.get(change.table);
      if (!table) continue;
      const names = [change.before, change.after].flatMap((row) => (row ? namesOf(table, row) : []));
      for (const stripe of [EVERY_TABLE, table.name, ...names].map(stripeOf))
        this.#stripes.set(stripe, this.#stripes.get(stripe) ?? false);
      if (parents) this.#lockParents(table, rowOf(change), parents);
    }
    return this;
  }

  addReads(reads: readonly Dependency[], changes: Changeset): this {
    const written = new Set(changes.map(rowId));
    for (const read of reads) {
      const table = this.#catalog.schema.sqlTables.get(read.table);
      if (!table || (read.kind === "get" && written.has(rowId(read)))) continue;
      const where = (read.kind === "get" ? keyFields(table, read.key) : read.where) ?? {};
      const byReference = Object.entries(where).filter(([field]) => columnOf(table, field)?.references);
      const [name = table.name] = namesOf(table, { ...Object.fromEntries(byReference), ...where });
      const names = table.view ? (this.#catalog.server?.behindViews.get(table.name) ?? [EVERY_TABLE]) : [name];
      const keys = read.decides || read.kind === "get" ? (read.found ?? []) : [];
      const mode = read.exclusive ? "write" : "read";
      const locked = keys.map((key) => this.#lockKey(table.name, key, mode));
      if (read.many && read.decides) this.#lockMatches({ table, where, mode, many: true });
      const through = this.#catalog.schema.sqlTables.get(read.through?.table ?? "");
      const isLocked =
        through && read.through
          ? this.#lockMatches({
              table,
              where: read.through.where,
              mode,
              many: true,
              through: { ...read.through, table: through },
            })
          : read.kind === "get" && locked[0];
      for (const stripe of names.map(stripeOf)) {
        if (!isLocked) this.#stripes.set(stripe, true);
        if (read.decides) this.marks.add(stripe);
      }
      if (read.decides && read.kind !== "get") this.#lockParents(table, where, "write");
    }
    return this;
  }

  /** The statements that take what `held` lacks, in the one order that every commit uses. It then counts as held. */
  take(server: ServerDialect, held: Locks, wait: boolean): { statements: BoundStatement[]; guardsReads: boolean } {
    const inOrder = [...this.#rows].sort(([a], [b]) => (a < b ? -1 : 1));
    // A search may find a row that is then locked for writing. Commits that shared it would wait for each other.
    const written = new Set(inOrder.flatMap(([, { table, mode }]) => (mode === "write" ? table : [])));
    const lacking = inOrder.flatMap(([id, wanted]) => {
      const lock: RowLock = wanted.many && written.has(wanted.table) ? { ...wanted, mode: "write" } : wanted;
      return held.#lock(lock, id) ? lock : [];
    });
    const groups = groupBy(lacking, (lock) => (lock.many ? lock : `${lock.table.name}\0${lock.mode}`));
    const stripes = [...this.#stripes]
      .filter(([stripe, alone]) => !held.#stripes.has(stripe) || (alone && !held.#stripes.get(stripe)))
      .sort(([a], [b]) => a - b);
    for (const [stripe, alone] of stripes) held.#stripes.set(stripe, alone);
    const numbers = stripes.map(([stripe, alone]) => (alone ? -stripe : stripe));
    return {
      statements: [
        ...[...groups.values()].flatMap((locks) => lockRows(locks, server, wait)),
        // The rows that refer to these may have been locked only since, and changed before that.
        ...lacking.flatMap((lock) => (lock.through ? lockRows([lock], server, false) : [])),
        ...(numbers.length > 0 ? [server.lockStripes(numbers, wait)] : []),
      ],
      guardsReads: groups.size > 0 || numbers.some((stripe) => stripe < 0),
    };
  }

  #lockKey(name: string, key: string, mode: RowLockMode): boolean {
    const table = this.#catalog.schema.sqlTables.get(name);
    const where = table && table.key.length > 0 && keyFields(table, key);
    return Boolean(where && this.#lockRow(table, where, mode));
  }

  #lockParents({ name }: SqlTable, row: Row, mode: RowLockMode): void {
    const { schema, world } = this.#catalog;
    for (const [field, target] of Object.entries(own(world.tables, name)?.references ?? {})) {
      const { table, field: column = "" } = referenceTarget(target ?? "", world.tables);
      const [parent, value] = [schema.sqlTables.get(table), own(row, field) ?? null];
      // One column of a longer key stands for many rows.
      const isUnique = parent && [parent.key, ...parent.unique].some((columns) => columns.join() === column);
      if (isUnique && lockText(columnOf(parent, column), value) !== undefined)
        this.#lockRow(parent, { [column]: value }, mode);
    }
  }

  /** Other code may lock just the row that it changes, so the rows that a search found are locked too. */
  #lockMatches(lock: RowLock): boolean {
    const { table, through } = lock;
    const searched = through?.table ?? table;
    if (!this.#isLockable(table) || !this.#isLockable(searched)) return false;
    // A value that the column cannot hold would fail the statement.
    const where = Object.fromEntries(
      Object.entries(lock.where).filter(([field, value]) => {
        const column = columnOf(searched, field);
        if (column?.labels) return column.labels.includes(String(value));
        return column?.kind === "boolean" ? typeof value === "boolean" : lockText(column, value) !== undefined;
      }),
    );
    // These sort first in their table.
    this.#lock({ ...lock, where }, `${table.name}\0\0${searched.name}.${through?.column}${JSON.stringify(where)}`);
    return Object.keys(where).length === Object.keys(lock.where).length;
  }

  #isLockable = (table: SqlTable) => !table.view && !this.#catalog.server?.unlockable.has(table.name);

  /** False for a row that cannot be locked. */
  #lockRow(table: SqlTable, where: Row, mode: RowLockMode): boolean {
    if (!this.#isLockable(table)) return false;
    this.#lock({ table, where, mode }, `${table.name}\0${Object.keys(where)}\0${keyText(Object.values(where))}`);
    return true;
  }

  /** False if it was there already, and as strong. */
  #lock(lock: RowLock, id: string): boolean {
    const known = this.#rows.get(id);
    if (known && MODES.indexOf(known.mode) >= MODES.indexOf(lock.mode)) return false;
    this.#rows.set(id, lock);
    return true;
  }
}

function lockRows(locks: readonly RowLock[], server: ServerDialect, wait: boolean): BoundStatement[] {
  const [first] = locks;
  if (!first) return [];
  const values: Json[] = [];
  const { table, mode, many, through } = first;
  const searched = through?.table ?? table;
  // A number that was searched for need not fit the column.
  const equals = ([field, value]: [string, Json]) =>
    `${quote(field)} = $${values.push(value)}${columnOf(searched, field)?.kind === "integer" ? "::bigint" : ""}`;
  const rows = locks.map(({ where }) => Object.entries(where).map(equals).join(" and ") || "true").join(" or ");
  const matches = `from ${searched.only} where ${rows}`;
  const few = many ? `and not exists (select ${matches} offset ${MOST_MATCHES})` : "";
  const locking = server.rowLock(mode, wait);
  const from = through
    ? `from ${table.only} where ${table.key.map(quote)} in (select ${quote(through.column)} ${matches} ${few})`
    : `${matches} ${few}`;
  return [[`select ${from} ${many || locks.length > 1 ? `order by ${table.order}` : ""} ${locking}`, values]];
}
