// `no-regression` for a run that is looked at while it goes. Round r is the first r trials of every task, so each look
// tests a sample that was fixed beforehand, and all the looks share one allowance of error.
import jStat from "jstat";
import { cached } from "../base/maps.ts";
import { ROUNDING, sum } from "./arithmetic.ts";
import { SIGNIFICANCE } from "./paired.ts";
import { chanceOfSoFewPasses, type Outcomes } from "./regression.ts";

export const DEFAULT_MARGIN = 0.05;

// With the 5% of a run that goes to its end, an unchanged agent fails at most one job in ten.
const FALSE_ALARM = { together: 0.03, alone: 0.02 };
const MISSED_FALL = 0.05;
// Half of what is left of an allowance is spent on each so many trials.
const HALF_LIFE = 300;
// A task is run again while its results are this unlikely.
const DOUBT = 0.1;

export interface TaskSoFar {
  readonly id: string;
  readonly before: Outcomes;
  /** Whether each of its first trials passed. It may only grow. */
  readonly after: readonly boolean[];
}

export interface Reading {
  /** How many trials every task has. */
  readonly rounds: number;
  /** What the tasks together have shown. */
  readonly together: "fell" | "held" | undefined;
  /** Tasks whose own fall is beyond chance. */
  readonly collapsed: readonly string[];
  /** Tasks for which that may yet turn out so. */
  readonly inDoubt: readonly string[];
}

const outcomesOf = (trials: readonly boolean[]): Outcomes => {
  const passed = trials.filter(Boolean).length;
  return { passed, failed: trials.length - passed };
};

export class SequentialTest {
  readonly #k: number;
  readonly #margin: number;
  readonly #chances = new Map<string, number>();
  #tested = 0;
  #together: Reading["together"];

  constructor(k: number, margin: number) {
    this.#k = k;
    this.#margin = margin;
  }

  read(tasks: readonly TaskSoFar[]): Reading {
    const rounds = tasks.reduce((least, { after }) => Math.min(least, after.length), this.#k);
    while (!this.#together && this.#tested < rounds) this.#together = this.#testRound(tasks, ++this.#tested);

    const failing = tasks.filter(({ after }) => after.includes(false));
    const varying = tasks.filter(
      ({ before, after }) =>
        (before.passed > 0 || after.includes(true)) && (before.failed > 0 || after.includes(false)),
    );
    const alarm = FALSE_ALARM.alone / tasks.length / this.#k;
    const collapsed = failing.filter(({ before, after }) =>
      after.some((passed, at) => !passed && this.#chance(before, outcomesOf(after.slice(0, at + 1))) <= alarm),
    );
    const inDoubt = failing.filter(({ before, after }) => {
      const seen = outcomesOf(after);
      const atWorst = this.#chance(before, { passed: seen.passed, failed: this.#k - seen.passed });
      const couldBeNamed = atWorst <= SIGNIFICANCE / varying.length + ROUNDING;
      return couldBeNamed && (seen.passed === 0 || this.#chance(before, seen) <= DOUBT);
    });
    const ids = (some: readonly TaskSoFar[]) => some.map(({ id }) => id);
    return { rounds, together: this.#together, collapsed: ids(collapsed), inDoubt: ids(inDoubt) };
  }

  #chance(before: Outcomes, after: Outcomes): number {
    const key = `${before.passed} ${before.failed} ${after.passed} ${after.failed}`;
    return cached(this.#chances, key, () => chanceOfSoFewPasses([{ before, after }]));
  }

  #testRound(tasks: readonly TaskSoFar[], round: number): Reading["together"] {
    const left = (rounds: number) => 2 ** ((-rounds * tasks.length) / HALF_LIFE);
    const share = left(round - 1) - left(round);
    const pairs = tasks.map(({ before, after }) => ({ before, after: outcomesOf(after.slice(0, round)) }));
    if (chanceOfSoFewPasses(pairs) <= FALSE_ALARM.together * share) return "fell";
    return chanceOfSoSmallAFall(pairs, this.#margin) <= MISSED_FALL * share ? "held" : undefined;
  }
}

/** A score test: the spread is that of an agent which has fallen by the margin, so no failures at all prove little. */
function chanceOfSoSmallAFall(pairs: readonly { before: Outcomes; after: Outcomes }[], margin: number): number {
  const tasks = pairs.map(({ before, after }) => {
    const [earlier, later] = [before.passed + before.failed, after.passed + after.failed];
    const [passed, trials] = [before.passed + after.passed, earlier + later];
    const squared = (passed * (passed - 1)) / (trials * (trials - 1));
    return { earlier, later, was: before.passed / earlier, is: after.passed / later, rate: passed / trials, squared };
  });
  const mean = (of: (task: (typeof tasks)[number]) => number) => sum(tasks.map(of)) / tasks.length;
  const [was, pooled] = [mean((task) => task.was), mean((task) => task.rate)];
  if (was <= margin) return 0;
  const kept = Math.min(1, (was - margin) / pooled);
  const variance = mean(
    ({ earlier, later, rate, squared }) => (rate - squared) / earlier + (kept * rate - kept ** 2 * squared) / later,
  );
  const fall = was - mean((task) => task.is);
  return jStat.normal.cdf(fall - margin, 0, Math.sqrt(variance / tasks.length));
}
