// Makes up a changeset that meets an expectation, for a task with no solution.

import {
  canonicalJson,
  isJsonList,
  isJsonObject,
  type Json,
  type JsonObject,
  mapFields,
  own,
  sameJson,
} from "../../base/json.ts";
import { Comparer } from "../../grade/compare.ts";
import { type FieldRules, fits } from "../../grade/values.ts";
import { type Change, MESSAGES, REQUESTS, rowId } from "../../state/changeset.ts";
import { millisecondsIn, type Period, TIME_FORMS } from "../../state/period.ts";
import { changedFields, keyOf, type Row } from "../../state/rows.ts";
import { asPattern, type Effect, isMatcher, matchersIn, splitRef } from "../../task/effect.ts";
import type { Task } from "../../task/task.ts";
import type { RowReader } from "../../world/db.ts";
import { referenceTarget, shapesOf } from "../../world/world.ts";
import { type Field, fieldOf, isMadeUp, marksVoid, sampleFor, wrongValues } from "./fields.ts";
import type { Part, RightOutcome } from "./outcome.ts";
import { writingRoutes } from "./routes.ts";

const FIRST_NEW_KEY = 900_001;

/** Gives nothing if no starting row fits an expected update or delete. */
export async function statedOutcome(
  task: Task,
  effects: readonly Effect[],
  start: RowReader,
  period: Period,
): Promise<RightOutcome | undefined> {
  const shapes = shapesOf(task.world);
  const comparer = new Comparer(shapes, [], new Map(), period);
  const taken = new Set(effects.map(rowId));
  const named = new Map<string | undefined, Row>();
  const drafts: Draft[] = [];
  for (const [at, effect] of effects.entries()) {
    const draft = new Draft(task, effect, comparer, period);
    if (effect.op === "insert") await draft.insert(FIRST_NEW_KEY + at, start);
    else if (!(await draft.change(start, taken))) return undefined;
    named.set(effect.as, draft.after);
    drafts.push(draft);
  }
  const resolve = (ref: string): Json => {
    const { name, field } = splitRef(ref);
    const key = own(shapes, effects.find(({ as }) => as === name)?.table ?? "")?.key ?? [];
    const row = named.get(name) ?? {};
    return (field === undefined && key.length > 1 ? keyOf(row, key) : own(row, field ?? key[0] ?? "")) ?? null;
  };
  for (const draft of drafts) draft.link(resolve);
  return { parts: drafts.map((draft) => draft.part()), effects: drafts.map((draft) => draft.met()) };
}

class Draft {
  readonly after: Record<string, Json> = {};
  readonly #unstated = new Map<string, "guess" | "unknown">();
  readonly #generated: string[] = [];
  readonly #task: Task;
  readonly #effect: Effect;
  readonly #comparer: Comparer;
  readonly #period: Period;
  #before: Row | undefined;
  #serial = 0;

  constructor(task: Task, effect: Effect, comparer: Comparer, period: Period) {
    this.#task = task;
    this.#effect = effect;
    this.#comparer = comparer;
    this.#period = period;
  }

  get #table() {
    return own(this.#task.world.tables, this.#effect.table);
  }

