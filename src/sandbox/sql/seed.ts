import { EndstateError, messageOf } from "../../base/errors.ts";
import { isRecord, own } from "../../base/json.ts";
import { suggest } from "../../base/words.ts";
import { sqlAccess } from "../../db/access.ts";
import { insertAll } from "../../db/bulk-insert.ts";
import { columnOf, type Schema, type SqlTable } from "../../db/catalog.ts";
import { type Connection, type Dialect, SqlError } from "../../db/connection.ts";
import { checkGiven } from "../../db/literals.ts";
import { transaction } from "../../db/queries.ts";
import { keyOf, pickFields, type Row } from "../../state/rows.ts";
import type { Filled, Start } from "../../world/backend.ts";
import type { RowAccess } from "../../world/db.ts";
import { storedRow } from "../../world/db.ts";
import { isRefusal, Refusal } from "../../world/refusal.ts";
import { InvalidRow } from "../../world/search.ts";
import type { World } from "../../world/world.ts";
import { Filler, lackingIn, type StartingRow } from "./fill.ts";

const FEWEST_IN_BULK = 20;

interface StartingRows {
  readonly rows: Readonly<Record<string, readonly unknown[] | undefined>>;
  readonly code: "bad_world" | "bad_task";
  place(table?: string, at?: number): string;
  /** What the database generated for each row the first time, so that every trial starts from the same keys. */
  readonly generated: Map<string, Row>;
  /** The task whose rows these are. What they lack is filled in. */
  readonly task?: Start;
}

export async function writeSeed(connection: Connection, schema: Schema, world: World): Promise<void> {
  // A seed file that brings its own ids leaves the sequences behind, and the first insert would collide.
  for (const table of schema.sqlTables.values()) await connection.dialect.advanceSequences(connection, table);
  const place = (table?: string, at = 0) => `World "${world.name}", seed${table ? ` row ${at + 1} of ${table}` : ""}`;
  await writeRows(connection, schema, { rows: world.seed, code: "bad_world", place, generated: new Map() });
}

const firstWrites = new WeakMap<Start, Promise<StartingRows & { filled: readonly Filled[] }>>();

export async function writeGiven(connection: Connection, schema: Schema, task: Start): Promise<void> {
  const first = firstWrites.get(task.original ?? task);
  const earlier = first && (await first.catch(() => undefined));
  if (earlier) return void (await writeRows(connection, schema, { ...earlier, rows: task.given }));
  const place = (table?: string, at = 0) => task.locate(table ? ["given", table, at] : ["given"]);
  const given: StartingRows = {
    rows: task.given,
    code: "bad_task",
    place,
    generated: new Map(),
    task: task.original ?? task,
  };
  const writing = writeRows(connection, schema, given).then((filled) => ({ ...given, filled }));
  firstWrites.set(task.original ?? task, writing);
  await writing;
}

export const filledIn = async (task: Start) => (await firstWrites.get(task))?.filled ?? [];

export const hasGiven = (task: Start) => Object.values(task.given).some((rows) => rows.length > 0);

