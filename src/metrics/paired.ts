import jStat from "jstat";
import { seededRandom } from "../base/random.ts";
import { ROUNDING, sum } from "./arithmetic.ts";
import { estimate, FEW_TASKS, type Range, studentInterval, type TaskScore, wilson } from "./intervals.ts";

export const SIGNIFICANCE = 0.05;

/** For a two-sided test that finds a true difference 80% of the time. */
const zPlanning = (level: number) => jStat.normal.inv(1 - level / 2, 0, 1) + 0.8416212335729143;

/** The mean of the tasks' differences, and whether it would hold on other tasks like these. */
export interface PairedDifference {
  readonly difference: number;
  readonly standardError: number;
  readonly interval: Range;
  readonly test: "t" | "sign-flip";
  readonly pValue: number;
  /** The `pValue` at or under which it is real. */
  readonly level: number;
  readonly real: boolean;
  /** How many more tasks it would take to tell a difference of this size. Null if it is real, or is 0. */
  readonly moreTasks: number | null;
  /** The smallest difference that this many tasks can tell. */
  readonly detectable: number | null;
}

/** `figures` is how many are tested side by side. They share the chance of a false alarm. */
export function pairedDifference(differences: readonly TaskScore[], figures = 1): PairedDifference {
  const level = SIGNIFICANCE / figures;
  // Even if all differ the same way, fewer than this can be chance.
  const fewestTelling = Math.ceil(Math.log2(2 / level));
  const estimated = estimate(differences);
  const { standardError, units } = estimated;
  const difference = Math.abs(estimated.mean) < ROUNDING ? 0 : estimated.mean;
  const test = units.length >= FEW_TASKS && standardError > 0 ? "t" : "sign-flip";
  const pValue = test === "t" ? studentP(difference / standardError, units.length - 1) : signFlipP(units);
  const real = pValue <= level;

  const tasks = differences.length;
  const variance = standardError ** 2 * tasks;
  const differing = units.filter((unit) => Math.abs(unit) > ROUNDING).length;
  const needed = () =>
    Math.max(tasksNeeded(variance, difference, level), Math.ceil((tasks * fewestTelling) / differing));
  // With no spread to go on, the tasks that were not seen could differ by anything.
  const alike = wilson(1, units.length).low;
  const withoutSpread = { low: difference * alike - (1 - alike), high: difference * alike + (1 - alike) };
  return {
    difference,
    standardError,
    interval: standardError > 0 ? studentInterval(estimated, -1) : withoutSpread,
    test,
    pValue,
    level,
    real,
    moreTasks: real || difference === 0 ? null : Math.max(1, needed() - tasks),
    detectable: standardError > 0 ? smallestDetectable(variance, tasks, level) : null,
  };
}

export function studentP(statistic: number, degrees: number): number {
  return Math.min(1, 2 * jStat.studentt.cdf(-Math.abs(statistic), degrees));
}

const MOST_ENUMERATED = 16;
const SAMPLED_PATTERNS = 20_000;

/** The share of all ways to sign the differences whose sum is as far from 0 as the one seen. */
function signFlipP(differences: readonly number[]): number {
  const sizes = differences.filter((difference) => Math.abs(difference) > ROUNDING);
  const seen = Math.abs(sum(sizes)) - ROUNDING;
  const asFar = (sums: readonly number[]) => sums.filter((total) => Math.abs(total) >= seen).length;
  if (sizes.length <= MOST_ENUMERATED) {
    const sums = sizes.reduce((sofar, size) => sofar.flatMap((total) => [total + size, total - size]), [0]);
    return asFar(sums) / sums.length;
  }
  const random = seededRandom("sign-flip");
  const draw = () => sizes.reduce((total, size) => (random.chance(0.5) ? total + size : total - size), 0);
  return (asFar(Array.from({ length: SAMPLED_PATTERNS }, draw)) + 1) / (SAMPLED_PATTERNS + 1);
}

/** `variance` is that of one task's difference. */
export function tasksNeeded(variance: number, gap: number, level = SIGNIFICANCE): number {
  return Math.ceil((zPlanning(level) ** 2 * variance) / gap ** 2);
}

export function smallestDetectable(variance: number, tasks: number, level = SIGNIFICANCE): number {
  return zPlanning(level) * Math.sqrt(variance / tasks);
}
