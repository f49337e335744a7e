import type { Change, Changeset } from "../state/changeset.ts";
import { type Effect, type Expectation, matchersIn, splitRef } from "../task/effect.ts";
import type { TableShapes } from "../world/table.ts";
import { pairUp } from "./bipartite.ts";
import { type Bindings, Comparer } from "./compare.ts";
import { extraEffect, missingEffect, wrongValue } from "./describe.ts";
import type { Finding } from "./finding.ts";

// Only dozens of interchangeable new rows with references between them come near either of these.
const MOST_SEARCH_STEPS = 50_000;
const MOST_REBINDINGS = 300;

/** No findings means that the changeset is one of the expected outcomes. Otherwise they describe the nearest one. */
export function matchChanges(changes: Changeset, { anyOf, allow }: Expectation, shapes: TableShapes): Finding[] {
  const outcomes = (anyOf.length > 0 ? anyOf : [[]]).map((effects) => new Outcome(effects, allow, changes, shapes));
  if (outcomes.some((outcome) => outcome.holds())) return [];
  const nearest = outcomes
    .map((outcome) => outcome.explain())
    .reduce((best, next) => (fewer(next, best) ? next : best));
  // Callers read an empty list as a pass, so a mismatch must never come out as one.
  if (nearest.length === 0) throw new Error("The changes are not the expected ones, but no difference could be named.");
  return nearest;
}

/** A wrong value says more than a missing row beside an extra one, so it counts for less. */
function fewer(a: readonly Finding[], b: readonly Finding[]): boolean {
  const cost = (findings: readonly Finding[]) =>
    findings.reduce((sum, { kind }) => sum + (kind === "wrong_value" ? 2 : 3), 0);
  return cost(a) < cost(b);
}

/** One expected outcome, set against what happened. */
class Outcome {
  readonly #effects: readonly Effect[];
  readonly #allow: readonly Effect[];
  readonly #changes: Changeset;
  readonly #shapes: TableShapes;
  /** The inserts that other effects refer to. Which row each stands for has to be searched for. */
  readonly #named: readonly Effect[];
  #steps = 0;

  constructor(effects: readonly Effect[], allow: readonly Effect[], changes: Changeset, shapes: TableShapes) {
    const referred = namesReferredTo([...effects, ...allow]);
    this.#named = effects.filter(({ as }) => as !== undefined && referred.has(as));
    // An allowed effect may refer to a row that only another of the outcomes has.
    const known = (name: string) => this.#named.some(({ as }) => as === name);
    this.#allow = allow.filter((effect) => [...namesReferredTo([effect])].every(known));
    this.#effects = effects;
    this.#changes = changes;
    this.#shapes = shapes;
  }

  holds(): boolean {
    const firstTry = this.#possible(new Map());
    if (!firstTry || this.#named.length === 0) return firstTry !== undefined;
    return this.#possible(this.#bindingsIn(firstTry)) !== undefined || this.#search(new Map(), this.#named);
  }

  explain(): Finding[] {
    let bindings = this.#bindingsIn(this.#nearestPairs(this.#comparer(new Map())));
    let findings = this.#findings(bindings);
    const rebindings = this.#named.flatMap((effect) =>
      this.#changes
        .filter(({ op, table }) => op === "insert" && table === effect.table)
        .map((row) => ({ effect, row })),
    );
    // Look-alike rows may have been paired crosswise, which would blame the rows that point at them.
    for (let tries = 0, sinceBetter = 0; tries < MOST_REBINDINGS && sinceBetter < rebindings.length; tries++) {
      const rebinding = rebindings[tries % rebindings.length];
      if (!rebinding || findings.length <= 1) break;
      const other = swapped(bindings, rebinding.effect, rebinding.row);
      const otherFindings = this.#findings(other);
      sinceBetter++;
      if (fewer(otherFindings, findings)) [bindings, findings, sinceBetter] = [other, otherFindings, 0];
    }
    return findings;
  }

  #comparer(bindings: Bindings): Comparer {
    return new Comparer(this.#shapes, this.#allow, bindings);
  }

