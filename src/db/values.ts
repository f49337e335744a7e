import Big from "big.js";
import { deepFreeze, isJsonList, type Json, own } from "../base/json.ts";
import { NUMERAL } from "../base/words.ts";
import { escapedJson, JSON_NULL, plainJson } from "../state/json-null.ts";
import type { Row } from "../state/rows.ts";
import type { Column, SqlTable } from "./catalog.ts";
import { columnOf } from "./catalog.ts";

/** A number where JavaScript can hold it, and else its text: two values that differ must never read as equal. */
export function exactNumber(text: string): number | string {
  const number = Number(text);
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(number) ? number + 0 : text;
  return Number.isFinite(number) && NUMERAL.test(text) && new Big(text).eq(number) ? number + 0 : text;
}

/** `JSON.parse`, but a number that would be rounded is kept as text. */
export function parseExactly(text: string): Json {
  if (!/\d[\d.]{15}|\d[eE][+-]?\d{3}/.test(text)) return JSON.parse(text);
  const token = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
  const marked = text.replace(token, (found) =>
    found[0] === '"' || typeof exactNumber(found) === "number" ? found : JSON.stringify(NUMBER_MARK + found),
  );
  return JSON.parse(marked, function (key, value) {
    if (typeof value !== "string" || !value.startsWith(NUMBER_MARK)) return value;
    keptAsText.set(this, [...(keptAsText.get(this) ?? []), key]);
    return value.slice(NUMBER_MARK.length);
  });
}

const NUMBER_MARK = "\0number ";
/** By object or list, the members that were numbers. */
const keptAsText = new WeakMap<object, string[]>();

/** A tool that writes back JSON which it has read must not turn its long numbers into text. */
export class LongNumbers {
  /** Each as JSON has it after a round trip, such as `"id":"9007199254740993"`. */
  readonly #members = new Set<string>();

  noteIn(value: Json | undefined): void {
    if (typeof value !== "object" || value === null) return;
    for (const [key, inner] of Object.entries(value)) {
      if (keptAsText.get(value)?.includes(key))
        this.#members.add(`${isJsonList(value) ? "" : `${JSON.stringify(key)}:`}"${inner}"`);
      this.noteIn(inner);
    }
  }

  restoreIn(json: Json): Json {
    if (this.#members.size === 0 || typeof json !== "string") return json;
    const member = /("(?:[^"\\]|\\.)*":)?"((?:[^"\\]|\\.)*)"(?!:)|"(?:[^"\\]|\\.)*":/g;
    return json.replace(member, (found, name = "", digits) => (this.#members.has(found) ? name + digits : found));
  }
}

/** A Postgres time with a zone, in UTC and still to the microsecond. */
export function inUtc(text: string): string {
  const [, day, time, fraction = "", sign, hours, minutes = 0, seconds = 0] =
    /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(\.\d+)?([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?$/.exec(text) ?? [];
  if (!sign) return text;
  const offset = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * (sign === "-" ? -1000 : 1000);
  return `${new Date(Date.parse(`${day}T${time}Z`) - offset).toISOString().slice(0, -5)}${fraction}Z`;
}

export function bytesAsText(bytes: Uint8Array): string {
  return `\\x${Buffer.from(bytes).toString("hex")}`;
}

/** Gives each of a stored row's values the one form that its column has in rows. */
export function decodedRow(table: SqlTable, stored: Row): Row {
  const fields: [string, Json][] = [];
  for (const name of Object.keys(stored)) {
    const value = own(stored, name) ?? null;
    const column = columnOf(table, name);
    // A column that was added since the schema was read changes no row until it holds something.
    if (value === null && (!column || column.absentWhenNull)) continue;
    fields.push([name, column ? inRowForm(column, value) : value]);
  }
  return deepFreeze(Object.fromEntries(fields));
}

export function inRowForm(column: Column, value: Json): Json {
  const { kind, declared, scale } = column;
  if (kind === "json") return value;
  if (isJsonList(value)) return value.map((item) => inRowForm(column, item));
  if (typeof value !== "string" && typeof value !== "number") return value;
  if (kind === "boolean") return value === 0 || value === 1 ? value === 1 : value;
  const text = String(value);
  if (declared === "number" && NUMERAL.test(text)) return exactNumber(text);
  if (kind === "decimal" && NUMERAL.test(text)) return new Big(text).toFixed(scale);
  return declared === "string" ? text : value;
}

/** The JSON that a text column holds. Nothing stops a writer from storing other text there, which stays as it is. */
export function parseOrKeep(value: Json): Json {
  try {
    return typeof value === "string" ? parseExactly(value) : value;
  } catch {
    return value;
  }
}

/** A column that is NOT NULL has only one null, as has one whose nulls the world's schema leaves out. */
export const hasTwoNulls = ({ kind, nested, nullable, absentWhenNull }: Column) =>
  kind === "json" && !nested && nullable && !absentWhenNull;

/** What a JSON column's text stands for in a row. */
export function jsonOfText(column: Column, text: Json): Json {
  const value = parseOrKeep(text);
  return value === null && text !== null && hasTwoNulls(column) ? JSON_NULL : escapedJson(value);
}

/** The text to store in a JSON column. */
export const textOfJson = (value: Json) => JSON.stringify(plainJson(value));
