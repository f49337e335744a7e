import { cached } from "../base/maps.ts";
import { mean, ratio, sum } from "./arithmetic.ts";

/** What the agent thought its chance was, from 0 to 1, and how it went. */
export interface Forecast {
  readonly confidence: number;
  readonly passed: boolean;
}

// As doubles, so that 0.3, 0.6 and 0.7 fall in the bin below, as they do in the authors' code.
const BIN_EDGES = Array.from({ length: 10 }, (_, bin) => bin * 0.1);

const miss = ({ confidence, passed }: Forecast) => confidence - Number(passed);

export function calibration(forecasts: readonly Forecast[]): number | null {
  const gaps = BIN_EDGES.map(() => 0);
  for (const forecast of forecasts) {
    const bin = BIN_EDGES.findLastIndex((edge) => edge <= forecast.confidence);
    gaps[bin] = (gaps[bin] ?? 0) + miss(forecast);
  }
  return forecasts.length === 0 ? null : 1 - sum(gaps.map(Math.abs)) / forecasts.length;
}

/** The area under the ROC curve. */
export function discrimination(forecasts: readonly Forecast[]): number | null {
  const levels = new Map<number, { passes: number; fails: number }>();
  for (const { confidence, passed } of forecasts) {
    cached(levels, confidence, () => ({ passes: 0, fails: 0 }))[passed ? "passes" : "fails"]++;
  }
  let failsBelow = 0;
  let wins = 0;
  for (const [, { passes, fails }] of [...levels].sort(([a], [b]) => a - b)) {
    wins += passes * (failsBelow + fails / 2);
    failsBelow += fails;
  }
  return ratio(wins, failsBelow * (forecasts.length - failsBelow));
}

export function brier(forecasts: readonly Forecast[]): number | null {
  return mean(forecasts.map((forecast) => 1 - miss(forecast) ** 2));
}
