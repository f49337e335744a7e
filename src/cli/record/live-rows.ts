// Starting rows from a live database: the named rows, and every row that they refer to.

import { EndstateError } from "../../base/errors.ts";
import { type Json, own } from "../../base/json.ts";
import { groupBy } from "../../base/maps.ts";
import { suggest } from "../../base/words.ts";
import { sqlAccess } from "../../db/access.ts";
import { plainAddress } from "../../db/address.ts";
import type { Column, Schema, SqlTable } from "../../db/catalog.ts";
import { connect } from "../../db/connect.ts";
import { type Parent, parentsOf } from "../../db/parents.ts";
import { using } from "../../db/queries.ts";
import { lengthOf } from "../../db/sample-values.ts";
import { discoverSchema } from "../../db/schema.ts";
import type { Anonymizer } from "../../sandbox/personal.ts";
import { isStatus } from "../../sandbox/sql/decisive.ts";
import { timeOf } from "../../state/instants.ts";
import { DAY, durationOf } from "../../state/period.ts";
import { keyOf, pickFields, type Row, type Rows } from "../../state/rows.ts";
import type { RowReader } from "../../world/db.ts";
import type { World } from "../../world/world.ts";

interface LiveRow {
  readonly table: SqlTable;
  readonly row: Row;
  readonly parents: (Parent & { readonly found: LiveRow })[];
}

const MOST_ROWS = 500;
/** A time that is further off is more likely a fixed point, such as 9999-12-31, than an age. */
const FURTHEST = 5 * 365 * DAY;

/** `seed` is the world's own rows, which these are laid over. */
export async function liveRows(
  address: string,
  names: readonly string[],
  world: World,
  seed: RowReader,
  anonymizer?: Anonymizer,
): Promise<Rows> {
  const found = await read(address, names, world);
  for (const { table, row } of found) anonymizer?.learn(table.name, row);
  const now = world.now === undefined ? Date.now() : undefined;
  const written: [string, Row][] = [];
  for (const { table, row } of inWritingOrder(found)) {
    const hidden = (anonymizer?.replace(table.name, row) ?? row) as Row;
    const isOverlay = table.key.length > 0 && (await seed.get(table.name, keyOf(hidden, table.key))) !== undefined;
    const fields = table.columns.flatMap((column): [string, Json][] => {
      const { name, made, labels, searchIndex } = column;
      const value = labels || isStatus(name) ? row[name] : hidden[name];
      const isDerived = made === "computed" || searchIndex || /^tsvector/i.test(column.type);
      const saysNothing = value === null && column.default === undefined && !isOverlay;
      if (value === undefined || isDerived || saysNothing || !own(own(world.tables, table.name)?.row.shape, name))
        return [];
      if (typeof value === "string" && value !== row[name]) return [[name, value.slice(0, lengthOf(column))]];
      const isFixed = now === undefined || column.references || table.key.includes(name);
      return [[name, isFixed ? value : relative(column, value, now)]];
    });
    written.push([table.name, Object.fromEntries(fields)]);
  }
  return Object.fromEntries(
    [...groupBy(written, ([table]) => table)].map(([table, rows]) => [table, rows.map(([, row]) => row)]),
  );
}

async function read(address: string, names: readonly string[], world: World): Promise<LiveRow[]> {
  return using(await connect(plainAddress(address), { mode: "read" }), async (connection) => {
    // A file is opened for reading only. A server is told to refuse any write.
    await connection.exec(connection.dialect.embedded ? "begin" : "start transaction read only");
    const schema = await discoverSchema(connection);
    const access = sqlAccess(connection, schema);
    const rows = new Map<string, LiveRow>();
    const take = async (table: SqlTable, where: Row) => {
      const matches = await access.find(table.name, where, { conditions: [], order: [], limit: MOST_ROWS + 1 });
      return matches.map((row) => {
        const id = `${table.name}\0${keyOf(row, table.key.length > 0 ? table.key : Object.keys(row))}`;
        const one = rows.get(id) ?? { table, row, parents: [] };
        if (rows.set(id, one).size <= MOST_ROWS) return one;
        throw new EndstateError("too_large", `--row leads to more than ${MOST_ROWS} rows.`, {
          hint: "Name fewer rows, or put those that all tasks share in the world's seed.",
        });
      });
    };
    for (const name of names) {
      const { table, where } = named(name, schema, world);
      if ((await take(table, where)).length > 0) continue;
      const wanted = Object.entries(where).map(([field, value]) => `${field} ${value}`);
      throw new EndstateError("not_found", `--row ${name}: ${table.name} has no row with ${wanted.join(" and ")}.`, {
        hint: `Check the key, and that --from names the right database. To look in another column, write ${table.name}:column=value.`,
      });
    }
    // The map grows as it is gone through.
    for (const { table, row, parents } of rows.values()) {
      for (const parent of parentsOf(table, row, schema)) {
        const [found] = own(world.tables, parent.table.name) ? await take(parent.table, parent.where) : [];
        if (found) parents.push({ ...parent, found });
      }
    }
    return [...rows.values()];
  });
}