  #bindingsIn(pairs: ReadonlyMap<Effect, Change>): Bindings {
    return this.#named.reduce<Bindings>((bindings, effect) => {
      const row = pairs.get(effect);
      return row ? bound(bindings, effect, row) : bindings;
    }, new Map());
  }

  /**
   * Pairs every expected effect with a change, if that can be done while leaving no change uncovered.
   * If one pairing serves all the effects and another all the changes, some pairing serves both (Mendelsohn-Dulmage).
   */
  #possible(bindings: Bindings): Map<Effect, Change> | undefined {
    if (++this.#steps > MOST_SEARCH_STEPS) {
      throw new Error("Too many new rows look alike to tell which references go with which. State the expectation.");
    }
    const comparer = this.#comparer(bindings);
    const pairs = pairUp(this.#effects, this.#changes, (effect, change) => comparer.matches(effect, change));
    if (pairs.size < this.#effects.length) return undefined;
    if (this.#uncovered(comparer, pairs).length === 0) return pairs;

    const needCover = this.#changes.filter((change) => !comparer.isFree(change));
    const covers = [...this.#effects, ...this.#limitedAllowances()];
    if (needCover.length > covers.length) return undefined;
    const covered = pairUp(needCover, covers, (change, effect) =>
      effect.atMost === undefined ? comparer.matches(effect, change) : comparer.covers(effect, change),
    );
    return covered.size === needCover.length ? pairs : undefined;
  }

  #search(bindings: Bindings, unbound: readonly Effect[]): boolean {
    const [effect, ...rest] = unbound;
    if (!effect) return true;
    const comparer = this.#comparer(bindings);
    const taken = new Set(bindings.values());
    const untaken = this.#changes.filter((change) => !taken.has(change));
    const viable = (named: Effect, row: Change) =>
      comparer.matches(named, row) && this.#possible(bound(bindings, named, row)) !== undefined;
    // Without this look ahead, n look-alike rows and one stray reference would take n! steps to fail.
    if (pairUp(unbound, untaken, viable).size < unbound.length) return false;
    return untaken.some((row) => viable(effect, row) && this.#search(bound(bindings, effect, row), rest));
  }

  #limitedAllowances(): Effect[] {
    return this.#allow.flatMap((effect) => Array.from({ length: effect.atMost ?? 0 }, () => ({ ...effect })));
  }

  #uncovered(comparer: Comparer, pairs: ReadonlyMap<Effect, Change>): Change[] {
    const paired = new Set(pairs.values());
    const left = this.#changes.filter((change) => !paired.has(change) && !comparer.isFree(change));
    const allowed = pairUp(this.#limitedAllowances(), left, (effect, change) => comparer.covers(effect, change));
    const covered = new Set(allowed.values());
    return left.filter((change) => !covered.has(change));
  }

  /** Exact pairs first, then the rest by fewest differing fields. */
  #nearestPairs(comparer: Comparer): Map<Effect, Change> {
    const pairs = new Map<Effect, Change>();
    for (const effect of this.#named) {
      const row = comparer.bindings.get(effect.as ?? "");
      if (row) pairs.set(effect, row);
    }
    const open = () => {
      const paired = new Set(pairs.values());
      const changes = this.#changes.filter((change) => !paired.has(change));
      // Changes that nothing else would cover get their pick first.
      const needy = changes.filter((change) => !comparer.isFree(change));
      const free = changes.filter((change) => comparer.isFree(change));
      return { effects: this.#effects.filter((effect) => !pairs.has(effect)), needy, free };
    };

    const first = open();
    const exact = pairUp(first.effects, [...first.needy, ...first.free], (effect, row) =>
      comparer.matches(effect, row),
    );
    for (const [effect, change] of exact) pairs.set(effect, change);

    const { effects, needy, free } = open();
    const rows = [...needy, ...free.filter(({ op }) => op === "insert")];
    const near = effects.flatMap((effect) =>
      rows.flatMap((change) => {
        if (!comparer.concerns(effect, change)) return [];
        const distance = comparer.differences(effect, change).length;
        return sharesNothing(effect, change, distance) ? [] : { effect, change, distance };
      }),
    );
    const used = new Set<Change>();
    for (const { effect, change } of near.sort((a, b) => a.distance - b.distance)) {
      if (pairs.has(effect) || used.has(change)) continue;
      pairs.set(effect, change);
      used.add(change);
    }
    return pairs;
  }

  #findings(bindings: Bindings): Finding[] {
    const comparer = this.#comparer(bindings);
    const pairs = this.#nearestPairs(comparer);
    const unmet = this.#effects.flatMap((effect) => {
      const change = pairs.get(effect);
      if (!change) return missingEffect(effect);
      return comparer
        .differences(effect, change)
        .map((difference) => wrongValue(change, difference, comparer.rulesFor(change, difference.field)));
    });
    const extra = this.#uncovered(comparer, pairs).map((change) =>
      extraEffect(change, comparer.unexcusedFields(change)),
    );
    return [...unmet, ...extra];
  }
}

/** A new row that agrees in none of several fields is another row, not this one gone wrong. */
function sharesNothing(effect: Effect, change: Change, differences: number): boolean {
  const compared = Object.keys(effect.with ?? {}).length;
  return change.op === "insert" && compared > 1 && differences >= compared;
}

function namesReferredTo(effects: readonly Effect[]): Set<string> {
  const names = new Set<string>();
  for (const effect of effects) {
    for (const { ref } of matchersIn([...Object.values(effect.with ?? {}), ...Object.values(effect.where ?? {})])) {
      if (ref !== undefined) names.add(splitRef(ref).name);
    }
  }
  return names;
}

function bound(bindings: Bindings, { as = "" }: Effect, row: Change): Bindings {
  return new Map(bindings).set(as, row);
}

/** Binds a name to a row. The name that held that row, if any, takes this name's old one. */
function swapped(bindings: Bindings, { as = "" }: Effect, row: Change): Bindings {
  const next = new Map(bindings);
  const old = bindings.get(as);
  for (const [name, held] of bindings) {
    if (held !== row) continue;
    if (old) next.set(name, old);
    else next.delete(name);
  }
  return next.set(as, row);
}
