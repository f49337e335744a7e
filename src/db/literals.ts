// A value that its column can never hold fails every right agent and, under `not`, passes every wrong one. So what a
// task writes is put in the form that rows have, or else refused.
import { isJsonList, type Json } from "../base/json.ts";
import { showValue } from "../base/words.ts";
import { comparable } from "../state/comparable.ts";
import { INSTANT } from "../state/instants.ts";
import { InvalidRow } from "../world/search.ts";
import type { Literal } from "../world/table.ts";
import type { Column } from "./catalog.ts";
import { exactNumber, inRowForm } from "./values.ts";

const NUMBER = /^(-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|NaN|-?Infinity)$/i;
const TEXT = { needs: "the column holds text, so put it in quotes" };
const TOO_LONG = { needs: "it is too long for a number and has been rounded, so put it in quotes" };

// Where any word will do for a type, only the usual ones say what a column holds.
const USUAL_NUMBERS = /^(unsigned )?((tiny|small|medium|big ?)?int(eger|\d)?|real|float|double|decimal)\b/i;

/** Reads a value that a task expects in this column. */
export function literalFor(column: Column, written: Json): Literal {
  if (column.kind === "json") return { value: written };
  if (written === null) return { value: null };
  if (!column.nested) return scalarFor(column, written);
  if (column.kind === "other" && !column.spell && !column.type.endsWith("[]")) return { value: written };
  const list = typeof written === "string" ? itemsOf(written) : written;
  if (!isJsonList(list)) return { needs: "the column holds a list. For one of its items, write { contains: … }" };
  const items: Json[] = [];
  for (const item of list) {
    const read = literalFor({ ...column, nested: isJsonList(item) }, item);
    if ("needs" in read) return read;
    items.push(read.value);
  }
  return { value: items };
}

/** The items of an array that is written as SQL writes it, such as `{a,"b c"}`. */
function itemsOf(text: string): Json {
  if (!/^\{[^{}]*\}$/.test(text)) return text;
  const items = text.slice(1, -1).match(/"(?:[^"\\]|\\.)*"|[^,\s](?:[^,]*[^,\s])?/g) ?? [];
  return items.map((item) => (/^null$/i.test(item) ? null : item.replace(/^"|"$|\\(.)/g, "$1")));
}

function scalarFor(column: Column, written: Exclude<Json, null>): Literal {
  const { kind, labels, spell, comparison } = column;
  if (kind === "other" && !spell) return { value: written };
  if (typeof written === "object") {
    return { needs: "the column holds single values. For a choice of them, write { oneOf: […] }" };
  }
  if (kind === "boolean") {
    const flag = /^(true|1)$/.test(String(written));
    if (flag || /^(false|0)$/.test(String(written))) return { value: flag };
    return spell?.(String(written)) ?? { needs: "the column holds true or false" };
  }
  if (kind === "instant") {
    const text = String(written);
    const fits = column.unchecked ? /\d/.test(text) : INSTANT.test(text) || /^-?infinity$| BC$|^\d{5}-/.test(text);
    return fits ? { value: written } : { needs: "the column holds times, such as 2026-03-02T09:00:00Z" };
  }
  if (kind === "bytes" && !spell)
    return { value: typeof written === "string" && /^\\x/.test(written) ? written.toLowerCase() : written };
  if (kind !== "text") return spell ? spell(String(written)) : numberFor(column, written);
  if (typeof written !== "string") return TEXT;
  const isLabel = (label: string) =>
    comparable(comparison, label) === comparable(comparison, spell ? written.trimEnd() : written);
  if (labels && !labels.some(isLabel)) return { needs: `the column holds one of ${labels.join(", ")}` };
  return spell?.(written) ?? { value: written };
}

function numberFor({ kind, type, unchecked }: Column, written: string | number | boolean): Literal {
  if (isRounded(kind, written)) return TOO_LONG;
  if (typeof written === "boolean" && unchecked) return { value: Number(written) };
  const text = String(written);
  if (NUMBER.test(text))
    return { value: kind === "decimal" || typeof written === "number" ? written : exactNumber(text) };
  return unchecked && !USUAL_NUMBERS.test(type) ? { value: written } : { needs: "the column holds numbers" };
}

function isRounded(kind: Column["kind"], written: Json): boolean {
  if (typeof written !== "number" || Number.isSafeInteger(written)) return false;
  if (kind === "integer") return Number.isInteger(written);
  return kind === "decimal" && Number(written.toPrecision(15)) !== written;
}

/** Refuses what YAML has misread and the database would take without a word, such as `01234` for text. */
export function checkGiven(column: Column, written: Json): void {
  const { kind, name, nested } = column;
  if (typeof written === "object" || nested) return;
  const misread = kind === "text" ? typeof written !== "string" : kind === "boolean" && column.unchecked;
  if (!misread && !isRounded(kind, written)) return;
  const read = scalarFor(column, written);
  if ("needs" in read) throw new InvalidRow(`${name} can never be ${showValue(written)}: ${read.needs}.`);
}

/** A value as its column would give it back, where that is only a matter of spelling. Rounding is the database's. */
export function asStored(column: Column, value: Json): Json {
  const { kind, nested, declared, scale } = column;
  if (nested || (typeof value !== "string" && typeof value !== "number")) return value;
  // How the database reads other types may depend on its zone or locale.
  if (kind === "other" && column.type !== "uuid") return value;
  const read = literalFor(column, kind === "text" ? String(value) : value);
  if ("needs" in read) return value;
  const stored = inRowForm(column, read.value);
  const wasRounded = scale !== undefined && declared !== "number" && Number(stored) !== Number(value);
  return wasRounded ? value : stored;
}
