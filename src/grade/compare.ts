import { type Json, type JsonObject, own } from "../base/json.ts";
import { cached, groupBy } from "../base/maps.ts";
import { type Change, isEffectTable } from "../state/changeset.ts";
import type { Period } from "../state/period.ts";
import { changedFields, type Row } from "../state/rows.ts";
import { asPattern, type Effect, splitRef } from "../task/effect.ts";
import type { TableShape, TableShapes } from "../world/table.ts";
import { ignoredPaths, unnamedBy, withoutPaths } from "./ignored-paths.ts";
import { type FieldRules, fits } from "./values.ts";

/** The inserted row that each name (`as`) stands for. */
type Bindings = ReadonlyMap<string, Change>;

export interface WrongField {
  readonly field: string;
  readonly expected: Json | undefined;
  readonly actual: Json | undefined;
  /** The field should have been left alone, and `expected` is its old value. */
  readonly untouchable?: boolean;
}

type Written = Pick<Change, "op" | "table" | "generated">;

const NO_SHAPE: TableShape = { key: [] };

/** Compares single effects with single changes, for one choice of which rows the names stand for. */
export class Comparer {
  readonly #shapes: TableShapes;
  /** The allowed effects that have no limit, by the key that they name. */
  readonly #unlimited: ReadonlyMap<string | undefined, readonly Effect[]>;
  readonly #bindings: Bindings;
  readonly #period: Period | undefined;
  readonly #unexcused = new Map<Change, string[]>();

