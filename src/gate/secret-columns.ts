// Rules see whole rows. Receipts and logs are kept for good and shown to people, so they get less.

import { isRecord, type Json, own, sameJson } from "../base/json.ts";
import { redactedJson } from "../base/secrets.ts";
import { type Change, isEffectTable } from "../state/changeset.ts";
import { digest } from "../state/digest.ts";
import { changedFields, pickFields, type Row } from "../state/rows.ts";
import type { CallResult } from "../world/call.ts";
import type { TableShapes } from "../world/table.ts";

export const HIDDEN = "***";
/** Whether a value on a receipt lacks a part. */
export const isHidden = (value: Json | undefined) => JSON.stringify(value ?? null).includes(HIDDEN);

const SHORTEST_SECRET = 6;
const SECRET_NAME =
  /(^|_)(pass(word|wd|phrase|code)?_(hash|digest)|pass(word|wd|phrase|code)|pwd|pw_?hash|secrets?|token|salt|credentials?|[th]?otp|ssn|cv[vc]2?|pin_(hash|digest)|(api|private|access|secret|signing|encryption)_?key|card_number|(recovery|backup)_codes?)(_?(hash|digest|salt|seed|encrypted|ciphertext))?$/;

/** An ORM gives `fraud_note` as `fraudNote`. */
export const loosely = (name: string) => name.replaceAll("_", "").toLowerCase();

/** A field, and hashes of which one has to stay the same: of its value and, for a number that changed, of the step. */
type Fingerprint = readonly [field: string, ...hashes: string[]];

export type Fingerprints = Readonly<Record<"changes" | "result", readonly Fingerprint[]>>;

const plainNames = new Map<string, boolean>();

function isPlainlySecret(name: string): boolean {
  const known = plainNames.get(name) ?? SECRET_NAME.test(name.replace(/([a-z\d])([A-Z])/g, "$1_$2").toLowerCase());
  if (plainNames.size < 10_000) plainNames.set(name, known);
  return known;
}

const textOf = (value: Json) => (typeof value === "string" ? value : JSON.stringify(value));

/** Lives for one transaction, and learns the secret values that pass through it. */
export class Secrets {
  readonly #marked: Readonly<Record<string, readonly string[]>>;
  readonly #shapes: TableShapes;
  readonly #names: ReadonlySet<string>;
  readonly #values = new Set<string>();
  /** What the draft's own calls have put in secret columns. */
  readonly #written = new Set<string>();

  constructor(marked: Readonly<Record<string, readonly string[]>>, shapes: TableShapes) {
    this.#marked = marked;
    this.#shapes = shapes;
    this.#names = new Set(Object.values(marked).flat().map(loosely));
  }

  /** Without a table, whether the name is secret in any. */
  isSecret(field: string, table?: string): boolean {
    if (isPlainlySecret(field)) return true;
    return table === undefined ? this.#names.has(loosely(field)) : own(this.#marked, table)?.includes(field) === true;
  }

  /** Of what a call showed or replaced and the log hides. A value that the draft wrote may be drawn anew, and is left out. */
  fingerprints({ result, changes }: CallResult, salt: string): Fingerprints | undefined {
    const hash = (...parts: unknown[]) => digest([salt, ...parts]).slice(0, 8);
    const said = JSON.stringify(result);
    const replaced = changes.flatMap(({ table, key, before, after }) => {
      const fields =
        isEffectTable(table) || own(this.#shapes, table)?.ignored ? [] : Object.keys({ ...before, ...after });
      const hidden = fields.flatMap((field) => {
        const [from = null, to = null] = [own(before, field), own(after, field)];
        if (sameJson(from, to)) return [];
        const isSecret = this.isSecret(field, table);
        return isSecret || this.#hiddenIn([from, to], field, []).length > 0 ? [{ field, from, to, isSecret }] : [];
      });
      return hidden.map((found) => ({ ...found, row: [table, key] }));
    });
    const prints = replaced.flatMap(({ row, field, from, to, isSecret }): Fingerprint[] => {
      const step = to === null ? Number.NaN : Number(to) - Number(from);
      const steps = Number.isNaN(step) ? [] : [hash(row, "step", step.toPrecision(12))];
      const wasSeen = from !== null && !this.#written.has(textOf(from));
      // A code that the agent was given has to be the one that commits. A salted hash is of no use to it.
      const isTold = isSecret && typeof to === "string" && !to.startsWith("$") && said.includes(to);
      return [
        ...(wasSeen ? [[field, hash(row, from), ...steps] as const] : []),
        ...(isTold ? [[field, hash(to)] as const] : []),
      ];
    });
    for (const { to } of replaced) this.#written.add(textOf(to));
    const shown = this.#hiddenIn(result, "", []).filter(({ value }) => !this.#written.has(textOf(value)));
    if (prints.length + shown.length === 0) return undefined;
    return { changes: prints, result: shown.map(({ field, path, value }) => [field, hash(path, value)]) };
  }

  #hiddenIn(value: Json, field: string, path: string[]): { field: string; path: string[]; value: Json }[] {
    if (value === null) return [];
    if (this.isSecret(field) || (typeof value === "string" && this.#inside(value) !== value))
      return [{ field, path, value }];
    if (typeof value !== "object") return [];
    return Object.entries(value).flatMap(([name, inner]) =>
      this.#hiddenIn(inner, Array.isArray(value) ? field : name, [...path, name]),
    );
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
    const kept = [...keyFields, ...changedFields(change.before, change.after)];

    return {
      ...change,
      key,
      before: this.row(table, pickFields(change.before, kept)),
      after: this.row(table, pickFields(change.after, kept), `${HIDDEN} (new)`),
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
