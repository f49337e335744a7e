import { isJsonList, type Json, own } from "../base/json.ts";
import { oneAtATime } from "../base/semaphore.ts";
import { suggest } from "../base/words.ts";
import type { Row } from "../state/rows.ts";
import type { RowAccess } from "../world/db.ts";
import { Refusal } from "../world/refusal.ts";
import { InvalidRow, type Search } from "../world/search.ts";
import type { Column, Schema, SqlTable } from "./catalog.ts";
import { columnNamed, conditionOn, equality, orderOf } from "./conditions.ts";
import { type Bind, type Connection, ROW, SqlError } from "./connection.ts";
import { recoverably, run } from "./queries.ts";
import { LongNumbers, parseExactly } from "./values.ts";

export interface AccessOptions {
  /** Lets an insert give a value to a column that the database always numbers. */
  readonly overrideIdentity?: boolean;
}

/** Turns the database's no to a write into a Refusal, which a model will read. */
export function refusalOr(error: unknown): unknown {
  const declined = error instanceof SqlError && (error.fault === "constraint" || error.fault === "value");
  return declined ? new Refusal(withoutRowValues(error), { cause: error }) : error;
}

/** An error's detail quotes the row, and a trigger may have put a whole record in the message. */
export function withoutRowValues({ cause, fault, message }: SqlError): string {
  const summary = cause instanceof Error ? cause.message : message;
  return (fault === "value" ? summary.replace(/: ".*"$/s, "") : summary).replace(/\((?=[^()]*\S,\S).*\)|\{.*\}/s, "…");
}

