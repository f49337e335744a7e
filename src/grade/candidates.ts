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

/** Finds the changes that an effect fits without looking at the others. */
export class ChangeIndex {
  /** How many rows have been handled, which is what the limit on a search counts. */
  steps = 0;
  readonly changes: Changeset;
  readonly #positions: ReadonlyMap<Change, number>;
  readonly #byTable: ReadonlyMap<string, readonly Change[]>;
  readonly #indexes = new Map<string, Map<string, Change[]>>();
  readonly #domains = new Map<string, Domain>();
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
    const conditions =
      effect.key === undefined
        ? (["before", "after"] as const).flatMap((side) =>
            Object.entries((side === "before" ? effect.where : effect.with) ?? {}).flatMap(([field, pattern]) => {
              const rules = comparer.rulesFor(effect, field);
              const hash = comparer.isPartlyIgnored(effect, field) ? undefined : hashOfPattern(pattern, rules);
              const read = (row: Change) => hashOf(own(row[side], field), rules);
              return hash === undefined ? [] : { name: `${side} ${field}`, hash, read };
            }),
          )
        : [{ name: "key", hash: effect.key, read: (row: Change) => row.key }];
    const name = JSON.stringify([effect.op, effect.table, conditions.map(({ name }) => name)]);
    const index = cached(this.#indexes, name, () =>
      groupBy(this.rowsOf(effect), (row) => conditions.map(({ read }) => read(row)).join("\0")),
    );
    return index.get(conditions.map(({ hash }) => hash).join("\0")) ?? NONE;
  }

  /** The changes that each effect fits, under the comparer's bindings. */
  async domains(effects: readonly Effect[], comparer: Comparer): Promise<Domains> {
    const [domains, byPattern] = [new Map<Effect, Domain>(), new Map<string, Domain>()];
    for (const effect of effects) {
      const bound = comparer.boundTo(effect);
      const pattern = bound || effect.key !== undefined ? undefined : patternOf(effect, comparer);
      let domain = pattern === undefined ? undefined : byPattern.get(pattern);
      if (!domain) {
        const rows = bound ? [bound] : this.lookUp(effect, comparer);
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
    const sorted = rows.toSorted((a, b) => position(a) - position(b));
    return cached(this.#domains, sorted.map(position).join(), () => ({ id: this.#domains.size, rows: sorted }));
  }

  has(domain: Domain, row: Change): boolean {
    if (domain.rows.length < 8) return domain.rows.includes(row);
    return cached(this.#members, domain, () => new Set(domain.rows)).has(row);
  }

  intersect(a: Domain, b: Domain): Domain {
    if (a === b) return a;
    const [small, large] = a.rows.length < b.rows.length ? [a, b] : [b, a];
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
