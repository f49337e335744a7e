// Adds the columns and the parent rows that a task's `given` leaves out. Nothing here is random or reads the clock.

import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { isRecord, type Json, own } from "../../base/json.ts";
import { cached, groupBy } from "../../base/maps.ts";
import { type Column, columnOf, holdsNumbers, type Schema, type SqlTable } from "../../db/catalog.ts";
import { type Parent, parentsOf, targetOf } from "../../db/parents.ts";
import { sampleValue } from "../../db/sample-values.ts";
import { keyOf, pickFields, type Row } from "../../state/rows.ts";
import type { Filled, Start } from "../../world/backend.ts";
import type { RowAccess } from "../../world/db.ts";
import { whyDecisive } from "./decisive.ts";

export interface StartingRow {
  readonly table: SqlTable;
  row: Row;
  /** Its place in the table's list. A parent that was made up has none. */
  readonly at?: number;
  /** The same in every trial. */
  readonly id: string;
  /** Set once it is written. */
  stored?: Row;
}

/** The columns without which the database would refuse this as a new row. */
export function lackingIn(table: SqlTable, row: Row, schema: Schema): Column[] {
  const declared = own(schema.tables, table.name)?.row.shape;
  return table.columns.filter(({ name, nullable, default: fallback, made, setByTrigger }) => {
    if (row[name] !== undefined || nullable || fallback !== undefined || made || setByTrigger) return false;
    const field = own(declared, name);
    return !field || z.safeParse(field, undefined).data === undefined;
  });
}

const MOST_TRIES = 100;

export class Filler {
  readonly filled: Filled[] = [];
  readonly #task: Start;
  readonly #schema: Schema;
  readonly #access: RowAccess;
  readonly #rows: Map<SqlTable, StartingRow[]>;
  readonly #done = new Set<StartingRow>();
  readonly #counts = new Map<SqlTable, number>();
  readonly #indexes = new Map<string, { seen: number; rows: Map<string, StartingRow> }>();
  readonly #inDatabase = new Map<string, Promise<Row | undefined>>();
  readonly #asked = new Map<string, { row: StartingRow; why: string }>();
  #parents: StartingRow[] = [];

  constructor(task: Start, schema: Schema, access: RowAccess, listed: readonly StartingRow[]) {
    this.#task = task;
    this.#schema = schema;
    this.#access = access;
    this.#rows = groupBy(listed, ({ table }) => table);
  }