/** Reads `table:key`, `table:part,part` or `table:column=value`. */
function named(written: string, schema: Schema, world: World): Pick<Parent, "table" | "where"> {
  const refuse = (problem: string, hint: string): never => {
    throw new EndstateError("bad_option", `--row ${written}: ${problem}.`, { hint });
  };
  const [, name = "", key = ""] =
    /^([^:=]+)[:=](.+)$/s.exec(written) ?? refuse("this names no row", "Write it like orders:1042.");
  const table =
    schema.sqlTables.get(name) ??
    refuse(`the database has no table "${name}"`, suggest(name, [...schema.sqlTables.keys()]));
  if (!own(world.tables, name))
    refuse(`world "${world.name}" has no table "${name}"`, suggest(name, Object.keys(world.tables)));
  const columns = table.columns.map((column) => column.name);
  const [, column, value = ""] = /^(\w+)=([^=].*)$/s.exec(key) ?? [];
  if (column !== undefined) {
    if (!columns.includes(column)) refuse(`${name} has no column "${column}"`, suggest(column, columns));
    return { table, where: { [column]: value } };
  }
  const parts = table.key.length === 1 ? [key] : key.split(",");
  if (parts.length !== table.key.length) {
    refuse(
      `the key of ${name} is ${table.key.join(", ") || "missing"}`,
      `Give each part, with commas between, or write ${name}:column=value.`,
    );
  }
  return { table, where: Object.fromEntries(table.key.map((field, at) => [field, parts[at] ?? ""])) };
}

/** Parents first. Where rows refer to each other, one is written without its reference, and again with it. */
function inWritingOrder(rows: readonly LiveRow[]): Pick<LiveRow, "table" | "row">[] {
  const left = new Set(rows);
  const [ordered, later]: [Pick<LiveRow, "table" | "row">[], Pick<LiveRow, "table" | "row">[]] = [[], []];
  const unmet = (one: LiveRow) =>
    one.parents.flatMap(({ found, columns }) => (found !== one && left.has(found) ? columns : []));
  while (left.size > 0) {
    const waiting = [...left];
    const next =
      waiting.find((one) => unmet(one).length === 0) ??
      waiting.findLast((one) => unmet(one).every(({ nullable }) => nullable));
    if (!next) return [...ordered, ...waiting, ...later];
    const { table, row } = next;
    const postponed = unmet(next).map(({ name }) => name);
    ordered.push({ table, row: { ...row, ...Object.fromEntries(postponed.map((name) => [name, null])) } });
    if (postponed.length > 0) later.push({ table, row: pickFields(row, [...table.key, ...postponed]) });
    left.delete(next);
  }
  return [...ordered, ...later];
}

/** An order that is ten days old today is ten days old in every trial. */
function relative({ kind }: Column, value: Json, now: number): Json {
  const isCount = typeof value === "number" && kind === "instant";
  const time = isCount || (typeof value === "string" && kind !== "json") ? timeOf(value) : undefined;
  if (time === undefined || Math.abs(time - now) > FURTHEST) return value;
  if (/^[\d-]{10}$/.test(String(value)) && !isCount)
    return { now: durationOf(Math.ceil((time - now) / DAY) * DAY), as: "date" };
  const age = durationOf(Math.floor((time - now) / 60_000) * 60_000);
  if (isCount) return { now: age, as: time === value ? "milliseconds" : "seconds" };
  return String(value).includes("T") ? { now: age } : { now: age, as: "sql" };
}
