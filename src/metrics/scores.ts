import { ratio, sum } from "./arithmetic.ts";
import { passAtK, passHatK, plugInPassHatK } from "./estimators.ts";
import { type Range, rerunNoise, taskInterval, unitsOf, wilson } from "./intervals.ts";
import { familyOf, type Plan, type TaskTally, unsettled } from "./tally.ts";

export type Headline = "passAt1" | "passAtK" | "passAllK";

export interface Counts {
  readonly tasks: number;
  readonly planned: number;
  readonly graded: number;
  readonly passed: number;
  readonly failed: number;
  readonly errors: number;
  /** Trials that have no verdict yet. */
  readonly pending: number;
  /** Trials that `--fail-fast` or `--stop-early` left out. */
  readonly skipped: number;
  /** Tasks that still lack a pass or a fail for some trial. They stay in every figure. */
  readonly incompleteTasks: number;
}

/**
 * The figures of a set of tasks. While trials are ungraded, each share is the least that it can turn out to be, and
 * `bounds` has the most as well. A share is null if nothing was graded, or if leaving trials out would bias it.
 */
export interface Scores extends Counts, Readonly<Record<Headline, number | null>> {
  /** The literal count of tasks that passed k of k. */
  readonly passedAllK: number;
  /** pass^1 to pass^k. */
  readonly passHat: readonly (number | null)[];
  /** pass@1 to pass@k. */
  readonly passAt: readonly (number | null)[];
  /** ThinkingBox's (c/n)^k, for 1 to k. */
  readonly plugInPassHat: readonly (number | null)[];
  /** The share of pass@1 that is left in pass^k. */
  readonly survival: number | null;
  /** With every ungraded trial as a failure, and as a pass. */
  readonly bounds: Readonly<Record<Headline, Range | null>>;
  /** 95%, with the task as the unit. They span both bounds. */
  readonly intervals: Readonly<Record<Headline, Range | null>>;
  /** How many independent pieces of evidence the intervals rest on: the families, and the tasks that have none. */
  readonly units: number;
  /** The standard error of pass@1 on a rerun of these very tasks. */
  readonly rerunNoise: number | null;
}

type Estimator = (passed: number, trials: number, k: number) => number;

export function countsOf(tasks: readonly TaskTally[], plan: Plan): Counts {
  const total = (count: (task: TaskTally) => number) => sum(tasks.map(count));
  const [passed, failed, errors] = [total((t) => t.passed), total((t) => t.failed), total((t) => t.errors)];
  const planned = tasks.length * plan.k;
  const pending = total((task) => Math.max(0, unsettled(task, plan) - task.errors));
  return {
    tasks: tasks.length,
    planned,
    graded: passed + failed,
    passed,
    failed,
    errors,
    pending,
    skipped: planned - passed - failed - errors - pending,
    incompleteTasks: tasks.filter((task) => unsettled(task, plan) > 0).length,
  };
}

export function scoresOf(tasks: readonly TaskTally[], plan: Plan): Scores {
  const { k } = plan;
  const counts = countsOf(tasks, plan);
  const passesAt = { low: (task: TaskTally) => task.passed, high: (task: TaskTally) => k - task.failed };
  const withheld = (estimator: Estimator, draws: number) =>
    counts.skipped > 0 && (Boolean(plan.stoppedEarly) || !(estimator === passHatK && draws === k));

  const share = (estimator: Estimator, draws: number, side: keyof Range) =>
    sum(tasks.map((task) => estimator(passesAt[side](task), k, draws))) / tasks.length;
  const figure = (estimator: Estimator, draws: number) =>
    counts.graded === 0 || withheld(estimator, draws) ? null : share(estimator, draws, "low");
  const curve = (estimator: Estimator) => Array.from({ length: k }, (_, at) => figure(estimator, at + 1));

  const bounds = (estimator: Estimator, draws: number) =>
    tasks.length === 0 || withheld(estimator, draws)
      ? null
      : { low: share(estimator, draws, "low"), high: share(estimator, draws, "high") };
  const interval = (estimator: Estimator, draws: number) => {
    if (figure(estimator, draws) === null) return null;
    const edge = (side: keyof Range) => {
      if (tasks.length === 1 && draws === 1) return wilson(share(estimator, 1, side), k)[side];
      const scores = tasks.map((task) => ({
        score: estimator(passesAt[side](task), k, draws),
        family: familyOf(task),
      }));
      return taskInterval(scores)[side];
    };
    return { low: edge("low"), high: edge("high") };
  };
  const headlines = <Value>(of: (estimator: Estimator, draws: number) => Value) => ({
    passAt1: of(passAtK, 1),
    passAtK: of(passAtK, k),
    passAllK: of(passHatK, k),
  });

  const shares = headlines(figure);
  const allGraded = counts.graded > 0 && counts.graded === counts.planned;
  const rates = tasks.map(({ passed }) => passed / k);
  return {
    ...counts,
    ...shares,
    passedAllK: tasks.filter(({ passed }) => passed === k).length,
    passHat: curve(passHatK),
    passAt: curve(passAtK),
    plugInPassHat: curve(plugInPassHatK),
    survival: allGraded ? ratio(shares.passAllK, shares.passAt1) : null,
    bounds: headlines(bounds),
    intervals: headlines(interval),
    units: unitsOf(tasks.map((task) => ({ family: familyOf(task) }))).length,
    rerunNoise: allGraded ? rerunNoise(rates, k) : null,
  };
}
