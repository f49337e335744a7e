import { type Json, own } from "../base/json.ts";
import { cached, groupBy } from "../base/maps.ts";
import { pause } from "../base/pause.ts";
import type { Change, Changeset } from "../state/changeset.ts";
import { type Effect, mapRefs } from "../task/effect.ts";
import type { Comparer } from "./compare.ts";
import { hashOf, hashOfPattern } from "./values.ts";

/** A set of changes, in the changeset's order. Equal sets are one object, so like effects share all work on them. */
export interface Domain {
  readonly id: number;
  readonly rows: readonly Change[];
}

/** The changes that each effect may still stand for. */
export type Domains = Map<Effect, Domain>;

const NONE: Changeset = [];
const SIDES = ["before", "after"] as const;

/** Finds the changes that an effect fits without looking at the others. */
export class ChangeIndex {
  /** How many rows have been handled, which is what the limit on a search counts. */
  steps = 0;
  readonly changes: Changeset;
  readonly #positions: ReadonlyMap<Change, number>;
  readonly #byTable: ReadonlyMap<string, readonly Change[]>;
  readonly #indexes = new Map<string, Map<string, Change[]>>();
  /** By their one row, or else by the positions of their rows. */
  readonly #domains = new Map<Change | string, Domain>();
  readonly #members = new Map<Domain, ReadonlySet<Change>>();
  readonly #intersections = new Map<string, Domain>();

  constructor(changes: Changeset) {
    this.changes = changes;
    this.#positions = new Map(changes.map((change, at) => [change, at]));
    this.#byTable = groupBy(changes, ({ op, table }) => `${op} ${table}`);
  }

  rowsOf({ op, table }: Effect): readonly Change[] {
    return this.#byTable.get(`${op} ${table}`) ?? [];
  }

  /** All the changes that the effect fits, and perhaps some more: only its key or its plain values are looked at. */
  lookUp(effect: Effect, comparer: Comparer): readonly Change[] {
    const parts = [effect.op, effect.table];
    const readers: ((row: Change) => string)[] = [];
    const hashes: string[] = [];
    if (effect.key !== undefined) {
      parts.push("key");
      readers.push((row) => row.key);
      hashes.push(effect.key);
    }
    for (const side of effect.key === undefined ? SIDES : []) {
      for (const [field, pattern] of Object.entries((side === "before" ? effect.where : effect.with) ?? {})) {
        const rules = comparer.rulesFor(effect, field);
        const hash = comparer.isPartlyIgnored(effect, field) ? undefined : hashOfPattern(pattern, rules);
        if (hash === undefined) continue;
        parts.push(side, field);
        readers.push((row) => hashOf(own(row[side], field), rules));
        hashes.push(hash);
      }
    }
    const index = cached(this.#indexes, JSON.stringify(parts), () =>
      groupBy(this.rowsOf(effect), (row) => readers.map((read) => read(row)).join("\0")),
    );
    return index.get(hashes.join("\0")) ?? NONE;
  }

  /** The changes that each effect fits, under the comparer's bindings. */
  async domains(effects: readonly Effect[], comparer: Comparer): Promise<Domains> {
    const [domains, byPattern] = [new Map<Effect, Domain>(), new Map<string, Domain>()];
    for (const effect of effects) {
      const bound = comparer.boundTo(effect);
      const rows = bound ? [bound] : this.lookUp(effect, comparer);
      // One row is compared sooner than a like effect is found.
      const pattern = rows.length > 1 ? patternOf(effect, comparer) : undefined;
      let domain = pattern === undefined ? undefined : byPattern.get(pattern);
      if (!domain) {
        domain = this.domainOf(await filterInSlices(rows, (row) => comparer.matches(effect, row)));
        if (pattern !== undefined) byPattern.set(pattern, domain);
      }
      domains.set(effect, domain);
      await pause();
    }
    return domains;
  }

  domainOf(rows: readonly Change[]): Domain {
    const position = (row: Change) => this.#positions.get(row) ?? 0;
    const sorted = rows.length > 1 ? rows.toSorted((a, b) => position(a) - position(b)) : rows;
    const name = (sorted.length === 1 && sorted[0]) || sorted.map(position).join();
    return cached(this.#domains, name, () => ({ id: this.#domains.size, rows: sorted.slice() }));
  }

  has(domain: Domain, row: Change): boolean {
    if (domain.rows.length < 8) return domain.rows.includes(row);
    return cached(this.#members, domain, () => new Set(domain.rows)).has(row);
  }

  intersect(a: Domain, b: Domain): Domain {
    if (a === b) return a;
    const [small, large] = a.rows.length < b.rows.length ? [a, b] : [b, a];
    const [first, second] = small.rows;
    if (first && !second) return this.has(large, first) ? small : this.domainOf(NONE);
    return cached(this.#intersections, `${small.id} ${large.id}`, () => {
      this.steps += small.rows.length;
      const rows = small.rows.filter((row) => this.has(large, row));
      return rows.length === small.rows.length ? small : this.domainOf(rows);
    });
  }
}

/** Effects with the same text here fit the same changes. */
export function patternOf(effect: Effect, { resolve }: Comparer): string {
  const resolved = (values: Effect["with"]): Json | undefined =>
    values &&
    Object.entries(values).map(([field, value]) => [field, mapRefs(value, (ref) => `${JSON.stringify(resolve(ref))}`)]);
  return JSON.stringify([
    effect.op,
    effect.table,
    effect.key,
    resolved(effect.where),
    resolved(effect.with),
    effect.exact,
  ]);
}

export async function filterInSlices<Item>(items: readonly Item[], keep: (item: Item) => boolean): Promise<Item[]> {
  const kept: Item[] = [];
  for (const [at, item] of items.entries()) {
    if (keep(item)) kept.push(item);
    if (at % 64 === 63) await pause();
  }
  return kept;
}
