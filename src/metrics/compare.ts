import { EndstateError } from "../base/errors.ts";
import { plural, shorten } from "../base/words.ts";
import type { Unchecked } from "../grade/finding.ts";
import { ROUNDING, sum } from "./arithmetic.ts";
import { caveatsOn, sentenceOn } from "./compare-words.ts";
import { passHatK } from "./estimators.ts";
import { unitsOf } from "./intervals.ts";
import { type PairedDifference, pairedDifference } from "./paired.ts";
import { type Outcomes, type Regression, regressionOf, type TaskPair } from "./regression.ts";
import type { Caveats, Summary, TaskSummary } from "./summary.ts";
import { familyOf, unsettled } from "./tally.ts";

export type ComparedRun = Caveats &
  Pick<Summary, "folder" | "agent" | "k" | "condition" | "options" | "complete" | "stateOnly">;

/** A figure over the tasks in common. The difference is `after` less `before`. */
export interface ComparedFigure extends PairedDifference {
  readonly before: number;
  readonly after: number;
}

export interface Comparison {
  readonly before: ComparedRun;
  readonly after: ComparedRun;
  /** The tasks that were paired: the same id and the same content, whatever their world's policy. */
  readonly tasks: number;
  /** The families among them, and the tasks that have none. */
  readonly units: number;
  /** The k of `passAllK`: the most trials that every paired task has in both runs. */
  readonly k: number;
  /** Null when fail-fast would bias it. */
  readonly passAt1: ComparedFigure | null;
  readonly passAllK: ComparedFigure;
  /** Whether the difference is real, in plain words. */
  readonly sentence: string;
  /** Passed every time before, and no longer. The largest fall is first. */
  readonly broke: readonly TaskPair[];
  readonly mended: readonly TaskPair[];
  /** The other tasks that moved. */
  readonly worse: readonly TaskPair[];
  readonly better: readonly TaskPair[];
  readonly regression: Regression;
  readonly leftOut: Readonly<Record<"onlyBefore" | "onlyAfter" | "changed" | "ungraded", readonly string[]>>;
  /** The tasks left out that could hide a regression. */
  readonly uncompared: readonly Unchecked[];
  /** What else differs between the runs, and could explain a difference. */
  readonly caveats: readonly string[];
}

const graded = ({ passed, failed }: Outcomes) => passed + failed;
const rate = (outcomes: Outcomes) => outcomes.passed / graded(outcomes);
const shift = ({ before, after }: TaskPair) => rate(after) - rate(before);

/** Which tasks two runs share, with no figure. A run that stopped early gives no more. */
export type Pairing = Pick<Comparison, "before" | "after" | "tasks" | "leftOut" | "uncompared">;

export function pairRuns(before: Summary, after: Summary): Pairing {
  // A task that was not reached is still one that the runs share.
  const { pairs, leftOut } = pairTasks(before, after, () => true);
  const uncompared = uncomparedIn(before, after, leftOut);
  return { before: comparedRun(before), after: comparedRun(after), tasks: pairs.length, leftOut, uncompared };
}

export function compareRuns(before: Summary, after: Summary): Comparison {
  const failFast = before.skipped > 0 || after.skipped > 0;
  for (const run of [before, after]) requireUnbiased(run);
  if (failFast) requireSameK(before, after);
  const usable = (task: TaskSummary) => (failFast ? unsettled(task, { k: after.k, failFast }) === 0 : graded(task) > 0);
  const { pairs, leftOut, retold } = pairTasks(before, after, usable);
  const k = failFast
    ? after.k
    : pairs.reduce((least, p) => Math.min(least, graded(p.before), graded(p.after)), after.k);

  // With one trial of each task, pass^k is pass@1.
  const figures = failFast || k === 1 ? 1 : 2;
  const figure = (score: (outcomes: Outcomes) => number): ComparedFigure => ({
    before: sum(pairs.map((pair) => score(pair.before))) / pairs.length,
    after: sum(pairs.map((pair) => score(pair.after))) / pairs.length,
    ...pairedDifference(
      pairs.map(({ before, after, family }) => ({ score: score(after) - score(before), family })),
      figures,
    ),
  });
  const passAt1 = failFast ? null : figure(rate);
  const passAllK = figure((outcomes) => passHatK(outcomes.passed, graded(outcomes), k));

  const moved = pairs
    .filter((pair) => Math.abs(shift(pair)) > ROUNDING)
    .map(({ id, before, after }) => ({ id, before, after }))
    .sort((a, b) => Math.abs(shift(b)) - Math.abs(shift(a)));
  // Counts that stop at the first failure are not a sample, so each task then gives one outcome.
  const whole = ({ failed }: Outcomes) => ({ passed: Number(failed === 0), failed: Number(failed > 0) });
  const tested = failFast ? pairs.map((p) => ({ id: p.id, before: whole(p.before), after: whole(p.after) })) : pairs;
  // 19 of 20 and then 5 of 5 is no fix: with so few trials, the earlier run would most likely have passed all too.
  const isFixed = ({ before, after }: TaskPair) =>
    after.failed === 0 && passHatK(before.passed, graded(before), k) < 0.5;
  const others = failFast ? [] : moved.filter((pair) => pair.before.failed > 0 && !isFixed(pair));
  const size = { tasks: pairs.length, units: unitsOf(pairs).length };
  return {
    before: comparedRun(before),
    after: comparedRun(after),
    ...size,
    k,
    passAt1,
    passAllK,
    sentence: sentenceOn(passAt1, passAllK, { k, ...size }),
    broke: moved.filter((pair) => pair.before.failed === 0),
    mended: moved.filter(isFixed),
    worse: others.filter((pair) => shift(pair) < 0),
    better: others.filter((pair) => shift(pair) > 0),
    regression: regressionOf(tested),
    leftOut,
    uncompared: uncomparedIn(before, after, leftOut),
    caveats: caveatsOn(before, after, { k, retold }),
  };
}