  get #key(): readonly string[] {
    return own(shapesOf(this.#task.world), this.#effect.table)?.key ?? [];
  }

  async insert(serial: number, start: RowReader): Promise<void> {
    this.#serial = serial;
    this.#state();
    const table = this.#table;
    if (!table) return this.#fillOutgoing();
    const parents = await this.#parents(start);
    for (const name of Object.keys(table.row.shape).filter((name) => !Object.hasOwn(this.after, name))) {
      const field = fieldOf(table, name);
      const isId = sameJson(table.key, [name]) && field.role !== "reference" && /^(uu)?id$/i.test(name);
      const isStamp = field.role === "time" && /(_a|A)t$/.test(name) && !field.optional;
      if (isId || isStamp || isMadeUp(field) || table.generated?.includes(name)) {
        this.#generate(field);
        continue;
      }
      // A price is most likely that of the product which the row points at.
      const inherited = field.role === "number" ? parents.find((row) => own(row, name) != null)?.[name] : undefined;
      const isEmpty = field.optional && (marksVoid(field) || !["number", "status", "flag"].includes(field.role));
      const guess = inherited ?? field.default ?? (isEmpty ? null : undefined);
      this.after[name] = guess === undefined ? sampleFor(field) : guess;
      this.#unstated.set(name, guess === undefined ? "unknown" : "guess");
    }
  }

  /** Picks a starting row that is not `taken`. */
  async change(start: RowReader, taken: Set<string>): Promise<boolean> {
    const { op, table, key, where } = this.#effect;
    // A row of a table with no key is known by all its fields.
    const isNamed = (row: Row) => key === undefined || key === canonicalJson(row);
    const rows =
      key !== undefined && this.#key.length > 0
        ? [await start.get(table, key)]
        : (await start.find(table)).filter(isNamed);
    for (const before of rows) {
      if (!before) continue;
      const id = rowId({ table, key: keyOf(before, this.#key) });
      const change = { op, table, key: key ?? "", before, after: before } as Change;
      if ((key === undefined && taken.has(id)) || !this.#comparer.concerns({ op, table, where }, change)) continue;
      this.#before = before;
      Object.assign(this.after, before);
      this.#state();
      if (op === "update" && !this.#effect.with) this.#changeAnyField(before);
      if (op === "update" && changedFields(before, this.after).length === 0) continue;
      if (this.#key.length > 0) taken.add(id);
      return true;
    }
    return false;
  }

  /** Fills in the references to other new rows. */
  link(resolve: (ref: string) => Json): void {
    for (const [name, pattern] of Object.entries(this.#effect.with ?? {})) {
      if (!matchersIn(pattern).some(({ ref }) => ref)) continue;
      this.after[name] = this.#valueFor(pattern, fieldOf(this.#table, name), resolve);
    }
  }

  part(): Part {
    const { op, table } = this.#effect;
    const [before, after] = [this.#before, op === "delete" ? undefined : this.after];
    const key = this.#effect.key ?? (this.#key.length > 0 ? keyOf(before ?? this.after, this.#key) : `${this.#serial}`);
    const change = { op, table, key, before, after, generated: this.#generated } as Change;
    return { change, effect: this.#effect, unstated: this.#unstated };
  }

  /** The effect, with a made-up value in place of each pattern that no value was found for, such as a regex. */
  met(): Effect {
    const { change } = this.part();
    const met = (pattern: Json, name: string) =>
      metBy(own(this.after, name) ?? null, pattern, this.#comparer.rulesFor(change, name));
    return this.#effect.with ? { ...this.#effect, with: mapFields(this.#effect.with, met) } : this.#effect;
  }

  #state(): void {
    for (const [name, pattern] of Object.entries(this.#effect.with ?? {})) {
      const field = fieldOf(this.#table, name);
      if (isMatcher(pattern) && pattern.generated) this.#generate(field);
      else this.after[name] = this.#valueFor(pattern, field, () => 0);
      if (matchersIn(pattern).length > 0) this.#unstated.set(name, "unknown");
    }
  }

  #generate(field: Field): void {
    const serial = field.type === "number" ? this.#serial : `${this.#serial}`;
    this.after[field.name] = field.role === "time" ? TIME_FORMS.iso(this.#period.to) : serial;
    this.#generated.push(field.name);
  }

  #valueFor(pattern: Json, field: Field, resolve: (ref: string) => Json): Json {
    if (isJsonList(pattern)) return pattern.map((item) => this.#valueFor(item, field, resolve));
    if (!isJsonObject(pattern)) return pattern;
    if (!isMatcher(pattern))
      return mapFields(pattern, (part, name) => this.#valueFor(part, fieldOf(undefined, name), resolve));
    const { equals, ref, oneOf, now, min, max } = pattern;
    if (ref !== undefined) return resolve(ref);
    if (oneOf) return this.#valueFor(oneOf[0] ?? null, field, resolve);
    if (now !== undefined) return TIME_FORMS.iso(this.#period.to + millisecondsIn(now));
    const sample = sampleFor(field);
    const options = [equals, max, min || undefined, sample, ...wrongValues(field, sample, [])];
    const rules = this.#comparer.rulesFor(this.#effect, field.name);
    const fitting = options.filter((value) => value !== undefined && fits(pattern, value, rules));
    return fitting.find((value) => value !== own(this.#before, field.name)) ?? fitting[0] ?? sample;
  }

  /** An update with no values is met by any change. */
  #changeAnyField(before: Row): void {
    const ignored = [...this.#key, ...(own(shapesOf(this.#task.world), this.#effect.table)?.ignore ?? [])];
    const fields = Object.entries(before)
      .map(([name, value]) => fieldOf(this.#table, name, value))
      .filter((field) => !ignored.includes(field.name) && !isMadeUp(field));
    const field =
      fields.find(({ role }) => role === "status") ?? fields.find(({ role }) => role === "number") ?? fields[0];
    if (!field) return;
    this.after[field.name] = wrongValues(field, own(before, field.name) ?? null, []).at(-1) ?? null;
    this.#unstated.set(field.name, "unknown");
  }

  async #parents(start: RowReader): Promise<Row[]> {
    const parents: Row[] = [];
    for (const [name, target = ""] of Object.entries(this.#table?.references ?? {})) {
      const { table, field } = referenceTarget(target, this.#task.world.tables);
      const value = own(this.after, name);
      if (field === undefined || value == null || this.#unstated.has(name)) continue;
      parents.push(...(await start.find(table, { [field]: value })));
    }
    return parents;
  }

  #fillOutgoing(): void {
    const { table } = this.#effect;
    const unknown = (values: JsonObject) => {
      for (const [name, value] of Object.entries(values).filter(([name]) => !Object.hasOwn(this.after, name))) {
        this.after[name] = value;
        this.#unstated.set(name, "unknown");
      }
    };
    this.after.id = this.#serial;
    if (table === MESSAGES) unknown({ to: "someone@example.com" });
    if (table !== REQUESTS) return;
    const routes = writingRoutes(this.#task.world, String(this.after.service));
    const route = routes.find(({ takes }) => takes(this.after)) ?? { method: "POST", path: "/", hasParameter: false };
    unknown({ method: route.method, path: route.path });
    // A path that names its object may need no body.
    if (!route.hasParameter && this.after.method !== "DELETE" && !this.after.query) unknown({ body: 1 });
    Object.assign(this.after, { query: {}, body: {}, status: 200, ...this.after });
  }
}

function metBy(value: Json, pattern: Json, rules: FieldRules): Json {
  if (fits(pattern, value, rules)) return pattern;
  if (!isJsonObject(pattern) || isMatcher(pattern) || !isJsonObject(value)) return asPattern(value);
  return mapFields(pattern, (part, name) => metBy(own(value, name) ?? null, part, rules));
}
