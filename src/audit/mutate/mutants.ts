// The wrong outcomes that lie one mistake away from a right one.
import { type Json, type JsonObject, leavesOf, own, sameJson, withLeaf } from "../../base/json.ts";
import { cached, groupBy } from "../../base/maps.ts";
import { Comparer, isGenerated } from "../../grade/compare.ts";
import { ignoredPaths, withoutPaths } from "../../grade/ignored-paths.ts";
import { isAround } from "../../grade/times.ts";
import { fits } from "../../grade/values.ts";
import { type Change, HANDOVERS, MESSAGES, REQUESTS, rowOf, SCHEMA } from "../../state/changeset.ts";
import { withPlainNulls } from "../../state/json-null.ts";
import type { Period } from "../../state/period.ts";
import { changedFields, keyOf, pickFields, type Row } from "../../state/rows.ts";
import { type Effect, isMatcher } from "../../task/effect.ts";
import { allowedBy, sourceOf } from "../../task/effect-syntax.ts";
import type { Task } from "../../task/task.ts";
import type { RowReader } from "../../world/db.ts";
import { shapesOf } from "../../world/world.ts";
import { type Field, fieldOf, isMadeUp, marksVoid, wrongValues } from "./fields.ts";
import type { Part, RightOutcome } from "./outcome.ts";
import { writingRoutes } from "./routes.ts";

export type Mistake =
  /** `stray` is a field that the right update leaves alone. */
  | {
      readonly kind: "value" | "stray";
      readonly path: readonly string[];
      readonly field: Field;
      readonly right: Json;
      readonly wrong: Json;
    }
  | { readonly kind: "other_row" | "further_row" | "duplicate" | "dropped" };

export type Mutant = Mistake & {
  readonly part: Part;
  /** What stands in the place of the part's change. */
  readonly instead: readonly Change[];
  /** The task's `allow` effects that may be why it passes. */
  readonly allowing: readonly Effect[];
};

// So that the cost grows with the changeset, and not with its square.
const MOST_ALIKE = 3;
const MOST_LEAVES = 40;

/** What an effect's own verb says, or its stand-in decides. */
const NOT_THE_AGENTS: Readonly<Record<string, readonly string[]>> = {
  [REQUESTS]: ["service", "status"],
  [MESSAGES]: ["channel"],
  [HANDOVERS]: ["to"],
};

/** A freedom that the task gives in so many words, as with `oneOf` or an `allow` that names a row, is no mistake. */
export class Mutants {
  readonly #task: Task;
  readonly #start: RowReader;
  readonly #period: Period;
  readonly #comparer: Comparer;
  readonly #rows = new Map<string, Promise<readonly Row[]>>();

  constructor(task: Task, start: RowReader, period: Period) {
    this.#task = task;
    this.#start = start;
    this.#period = period;
    this.#comparer = new Comparer(shapesOf(task.world), [], new Map(), period);
  }

