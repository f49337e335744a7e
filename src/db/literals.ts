// A value that its column can never hold fails every right agent and, under `not`, passes every wrong one. So what a
// task writes is put in the form that rows have, or else refused.
import { isJsonList, type Json } from "../base/json.ts";
import { showValue } from "../base/words.ts";
import { INSTANT } from "../state/instants.ts";
import { InvalidRow } from "../world/db.ts";
import type { Literal } from "../world/table.ts";
import type { Dialect } from "./connection.ts";
import type { Column } from "./schema.ts";
import { exactNumber, inUtc } from "./values.ts";

type Database = Dialect["name"];

const NUMBER = /^(-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|NaN|-?Infinity)$/i;
const TEXT = { needs: "the column holds text, so put it in quotes" };
const TOO_LONG = { needs: "it is too long for a number and has been rounded, so put it in quotes" };

// SQLite takes any word for a type, and only the usual ones say what a column holds.
const USUAL_NUMBERS = /^(unsigned )?((tiny|small|medium|big ?)?int(eger|\d)?|real|float|double|decimal)\b/i;

/** Reads a value that a task expects in this column. */
export function literalFor(column: Column, database: Database, written: Json): Literal {
  if (column.kind === "json") return { value: written };
  if (written === null) return { value: null };
  if (!column.nested) return scalarFor(column, database, written);
  if (column.kind === "other" && !column.type.endsWith("[]")) return { value: written };
  if (!isJsonList(written)) return { needs: "the column holds a list. For one of its items, write { contains: … }" };
  const items: Json[] = [];
  for (const item of written) {
    const read = literalFor({ ...column, nested: isJsonList(item) }, database, item);
    if ("needs" in read) return read;
    items.push(read.value);
  }
  return { value: items };
}

function scalarFor(column: Column, database: Database, written: Exclude<Json, null>): Literal {
  const { kind, type, labels } = column;
  if (kind === "other") return { value: database === "postgres" ? respelt(type, written) : written };
  if (typeof written === "object") {
    return { needs: "the column holds single values. For a choice of them, write { oneOf: […] }" };
  }
  if (kind === "boolean") {
    const flag = /^(true|1)$/.test(String(written));
    return flag || /^(false|0)$/.test(String(written)) ? { value: flag } : { needs: "the column holds true or false" };
  }
  if (kind === "instant") {
    // SQLite keeps a time as it was given, in whatever form.
    const fits = database === "sqlite" ? /\d/.test(String(written)) : isPostgresTime(String(written));
    return fits ? { value: written } : { needs: "the column holds times, such as 2026-03-02T09:00:00Z" };
  }
  if (kind === "bytes") return { value: written };
  if (kind !== "text") return numberFor(column, database, written);
  if (typeof written !== "string") return TEXT;
  if (labels && !labels.includes(written)) return { needs: `the column holds one of ${labels.join(", ")}` };
  const width = database === "postgres" && /^character\((\d+)\)/.exec(type)?.[1];
  return { value: width ? written.padEnd(Number(width)) : written };
}

function numberFor({ kind, type }: Column, database: Database, written: string | number | boolean): Literal {
  if (isRounded(kind, written)) return TOO_LONG;
  if (typeof written === "boolean" && database === "sqlite") return { value: Number(written) };
  const text = String(written);
  if (NUMBER.test(text))
    return { value: kind === "decimal" || typeof written === "number" ? written : exactNumber(text) };
  return database === "sqlite" && !USUAL_NUMBERS.test(type)
    ? { value: written }
    : { needs: "the column holds numbers" };
}

function isRounded(kind: Column["kind"], written: Json): boolean {
  if (typeof written !== "number" || Number.isSafeInteger(written)) return false;
  if (kind === "integer") return Number.isInteger(written);
  return kind === "decimal" && Number(written.toPrecision(15)) !== written;
}

const isPostgresTime = (text: string) => INSTANT.test(text) || /^-?infinity$| BC$|^\d{5}-/.test(text);

/** Postgres reads these in several spellings, and prints them in one. */
function respelt(type: string, written: Json): Json {
  if (typeof written !== "string") return written;
  if (/^uuid\b/.test(type)) return written.toLowerCase();
  const clock = /^time(\(\d\))? without/.test(type) && /^(\d\d?):(\d\d)(:.*)?$/.exec(written);
  return clock ? `${clock[1]?.padStart(2, "0")}:${clock[2]}${clock[3] ?? ":00"}` : written;
}

/** Refuses what YAML has misread and the database would take without a word, such as `01234` for text. */
export function checkGiven(column: Column, database: Database, written: Json): void {
  const { kind, name, nested } = column;
  if (typeof written === "object" || nested) return;
  const unchecked = kind === "text" ? typeof written !== "string" : kind === "boolean" && database === "sqlite";
  if (!unchecked && !isRounded(kind, written)) return;
  const read = scalarFor(column, database, written);
  if ("needs" in read) throw new InvalidRow(`${name} can never be ${showValue(written)}: ${read.needs}.`);
}

/** Postgres would drop the zone of a `timestamp`, and take a `timestamptz` without one to be in the server's zone. */
export function inUtcForPostgres({ kind }: Column, written: Json): Json {
  const parts = kind === "instant" && typeof written === "string" ? INSTANT.exec(written) : null;
  if (!parts) return written;
  const [, day, time = "00:00", seconds = ":00", fraction, hours = "+00", minutes = "00"] = parts;
  const whole = `${day}T${time}${seconds}${fraction ? `.${fraction}` : ""}`;
  // An impossible date is left for the database to refuse.
  const isReal = new Date(`${whole}Z`).toJSON()?.startsWith(`${day}T`);
  return isReal ? inUtc(`${whole}${hours}:${minutes}`) : written;
}
