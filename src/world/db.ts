import type { z } from "zod";
import { isRecord, type Json, mapFields, own } from "../base/json.ts";
import type { Change, Changeset } from "../state/changeset.ts";
import { escapedJson, isMarked, JSON_NULL, withPlainNulls } from "../state/json-null.ts";
import { keyOf, keyText, type Row, rowsWhere } from "../state/rows.ts";
import { describeIssues } from "./issues.ts";
import { parseOften } from "./parse.ts";
import { Refusal } from "./refusal.ts";
import { type Filter, type FindOptions, InvalidRow, readQuery, type Search } from "./search.ts";
import { searched } from "./search-rows.ts";
import type { Table, Tables } from "./table.ts";

type Eventually<Value> = Value | Promise<Value>;

/** Reads rows. Keys are text, as `keyText` writes them; `where` holds fields that must be equal. */
export interface RowReader {
  /** Only such a reader is given a `search`. */
  readonly searches?: boolean;
  get(table: string, key: string): Eventually<Row | undefined>;
  /** In table order. */
  find(table: string, where?: Row, search?: Search): Eventually<readonly Row[]>;
  count(table: string, where?: Row, search?: Search): Eventually<number>;
}

/** All that a tool's tables need from memory, from SQL or from the gate. Writes return the row as it was stored. */
export interface RowAccess extends RowReader {
  insert(table: string, row: Row): Eventually<Row>;
  /** `changed` holds the fields to write; `whole` is the row with them laid over it. */
  update(table: string, key: string, row: { changed: Row; whole: Row }): Eventually<Row>;
  delete(table: string, key: string): Eventually<void>;
  /** A number that this table has not been given before, for a new key. */
  nextSerial(table: string): Eventually<number>;
}

/** A key: its value, or the list of its values when it has several fields. */
export type Key = string | number | readonly (string | number)[];

/** A filter on fields, or a test. Prefer fields: SQL can use an index, and the gate locks fewer rows. */
export type Where<Stored> = Filter<Stored> | ((row: Stored) => boolean);

export interface TableReader<Stored> {
  get(key: Key): Promise<Stored | undefined>;
  /** The matching rows, in table order unless `orderBy` says otherwise. */
  find(where?: Where<Stored>, options?: FindOptions<Stored>): Promise<Stored[]>;
  /** The first matching row. */
  first(where: Where<Stored>, options?: Pick<FindOptions<Stored>, "orderBy">): Promise<Stored | undefined>;
  count(where?: Where<Stored>): Promise<number>;
}

export interface TableWriter<Stored, New> extends TableReader<Stored> {
  /** Refuses the call if the key is taken. */
  insert(row: New): Promise<Stored>;
  /** Writes the given fields. Refuses the call if there is no such row. */
  update(key: Key, fields: Partial<Stored>): Promise<Stored>;
  /** Refuses the call if there is no such row. */
  delete(key: Key): Promise<void>;
}

/** A stored row of a table. */
export type RowOf<Of extends Table> = Readonly<z.output<Of["row"]>>;

type Optional<Fields, Name> = Omit<Fields, Name & string> & Partial<Pick<Fields, Name & keyof Fields>>;

/** A row to insert: fields with a default, and a key that the table can make, may be left out. */
export type NewRowOf<Of extends Table> = string extends Of["~minted"]
  ? z.input<Of["row"]>
  : Optional<z.input<Of["row"]>, Of["~minted"]>;

/** A world's tables, as a tool reads and writes them. */
export type Db<Of extends Tables = Tables> = {
  readonly [Name in keyof Of]: TableWriter<RowOf<Of[Name]>, NewRowOf<Of[Name]>>;
};

/** A world's tables, as a rule or a check reads them. */
export type ReadonlyDb<Of extends Tables = Tables> = { readonly [Name in keyof Of]: TableReader<RowOf<Of[Name]>> };

/** Changes as the user's own code is shown them, with rows like those of `db`. */
export function plainChanges(changes: Changeset, { tables }: { readonly tables: Tables }): Changeset {
  return changes.map((change) => {
    if (!own(tables, change.table)?.["~stored"]) return change;
    const [before, after] = [change.before, change.after].map((row) => row && withPlainNulls(row));
    const isSame = before === change.before && after === change.after;
    return isSame ? change : ({ ...change, ...(before && { before }), ...(after && { after }) } as Change);
  });
}

/** Validates a row and fills in its defaults. */
export function storedRow(name: string, table: Table, row: unknown): Row {
  const marked = table["~stored"] && isRecord(row) ? Object.entries(row).filter(([, value]) => isMarked(value)) : [];
  if (marked.length > 0)
    return Object.freeze({
      ...storedRow(name, table, withPlainNulls(row as Row)),
      ...(Object.fromEntries(marked) as Row),
    });
  const parsed = parseOften(table.row, row);
  if (!parsed.success) throw new InvalidRow(`Not a valid row of ${name}: ${describeIssues(parsed.error, row)}`);
  return frozenCopy(parsed.data, name) as Row;
}

