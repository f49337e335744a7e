import { EndstateError, messageOf } from "../../base/errors.ts";
import { isRecord, own } from "../../base/json.ts";
import { suggest } from "../../base/words.ts";
import { type SqlAccess, sqlAccess } from "../../db/access.ts";
import { columnOf, type Schema, type SqlTable } from "../../db/catalog.ts";
import { type Connection, type Dialect, SqlError, transaction } from "../../db/connection.ts";
import { checkGiven } from "../../db/literals.ts";
import { keyOf, pickFields, type Row } from "../../state/rows.ts";
import type { Start } from "../../world/backend.ts";
import { storedRow } from "../../world/db.ts";
import { isRefusal } from "../../world/refusal.ts";
import { InvalidRow } from "../../world/search.ts";
import type { World } from "../../world/world.ts";

interface StartingRows {
  readonly rows: Readonly<Record<string, readonly unknown[] | undefined>>;
  readonly code: "bad_world" | "bad_task";
  place(table?: string, at?: number): string;
  /** What the database generated for each row the first time, so that every trial starts from the same keys. */
  readonly generated: Map<string, Row>;
}

export async function writeSeed(connection: Connection, schema: Schema, world: World): Promise<void> {
  // A seed file that brings its own ids leaves the sequences behind, and the first insert would collide.
  for (const table of schema.sqlTables.values()) await connection.dialect.advanceSequences(connection, table);
  const place = (table?: string, at = 0) => `World "${world.name}", seed${table ? ` row ${at + 1} of ${table}` : ""}`;
  await writeRows(connection, schema, { rows: world.seed, code: "bad_world", place, generated: new Map() });
}

const firstWrites = new WeakMap<Start, Promise<StartingRows>>();

export async function writeGiven(connection: Connection, schema: Schema, task: Start): Promise<void> {
  const first = firstWrites.get(task.original ?? task);
  const earlier = first && (await first.catch(() => undefined));
  if (earlier) return writeRows(connection, schema, { ...earlier, rows: task.given });
  const place = (table?: string, at = 0) => task.locate(table ? ["given", table, at] : ["given"]);
  const given: StartingRows = { rows: task.given, code: "bad_task", place, generated: new Map() };
  const writing = writeRows(connection, schema, given).then(() => given);
  firstWrites.set(task.original ?? task, writing);
  await writing;
}

export const hasGiven = (task: Start) => Object.values(task.given).some((rows) => rows.length > 0);

async function writeRows(connection: Connection, schema: Schema, starting: StartingRows): Promise<void> {
  const refuse = (place: string, cause: unknown) => {
    if (!isRefusal(cause) && !(cause instanceof InvalidRow) && !(cause instanceof SqlError)) return cause;
    const hint = "Correct the row. A new one needs each column that has no default, and the rows that it refers to.";
    return new EndstateError(starting.code, `${place}: ${messageOf(cause)}`, { hint, cause });
  };
  let waiting = Object.entries(starting.rows).flatMap(([name, rows = []]) => {
    const table = schema.sqlTables.get(name);
    if (table) return rows.map((row, at) => ({ table, row, at }));
    throw new EndstateError(starting.code, `${starting.place()}: the database has no table "${name}".`, {
      hint: suggest(name, [...schema.sqlTables.keys()]),
    });
  });
  if (waiting.length === 0) return;
  const tables = new Set(waiting.map(({ table }) => table));
  const access = sqlAccess(connection, schema, { overrideIdentity: true });
  const { dialect } = connection;

  await transaction(connection, async () => {
    // A row may come before the one that it refers to, so refused rows are tried again while any other gets in.
    while (waiting.length > 0) {
      const refused: typeof waiting = [];
      let failure: unknown;
      for (const one of waiting) {
        const { table, row, at } = one;
        const id = `${table.name}\0${at}`;
        try {
          if (!isRecord(row)) throw new InvalidRow("A row must be an object.");
          if (starting.code === "bad_task") {
            for (const column of table.columns) checkGiven(column, own(row as Row, column.name) ?? null);
          }
          const made = await writeRow(access, schema, table, row as Row, dialect, starting.generated.get(id));
          starting.generated.set(id, made);
        } catch (cause) {
          if (!isRefusal(cause)) throw refuse(starting.place(table.name, at), cause);
          failure ??= refuse(starting.place(table.name, at), cause);
          refused.push(one);
        }
      }
      for (const table of tables) await dialect.advanceSequences(connection, table);
      if (refused.length === waiting.length) throw failure;
      waiting = refused;
    }
  }).catch((cause: unknown) => Promise.reject(refuse(starting.place(), cause)));
}

function asGiven(dialect: Dialect, table: SqlTable, row: Row): Row {
  const fields = Object.entries(row).map(([name, value]) => {
    const column = columnOf(table, name);
    return [name, column ? dialect.asGiven(column, value) : value];
  });
  return Object.fromEntries(fields);
}

/** Returns the values that the database generated. */
async function writeRow(
  access: SqlAccess,
  schema: Schema,
  table: SqlTable,
  given: Row,
  dialect: Dialect,
  generated?: Row,
): Promise<Row> {
  const { name, key, columns } = table;
  const declared = own(schema.tables, name);
  const checked = (row: Row) => asGiven(dialect, table, declared ? storedRow(name, declared, row) : row);
  const id = keyOf(asGiven(dialect, table, given), key);
  const keyed = key.length > 0 && key.every((field) => given[field] !== undefined);
  const earlier = keyed ? await access.get(name, id) : undefined;
  if (earlier) {
    const whole = checked({ ...earlier, ...given });
    await access.update(name, id, { changed: pickFields(whole, Object.keys(given)), whole });
    return {};
  }
  const stored = await access.insert(name, { ...generated, ...checked(given) });
  const varying = columns.filter(({ made }) => made === "random" || made === "clock").map((column) => column.name);
  return pickFields(stored, varying);
}
