// Finds a small task that works on the user's own schema: change one field of one row, and leave its neighbour alone.
import { EndstateError } from "../../base/errors.ts";
import { type Json, type JsonObject, sameJson } from "../../base/json.ts";
import { sqlAccess } from "../../db/access.ts";
import type { Column, Schema, SqlTable } from "../../db/catalog.ts";
import { connect } from "../../db/connect.ts";
import { type Connection, ROW, SqlError } from "../../db/connection.ts";
import { sampleValue } from "../../db/sample-values.ts";
import { discoverSchema } from "../../db/schema.ts";
import { withSandbox } from "../../episode/prepare.ts";
import type { Changeset } from "../../state/changeset.ts";
import { changedFields, keyOf, type Row, type Rows } from "../../state/rows.ts";
import { readTask } from "../../task/task-syntax.ts";
import type { Sandbox } from "../../world/backend.ts";
import { isRefusal } from "../../world/refusal.ts";
import type { World } from "../../world/world.ts";
import { sampleRows } from "./sample-rows.ts";

export interface FirstTask {
  readonly table: string;
  readonly keyField: string;
  readonly field: string;
  readonly value: Json;
  /** The keys of the row to change, and of the one to leave alone. */
  readonly right: Json;
  readonly wrong: Json;
  readonly given: Rows;
  /** Makes the change, given the value and then the key. */
  readonly sql: string;
  /** What the schema's triggers do besides. */
  readonly allow: readonly JsonObject[];
}

const MOST_TRIES = 12;
const BOOKKEEPING = /migration|schema_(history|version)|alembic|goose|changelog|^django_|^ar_internal/i;
const STATE = /^(status|state|stage)$/i;
const PRIVATE = /password|secret|token|hash|salt/i;

export const readCatalog = (world: World) => onCopy(world, {}, (connection) => discoverSchema(connection));

/** Tries the likeliest fields on copies of the database, with made-up rows and then with rows that are there. */
export async function findFirstTask(world: World, catalog: Schema): Promise<FirstTask | undefined> {
  const candidates = [...catalog.sqlTables.values()]
    .filter(({ name, key, view }) => !view && key.length === 1 && !BOOKKEEPING.test(name))
    .flatMap((table) => table.columns.map((column) => ({ table, column, appeal: appealOf(table, column) })))
    .filter(({ appeal }) => appeal > 0)
    .sort((a, b) => b.appeal - a.appeal)
    .filter(({ table }, at, all) => all.slice(0, at).filter((other) => other.table === table).length < 2)
    .slice(0, MOST_TRIES);

  for (const madeUp of [true, false]) {
    for (const { table, column } of candidates) {
      const given = madeUp ? sampleRows(catalog, table, [column.name]) : {};
      const task = await tryOut(world, catalog, table, column, given).catch((error: unknown) => {
        const badRows = error instanceof EndstateError && error.code === "bad_task";
        if (badRows || isRefusal(error) || error instanceof SqlError) return undefined;
        throw error;
      });
      if (task) return task;
    }
  }
  return undefined;
}

function appealOf(table: SqlTable, column: Column): number {
  const { name, kind, made, references, nested, setByTrigger, type } = column;
  if (table.key.includes(name) || made || references || nested || setByTrigger || PRIVATE.test(name)) return 0;
  if (!["text", "integer", "boolean"].includes(kind) || /uuid/i.test(type)) return 0;
  const isState = STATE.test(name);
  return 1 + Number(kind === "text") + 2 * Number((column.labels?.length ?? 0) > 1) + 4 * Number(isState);
}

function tryOut(world: World, catalog: Schema, table: SqlTable, column: Column, given: Rows) {
  return onCopy(world, given, async (connection, sandbox): Promise<FirstTask | undefined> => {
    const access = sqlAccess(connection, catalog);
    const [right, wrong] = given[table.name] ?? (await firstRows(connection, table));
    const [keyField = "", field] = [table.key[0], column.name];
    if (!right || !wrong) return undefined;
    const isState = column.kind === "text" && STATE.test(field);
    const choices = column.labels ?? [];
    const others = [...(isState ? ["cancelled"] : []), sampleValue(table, column, 3), true];
    const isNew = (value: Json) => !sameJson(value, right[field]) && !sameJson(value, wrong[field]);
    const value = (choices.length > 0 ? choices : others).find(isNew);
    if (value === undefined) return undefined;

    const key = keyOf(right, table.key);
    await access.update(table.name, key, { changed: { [field]: value }, whole: right });
    const changes = await sandbox.changes();
    const own = changes.find((change) => change.table === table.name && change.key === key);
    if (own?.op !== "update" || !sameJson(own.after[field], value)) return undefined;

    const alongside = changedFields(own.before, own.after).filter(
      (name) => name !== field && !own.generated?.includes(name),
    );
    const anyValues = Object.fromEntries(alongside.map((name) => [name, { any: true }]));
    const allow = [
      ...(alongside.length > 0 ? [{ update: table.name, key, with: anyValues }] : []),
      ...allowances(changes.filter((change) => change !== own)),
    ];
    const keys = { right: right[keyField] ?? null, wrong: wrong[keyField] ?? null };
    const { dialect } = connection;
    const equals = (name: string, position: number) => `${dialect.quote(name)} = ${dialect.parameter(position)}`;
    const sql = `update ${table.sql} set ${equals(field, 1)} where ${equals(keyField, 2)}`;
    return { table: table.name, keyField, field, value, ...keys, given, sql, allow };
  });
}

function allowances(changes: Changeset): JsonObject[] {
  return [...new Map(changes.map(({ op, table }) => [`${op} ${table}`, { [op]: table }])).values()];
}

async function firstRows(connection: Connection, table: SqlTable): Promise<Row[]> {
  const { dialect } = connection;
  const selected = await connection.query(
    `select ${dialect.selection(table)} from ${table.only} as ${ROW} order by ${table.order} limit 2`,
  );
  return selected.map((row) => dialect.decode(table, row));
}

async function onCopy<Result>(
  world: World,
  given: Rows,
  use: (connection: Connection, sandbox: Sandbox) => Promise<Result>,
): Promise<Result> {
  const task = readTask({ id: "first", given, user: { says: "Hello." }, expect: [] }, [world], () => "The first task");
  return withSandbox(task, async (sandbox) => {
    const url = sandbox.databaseUrl ?? "";
    const connection = await connect(url);
    return use(connection, sandbox).finally(() => connection.close());
  });
}
