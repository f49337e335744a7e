import { EndstateError } from "../base/errors.ts";
import { plural } from "../base/words.ts";
import { ROUNDING, sum } from "./arithmetic.ts";
import { count, points } from "./display.ts";
import { passHatK } from "./estimators.ts";
import { type Difference, pairedDifference } from "./paired.ts";
import { type Outcomes, type Regression, regressionOf, type TaskPair } from "./regression.ts";
import type { Summary, TaskSummary } from "./summary.ts";
import { familyOf, unsettled } from "./tally.ts";

export type ComparedRun = Pick<Summary, "folder" | "agent" | "k" | "complete" | "stateOnly">;

/** A figure over the tasks in common. The difference is `after` less `before`. */
export interface ComparedFigure extends Difference {
  readonly before: number;
  readonly after: number;
}

export interface Comparison {
  readonly before: ComparedRun;
  readonly after: ComparedRun;
  /** The tasks that were paired: the same id and the same content. */
  readonly tasks: number;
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
  /** Tasks that moved without passing every time in either run. */
  readonly worse: readonly TaskPair[];
  readonly better: readonly TaskPair[];
  readonly regression: Regression;
  readonly leftOut: Readonly<Record<"onlyBefore" | "onlyAfter" | "changed" | "ungraded", readonly string[]>>;
  /** What else differs between the runs, and could explain a difference. */
  readonly caveats: readonly string[];
}

const graded = ({ passed, failed }: Outcomes) => passed + failed;
const rate = (outcomes: Outcomes) => outcomes.passed / graded(outcomes);
const shift = ({ before, after }: TaskPair) => rate(after) - rate(before);

export function compareRuns(before: Summary, after: Summary): Comparison {
  const failFast = before.skipped > 0 || after.skipped > 0;
  const { pairs, leftOut } = pairTasks(before, after, failFast);
  const k = failFast
    ? after.k
    : pairs.reduce((least, p) => Math.min(least, graded(p.before), graded(p.after)), after.k);

  const figure = (score: (outcomes: Outcomes) => number): ComparedFigure => ({
    before: sum(pairs.map((pair) => score(pair.before))) / pairs.length,
    after: sum(pairs.map((pair) => score(pair.after))) / pairs.length,
    ...pairedDifference(pairs.map(({ before, after, family }) => ({ score: score(after) - score(before), family }))),
  });
  const passAt1 = failFast ? null : figure(rate);
  const passAllK = figure((outcomes) => passHatK(outcomes.passed, graded(outcomes), k));

  const moved = pairs
    .filter((pair) => Math.abs(shift(pair)) > ROUNDING)
    .map(({ id, before, after }) => ({ id, before, after }))
    .sort((a, b) => Math.abs(shift(b)) - Math.abs(shift(a)));
  const unsteady = moved.filter((pair) => pair.before.failed > 0 && pair.after.failed > 0);
  // Counts that stop at the first failure are not a sample, so each task then gives one outcome.
  const whole = ({ failed }: Outcomes) => ({ passed: Number(failed === 0), failed: Number(failed > 0) });
  const tested = failFast ? pairs.map((p) => ({ id: p.id, before: whole(p.before), after: whole(p.after) })) : pairs;
  return {
    before: comparedRun(before),
    after: comparedRun(after),
    tasks: pairs.length,
    k,
    passAt1,
    passAllK,
    sentence: sentenceOn(passAt1 ? "pass@1" : `pass^${k}`, passAt1 ?? passAllK, pairs.length),
    broke: moved.filter((pair) => pair.before.failed === 0),
    mended: moved.filter((pair) => pair.after.failed === 0),
    worse: failFast ? [] : unsteady.filter((pair) => shift(pair) < 0),
    better: failFast ? [] : unsteady.filter((pair) => shift(pair) > 0),
    regression: regressionOf(tested),
    leftOut,
    caveats: caveatsOn(before, after),
  };
}

function comparedRun({ folder, agent, k, complete, stateOnly }: Summary): ComparedRun {
  return { folder, agent, k, complete, stateOnly };
}

function pairTasks(before: Summary, after: Summary, failFast: boolean) {
  const both = `${before.folder} and ${after.folder}`;
  if (failFast && before.k !== after.k) {
    throw new EndstateError("bad_option", `${both} have different k, and one of them was run with --fail-fast.`, {
      hint: "A fail-fast run tells only which tasks passed k of k. Resume one of the two with the other's -k.",
    });
  }
  const usable = (task: TaskSummary) => (failFast ? unsettled(task, { k: after.k, failFast }) === 0 : graded(task) > 0);
  const outcomes = ({ passed, failed }: Outcomes) => ({ passed, failed });
  const unmatched = new Map(before.byTask.map((task) => [task.id, task]));
  const pairs: (TaskPair & { family: string | undefined })[] = [];
  const [onlyAfter, changed, ungraded]: [string[], string[], string[]] = [[], [], []];
  for (const task of after.byTask) {
    const earlier = unmatched.get(task.id);
    unmatched.delete(task.id);
    if (!earlier) onlyAfter.push(task.id);
    else if (earlier.digest !== task.digest) changed.push(task.id);
    else if (!usable(earlier) || !usable(task)) ungraded.push(task.id);
    else pairs.push({ id: task.id, family: familyOf(task), before: outcomes(earlier), after: outcomes(task) });
  }
  if (pairs.length > 0) return { pairs, leftOut: { onlyBefore: [...unmatched.keys()], onlyAfter, changed, ungraded } };

  if (ungraded.length > 0) {
    throw new EndstateError("bad_run_folder", `${both} have no task in common that is graded in both.`, {
      hint: "Finish them first: run the same command again with --resume.",
    });
  }
  const why = changed.length > 0 ? `: the content differs in ${plural(changed.length, "task")} with the same id` : "";
  throw new EndstateError("bad_option", `${both} have no task in common${why}.`, {
    hint: "Compare two runs of the same suite, at the same version.",
  });
}

function sentenceOn(name: string, { difference, real, moreTasks, pValue }: Difference, tasks: number): string {
  if (difference === 0) return `There is no difference in ${name} on these ${plural(tasks, "task")}.`;
  const moved = `${name} ${difference > 0 ? "rose" : "fell"} by ${points(Math.abs(difference)).replace("+", "")} points`;
  const p = pValue < 0.001 ? "p < 0.001" : `p = ${pValue.toFixed(3)}`;
  if (real) return `The difference is real: ${moved}, which is more than chance explains (${p}).`;
  const more = `about ${count(moreTasks ?? 0)} more like them to tell`;
  return `The difference may be chance: ${moved}, too little for ${plural(tasks, "task")} to show (${p}). It would take ${more}.`;
}

function caveatsOn(before: Summary, after: Summary): string[] {
  const incomplete = [before, after].filter(({ complete }) => !complete);
  const otherActors = (["user", "judge"] as const).flatMap((role) => {
    const [was, is] = [before[role]?.name ?? "none", after[role]?.name ?? "none"];
    return was === is ? [] : `The ${role} differs: ${was} before, ${is} after.`;
  });
  return [
    ...incomplete.map(({ folder }) => `${folder} is incomplete, and only its graded trials are compared.`),
    ...otherActors,
  ];
}
