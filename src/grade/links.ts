// Which new row does each name (`as`) stand for? Rows that look alike are told apart by the rows they are linked to.
import { type Json, own } from "../base/json.ts";
import { cached, groupBy } from "../base/maps.ts";
import { pause } from "../base/pause.ts";
import type { Change } from "../state/changeset.ts";
import { type Effect, isMatcher, splitRef } from "../task/effect.ts";
import type { ChangeIndex, Domain, Domains } from "./candidates.ts";
import type { Comparer } from "./compare.ts";
import { scalarsIn } from "./values.ts";

/** One end of a reference. Two rows are linked only if their ends have a value in common. */
interface End {
  readonly id: number;
  valuesOf(row: Change): readonly string[];
  readonly rowsWith: ReadonlyMap<string, readonly Change[]>;
}

interface Link {
  readonly other: Effect;
  readonly here: End;
  readonly there: End;
  /** The other effect refers to this one. */
  readonly incoming: boolean;
}

/** The references between the effects of one expected outcome. */
export class Links {
  readonly #index: ChangeIndex;
  readonly #named: ReadonlySet<Effect>;
  readonly #links = new Map<Effect, Link[]>();
  readonly #supported = new Map<string, Domain>();

  constructor(effects: readonly Effect[], named: readonly Effect[], index: ChangeIndex, comparer: Comparer) {
    this.#index = index;
    this.#named = new Set(named);
    const ends = new Map<string, End>();
    const endOf = (effect: Effect, place: string, read: (row: Change) => Json | undefined) =>
      cached(ends, JSON.stringify([effect.op, effect.table, place]), () => {
        const values = new Map(index.rowsOf(effect).map((row) => [row, [...new Set(scalarsIn(read(row)))]]));
        const rowsWith = new Map<string, Change[]>();
        for (const [row, held] of values) for (const value of held) cached(rowsWith, value, () => []).push(row);
        return { id: ends.size, valuesOf: (row: Change) => values.get(row) ?? [], rowsWith };
      });

    const byName = new Map(named.map((effect) => [effect.as, effect]));
    for (const effect of named.length > 0 ? effects : []) {
      for (const side of ["before", "after"] as const) {
        for (const [field, pattern] of Object.entries((side === "before" ? effect.where : effect.with) ?? {})) {
          for (const { name, field: target } of [...new Set(requiredRefs(pattern))].map(splitRef)) {
            const other = byName.get(name);
            if (!other) continue;
            const here = endOf(effect, `${side} ${field}`, (row) => own(row[side], field));
            const there = endOf(other, target ? `ref ${target}` : "key", (row) => comparer.valueFor(row, target));
            cached(this.#links, effect, () => []).push({ other, here, there, incoming: false });
            cached(this.#links, other, () => []).push({ other: effect, here: there, there: here, incoming: true });
          }
        }
      }
    }
  }

  /**
   * Takes from each domain the rows that lack the links which its effect has. False if that leaves one empty.
   * `forgiving` passes over such a link instead, to find the nearest reading of a wrong answer.
   */
  async narrow(domains: Domains, forgiving = false): Promise<boolean> {
    const order = this.#parts(domains, () => true).flat();
    // Out, in and out again settles a tree, however deep.
    for (const effect of [...order, ...order.toReversed(), ...order]) {
      const links = this.#linksOf(effect).map((link) => ({ link, theirs: domains.get(link.other) }));
      const kinds = groupBy(links, ({ link, theirs }) => `${theirs?.id} ${link.here.id} ${link.there.id}`);
      for (const [kind, alike] of kinds) {
        const [mine, { link, theirs } = {}] = [domains.get(effect), alike[0]];
        if (!link || !mine || !theirs) continue;
        const least = link.incoming ? alike.length : 1;
        const supported = cached(this.#supported, `${kind} ${least}`, () => this.#linkedTo(theirs, link, least));
        const left = this.#index.intersect(mine, supported);
        if (left.rows.length > 0) domains.set(effect, left);
        else if (!forgiving) return false;
      }
      this.#index.steps += links.length + 1;
      await pause();
    }
    return true;
  }

  /**
   * `narrow` cannot see that a loop of references fails to close. So this tries each row for the first effect of each
   * linked part, and drops those that lead nowhere. Parts of one shape are tried once. True if it dropped any.
   */
  async probe(domains: Domains, checkLimit: () => void): Promise<boolean> {
    const byShape = new Map<string, Domain>();
    let dropped = false;
    for (const part of this.#openParts(domains)) {
      const [first] = part;
      const domain = first && domains.get(first);
      if (!domain) continue;
      const positions = new Map(part.map((effect, at) => [effect, at]));
      const linksIn = (effect: Effect) =>
        this.#linksOf(effect).map(({ other, here, there }) => [positions.get(other), here.id, there.id]);
      const shape = JSON.stringify(part.map((effect) => [domains.get(effect)?.id, linksIn(effect)]));
      if (!byShape.has(shape)) {
        const rows: Change[] = [];
        for (const row of domain.rows) {
          checkLimit();
          const tried = new Map(part.map((effect) => [effect, domains.get(effect) ?? domain]));
          if (await this.narrow(tried.set(first, this.#index.domainOf([row])))) rows.push(row);
        }
        byShape.set(shape, this.#index.domainOf(rows));
      }
      dropped ||= byShape.get(shape) !== domain;
      domains.set(first, byShape.get(shape) ?? domain);
    }
    return dropped;
  }

  /** Picks rows for the names by following links. `pairs` says which rows each domain can have without robbing another. */
  async guess(domains: Domains, pairs: ReadonlyMap<Effect, Change>): Promise<Map<Effect, Change>> {
    const chosen = new Map([...pairs].filter(([effect]) => domains.get(effect)?.rows.length === 1));
    const taken = new Set(chosen.values());
    const owners = new Map([...pairs].map(([effect, row]) => [row, domains.get(effect)]));
    const shares = groupBy([...owners.keys()].reverse(), (row) => owners.get(row));
    const linked = (row: Change, { here, there }: Link) =>
      here.valuesOf(row).flatMap((value) => there.rowsWith.get(value) ?? []);
    const isOpen = (effect: Effect, row: Change, domain = domains.get(effect)) =>
      !taken.has(row) && domain !== undefined && this.#index.has(domain, row);

    for (const part of this.#openParts(domains)) {
      for (const effect of part) {
        const domain = domains.get(effect);
        const links = this.#linksOf(effect).filter(({ other }) => domains.get(other)?.rows.length !== 1);
        // An unnamed effect matters here only if it joins two names.
        if (effect.as === undefined && links.length < 2) continue;
        const suits = (row: Change) =>
          isOpen(effect, row) &&
          links.every((link) => {
            const other = chosen.get(link.other);
            if (other) return link.here.valuesOf(row).some((value) => link.there.valuesOf(other).includes(value));
            return link.incoming || linked(row, link).some((target) => isOpen(link.other, target));
          });
        const [near] = links.flatMap(({ other, here, there, incoming }) => {
          const row = chosen.get(other);
          return row ? { row, back: { other: effect, here: there, there: here, incoming: !incoming } } : [];
        });
        const share = shares.get(domain) ?? [];
        while (share.slice(-1).some((row) => taken.has(row))) share.pop();
        const rows = near && linked(near.row, near.back);
        const row = rows
          ? (rows.find((row) => owners.get(row) === domain && suits(row)) ?? rows.find(suits))
          : share.findLast(suits);
        if (row) taken.add(row);
        if (row) chosen.set(effect, row);
        await pause();
      }
    }
    return chosen;
  }

  #linksOf(effect: Effect): readonly Link[] {
    return this.#links.get(effect) ?? [];
  }

  /** The rows at this end of the link that at least `least` rows of `domain` are linked to. */
  #linkedTo(domain: Domain, { here, there }: Link, least: number): Domain {
    const held = groupBy(domain.rows.flatMap(there.valuesOf), (value) => value);
    const rows = [...held].flatMap(([value, times]) => (times.length >= least && here.rowsWith.get(value)) || []);
    this.#index.steps += domain.rows.length + rows.length;
    return this.#index.domainOf([...new Set(rows)]);
  }

  /** An effect whose row is settled joins nothing: its neighbours' domains already say all that it asks of them. */
  #openParts(domains: Domains): Effect[][] {
    return this.#parts(domains, (effect) => domains.get(effect)?.rows.length !== 1);
  }

  /** The sets of linked effects, each depth first from the name that has the fewest rows. */
  #parts(domains: Domains, counts: (effect: Effect) => boolean): Effect[][] {
    const size = (effect: Effect) => domains.get(effect)?.rows.length ?? 0;
    const roots = [...domains.keys()].filter((effect) => this.#named.has(effect)).sort((a, b) => size(a) - size(b));
    const seen = new Set<Effect>();
    return roots.flatMap((root) => {
      const [part, stack]: [Effect[], Effect[]] = [[], [root]];
      for (let effect = stack.pop(); effect; effect = stack.pop()) {
        if (seen.has(effect) || !domains.has(effect) || !counts(effect)) continue;
        seen.add(effect);
        part.push(effect);
        for (const { other } of this.#linksOf(effect)) stack.push(other);
      }
      return part.length > 0 ? [part] : [];
    });
  }
}

/** The references that every value which fits the pattern holds. Those under `oneOf` or `not` need not be there. */
function requiredRefs(pattern: Json | undefined): string[] {
  if (typeof pattern !== "object" || pattern === null) return [];
  if (!isMatcher(pattern)) return Object.values(pattern).flatMap(requiredRefs);
  return pattern.ref === undefined ? [] : [pattern.ref];
}