/** Rows over a connection, in whatever transaction it is in. A refused statement leaves that transaction usable. */
export function sqlAccess(connection: Connection, schema: Schema, options: AccessOptions = {}): RowAccess {
  const { dialect } = connection;
  const { quote, insertRow } = dialect;
  const inOrder = oneAtATime();
  const longNumbers = new LongNumbers();
  const serials = new Map<string, number>();
  const attempt = (work: () => Promise<Row[]>) => inOrder(() => recoverably(connection, work));

  const tableOf = (name: string) => {
    const table = schema.sqlTables.get(name);
    if (table) return table;
    throw new InvalidRow(`The database has no table "${name}". ${suggest(name, [...schema.sqlTables.keys()])}`);
  };

  const whereClause = (table: SqlTable, where: Row | undefined, bind: Bind, search?: Search) => {
    const conditions = [
      ...fieldsOf(table, where ?? {}).map(([column, value]) => equality(dialect, column, value, bind)),
      ...(search?.conditions ?? []).map((condition) => conditionOn(dialect, table, condition, bind)),
    ];
    return conditions.length > 0 ? `where ${conditions.join(" and ")}` : "";
  };

  const read = (table: SqlTable, what: string, where: Row | undefined, search?: Search, rest = "") =>
    attempt(() =>
      run(
        connection,
        (bind) => `select ${what} from ${table.only} as ${ROW} ${whereClause(table, where, bind, search)} ${rest}`,
      ),
    ).catch((error: unknown) => {
      if (!(error instanceof SqlError && error.fault === "value" && where)) throw error;
      // No row has "abc" in a column of numbers. Whether one is above it cannot be said.
      return search?.conditions.length ? Promise.reject(refusalOr(error)) : [];
    });

  const decoded = (table: SqlTable, selected: Row) => {
    const row = dialect.decode(table, selected);
    for (const { name, kind } of table.columns) if (kind === "json") longNumbers.noteIn(own(row, name));
    return row;
  };

  const encoded = (column: Column, value: Json, bind: Bind) =>
    dialect.encode(column, value, column.kind === "json" ? (text) => bind(longNumbers.restoreIn(text)) : bind);

  const rowAfter = async (table: SqlTable, work: () => Promise<Row[]>) => {
    const [stored] = await attempt(work).catch((error: unknown) => Promise.reject(refusalOr(error)));
    return stored && decoded(table, stored);
  };

  // Only `returning` needs the alias.
  const alias = insertRow ? "" : `as ${ROW}`;
  const write = (table: SqlTable, statement: (bind: Bind) => string) =>
    rowAfter(table, () =>
      run(connection, (bind) => `${statement(bind)} ${alias && `returning ${dialect.selection(table)}`}`),
    );

  const find = async (name: string, where?: Row, search?: Search) => {
    const table = tableOf(name);
    const order = [...(search ? orderOf(dialect, table, search) : []), table.order].filter(Boolean).join(", ");
    const rest = `${order && `order by ${order}`} ${search?.limit === undefined ? "" : `limit ${search.limit}`}`;
    return (await read(table, dialect.selection(table), where, search, rest)).map((row) => decoded(table, row));
  };

  const get = async (name: string, key: string) => {
    const where = keyFields(tableOf(name), key);
    return where && (await find(name, where))[0];
  };

  const count = async (name: string, where?: Row, search?: Search) =>
    Number((await read(tableOf(name), "count(*) as n", where, search))[0]?.n ?? 0);

  const byKey = (table: SqlTable, key: string, bind: Bind) => {
    const where = keyFields(table, key);
    if (!where) throw new InvalidRow(`${key} is not a key of ${table.name}.`);
    return whereClause(table, where, bind);
  };

  return {
    searches: true,
    get,
    find,
    count,
    async insert(name, row) {
      const table = tableOf(name);
      const fields = writable(table, row);
      if (insertRow) return (await rowAfter(table, () => insertRow(connection, table, fields))) ?? row;
      const names = fields.map(([column]) => quote(column.name)).join(", ");
      const overriding = options.overrideIdentity ? dialect.overrideIdentity : "";
      const stored = await write(table, (bind) => {
        const values = fields.map(([column, value]) => encoded(column, value, bind)).join(", ");
        return `insert into ${table.sql} as ${ROW} ${names ? `(${names}) ${overriding} values (${values})` : "default values"}`;
      });
      // A trigger may have sent the row elsewhere.
      return stored ?? row;
    },
    async update(name, key, { changed, whole }) {
      const table = tableOf(name);
      const fields = writable(table, changed).filter(([column]) => !table.key.includes(column.name));
      if (fields.length === 0) return whole;
      const stored = await write(table, (bind) => {
        const set = fields.map(([column, value]) => `${quote(column.name)} = ${encoded(column, value, bind)}`);
        return `update ${table.only} ${alias} set ${set.join(", ")} ${byKey(table, key, bind)}`;
      });
      const left = stored ?? (await get(name, key));
      if (!left) throw new Refusal(`${name} has no row with the key ${key}.`);
      return left;
    },
    async delete(name, key) {
      const table = tableOf(name);
      await write(table, (bind) => `delete from ${table.only} ${alias} ${byKey(table, key, bind)}`);
    },
    async nextSerial(name) {
      const counted = serials.has(name) ? 0 : await count(name);
      const serial = (serials.get(name) ?? counted) + 1;
      serials.set(name, serial);
      return serial;
    },
  };
}

function fieldsOf(table: SqlTable, row: Row): [Column, Json][] {
  return Object.entries(row).map(([field, value]) => [columnNamed(table, field), value]);
}

function writable(table: SqlTable, row: Row): [Column, Json][] {
  return fieldsOf(table, row).filter(([column]) => column.made !== "computed");
}

/** The fields that a key's text stands for, if it can be a key of this table. */
export function keyFields({ key: fields }: SqlTable, key: string): Row | undefined {
  const values = fields.length === 1 ? [key] : /^\[".*"\]$/s.test(key) ? parseExactly(key) : undefined;
  if (!isJsonList(values) || values.length !== fields.length) return undefined;
  return Object.fromEntries(fields.map((field, at) => [field, values[at] ?? null]));
}
