import { groupBy } from "../base/maps.ts";

/** A need for `count` items, each one of `options`. */
export interface Demand<Item> {
  readonly count: number;
  readonly options: readonly Item[];
}

/**
 * Gives as many items as possible to demands, each item to one: maximum bipartite matching, by phases of augmenting
 * paths. Taking the first fit is not enough: a loose pattern could take the only row that a strict one fits.
 */
export function assign<Item>(demands: readonly Demand<Item>[]): Map<Item, Demand<Item>> {
  // An item that is held stays held, so `free` never moves back. `next` starts again with each phase.
  const seekers = demands
    .map((demand) => ({ demand, lacks: demand.count, free: 0, next: 0 }))
    .sort((a, b) => a.demand.options.length - b.demand.options.length);
  type Seeker = (typeof seekers)[number];
  const holders = new Map<Item, Seeker>();
  const visited = new Set<Item>();

  const augment = (first: Seeker): boolean => {
    const path: { seeker: Seeker; givesUp?: Item }[] = [{ seeker: first }];
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const { seeker } = step;
      const { options } = seeker.demand;
      let item = options[seeker.free];
      while (item !== undefined && holders.has(item)) item = options[++seeker.free];
      if (item !== undefined) {
        for (const { seeker, givesUp } of path.reverse()) {
          if (item !== undefined) holders.set(item, seeker);
          item = givesUp;
        }
        return true;
      }
      const held = options[seeker.next++];
      const holder = held === undefined ? undefined : holders.get(held);
      if (held === undefined || !holder) path.pop();
      else if (holder !== seeker && !visited.has(held)) {
        visited.add(held);
        path.push({ seeker: holder, givesUp: held });
      }
    }
    return false;
  };

  for (let before = -1; before < holders.size; ) {
    before = holders.size;
    visited.clear();
    for (const seeker of seekers) seeker.next = 0;
    for (const seeker of seekers) while (seeker.lacks > 0 && augment(seeker)) seeker.lacks--;
  }
  return new Map([...holders].map(([item, { demand }]) => [item, demand]));
}

/** Pairs as many of `members` as possible with items. Members that share one list of options cost as one. */
export function pairUp<Member, Item>(
  members: readonly Member[],
  optionsOf: (member: Member) => readonly Item[],
): Map<Member, Item> {
  const waiting = new Map<Demand<Item>, Member[]>();
  for (const [options, alike] of groupBy(members, optionsOf))
    waiting.set({ options, count: alike.length }, alike.reverse());
  const pairs = new Map<Member, Item>();
  for (const [item, demand] of assign([...waiting.keys()])) {
    const member = waiting.get(demand)?.pop();
    if (member !== undefined) pairs.set(member, item);
  }
  return pairs;
}