/** A copy that is surely JSON. A Date would compare equal to every other Date, and so hide a wrong value. */
function frozenCopy(value: unknown, path: string): Json {
  if (isScalar(value)) return value;
  if (Array.isArray(value)) return Object.freeze(value.map((item) => frozenCopy(item ?? null, path)));
  if (!isRecord(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    throw new InvalidRow(`${path} is not a JSON value. Store dates and big numbers as text.`);
  }
  return Object.freeze(
    mapFields(value, (inner, field) =>
      inner === undefined || isScalar(inner) ? inner : frozenCopy(inner, `${path}.${field}`),
    ),
  );
}

function isScalar(value: unknown): value is null | string | number | boolean {
  return value === null || typeof value === "string" || typeof value === "number" || typeof value === "boolean";
}

type Fields = Readonly<Record<string, unknown>>;

const textOf = (key: Key) => (typeof key === "string" ? key : keyText([key].flat()));

const same = (row: Row) => row;

class Reader<Access extends RowReader> implements TableReader<Row> {
  protected readonly name: string;
  protected readonly access: Access;
  protected readonly table: Table;
  protected readonly shown: (row: Row) => Row;

  constructor(name: string, access: Access, table: Table) {
    this.name = name;
    this.access = access;
    this.table = table;
    this.shown = table["~stored"] ? withPlainNulls : same;
  }

  async get(key: Key) {
    const row = await this.access.get(this.name, textOf(key));
    return row && this.shown(row);
  }

  async find(filter?: Where<Row>, options?: FindOptions<Row>) {
    const { name, access, table } = this;
    const isTest = typeof filter === "function";
    const { where, search } = readQuery(name, table, isTest ? undefined : filter, options);
    if (!isTest && (!search || access.searches)) return (await access.find(name, where, search)).map(this.shown);
    const rows = (await access.find(name, where)).map(this.shown).filter((row) => !isTest || filter(row));
    return search ? [...searched(rows, search, table)] : rows;
  }

  async first(where: Where<Row>, options?: FindOptions<Row>) {
    return (await this.find(where, options || this.access.searches ? { ...options, limit: 1 } : undefined))[0];
  }

  async count(filter?: Where<Row>, options?: unknown) {
    if (options !== undefined) throw new InvalidRow(`A count of ${this.name} takes a filter, and no options.`);
    if (typeof filter === "function") return (await this.find(filter)).length;
    const { where, search } = readQuery(this.name, this.table, filter);
    return search && !this.access.searches
      ? (await this.find(filter)).length
      : this.access.count(this.name, where, search);
  }
}

class Writer extends Reader<RowAccess> {
  async insert(fields: Fields) {
    const row = this.#stored(await this.#withKey(fields));
    const { key } = this.table;
    // A SQL table may have no key, or leave it to the database.
    const keyed = key.length > 0 && key.every((field) => row[field] !== undefined);
    if (keyed && (await this.access.get(this.name, keyOf(row, key)))) {
      throw new Refusal(`${this.name} already has a row with the key ${keyOf(row, key)}.`);
    }
    return this.shown(await this.access.insert(this.name, row));
  }

  async update(key: Key, fields: Fields) {
    const before = await this.#existing(key);
    const ifGiven = <Value>(value: Value, field: string) => (fields[field] === undefined ? undefined : value);
    const whole = this.#stored({ ...before, ...mapFields(fields, ifGiven) });
    if (keyOf(whole, this.table.key) !== keyOf(before, this.table.key)) {
      throw new InvalidRow(`An update cannot change a key of ${this.name}. Delete the row and insert another.`);
    }
    return this.shown(await this.access.update(this.name, textOf(key), { changed: mapFields(whole, ifGiven), whole }));
  }

  async delete(key: Key) {
    await this.#existing(key);
    await this.access.delete(this.name, textOf(key));
  }

  #stored(row: Fields): Row {
    const isEscaped = this.table["~stored"] && isRecord(row) && Object.values(row).some(isMarked);
    const fields = isEscaped ? mapFields(row, (value) => (value === JSON_NULL ? value : escapedJson(value))) : row;
    return storedRow(this.name, this.table, fields);
  }

  async #existing(key: Key): Promise<Row> {
    const row = await this.get(key);
    if (!row) throw new Refusal(`${this.name} has no row with the key ${textOf(key)}.`);
    return row;
  }

  async #withKey(fields: Fields): Promise<Fields> {
    const { newKey, key: [field] = [] } = this.table;
    if (!newKey || field === undefined || fields[field] !== undefined) return fields;
    const tried = new Set<string | number>();
    for (;;) {
      const key = newKey(await this.access.nextSerial(this.name));
      if (!(await this.get(key))) return { ...fields, [field]: key };
      if (tried.has(key)) throw new InvalidRow(`newKey of ${this.name} keeps making ${key}, which is taken.`);
      tried.add(key);
    }
  }
}

/** The tables as a tool sees them. */
export function openDb(tables: Tables, access: RowAccess): Db {
  return mapFields(tables, (table, name) => new Writer(name, access, table)) as Db;
}

/** The tables as a check or a rule sees them. */
export function readDb(tables: Tables, reader: RowReader): ReadonlyDb {
  return mapFields(tables, (table, name) => new Reader(name, reader, table)) as ReadonlyDb;
}

/** A reader that makes each read of `rows` through `around`. */
export function readThrough(
  rows: RowReader,
  around: <Answer>(read: () => Eventually<Answer>) => Eventually<Answer>,
): RowReader {
  return {
    searches: rows.searches,
    get: (...query) => around(() => rows.get(...query)),
    find: (...query) => around(() => rows.find(...query)),
    count: (...query) => around(() => rows.count(...query)),
  };
}

/** A reader over rows that are already in memory. */
export function readerOver(source: {
  get(table: string, key: string): Row | undefined;
  rows(table: string): readonly Row[];
  count(table: string): number;
}): RowReader {
  return {
    get: (table, key) => source.get(table, key),
    find: (table, where) => rowsWhere(source.rows(table), where),
    count: (table, where) => (where ? rowsWhere(source.rows(table), where).length : source.count(table)),
  };
}