  /**
   * Completes rows that the database refuses, and gives the parents to write with them, or nothing if there was nothing
   * to add. With none refused it looks at all rows, since a deferred foreign key objects only at the commit.
   */
  async complete(refused: readonly StartingRow[]): Promise<StartingRow[] | undefined> {
    const before = this.filled.length;
    this.#parents = [];
    this.#inDatabase.clear();
    const open = (refused.length > 0 ? refused : [...this.#rows.values()].flat()).filter((one) => !this.#done.has(one));
    // A row whose parent is still to be written may be one that the parent's trigger will make.
    const waits = ({ table, row }: StartingRow) =>
      parentsOf(table, row, this.#schema).some((parent) => this.#listed(parent) && !this.#listed(parent)?.stored);
    for (const group of [open.filter((one) => !waits(one)), open]) {
      for (const one of group) await this.#complete(one);
      if (this.filled.length > before) return this.#parents;
    }
    return undefined;
  }

  /** Names every column that the task has to give itself. */
  question(): EndstateError | undefined {
    const [first] = this.#asked.values();
    if (!first) return undefined;
    const { table, at } = first.row;
    const place = this.#task.locate(at === undefined ? ["given"] : ["given", table.name, at]);
    const columns = [...this.#asked].map(([name, { why }]) => `${name} (${why})`).join("; ");
    const parents = [...this.#asked.values()].flatMap(({ row }) => (row.at === undefined ? row.table.name : []));
    const more =
      parents.length > 0
        ? ` Add a row of ${[...new Set(parents)].join(" and of ")} for that: the rows that need one will refer to it.`
        : "";
    return new EndstateError("bad_task", `${place}: \`given\` leaves out what could decide the answer: ${columns}.`, {
      hint: `Give each a value, since none is made up.${more}`,
    });
  }

  async #complete(one: StartingRow, child?: StartingRow, always: readonly string[] = []): Promise<void> {
    if (this.#done.has(one) || !isRecord(one.row)) return;
    this.#done.add(one);
    const { table, at } = one;
    const written = at === undefined ? [] : Object.keys(one.row);
    const isNew = !one.stored && (at === undefined || !(await this.#isKnown(one)));
    const lacking = isNew ? lackingIn(table, one.row, this.#schema) : [];
    const wanted = table.columns.filter(
      (column) => lacking.includes(column) || (always.includes(column.name) && one.row[column.name] === undefined),
    );
    const n = (this.#counts.get(table) ?? 0) + 1;
    this.#counts.set(table, n);
    // Its own values come first, since a row may refer to itself or be referred to by its parent.
    for (const column of [...wanted.filter((c) => !c.references), ...wanted.filter((c) => c.references)]) {
      const why = whyDecisive(this.#task, table.name, column, at !== undefined);
      if (why) this.#ask(one, column, why);
      const value = column.references
        ? await this.#reference(one, column, child)
        : await this.#sample(table, column, n);
      one.row = { ...one.row, [column.name]: value };
    }
    const added = Object.keys(one.row).filter((name) => !written.includes(name));
    if (added.length > 0) this.filled.push({ table: table.name, at, values: pickFields(one.row, added) });
    for (const parent of parentsOf(table, one.row, this.#schema)) {
      if (!(await this.#find(parent))) await this.#makeUp(parent.table, parent.where, one);
    }
  }

  #ask(row: StartingRow, { name }: Column, why: string): void {
    cached(this.#asked, `${row.table.name}.${name}`, () => ({ row, why }));
  }

  async #isKnown({ table, row }: StartingRow): Promise<boolean> {
    if (table.key.length === 0 || table.key.some((field) => row[field] === undefined)) return false;
    const where = pickFields(row, table.key);
    return this.#listed({ table, where })?.row !== row || (await this.#access.count(table.name, where)) > 0;
  }

  async #sample(table: SqlTable, column: Column, n: number): Promise<Json> {
    const { name } = column;
    const isUnique = [table.key, ...table.unique].some((key) => key.includes(name));
    // 1 suits most ranges that a CHECK allows.
    if (!isUnique) return sampleValue(table, column, holdsNumbers(column) ? 1 : n);
    for (let next = n; ; next++) {
      const value = sampleValue(table, column, next);
      if (next >= n + MOST_TRIES || !(await this.#find({ table, where: { [name]: value } }))) return value;
    }
  }

  /** Whom a row belongs to: whom its relatives belong to, the one row that there is, or a new one. */
  async #reference(one: StartingRow, column: Column, child?: StartingRow): Promise<Json> {
    const target = targetOf(column, this.#schema);
    if (!target) return null;
    const { table, field } = target;
    if (table === one.table && one.row[field] !== undefined) return one.row[field] ?? null;
    const alike = ({ columns }: SqlTable) => columns.filter(({ references }) => references === column.references);
    const taken = alike(one.table).map(({ name }) => one.row[name]);
    const isOwn = [one.table.key, ...one.table.unique].some(
      (key) => key.includes(column.name) && key.every((part) => part === column.name || one.row[part] !== undefined),
    );
    const fits = async (value: Json | undefined) =>
      value != null && !taken.includes(value) && !(isOwn && (await this.#collides(one, { [column.name]: value })));

    const parents = parentsOf(one.table, one.row, this.#schema);
    const relatives = child ? [{ table: child.table, row: child.row }] : [];
    for (const parent of parents) relatives.push({ table: parent.table, row: (await this.#find(parent)) ?? {} });
    for (const relative of relatives) {
      const shared = alike(relative.table).find(({ name }) => name === column.name);
      const value = shared && relative.row[shared.name];
      if (await fits(value)) return value ?? null;
    }

    const candidates = (this.#rows.get(table) ?? []).filter((other) => other !== one);
    const listed = candidates.filter(({ at }) => at !== undefined);
    if (listed.length > 1 && one.at !== undefined)
      this.#ask(one, column, `it could be any of the rows of ${table.name}`);
    for (const other of candidates) {
      if (!other.stored && other.row[field] === undefined) await this.#giveKey(other, field);
      const value = (other.stored ?? other.row)[field];
      if (await fits(value)) return value ?? null;
    }
    return (await this.#makeUp(table, {}, one, [field])).row[field] ?? null;
  }

  /** A listed row that has not been written yet needs its id now, if another is to refer to it. */
  async #giveKey(other: StartingRow, field: string): Promise<void> {
    const column = columnOf(other.table, field);
    if (!this.#done.has(other)) return this.#complete(other, undefined, [field]);
    if (!column) return;
    const values = { [field]: await this.#sample(other.table, column, 1) };
    other.row = { ...other.row, ...values };
    this.filled.push({ table: other.table.name, at: other.at, values });
  }

  async #collides({ table, row }: StartingRow, values: Row): Promise<boolean> {
    const whole = { ...row, ...values };
    for (const key of [table.key, ...table.unique]) {
      const applies =
        Object.keys(values).some((name) => key.includes(name)) && key.every((part) => whole[part] != null);
      if (applies && (await this.#find({ table, where: pickFields(whole, key) }))) return true;
    }
    return false;
  }

  async #makeUp(table: SqlTable, row: Row, child: StartingRow, referred: readonly string[] = []): Promise<StartingRow> {
    const rows = cached(this.#rows, table, () => []);
    const made = { table, row, id: `${table.name}\0parent ${rows.length}` };
    rows.push(made);
    await this.#complete(made, child, [...table.key, ...referred]);
    this.#parents.push(made);
    return made;
  }

  async #find(parent: Pick<Parent, "table" | "where">): Promise<Row | undefined> {
    const { table, where } = parent;
    const listed = this.#listed(parent);
    if (listed) return listed.stored ?? listed.row;
    const read = async () => (await this.#access.find(table.name, where))[0];
    return cached(this.#inDatabase, JSON.stringify([table.name, where]), read);
  }

  /** The first starting row with these values. Rows that lack one of the fields may yet get it, so they are looked at again. */
  #listed({ table, where }: Pick<Parent, "table" | "where">): StartingRow | undefined {
    const fields = Object.keys(where).sort();
    const index = cached(this.#indexes, JSON.stringify([table.name, fields]), () => ({ seen: 0, rows: new Map() }));
    const rows = this.#rows.get(table) ?? [];
    for (let at = index.seen; at < rows.length; at++) {
      const one = rows[at];
      const values = one?.stored ?? one?.row;
      if (!one || !values || fields.some((field) => values[field] === undefined)) continue;
      cached(index.rows, keyOf(values, fields), () => one);
      if (at === index.seen) index.seen++;
    }
    return index.rows.get(keyOf(where, fields));
  }
}
