import jStat from "jstat";
import { groupBy } from "../base/maps.ts";
import { seededRandom } from "../base/random.ts";
import { ROUNDING, sum } from "./arithmetic.ts";

const Z_95 = 1.959963984540054;

/** With fewer tasks, or families of tasks, than this, intervals run narrow. */
export const FEW_TASKS = 30;

export interface Range {
  readonly low: number;
  readonly high: number;
}

/** One task's score. Tasks of one family are not independent evidence. */
export interface TaskScore {
  readonly score: number;
  readonly family?: string;
}

export interface Estimate {
  readonly mean: number;
  /** 0 when the scores show no spread, as a single one cannot. */
  readonly standardError: number;
  /** For each independent unit (a family, or a task that has none), the sum of its scores. */
  readonly units: readonly number[];
}

/** The independent pieces of evidence: each family, and each task that has none. */
export function unitsOf<Task extends { readonly family?: string }>(tasks: readonly Task[]): Task[][] {
  // One family alone has no spread to measure, so its tasks are the units.
  const clustered = tasks.some(({ family }) => family !== tasks[0]?.family);
  return [...groupBy(tasks, (task) => (clustered ? (task.family ?? task) : task)).values()];
}

/** The mean over at least one task, with its clustered standard error. */
export function estimate(scores: readonly TaskScore[]): Estimate {
  const mean = sum(scores.map(({ score }) => score)) / scores.length;
  const units = unitsOf(scores).map((unit) => unit.map(({ score }) => score));
  const squares = sum(units.map((unit) => (sum(unit) - mean * unit.length) ** 2));
  const error = units.length > 1 ? Math.sqrt((squares * units.length) / (units.length - 1)) / scores.length : 0;
  return { mean, standardError: error < ROUNDING ? 0 : error, units: units.map(sum) };
}

/** Student's 95% interval, kept from `floor` to 1. */
export function studentInterval({ mean, standardError, units }: Estimate, floor = 0): Range {
  const margin = jStat.studentt.inv(0.975, units.length - 1) * standardError;
  return { low: Math.max(floor, mean - margin), high: Math.min(1, mean + margin) };
}

/** The 95% interval of a mean share, with the task as the unit. */
export function taskInterval(scores: readonly TaskScore[]): Range {
  const estimated = estimate(scores);
  return estimated.standardError > 0 ? studentInterval(estimated) : wilson(estimated.mean, scores.length);
}

export function wilson(share: number, count: number): Range {
  const pull = Z_95 ** 2 / count;
  const margin = Z_95 * Math.sqrt((share * (1 - share)) / count + pull / (4 * count));
  const edge = (sign: number) => (share + pull / 2 + sign * margin) / (1 + pull);
  return { low: share === 0 ? 0 : edge(-1), high: share === 1 ? 1 : edge(1) };
}

/** The standard error of pass@1 if these very tasks were run again. It says nothing about other tasks. */
export function rerunNoise(rates: readonly number[], trials: number): number | null {
  if (trials < 2) return null;
  return Math.sqrt(sum(rates.map((rate) => (rate * (1 - rate)) / (trials - 1)))) / rates.length;
}

const RESAMPLES = 400;

/** Draws whole units again and again, always with the same seed, and measures each draw. */
export function resample<Task, Figures>(units: readonly Task[][], measure: (drawn: Task[]) => Figures): Figures[] {
  const random = seededRandom("bootstrap");
  return Array.from({ length: RESAMPLES }, () => measure(units.flatMap(() => random.pick(units))));
}

/** The middle 95% of the values that exist. */
export function middleRange(values: readonly (number | null)[]): Range | null {
  const sorted = values.filter((value) => value !== null).sort((a, b) => a - b);
  const tail = Math.floor(sorted.length * 0.025);
  const [low, high] = [sorted[tail], sorted.at(-1 - tail)];
  return low === undefined || high === undefined ? null : { low, high };
}
