/**
 * Rounds to the cent, halves upwards.
 *
 * @example
 * ```ts
 * import { toCents } from "endstate/generate";
 *
 * toCents(10 / 3); // 3.33
 * ```
 */
export function toCents(amount: number): number {
  // Without toFixed, 1.005 * 100 would be just under the half.
  return Math.round(Number((amount * 100).toFixed(6))) / 100;
}

/**
 * An amount as people write it, in any locale: $745, $1,049.50.
 *
 * @example
 * ```ts
 * import { dollars } from "endstate/generate";
 *
 * dollars(1049.5); // "$1,049.50"
 * ```
 */
export function dollars(amount: number): string {
  const digits = toCents(amount).toFixed(2).replace(/\.00$/, "");
  return `$${digits.replace(/\B(?=(\d{3})+(?!\d))/g, ",")}`;
}
