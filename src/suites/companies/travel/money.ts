import Big from "big.js";

/** An exact amount as text with two places, halves rounded away from zero. Like Python, it keeps the sign of -0.001. */
export function twoPlaces(amount: Big.BigSource): string {
  return Object.is(amount, -0) ? "-0.00" : new Big(amount).toFixed(2, Big.roundHalfUp);
}

export function sumOf(amounts: readonly Big.BigSource[]): Big {
  return amounts.reduce<Big>((sum, amount) => sum.plus(amount), new Big(0));
}