function comparedRun(run: Summary): ComparedRun {
  const { folder, agent, k, condition, options, complete, stateOnly, unchecked, discardedAttempts, notices } = run;
  return { folder, agent, k, condition, options, complete, stateOnly, unchecked, discardedAttempts, notices };
}

/** A task that never passed cannot have got worse, and nor has an edited one that passes as often as it did. */
function uncomparedIn(before: Summary, after: Summary, leftOut: Comparison["leftOut"]): Unchecked[] {
  const later = new Map(after.byTask.map((task) => [task.id, task]));
  const mayHaveFallen = before.byTask.filter((task) => {
    const now = later.get(task.id);
    return task.passed > 0 && !(now && rate(now) >= rate(task) - ROUNDING);
  });
  const kinds = [
    ["edited-tasks", leftOut.changed, "changed since the baseline and passed less often"],
    ["removed-tasks", leftOut.onlyBefore, "of the baseline did not run"],
  ] as const;
  return kinds.flatMap(([check, left, what]) => {
    const ids = new Set(left);
    const named = mayHaveFallen.flatMap(({ id }) => (ids.has(id) ? id : []));
    const reason = `${plural(named.length, "task")} ${what} (${shorten(named.join(", "), 200)})`;
    return named.length > 0 ? { check, reason } : [];
  });
}

/** Under fail-fast the tasks that fail are settled first, so those of an unfinished run are its worst. */
export function requireUnbiased({ folder, complete, skipped, stoppedEarly }: Summary): void {
  if (stoppedEarly) {
    throw new EndstateError("bad_run_folder", `${folder} stopped early, so it cannot be compared or be a baseline.`, {
      hint: "Finish it: run the same command again with --resume, and without --stop-early.",
    });
  }
  if (complete || skipped === 0) return;
  throw new EndstateError("bad_run_folder", `${folder} is an unfinished --fail-fast run, which cannot be compared.`, {
    hint: "Its failing tasks were settled first. Finish it: run the same command again with --resume.",
  });
}

/** For two runs of which one is fail-fast. */
export function requireSameK(before: Pick<Summary, "folder" | "k">, after: typeof before): void {
  if (before.k === after.k) return;
  const both = `${before.folder} and ${after.folder}`;
  throw new EndstateError("bad_option", `${both} have different k, and one of them is a --fail-fast run.`, {
    hint: "A fail-fast run tells only which tasks passed k of k. Give both the same -k, which --resume can change.",
  });
}

function pairTasks(before: Summary, after: Summary, usable: (task: TaskSummary) => boolean) {
  const both = `${before.folder} and ${after.folder}`;
  const outcomes = ({ passed, failed }: Outcomes) => ({ passed, failed });
  const unmatched = new Map(before.byTask.map((task) => [task.id, task]));
  const pairs: (TaskPair & { family: string | undefined })[] = [];
  const [onlyAfter, changed, ungraded]: [string[], string[], string[]] = [[], [], []];
  let retold = 0;
  for (const task of after.byTask) {
    const earlier = unmatched.get(task.id);
    unmatched.delete(task.id);
    if (!earlier) onlyAfter.push(task.id);
    else if (earlier.ownDigest !== task.ownDigest) changed.push(task.id);
    else if (!usable(earlier) || !usable(task)) ungraded.push(task.id);
    else {
      pairs.push({ id: task.id, family: familyOf(task), before: outcomes(earlier), after: outcomes(task) });
      if (earlier.digest !== task.digest) retold++;
    }
  }
  if (pairs.length > 0)
    return { pairs, retold, leftOut: { onlyBefore: [...unmatched.keys()], onlyAfter, changed, ungraded } };

  if (ungraded.length > 0) {
    throw new EndstateError("bad_run_folder", `${both} have no task in common that is graded in both.`, {
      hint: "Finish them first: run the same command again with --resume.",
    });
  }
  const why = changed.length > 0 ? `: the content differs in ${plural(changed.length, "task")} with the same id` : "";
  throw new EndstateError("bad_option", `${both} have no task in common${why}.`, {
    hint: "Compare two runs of the same suite, at the same version. Generated tasks also need the same --seed.",
  });
}
