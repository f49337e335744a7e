import { groupBy } from "../base/maps.ts";
import type { Change } from "../state/changeset.ts";
import { type Effect, type Expectation, namesReferredTo } from "../task/effect.ts";
import type { TableShapes } from "../world/table.ts";
import { assign, type Demand, pairUp } from "./assign.ts";
import { type ChangeIndex, type Domains, filterInSlices } from "./candidates.ts";
import { Comparer } from "./compare.ts";
import { Links } from "./links.ts";

// Only look-alike new rows whose references form tangled loops come near this. docs/reference/limits.md states it.
const MOST_STEPS = 5_000_000;
const MOST_STEPS_PER_ROW = 100;

export class SearchTooLong extends Error {
  override readonly name = "SearchTooLong";
}

/** One of the expected outcomes, set against what happened. */
export class Alternative {
  readonly effects: readonly Effect[];
  /** The inserts that other effects refer to. Which row each stands for has to be searched for. */
  readonly named: readonly Effect[];
  readonly index: ChangeIndex;
  readonly links: Links;
  readonly #allow: readonly Effect[];
  readonly #shapes: TableShapes;
  readonly #period: Expectation["period"];
  readonly #unbound: Comparer;
  #unboundDomains: Domains | undefined;
  #lastStep = 0;

  constructor(effects: readonly Effect[], { allow, period }: Expectation, index: ChangeIndex, shapes: TableShapes) {
    const referred = new Set([...effects, ...allow].flatMap(namesReferredTo));
    this.named = effects.filter(({ as }) => as !== undefined && referred.has(as));
    // An allowed effect may refer to a row that only another of the outcomes has.
    const known = new Set(this.named.map(({ as }) => as));
    this.#allow = allow.filter((effect) => namesReferredTo(effect).every((name) => known.has(name)));
    this.#shapes = shapes;
    this.#period = period;
    this.effects = effects;
    this.index = index;
    this.#unbound = new Comparer(shapes, this.#allow, new Map(), period);
    this.links = new Links(effects, this.named, index, this.#unbound);
  }

  /** Compares with each name standing for the row that `rowOf` gives it, if any. */
  comparer(rowOf: (named: Effect) => Change | undefined = () => undefined): Comparer {
    const bindings = new Map<string, Change>();
    for (const effect of this.named) {
      const row = rowOf(effect);
      if (row) bindings.set(effect.as ?? "", row);
    }
    return bindings.size === 0 ? this.#unbound : new Comparer(this.#shapes, this.#allow, bindings, this.#period);
  }

  /** The changes that each effect fits. With no name bound they are asked for several times, and found once. */
  async domains(comparer: Comparer, effects = this.effects): Promise<Domains> {
    if (comparer !== this.#unbound) return this.index.domains(effects, comparer);
    this.#unboundDomains ??= await this.index.domains(this.effects, comparer);
    return new Map(this.#unboundDomains);
  }

  /** The answer is exact. If it would take too long to find, this throws a SearchTooLong. */
  async holds(): Promise<boolean> {
    const { index, effects } = this;
    this.#lastStep = index.steps + MOST_STEPS + MOST_STEPS_PER_ROW * (effects.length + index.changes.length);
    const comparer = this.comparer();
    const domains = await this.domains(comparer);
    return (await this.#pairs(domains, comparer)) !== undefined && (this.named.length === 0 || this.#search(domains));
  }

  /** The changes that neither `paired` nor any allowed effect accounts for. */
  async uncovered(comparer: Comparer, paired: ReadonlySet<Change>): Promise<Change[]> {
    const left = await filterInSlices(this.index.changes, (change) => !paired.has(change) && !comparer.isFree(change));
    const covered = assign(await this.#limitedAllowances(comparer, new Set(left)));
    return left.filter((change) => !covered.has(change));
  }

  async #search(domains: Domains): Promise<boolean> {
    this.#checkLimit();
    if (!(await this.links.narrow(domains))) return false;
    const open = this.named.filter((effect) => domains.get(effect)?.rows.length !== 1);
    const pairs = await this.#pairsOnceBound(domains);
    if (!pairs || open.length === 0) return pairs !== undefined;

    const guess = await this.links.guess(domains, pairs);
    const unplaced = open.find((effect) => !guess.has(effect));
    const settled = (rows: Iterable<readonly [Effect, Change]>) =>
      new Map([...domains, ...[...rows].map(([effect, row]) => [effect, this.index.domainOf([row])] as const)]);
    if (!unplaced && (await this.#pairsOnceBound(settled(guess)))) return true;

    if (await this.links.probe(domains, () => this.#checkLimit())) return this.#search(domains);
    for (const effect of unplaced ? [unplaced] : open.slice(0, 1)) {
      for (const row of domains.get(effect)?.rows ?? []) if (await this.#search(settled([[effect, row]]))) return true;
    }
    return false;
  }

  /** As `#pairs`, with each name that has one row left standing for that row. */
  async #pairsOnceBound(domains: Domains): Promise<Map<Effect, Change> | undefined> {
    const { index, effects } = this;
    const comparer = this.comparer((effect) => {
      const [row, another] = domains.get(effect)?.rows.slice(0, 2) ?? [];
      return another ? undefined : row;
    });
    index.steps += 5 * (effects.length + index.changes.length);
    for (const [effect, fitting] of await this.domains(comparer)) {
      domains.set(effect, index.intersect(fitting, domains.get(effect) ?? fitting));
    }
    return this.#pairs(domains, comparer);
  }

  /**
   * Pairs every expected effect with a change, if that can be done while leaving no change uncovered.
   * If one pairing serves all the effects and another all the changes, some pairing serves both (Mendelsohn-Dulmage).
   */
  async #pairs(domains: Domains, comparer: Comparer): Promise<Map<Effect, Change> | undefined> {
    const pairs = pairUp(this.effects, (effect) => domains.get(effect)?.rows ?? []);
    if (pairs.size < this.effects.length) return undefined;
    if ((await this.uncovered(comparer, new Set(pairs.values()))).length === 0) return pairs;

    const needed = new Set(await filterInSlices(this.index.changes, (change) => !comparer.isFree(change)));
    const expected = [...groupBy(domains.values(), (domain) => domain)].map(([{ rows }, { length: count }]) => ({
      count,
      options: rows.filter((row) => needed.has(row)),
    }));
    const covered = assign([...expected, ...(await this.#limitedAllowances(comparer, needed))]);
    return covered.size === needed.size ? pairs : undefined;
  }

  async #limitedAllowances(comparer: Comparer, among: ReadonlySet<Change>): Promise<Demand<Change>[]> {
    const demands: Demand<Change>[] = [];
    for (const effect of among.size > 0 ? this.#allow : []) {
      if (effect.atMost === undefined) continue;
      // An allowed update need not write all of its fields.
      const rows = this.index.lookUp(effect.op === "update" ? { ...effect, with: undefined } : effect, comparer);
      const options = await filterInSlices(rows, (row) => among.has(row) && comparer.covers(effect, row));
      demands.push({ count: effect.atMost, options });
    }
    return demands;
  }

  #checkLimit(): void {
    if (this.index.steps <= this.#lastStep) return;
    throw new SearchTooLong(
      "Too many new rows look alike to tell which references go with which. Give `expect` values that tell them apart.",
    );
  }
}
