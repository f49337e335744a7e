// Rules see whole rows. Receipts and logs are kept for good and shown to people, so they get less.
import { isRecord, type Json, own } from "../base/json.ts";
import { redactedJson } from "../base/secrets.ts";
import { type Change, isEffectTable } from "../state/changeset.ts";
import { digest } from "../state/digest.ts";
import { changedFields, type Row } from "../state/rows.ts";
import type { TableShapes } from "../world/table.ts";

export const HIDDEN = "***";
/** Whether a value on a receipt lacks a part. */
export const isHidden = (value: Json | undefined) => JSON.stringify(value ?? null).includes(HIDDEN);

const SHORTEST_SECRET = 6;
const SECRET_NAME =
  /(^|_)(pass(word|wd|phrase|code)?_(hash|digest)|pass(word|wd|phrase|code)|pwd|pw_?hash|secrets?|token|salt|credentials?|[th]?otp|ssn|cv[vc]2?|pin_(hash|digest)|(api|private|access|secret|signing|encryption)_?key|card_number|(recovery|backup)_codes?)(_?(hash|digest|salt|seed|encrypted|ciphertext))?$/;

const plainNames = new Map<string, boolean>();

function isPlainlySecret(name: string): boolean {
  const known = plainNames.get(name) ?? SECRET_NAME.test(name.replace(/([a-z\d])([A-Z])/g, "$1_$2").toLowerCase());
  if (plainNames.size < 10_000) plainNames.set(name, known);
  return known;
}

/** Lives for one transaction, and learns the secret values that pass through it. */
export class Secrets {
  readonly #marked: Readonly<Record<string, readonly string[]>>;
  readonly #shapes: TableShapes;
  readonly #values = new Set<string>();

  constructor(marked: Readonly<Record<string, readonly string[]>>, shapes: TableShapes) {
    this.#marked = marked;
    this.#shapes = shapes;
  }

  /** Without a table, whether the name is secret in any. */
  isSecret(field: string, table?: string): boolean {
    const marked = table === undefined ? Object.values(this.#marked).flat() : own(this.#marked, table);
    return isPlainlySecret(field) || marked?.includes(field) === true;
  }

  holds(value: Json | undefined): boolean {
    return [...this.#values].some((secret) => String(value).includes(secret) || secret.includes(String(value)));
  }

  learn(rows: unknown, table?: string): void {
    for (const row of [rows].flat().filter(isRecord)) {
      for (const [field, value] of Object.entries(row)) {
        if (typeof value === "string" && value.length >= SHORTEST_SECRET && this.isSecret(field, table))
          this.#values.add(value);
      }
    }
  }

  row(table: string, row: Row, mask = HIDDEN): Row {
    const shown = ([field, value]: [string, Json]) => [
      field,
      value !== null && this.isSecret(field, table) ? mask : this.#inside(value),
    ];
    return Object.fromEntries(Object.entries(row).map(shown));
  }

  /** An update keeps its key and the columns that changed. What leaves through the outbox has to stay whole. */
  change(change: Change): Change {
    const { table } = change;
    if (isEffectTable(table)) return change;
    const keyFields = own(this.#shapes, table)?.key ?? [];
    const key = keyFields.some((field) => this.isSecret(field, table))
      ? HIDDEN + digest(change.key).slice(0, 12)
      : change.key;
    if (change.op === "insert") return { ...change, key, after: this.row(table, change.after) };
    if (change.op === "delete") return { ...change, key, before: this.row(table, change.before) };
    const kept = new Set([...keyFields, ...changedFields(change.before, change.after)]);
    const part = (row: Row) => Object.fromEntries(Object.entries(row).filter(([field]) => kept.has(field)));
    return {
      ...change,
      key,
      before: this.row(table, part(change.before)),
      after: this.row(table, part(change.after), `${HIDDEN} (new)`),
    };
  }

  /** For a tool's result, or for findings. */
  json<Value>(value: Value): Value {
    return JSON.parse(redactedJson(this.#inside(value as Json)));
  }

  /** A trigger may copy a whole row into one column of an audit table. */
  #inside(value: Json): Json {
    if (typeof value === "string")
      return [...this.#values].reduce((safe, secret) => safe.replaceAll(secret, HIDDEN), value);
    if (Array.isArray(value)) return value.map((item) => this.#inside(item));
    if (!isRecord(value)) return value;
    const shown = ([field, inner]: [string, Json]) => [
      field,
      inner !== null && this.isSecret(field) ? HIDDEN : this.#inside(inner),
    ];
    return Object.fromEntries(Object.entries(value).map(shown));
  }
}
