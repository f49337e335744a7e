import { ROUNDING } from "./arithmetic.ts";
import type { Range } from "./intervals.ts";

/** A share as a percentage. Nearly all never reads as 100%, nor nearly none as 0%. */
export function percent(share: number | null, digits = 1): string {
  if (share === null) return "n/a";
  const step = 10 ** -digits;
  const shown = share > 0 && share < 1 ? Math.min(100 - step, Math.max(step, share * 100)) : share * 100;
  return `${shown.toFixed(digits)}%`;
}

/** A score from 0 to 1, to two places. As with `percent`, one disaster in a thousand trials never reads as 1.00. */
export function outOfOne(score: number | null): string {
  if (score === null) return "n/a";
  return (score > ROUNDING && score < 1 - ROUNDING ? Math.min(0.99, Math.max(0.01, score)) : Math.abs(score)).toFixed(
    2,
  );
}

export function percentRange({ low, high }: Range): string {
  return low === high ? percent(low) : `${percent(low)} to ${percent(high)}`;
}

/** A difference of shares, in percentage points with its sign. */
export function points(difference: number): string {
  const size = Math.abs(difference * 100).toFixed(1);
  return `${Number(size) === 0 ? "" : difference < 0 ? "-" : "+"}${size}`;
}

export function dollars(amount: number | null): string {
  if (amount === null) return "unknown";
  const digits =
    amount > 0 && amount < 1
      ? { maximumSignificantDigits: 3, minimumSignificantDigits: 2 }
      : { maximumFractionDigits: 2 };
  return amount.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}

export function count(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: 2 });
}
