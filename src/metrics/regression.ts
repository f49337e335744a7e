import jStat from "jstat";
import { ROUNDING, sum } from "./arithmetic.ts";
import { SIGNIFICANCE } from "./paired.ts";

export interface Outcomes {
  readonly passed: number;
  readonly failed: number;
}

export interface TaskPair {
  readonly id: string;
  readonly before: Outcomes;
  readonly after: Outcomes;
}

/**
 * Whether these very tasks got worse by more than a rerun would explain. CI needs this narrower question: one task
 * that falls from 20 of 20 to none proves nothing about other tasks, yet it is plainly broken.
 */
export interface Regression {
  readonly regressed: boolean;
  /** The chance of so few passes, over all tasks, had nothing changed. */
  readonly pValue: number;
  /** Tasks whose own fall is beyond chance, even allowing for how many were looked at. */
  readonly tasks: readonly string[];
}

export function regressionOf(pairs: readonly TaskPair[]): Regression {
  const varying = pairs.filter(
    ({ before, after }) => before.passed + after.passed > 0 && before.failed + after.failed > 0,
  );
  // The tasks are tested one by one and then together, and all of that gets one chance of a false alarm. An exact test
  // of a few trials cannot use its whole share, so the joint test has what they leave.
  const share = SIGNIFICANCE / varying.length + ROUNDING;
  const tasks: string[] = [];
  let left = SIGNIFICANCE + ROUNDING;
  for (const pair of varying) {
    const alarming = hypergeometric(pair)
      .map((_, passes, chances) => sum(chances.slice(0, passes + 1)))
      .filter((soFew) => soFew <= share);
    if (pair.after.passed < alarming.length) tasks.push(pair.id);
    left -= alarming.at(-1) ?? 0;
  }
  const pValue = chanceOfSoFewPasses(varying);
  return { regressed: pValue <= Math.max(left, ROUNDING) || tasks.length > 0, pValue, tasks };
}

/** Fisher's exact test, one-sided, with each task as a stratum: its trials are shuffled between the two runs. */
export function chanceOfSoFewPasses(pairs: readonly Omit<TaskPair, "id">[]): number {
  const seen = sum(pairs.map(({ after }) => after.passed));
  let chances = new Float64Array(seen + 1);
  chances[0] = 1;
  for (const pair of pairs) {
    const distribution = hypergeometric(pair);
    const next = new Float64Array(seen + 1);
    for (let total = 0; total <= seen; total++) {
      const chance = chances[total] ?? 0;
      // Nearly all totals are too unlikely to matter, and passing them over keeps a large suite quick.
      if (chance < 1e-30) continue;
      for (let more = 0; more < distribution.length && total + more <= seen; more++) {
        next[total + more] = (next[total + more] ?? 0) + chance * (distribution[more] ?? 0);
      }
    }
    chances = next;
  }
  return Math.min(1, sum([...chances]));
}

/** The hypergeometric chance of each number of passes in the later run. */
function hypergeometric({ before, after }: Omit<TaskPair, "id">): number[] {
  const [passes, fails] = [before.passed + after.passed, before.failed + after.failed];
  const trials = after.passed + after.failed;
  return Array.from({ length: Math.min(trials, passes) + 1 }, (_, passed) =>
    trials - passed > fails
      ? 0
      : Math.exp(logChoose(passes, passed) + logChoose(fails, trials - passed) - logChoose(passes + fails, trials)),
  );
}

function logChoose(from: number, chosen: number): number {
  return jStat.gammaln(from + 1) - jStat.gammaln(chosen + 1) - jStat.gammaln(from - chosen + 1);
}
