/**
 * Pairs as many of `left` as possible with distinct members of `right`, by augmenting paths.
 * Taking the first fit is not enough: a loose pattern could take the only row that a strict one fits.
 */
export function pairUp<Left, Right>(
  left: readonly Left[],
  right: readonly Right[],
  suits: (left: Left, right: Right) => boolean,
): Map<Left, Right> {
  const pairs = new Map<Left, Right>();
  const holders = new Map<Right, Left>();

  const place = (item: Left, tried: Set<Right>): boolean => {
    const canVacate = (option: Right) => {
      const holder = holders.get(option);
      if (holder === undefined || tried.has(option) || !suits(item, option)) return false;
      return place(holder, tried.add(option));
    };
    const partner = right.find((option) => !holders.has(option) && suits(item, option)) ?? right.find(canVacate);
    if (partner === undefined) return false;
    pairs.set(item, partner);
    holders.set(partner, item);
    return true;
  };

  for (const item of left) place(item, new Set());
  return pairs;
}