async function writeRows(connection: Connection, schema: Schema, starting: StartingRows): Promise<Filled[]> {
  const refuse = (place: string, cause: unknown) => {
    if (!isRefusal(cause) && !(cause instanceof InvalidRow) && !(cause instanceof SqlError)) return cause;
    const hint = "Correct the row. A new one needs each column that has no default, and the rows that it refers to.";
    return new EndstateError(starting.code, `${place}: ${messageOf(cause)}`, { hint, cause });
  };
  const listed = Object.entries(starting.rows).flatMap(([name, rows = []]): StartingRow[] => {
    const table = schema.sqlTables.get(name);
    if (table) return rows.map((row, at) => ({ table, row: row as Row, at, id: `${name}\0${at}` }));
    throw new EndstateError(starting.code, `${starting.place()}: the database has no table "${name}".`, {
      hint: suggest(name, [...schema.sqlTables.keys()]),
    });
  });
  if (listed.length === 0) return [];
  const access = sqlAccess(connection, schema, { overrideIdentity: true });
  const { dialect } = connection;
  const filler = starting.task && new Filler(starting.task, schema, access, listed);
  const placeOf = ({ table, at }: StartingRow) =>
    at === undefined
      ? `${starting.place()}, in the row of ${table.name} that was filled in`
      : starting.place(table.name, at);

  const write = async (one: StartingRow) => {
    const { table, row, id } = one;
    if (!isRecord(row)) throw new InvalidRow("A row must be an object.");
    if (filler) for (const column of table.columns) checkGiven(column, own(row, column.name) ?? null);
    const earlier = await existing(access, table, row, dialect);
    // An insert that is sure to fail would still use up a serial number.
    const [lacking] = filler && !earlier ? lackingIn(table, row, schema) : [];
    if (lacking) throw new Refusal(`${table.name}.${lacking.name} needs a value.`);
    one.stored = await writeRow(access, schema, table, row, dialect, earlier, starting.generated.get(id));
    const varying = table.columns.flatMap(({ name, made }) => (made === "random" || made === "clock" ? name : []));
    if (!earlier) starting.generated.set(id, pickFields(one.stored, varying));
  };

  await transaction(connection, async () => {
    // A row may come before the one that it refers to, so refused rows are tried again while any other gets in.
    for (let waiting = listed; waiting.length > 0; ) {
      const refused: StartingRow[] = [];
      let failure: unknown;
      for await (const one of filler ? waiting : notWrittenInBulk(connection, schema, waiting)) {
        await write(one).catch((cause: unknown) => {
          if (!isRefusal(cause)) throw refuse(placeOf(one), cause);
          failure ??= refuse(placeOf(one), cause);
          refused.push(one);
        });
      }
      for (const table of new Set(waiting.map((one) => one.table))) await dialect.advanceSequences(connection, table);
      // Nothing is made up while the task's own rows, or their triggers, may yet supply it.
      const isStuck = refused.length === waiting.length;
      const parents = isStuck || refused.length === 0 ? await filler?.complete(refused) : [];
      if (isStuck && !parents) throw filler?.question() ?? failure;
      waiting = [...(parents ?? []), ...refused];
    }
    const question = filler?.question();
    if (question) throw question;
  }).catch((cause: unknown) => Promise.reject(refuse(starting.place(), cause)));
  if (!filler) return [];
  const drawn = listed.flatMap(({ table, row, at, id }) => {
    const random = table.columns.flatMap(({ name, made }) =>
      made === "random" && row[name] === undefined ? name : [],
    );
    const values = pickFields(starting.generated.get(id) ?? {}, random);
    return Object.keys(values).length > 0 ? { table: table.name, at, values, drawn: true } : [];
  });
  return [...filler.filled, ...drawn];
}

/** Gives the rows in order, but for those of each table that could be written at once. */
async function* notWrittenInBulk(connection: Connection, schema: Schema, waiting: readonly StartingRow[]) {
  for (const table of new Set(waiting.map((one) => one.table))) {
    const listed = waiting.filter((one) => one.table === table);
    const rows = listed.map(({ row }) => row);
    if (rows.length < FEWEST_IN_BULK || !(await writtenInBulk(connection, schema, table, rows))) yield* listed;
  }
}

/** False wherever it takes a row at a time to lay one over another, or to say which is wrong. */
async function writtenInBulk(connection: Connection, schema: Schema, table: SqlTable, rows: readonly Row[]) {
  // An attempt that fails would use up serial numbers.
  const needed = [...table.key, ...table.columns.flatMap(({ name, made }) => (made === "serial" ? name : []))];
  if (!rows.every((row) => isRecord(row) && needed.every((field) => own(row, field) != null))) return false;
  if (table.key.length > 0 && new Set(rows.map((row) => keyOf(row, table.key))).size < rows.length) return false;
  if ((await sqlAccess(connection, schema).count(table.name)) > 0) return false;
  try {
    const checked = rows.map((row) => checkedRow(schema, table, row, connection.dialect));
    return await insertAll(connection, table, checked);
  } catch (error) {
    if (error instanceof InvalidRow || isRefusal(error)) return false;
    throw error;
  }
}

function checkedRow(schema: Schema, table: SqlTable, row: Row, dialect: Dialect): Row {
  const declared = own(schema.tables, table.name);
  return asGiven(dialect, table, declared ? storedRow(table.name, declared, row) : row);
}

function asGiven(dialect: Dialect, table: SqlTable, row: Row): Row {
  const fields = Object.entries(row).map(([name, value]) => {
    const column = columnOf(table, name);
    return [name, column ? dialect.asGiven(column, value) : value];
  });
  return Object.fromEntries(fields);
}

async function existing(access: RowAccess, table: SqlTable, given: Row, dialect: Dialect): Promise<Row | undefined> {
  const { name, key } = table;
  const keyed = key.length > 0 && key.every((field) => given[field] !== undefined);
  return keyed ? access.get(name, keyOf(asGiven(dialect, table, given), key)) : undefined;
}

/** Lays a row over the `earlier` one, or inserts it. Returns it as it is stored. */
async function writeRow(
  access: RowAccess,
  schema: Schema,
  table: SqlTable,
  given: Row,
  dialect: Dialect,
  earlier?: Row,
  generated?: Row,
): Promise<Row> {
  const { name, key } = table;
  const checked = (row: Row) => checkedRow(schema, table, row, dialect);
  if (!earlier) return access.insert(name, { ...generated, ...checked(given) });
  const whole = checked({ ...earlier, ...given });
  const id = keyOf(asGiven(dialect, table, given), key);
  return access.update(name, id, { changed: pickFields(whole, Object.keys(given)), whole });
}