  constructor(shapes: TableShapes, allow: readonly Effect[], bindings: Bindings, period?: Period) {
    this.#period = period;
    this.#shapes = shapes;
    this.#unlimited = groupBy(
      allow.filter((effect) => effect.atMost === undefined),
      ({ key }) => key,
    );
    this.#bindings = bindings;
  }

  /** The row that the effect's name stands for. */
  boundTo({ as }: Effect): Change | undefined {
    return as === undefined ? undefined : this.#bindings.get(as);
  }

  /** Whether the effect is about this row, whatever values the row was left with. */
  concerns(effect: Effect, change: Change): boolean {
    if (effect.op !== change.op || effect.table !== change.table) return false;
    const bound = this.boundTo(effect);
    if (bound && bound !== change) return false;
    if (effect.key !== undefined && effect.key !== change.key) return false;
    return this.#misfits(effect.where, change.before, change).length === 0;
  }

  matches(effect: Effect, change: Change): boolean {
    if (!this.concerns(effect, change) || this.#misfits(effect.with, change.after, change).length > 0) return false;
    if (this.#unnamedWrites(effect, change).length > 0) return false;
    return change.op !== "update" || this.#bringsAbout(effect, change);
  }

  /** Saving a row that already had the values may move its `updated_at`, but that is not the change that was meant. */
  #bringsAbout({ key, with: values }: Effect, change: Change): boolean {
    const { ignore = [] } = this.#shapeOf(change);
    const counts = (field: string) =>
      own(values, field) !== undefined ||
      ((key !== undefined || !values) && !ignore.includes(field) && !this.#isGenerated(change, field));
    return changedFields(change.before ?? {}, change.after ?? {}).some(
      (field) => counts(field) && !this.#onlyRespelled(change, field, own(values, field) !== undefined),
    );
  }

  differences(effect: Effect, change: Change): WrongField[] {
    return [...this.#misfits(effect.with, change.after, change), ...this.#unnamedWrites(effect, change)];
  }

  #unnamedWrites(effect: Effect, change: Change): WrongField[] {
    const differences: WrongField[] = [];
    // An update with no values only says that the row changes.
    if (change.op === "update" ? !effect.with : !effect.exact) return differences;
    for (const field of this.unexcusedFields(change)) {
      if (own(effect.with, field) !== undefined) continue;
      const paths = ignoredPaths(this.#shapeOf(change), field);
      const [expected, actual] = [own(change.before, field), own(change.after, field)].map(
        (value) => value && withoutPaths(value, paths),
      );
      differences.push({ field, expected, actual, untouchable: change.op === "update" });
    }
    return differences;
  }

  /** Whether an allowed effect with a limit covers all of a change that needs covering. */
  covers(allowed: Effect, change: Change): boolean {
    if (change.op !== "update") return this.matches(allowed, change);
    return this.unexcusedFields(change).every((field) => this.#allowsField(allowed, change, field));
  }

  /** Whether a change needs no expected effect: it is allowed, or touches nothing that is compared. */
  isFree(change: Change): boolean {
    if (this.#shapeOf(change).ignored) return true;
    if (change.op === "update") return this.unexcusedFields(change).length === 0;
    return this.#someAllowed(change, (allowed) => this.matches(allowed, change));
  }

  /** The fields that an insert or update wrote, but for those that are ignored, generated or allowed. */
  unexcusedFields(change: Change): string[] {
    const { ignore = [], ignored } = this.#shapeOf(change);
    const counts = (field: string) =>
      !ignored &&
      !ignore.includes(field) &&
      !this.#isGenerated(change, field) &&
      (change.op !== "update" || !(this.#onlyRespelled(change, field) || this.#isAllowed(change, field)));
    return cached(this.#unexcused, change, () => changedFields(change.before ?? {}, change.after ?? {}).filter(counts));
  }

  /** The value that a `ref` stands for: undefined while its row is unchosen, null if that row lacks the field. */
  resolve = (ref: string): string | number | null | undefined => {
    const { name, field } = splitRef(ref);
    const target = this.#bindings.get(name);
    return target && this.valueFor(target, field);
  };

  /** What a `ref` to this row, or to a field of it, stands for. */
  valueFor(target: Change, field: string | undefined): string | number | null {
    const { key } = this.#shapeOf(target);
    const named =
      field ?? (key.length === 1 && typeof own(target.after, key[0] ?? "") === "number" ? key[0] : undefined);
    const value = named === undefined ? target.key : own(target.after, named);
    return typeof value === "string" || typeof value === "number" ? value : null;
  }

  #someAllowed({ key }: Change, test: (allowed: Effect) => boolean): boolean {
    return Boolean(this.#unlimited.get(undefined)?.some(test) || this.#unlimited.get(key)?.some(test));
  }

  #isAllowed(change: Change, field: string): boolean {
    return this.#someAllowed(change, (allowed) => this.#allowsField(allowed, change, field));
  }

  #allowsField(allowed: Effect, change: Change, field: string): boolean {
    if (!this.concerns(allowed, change)) return false;
    const pattern = own(allowed.with, field);
    if (pattern === undefined) return allowed.with === undefined;
    return this.#misfits({ [field]: pattern }, change.after, change).length === 0;
  }

  /** The same list in another order, or the same number or instant in another spelling, is no change. */
  #onlyRespelled(change: Change, field: string, named = false): boolean {
    const before = own(change.before, field);
    const rules = this.rulesFor(change, field);
    // Where case does not count in a comparison, writing a name in another case is still a change.
    // So is another spelling of a text that the effect asks for.
    const comparison =
      rules.comparison === "caseless" || (named && rules.comparison === "text") ? undefined : rules.comparison;
    const after = own(change.after, field);
    if (before === undefined || after === undefined) return false;
    const paths = named ? [] : ignoredPaths(this.#shapeOf(change), field);
    return fits(asPattern(withoutPaths(before, paths)), withoutPaths(after, paths), {
      ...rules,
      comparison,
      eitherNull: false,
    });
  }

  #misfits(patterns: JsonObject | undefined, row: Row | undefined, change: Change): WrongField[] {
    const misfits: WrongField[] = [];
    for (const [field, pattern] of Object.entries(patterns ?? {})) {
      const value = own(row, field);
      if (pattern === value) continue;
      const paths = unnamedBy(pattern, ignoredPaths(this.#shapeOf(change), field));
      const expected = typeof pattern === "string" ? withoutPaths(pattern, paths) : pattern;
      const actual = value && withoutPaths(value, paths);
      if (!fits(expected, actual, this.rulesFor(change, field))) misfits.push({ field, expected, actual });
    }
    return misfits;
  }

  /** Whether a part of the field is ignored, so that unlike values can fit one pattern. */
  isPartlyIgnored(change: Written, field: string): boolean {
    return ignoredPaths(this.#shapeOf(change), field).length > 0;
  }

  rulesFor(change: Written, field: string): FieldRules {
    const { unordered, decimals, instants, comparisons } = this.#shapeOf(change);
    return {
      unordered: unordered?.includes(field) ?? false,
      decimal: decimals?.includes(field) ?? false,
      instant: instants?.includes(field) ?? false,
      comparison: own(comparisons, field),
      eitherNull: !isEffectTable(change.table),
      generated: this.#isGenerated(change, field),
      resolve: this.resolve,
      period: this.#period,
    };
  }

  #isGenerated(change: Written, field: string): boolean {
    return isGenerated(change, field, this.#shapeOf(change));
  }

  #shapeOf(change: Written): TableShape {
    return own(this.#shapes, change.table) ?? NO_SHAPE;
  }
}

export function isGenerated(change: Written, field: string, shape: TableShape | undefined): boolean {
  return Boolean(change.generated?.includes(field) || (change.op === "insert" && shape?.generated?.includes(field)));
}
