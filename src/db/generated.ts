// A field that is marked as generated is not compared. So a time is marked only where the schema or the column's name
// says that the clock fills it in, and only if it is the time of the write: `deleted_at = now()` stays a finding.
import { type Json, own } from "../base/json.ts";
import { type Change, type Changeset, isEffectTable } from "../state/changeset.ts";
import { looksDrawn } from "../state/drawn-ids.ts";
import { CREATED, UPDATED } from "../state/instants.ts";
import { changedFields } from "../state/rows.ts";
import type { TableShapes } from "../world/table.ts";
import { type Column, columnOf, type Schema, type SqlTable } from "./catalog.ts";
import { type Connection, SqlError } from "./connection.ts";

const PLAIN_NOW = /^(now\(\)|current_timestamp(\(\d\))?)$/i;
const SLACK_MS = 1000;
/** Every zone is a whole number of quarter hours from UTC, and at most 14 hours. */
const ZONE = { step: 900_000, furthest: 14 * 3_600_000 };

type Readings = ReadonlyMap<string, Json>;
/** From when to when, in milliseconds. */
type Span = readonly [number, number];

/** In memory there are no SQL tables. */
type Layout = { readonly tables: TableShapes } & Partial<Pick<Schema, "sqlTables">>;

interface Evidence {
  /** The time of the writes, by each clock that may have been read. */
  readonly spans: readonly Span[];
  readonly schema: Layout;
  /** Whether the column's default gave this value while the writes were made. */
  isDefault?(column: Column, value: Json): boolean;
}

/** Marks the time stamps that code has written since `started`. It takes no database. */
export function markStamps(changes: Changeset, started: number, schema: Layout): Change[] {
  const spans = [[started, Date.now()] as const];
  return changes.map((change) => marked(change, { spans, schema }));
}

/** Returns a function that marks the fields that code or the database has generated since `started`. */
export async function watchGenerated(
  connection: Connection,
  schema: Schema,
  started = Date.now(),
): Promise<(changes: Changeset) => Promise<Change[]>> {
  const { cast, clocks } = connection.dialect;
  const isPlain = (column: Column) => column.kind === "instant" && PLAIN_NOW.test(column.default ?? "");
  const expressionOf = (column: Column) => cast(column, column.default ?? "null");
  const defaults = [...schema.sqlTables.values()].flatMap(({ columns }) =>
    columns.filter((column) => column.made === "clock" && !isPlain(column)).map(expressionOf),
  );
  const expressions = [...new Set(defaults)];
  const first = await evaluate(connection, expressions);

  return async (changes) => {
    const spans: Span[] = [[started, Date.now()]];
    let last: Readings | undefined;
    let needsReading = false;
    const isDefault = (column: Column, value: Json) => {
      const expression = expressionOf(column);
      return isPlain(column) ? isWithin(spans, value) : between(first.get(expression), value, last?.get(expression));
    };
    const mark = (unmarked?: () => void) =>
      changes.map((change) => marked(change, { spans, schema, isDefault }, unmarked));
    // Our own clock explains most times, which saves a round trip.
    const byOurClock = mark(() => {
      needsReading = true;
    });
    if (!needsReading) return byOurClock;
    last = await evaluate(connection, [...clocks, ...expressions]);
    for (const time of clocks.map((clock) => timeOf(last?.get(clock) ?? null))) {
      spans.push([time - (Date.now() - started), time]);
    }
    return mark();
  };
}

