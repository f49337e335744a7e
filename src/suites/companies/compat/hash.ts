import { createHash } from "node:crypto";
import { type Json, type JsonObject, type Table, z } from "../../../task/authoring.ts";
import type { OfficialWorld } from "./define.ts";
import { kindOf, unwrapped } from "./fields.ts";
import { printFloat } from "./numbers.ts";
import { byCodePoint } from "./text.ts";

type Rows = readonly JsonObject[];
type Printer = (value: Json | undefined) => string;

interface TablePrinter {
  /** Our name for the table. */
  readonly name: string;
  print(rows: Rows): Buffer;
}

const printersByWorld = new WeakMap<OfficialWorld, readonly TablePrinter[]>();

/** The benchmark's hash of a whole state. Two states pass as equal exactly when their hashes are. */
export async function stateHash(
  official: OfficialWorld,
  rows: { find(table: string): Rows | Promise<Rows> },
): Promise<string> {
  const printers = printersByWorld.get(official) ?? printersOf(official);
  printersByWorld.set(official, printers);
  const hash = createHash("sha256").update("{");
  for (const { name, print } of printers) hash.update(print(await rows.find(name)));
  return hash.update("}").digest("hex");
}

function printersOf({ world, tables }: OfficialWorld): TablePrinter[] {
  return Object.entries(world.tables)
    .map(([name, table]) => ({ name, table, officialName: tables[name]?.name ?? name }))
    .sort((a, b) => byCodePoint(a.officialName, b.officialName))
    .map(({ name, table, officialName }, at) => ({
      name,
      print: tablePrinter(`${at > 0 ? "," : ""}${printText(officialName)}:`, table),
    }));
}

/** A state has nearly all its rows, and most whole tables, in common with the one before, so those are not printed again. */
function tablePrinter(label: string, table: Table): TablePrinter["print"] {
  const printRow = recordPrinter(table.row, table.ignore);
  let last: { rows: Rows; entries: { row: JsonObject; id: string; text: string }[]; bytes: Buffer } | undefined;
  return (rows) => {
    if (rows === last?.rows && Object.isFrozen(rows)) return last.bytes;
    const entries = rows.map((row, at) => {
      const known = last?.entries[at];
      return known?.row === row && Object.isFrozen(row)
        ? known
        : { row, id: String(row.id ?? ""), text: printRow(row) };
    });
    const sorted = entries.toSorted((a, b) => byCodePoint(a.id, b.id));
    last = { rows, entries, bytes: Buffer.from(`${label}[${sorted.map(({ text }) => text).join()}]`, "latin1") };
    return last.bytes;
  };
}

function recordPrinter(schema: z.ZodObject, leftOut: readonly string[] = []): Printer {
  const fields = Object.entries(schema.shape)
    .filter(([name]) => !leftOut.includes(name))
    .sort(([a], [b]) => byCodePoint(a, b))
    .map(([name, field]) => ({ name, label: `${printText(name)}:`, print: printerOf(field) }));
  return (record) =>
    typeof record === "object" && record !== null
      ? `{${fields.map(({ name, label, print }) => label + print((record as JsonObject)[name])).join()}}`
      : "null";
}

function printerOf(field: z.core.$ZodType): Printer {
  const inner = unwrapped(field);
  if (inner instanceof z.ZodObject) return recordPrinter(inner);
  if (inner instanceof z.ZodArray) {
    const printItem = printerOf(inner.element);
    return (items) => (Array.isArray(items) ? `[${inHashOrder(items).map(printItem).join()}]` : "null");
  }
  const isFloat = kindOf(field) === "float";
  return (value) => {
    if (typeof value === "number") return isFloat ? printFloat(value) : String(BigInt(value));
    return typeof value === "string" ? printText(value) : JSON.stringify(value ?? null);
  };
}

function inHashOrder(items: readonly Json[]): readonly Json[] {
  if (items.every((item) => typeof item === "string")) return items.toSorted(byCodePoint);
  const numeric = items.every((item) => typeof item === "number" || typeof item === "boolean");
  return numeric ? items.toSorted((a, b) => Number(a) - Number(b)) : items;
}

function printText(text: string): string {
  if (!/[^ -~]|["\\]/.test(text)) return `"${text}"`;
  return JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
