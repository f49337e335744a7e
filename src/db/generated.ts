// A field that is marked as generated is not compared. So a time is marked only where the schema says that the clock
// fills it in, and only if it is the time of the trial: `deleted_at = now()` on the wrong row must stay a finding.
import { type Json, own } from "../base/json.ts";
import type { Change } from "../state/changeset.ts";
import { looksDrawn } from "../state/drawn-ids.ts";
import { changedFields } from "../state/rows.ts";
import { type Connection, SqlError } from "./connection.ts";
import type { Column, Schema, SqlTable } from "./schema.ts";

/** The columns that ORMs stamp, without a default or a trigger to show for it. */
const CREATED = /^(date_?)?(created|inserted)(_?(at|on))?$/i;
const UPDATED = /^((date_?)?(updated|modified)|last_?(updated?|modified))(_?(at|on))?$/i;
export const STAMP = new RegExp(`${CREATED.source}|${UPDATED.source}`, "i");
const SLACK_MS = 1000;

type Readings = ReadonlyMap<string, Json>;

/** Notes the time, and returns a function that marks the fields that the database has made up since. */
export async function watchClock(
  connection: Connection,
  schema: Schema,
): Promise<(changes: readonly Change[]) => Promise<Change[]>> {
  const onPostgres = connection.dialect.name === "postgres";
  const expressionOf = (column: Column) =>
    onPostgres ? `to_json((${column.default})::${column.type})` : `(${column.default})`;
  // The server's clock and zone need not be ours.
  const serverClocks = onPostgres ? ["to_json(now())", "to_json(localtimestamp)"] : [];
  const defaults = [...schema.sqlTables.values()].flatMap(({ columns }) =>
    columns.filter(({ made }) => made === "clock").map(expressionOf),
  );
  const expressions = [...new Set([...serverClocks, ...defaults])];
  const started = Date.now();
  const first = await evaluate(connection, expressions);

  return async (changes) => {
    const last = changes.length > 0 ? await evaluate(connection, expressions) : first;
    const cameFrom = (expression: string, value: Json) => between(first.get(expression), value, last.get(expression));
    const isNow = (value: Json) =>
      serverClocks.some((clock) => cameFrom(clock, value)) ||
      instantsIn(value).some((time) => time >= started - SLACK_MS && time <= Date.now() + SLACK_MS) ||
      [...daysAt(started), ...daysAt(Date.now())].some((day) => day === value);

    const isMadeUp = (column: Column, value: Json, isNew: boolean) => {
      // What a computed column is made from is compared.
      if (column.made === "computed") return true;
      if (value === null) return false;
      if (isNew && column.made === "clock" && cameFrom(expressionOf(column), value)) return true;
      const stamped = column.setByTrigger || UPDATED.test(column.name) || (isNew && CREATED.test(column.name));
      return stamped && isNow(value);
    };

    return changes.map((change) => {
      const { before, after } = change;
      const table = schema.sqlTables.get(change.table);
      if (!table || !after) return change;
      const written = changedFields(before ?? {}, after);
      const madeUp = table.columns.filter((column) => {
        const value = own(after, column.name) ?? null;
        return written.includes(column.name) && (isMadeUp(column, value, !before) || isDrawnId(table, column, value));
      });
      // A time that appears where there was none, with nothing else to show for it, is the change itself.
      const isEvent = ({ name, made }: Column) =>
        before &&
        madeUp.length === written.length &&
        own(before, name) == null &&
        made !== "computed" &&
        !UPDATED.test(name);
      const generated = madeUp.filter((column) => !isEvent(column)).map(({ name }) => name);
      return generated.length > 0 ? { ...change, generated } : change;
    });
  };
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

/** A number may count seconds or milliseconds. */
export function instantsIn(value: Json): number[] {
  return typeof value === "number" ? [value, value * 1000] : readingsOf(value);
}
