// The lines of `expect` and `allow` that fail the mutants which passed.
import { dump } from "js-yaml";
import { isJsonObject, type Json, type JsonObject, own } from "../../base/json.ts";
import { cached, groupBy } from "../../base/maps.ts";
import { Comparer, isGenerated } from "../../grade/compare.ts";
import { effectsOf } from "../../grade/expected.ts";
import { ignoredPaths, withoutPaths } from "../../grade/ignored-paths.ts";
import { offsetOf } from "../../grade/times.ts";
import { REQUESTS, rowOf } from "../../state/changeset.ts";
import type { Period } from "../../state/period.ts";
import { asPattern, type Effect, isMatcher } from "../../task/effect.ts";
import { type EffectSource, sourceOf, type WrittenEffect } from "../../task/effect-syntax.ts";
import type { Task } from "../../task/task.ts";
import { writtenEffect } from "../../task/write.ts";
import { referenceTarget, shapesOf } from "../../world/world.ts";
import type { Edit } from "../problem.ts";
import { fieldOf } from "./fields.ts";
import type { Mutant } from "./mutants.ts";
import type { Part, RightOutcome } from "./outcome.ts";

/** Stands in a line for a value that only the task's author knows. */
const BLANK = "<right value>";

const lineOf = (written: object) => dump(JSON.parse(JSON.stringify(written)), { flowLevel: 0, lineWidth: -1 }).trim();

/** An effect has one new line, whichever of its holes asks for it, so that no fix undoes another. */
export class Fixes {
  readonly #task: Task;
  readonly #outcome: RightOutcome;
  readonly #period: Period;
  readonly #passing: ReadonlyMap<EffectSource | undefined, readonly Mutant[]>;
  readonly #names = new Map<Part, string>();
  readonly #edits = new Map<EffectSource, Edit>();