  async of(outcome: RightOutcome): Promise<Mutant[]> {
    const graded = outcome.parts.filter(({ change }) => change.table !== SCHEMA && !this.#shapeOf(change).ignored);
    const alike = groupBy(
      graded,
      ({ effect, change }) => sourceOf(effect) ?? `${!effect} ${change.op} ${change.table}`,
    );
    const mutants: Mutant[] = [];
    for (const part of [...alike.values()].flatMap((parts) => parts.slice(0, MOST_ALIKE))) {
      if (part.effect) mutants.push(...(await this.#values(part)), ...(await this.#otherRows(part, outcome)));
      mutants.push(...this.#duplicate(part), ...this.#dropped(part));
    }
    return mutants;
  }

  async #values(part: Part): Promise<Mutant[]> {
    const { change, effect } = part;
    const { before = {}, after } = change;
    if (!after) return [];
    const shape = this.#shapeOf(change);
    const written = changedFields(before, after);
    const mutants: Mutant[] = [];
    for (const [name, value] of Object.entries(withPlainNulls(after))) {
      const isFree = shape.ignore?.includes(name) || isGenerated(change, name, shape);
      const isFixed = own(NOT_THE_AGENTS, change.table)?.includes(name) || (change.before && shape.key.includes(name));
      const kind = written.includes(name) || own(effect?.with, name) !== undefined ? "value" : "stray";
      if (isFree || isFixed || (kind === "stray" && !effect?.with)) continue;
      const leaves = value === null ? [[[], null] as const] : leavesOf(withoutPaths(value, ignoredPaths(shape, name)));
      for (const [inner, right] of leaves.slice(0, kind === "stray" ? 1 : MOST_LEAVES)) {
        const path = [name, ...inner];
        const table = inner.length === 0 ? own(this.#task.world.tables, change.table) : undefined;
        const field = fieldOf(table, path.findLast((step) => !/^\d+$/.test(step)) ?? name, right);
        const wrongs = await this.#wrongValues(part, field, path, right);
        for (const wrong of wrongs.slice(0, kind === "stray" ? 1 : undefined)) {
          const spoilt = { ...change, after: withLeaf(after, path, wrong) } as Change;
          const allowing = change.before ? this.#allowing(spoilt, (one) => own(one.with, name) !== undefined) : [];
          const blanket = allowing?.filter((one) => !one.with);
          if (blanket) mutants.push({ kind, path, field, right, wrong, part, instead: [spoilt], allowing: blanket });
        }
      }
    }
    return mutants;
  }

  async #wrongValues(part: Part, field: Field, path: readonly string[], right: Json): Promise<Json[]> {
    const { change, effect } = part;
    const pattern = patternAt(effect?.with, path);
    const matcher = isMatcher(pattern) ? pattern : undefined;
    if (pattern !== undefined && !matcher) return wrongValues(field, right, []).slice(0, 1);
    if (matcher && (matcher.generated || (matcher.pattern ?? matcher.contains ?? matcher.now) !== undefined)) return [];

    const isNow = field.role === "time" && isAround(right, 0, "1m", this.#period);
    const isWords = field.role === "text" || field.role === "time";
    const isFreeText = field.role === "prose" || (isWords && (matcher || right === null) && !marksVoid(field));
    if (isMadeUp(field, right) || isNow || isFreeText || field.role === "structure") return [];
    const isOfRequest = change.table === REQUESTS && path.length === 1;
    if (isOfRequest && (field.name === "method" || field.name === "path")) return this.#otherRoutes(change, field.name);

    const isListed = ["status", "reference"].includes(field.role) && !field.labels && path.length === 1;
    const isOfRow = isListed && own(this.#task.world.tables, change.table);
    const seen = isOfRow ? (await this.#rowsOf(change.table)).map((row) => own(row, field.name) ?? null) : [];
    const wrongs = wrongValues(field, right, seen);
    // A bound leaves room on purpose, but not for a hundred times the value.
    if ((matcher?.min ?? matcher?.max) !== undefined) return wrongs.slice(0, 1);
    const rules = this.#comparer.rulesFor(change, field.name);
    return wrongs.filter((wrong) => !matcher?.oneOf || !fits(matcher, wrong, rules));
  }

  #otherRoutes(change: Change, name: "method" | "path"): Json[] {
    const request = rowOf(change);
    const routes = writingRoutes(this.#task.world, String(request.service));
    return routes
      .filter((route) => route[name] !== request[name] && route.takes({ ...request, [name]: route[name] }))
      .map((route) => route[name])
      .slice(0, MOST_ALIKE);
  }

  /** The same update or delete on a neighbouring row, in place of the right one and as well as it. */
  async #otherRows(part: Part, { parts }: RightOutcome): Promise<Mutant[]> {
    const { change, effect } = part;
    const { key } = this.#shapeOf(change);
    if (!change.before || !effect || key.length === 0) return [];
    const isBlanket = (one: Effect) => one.op === change.op && one.table === change.table && !picksRows(one);
    // Nothing else could let it pass, and the table may be large.
    if (effect.key !== undefined && !this.#task.allow.some(isBlanket)) return [];

    const taken = new Set(parts.flatMap((other) => (other.change.table === change.table ? other.change.key : [])));
    const written = change.after && pickFields(change.after, changedFields(change.before, change.after));
    const neighbours = (await this.#rowsOf(change.table))
      .map((before) => ({ ...change, key: keyOf(before, key), before, after: written && { ...before, ...written } }))
      .filter((other) => !taken.has(other.key) && !sameJson(other.before, other.after)) as Change[];
    const neighbour = neighbours.find((other) => this.#comparer.concerns(effect, other)) ?? neighbours[0];
    if (!neighbour) return [];
    const allowing = this.#allowing(neighbour, picksRows);
    return [
      { kind: "other_row", part, instead: [neighbour], allowing: [] },
      ...(allowing ? [{ kind: "further_row", part, instead: [change, neighbour], allowing } as const] : []),
    ];
  }

  #duplicate(part: Part): Mutant[] {
    const { change } = part;
    if (change.op !== "insert" || !(part.effect || this.#holdsValues(change))) return [];
    const shape = this.#shapeOf(change);
    // The key allows no second row with these values.
    if (shape.key.length > 0 && !shape.key.some((name) => isGenerated(change, name, shape) || name === "id")) return [];
    const twin = { ...change, key: `${change.key} again` };
    const allowing = this.#allowing(twin, ({ atMost }) => atMost !== undefined);
    return allowing ? [{ kind: "duplicate", part, instead: [change, twin], allowing }] : [];
  }

  /** An allowed message or note is optional. An allowed payment that the solution makes is most likely not. */
  #dropped(part: Part): Mutant[] {
    const { change, effect } = part;
    if (effect) return [{ kind: "dropped", part, instead: [], allowing: [] }];
    const allowing = this.#holdsValues(change) ? this.#allowing(change, () => false) : undefined;
    return allowing?.length ? [{ kind: "dropped", part, instead: [], allowing }] : [];
  }

  #holdsValues(change: Change): boolean {
    const table = own(this.#task.world.tables, change.table);
    if (!table) return change.table === REQUESTS;
    const roles = change.before ? ["number", "status"] : ["number"];
    return this.#comparer
      .unexcusedFields(change)
      .some((name) => !table.key.includes(name) && roles.includes(fieldOf(table, name, own(rowOf(change), name)).role));
  }

  /** The allowed effects that are about a change. Nothing if the world allows it, or one of them is `deliberate`. */
  #allowing(change: Change, deliberate: (effect: Effect) => boolean): Effect[] | undefined {
    const { allow, world } = this.#task;
    const allowing = allow.filter((one) =>
      this.#comparer[change.op === "insert" ? "matches" : "concerns"](one, change),
    );
    return allowing.some((one) => deliberate(one) || allowedBy(world).includes(one)) ? undefined : allowing;
  }

  #rowsOf(table: string): Promise<readonly Row[]> {
    return cached(this.#rows, table, () => Promise.resolve(this.#start.find(table)));
  }

  #shapeOf({ table }: Change) {
    return own(shapesOf(this.#task.world), table) ?? { key: [] };
  }
}

const picksRows = ({ key, where }: Effect) => key !== undefined || where !== undefined;

/** What `with` says of a place in a row: its own pattern, or the matcher of a value that holds it. */
function patternAt(pattern: Json | undefined, [step, ...rest]: readonly string[], isRow = true): Json | undefined {
  if (step === undefined || typeof pattern !== "object" || pattern === null) return pattern;
  if (!isRow && isMatcher(pattern)) return pattern;
  return patternAt(own(pattern as JsonObject, step), rest, false);
}