/** `unexplained` is called for a time that the evidence does not account for, in a column that the clock may fill. */
function marked(change: Change, { spans, schema, isDefault }: Evidence, unexplained?: () => void): Change {
  const { before, after } = change;
  if (!after || isEffectTable(change.table)) return change;
  const table = schema.sqlTables?.get(change.table);
  // A link that is deleted and put back under the same key reads as an update.
  const isNew = !before || own(schema.tables, change.table)?.link !== undefined;
  const written = changedFields(before ?? {}, after);

  const isGenerated = (name: string) => {
    const [column, value] = [table && columnOf(table, name), own(after, name) ?? null];
    // What these are made from is compared.
    if (column?.made === "computed" || (column?.searchIndex && column.setByTrigger && written.length > 1)) return true;
    if (value === null) return false;
    if (table && column && isDrawnId(table, column, value)) return true;
    // Text in a column of numbers is a mistake, even if it says the time.
    if (column?.kind === "integer" && typeof value === "string") return false;
    const hasDefault = isNew && column?.made === "clock";
    if (hasDefault && isDefault?.(column, value)) return true;
    const stamped = column?.setByTrigger || UPDATED.test(name) || (isNew && CREATED.test(name));
    if (stamped && isNowSomewhere(spans, value)) return true;
    if (hasDefault || stamped) unexplained?.();
    return false;
  };
  const found = written.filter((name) => change.generated?.includes(name) || isGenerated(name));
  // A time that appears where there was none, with nothing else to show for it, is the change itself.
  const isEvent = (name: string) =>
    !isNew &&
    found.length === written.length &&
    own(before, name) == null &&
    !UPDATED.test(name) &&
    (table && columnOf(table, name))?.made !== "computed";
  const generated = found.filter((name) => !isEvent(name));
  return generated.length > 0 ? { ...change, generated } : change;
}

/** A number may count seconds or milliseconds. */
function isWithin(spans: readonly Span[], value: Json, shift = 0): boolean {
  const times = typeof value === "number" ? [value, value * 1000] : readingsOf(value);
  return spans.some(([from, to]) =>
    times.some((time) => time - shift >= from - SLACK_MS && time - shift <= to + SLACK_MS),
  );
}

/** An application writes a time without a zone in its own zone, which may be any, and a date in UTC or in ours. */
function isNowSomewhere(spans: readonly Span[], value: Json): boolean {
  if (isWithin(spans, value)) return true;
  const [, day, time, zone] = TIME.exec(String(value)) ?? [];
  if (!day || zone) return false;
  if (!time) return spans.flat().some((end) => !Number.isNaN(end) && daysAt(end).includes(day));
  return spans.some((span) => {
    const shift = Math.floor((timeOf(value) - span[0] + SLACK_MS) / ZONE.step) * ZONE.step;
    return Math.abs(shift) <= ZONE.furthest && isWithin([span], value, shift);
  });
}

/** Some ORMs draw a new row's id themselves, and the schema shows only text. */
function isDrawnId({ key }: SqlTable, { name, kind, references }: Column, value: Json): boolean {
  const isOwnId = key.length === 1 && key[0] === name && /^(uu)?id$/i.test(name) && !references;
  return isOwnId && kind === "text" && looksDrawn(String(value));
}

/** The date in UTC and in this machine's zone. */
function daysAt(time: number): string[] {
  const local = time - new Date(time).getTimezoneOffset() * 60_000;
  return [time, local].map((one) => new Date(one).toISOString().slice(0, 10));
}

async function evaluate(connection: Connection, expressions: readonly string[]): Promise<Readings> {
  if (expressions.length === 0) return new Map();
  try {
    const [row] = await connection.query(`select ${expressions.map((sql, at) => `${sql} as v${at}`).join(", ")}`);
    return new Map(expressions.map((sql, at) => [sql, row?.[`v${at}`] ?? null]));
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    if (expressions.length === 1) return new Map();
    // One default may call a function that has been dropped. The others still count.
    const readings: [string, Json][] = [];
    for (const sql of expressions) readings.push(...(await evaluate(connection, [sql])));
    return new Map(readings);
  }
}

function between(first: Json | undefined, value: Json, last: Json | undefined): boolean {
  if (first == null || last == null) return false;
  const [from, to] = [timeOf(first), timeOf(last)];
  if (!Number.isNaN(from)) return readingsOf(value).some((time) => time >= from && time <= to);
  if (Number.isNaN(Number(first))) return String(first) <= String(value) && String(value) <= String(last);
  return Number(first) <= Number(value) && Number(value) <= Number(last);
}

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[:.\d]*) ?(Z|[+-]\d\d:\d\d)?)?$/;

function timeOf(value: Json, zone = "Z"): number {
  const [, day, time = "00:00", given = zone] = TIME.exec(String(value)) ?? [];
  return day ? Date.parse(`${day}T${time}${given}`) : Number.NaN;
}

/** A time without a zone is in UTC or, as some drivers would have it, in this machine's zone. */
function readingsOf(value: Json): number[] {
  return [timeOf(value), timeOf(value, "")];
}