  constructor(task: Task, outcome: RightOutcome, passing: readonly Mutant[], period: Period) {
    this.#task = task;
    this.#outcome = outcome;
    this.#period = period;
    this.#passing = groupBy(passing, ({ part }) => sourceOf(part.effect));
    // This names each new row that a line refers to, before that row's own line is written.
    for (const source of this.#passing.keys()) if (source) this.#tightened(source);
  }

  for(mutant: Mutant): Edit[] {
    const { kind, part, allowing } = mutant;
    const source = sourceOf(part.effect);
    if (source && (kind === "value" || kind === "other_row")) {
      const targets = kind === "value" ? [this.#targetOf(part, mutant.path[0] ?? "")?.part.effect] : [];
      return [...new Set([source, ...targets.flatMap((target) => (target?.as ? [] : (sourceOf(target) ?? [])))])].map(
        (one) => cached(this.#edits, one, () => this.#tightened(one)),
      );
    }
    const narrowed = allowing.flatMap((effect) => this.#narrowed(effect));
    if (kind !== "dropped" || !this.#task.expect) return narrowed;
    const lines = this.#exactly([part]).map((effect) => lineOf(writtenEffect(effect)));
    return [{ at: this.#task.locate(["expect"]), list: "expect", add: lines }, ...narrowed];
  }

  #tightened(source: EffectSource): Edit {
    const passing = this.#passing.get(source) ?? [];
    const parts = this.#outcome.parts.filter(({ effect }) => sourceOf(effect) === source);
    const lines = parts.map((part): WrittenEffect => {
      const { change, unstated } = part;
      let values: JsonObject | undefined = source.written.with;
      for (const mutant of passing) {
        if (mutant.kind !== "value") continue;
        const [name = "", ...inner] = mutant.path;
        values = { ...(values ?? this.#allWritten(part)), [name]: this.#pinned(part, name, inner, own(values, name)) };
      }
      const key = own(this.#task.world.tables, change.table)?.key.map((name) => own(change.before, name));
      const picked = passing.some(({ kind }) => kind === "other_row") && {
        key: unstated ? BLANK : key?.length === 1 ? key[0] : key,
        where: undefined,
      };
      const as = source.written.as ?? this.#names.get(part);
      return { ...source.written, ...picked, with: values, as, times: undefined } as WrittenEffect;
    });
    const add = [...groupBy(lines, (line) => JSON.stringify(line)).values()].map((same) =>
      lineOf({
        ...same[0],
        times: same.length > 1 ? same.length : same[0]?.key ? undefined : source.written.times && 1,
      }),
    );
    return { at: source.place(), list: "expect", remove: lineOf(source.written), add };
  }

  /** An update that names one value must name every field that it changes. */
  #allWritten(part: Part): JsonObject {
    const { change } = part;
    if (!change.before) return {};
    const table = own(this.#task.world.tables, change.table);
    const names = new Comparer(shapesOf(this.#task.world), this.#task.allow, new Map()).unexcusedFields(change);
    const isProse = (name: string) => fieldOf(table, name, own(change.after, name)).role === "prose";
    return Object.fromEntries(
      names.map((name) => [name, isProse(name) ? { any: true } : this.#pinned(part, name, [])]),
    );
  }

  #pinned(part: Part, name: string, inner: readonly string[], written?: Json): Json {
    const { change, unstated } = part;
    const target = this.#targetOf(part, name);
    if (target) {
      const as = target.part.effect?.as ?? cached(this.#names, target.part, () => `row-${this.#names.size + 1}`);
      return { ref: `${as}.${target.field}` };
    }
    const value = own(change.after, name) ?? null;
    const leaf = (right: Json): Json => {
      if (unstated?.get(name) === "unknown") return BLANK;
      const now = this.#task.world.now === undefined ? offsetOf(right, this.#period) : undefined;
      return now === undefined ? asPattern(right) : { now };
    };
    // A request's pattern names only the fields that matter.
    const inside = (right: Json, pattern: Json | undefined, [step, ...rest]: readonly string[]): Json => {
      if (step === undefined || !isJsonObject(right)) return leaf(right);
      const named = isJsonObject(pattern) && !isMatcher(pattern) ? pattern : {};
      return { ...named, [step]: inside(own(right, step) ?? null, own(named, step), rest) };
    };
    const isPartial = change.table === REQUESTS || (isJsonObject(written) && !isMatcher(written));
    const paths = ignoredPaths(own(shapesOf(this.#task.world), change.table), name);
    return isPartial ? inside(value, written, inner) : leaf(withoutPaths(value, paths));
  }

  /** The new row that a field points at, whose key will be another in each trial. */
  #targetOf({ change, unstated }: Part, name: string): { part: Part; field: string } | undefined {
    const shapes = shapesOf(this.#task.world);
    const reference = own(own(shapes, change.table)?.references, name);
    const { table, field } = referenceTarget(reference ?? "", shapes);
    if (!reference || field === undefined) return undefined;
    const inserts = this.#outcome.parts.filter(
      ({ change: row, effect }) =>
        effect && row !== change && row.table === table && isGenerated(row, field, own(shapes, table)) && !row.before,
    );
    const part =
      unstated?.has(name) && inserts.length === 1
        ? inserts[0]
        : inserts.find((row) => String(own(rowOf(row.change), field)) === String(own(change.after, name)));
    return part && { part, field };
  }

  /** An allowed effect, cut down to what the right outcome needs of it. */
  #narrowed(allowed: Effect): Edit[] {
    const source = sourceOf(allowed);
    if (!source) return [];
    const shapes = shapesOf(this.#task.world);
    const comparer = new Comparer(shapes, [], new Map(), this.#period);
    const required = new Set(
      [...this.#passing.values()].flat().flatMap((one) => (one.kind === "dropped" ? one.part : [])),
    );
    const needing = this.#outcome.parts.filter(
      (part) => !required.has(part) && comparer.concerns(allowed, part.change),
    );
    const inserts = needing.filter(({ effect, change }) => !effect && comparer.matches(allowed, change)).length;
    const kept =
      allowed.op === "insert"
        ? inserts > 0
          ? [{ ...source.written, times: inserts }]
          : []
        : needing.flatMap(({ change, effect }) => {
            const names = comparer.unexcusedFields(change).filter((name) => own(effect?.with, name) === undefined);
            if (effect && (names.length === 0 || !effect.with)) return [];
            const values = Object.fromEntries(names.map((name) => [name, { any: true }]));
            return writtenEffect({ op: change.op, table: change.table, key: change.key, with: change.after && values });
          });
    return [{ at: source.place(), list: "allow", remove: lineOf(source.written), add: kept.map(lineOf) }];
  }

  #exactly(parts: readonly Part[]): Effect[] {
    const { world, user, given } = this.#task;
    const changes = parts.map(({ change }) => change);
    return effectsOf(changes, shapesOf(world), { user, given }, world.now === undefined ? this.#period : undefined);
  }
}
