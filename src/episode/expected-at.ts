// A solution is played once, but a trial may run, or be graded again, at a time when its tools give other dates.
import { AsyncLocalStorage } from "node:async_hooks";
import { withMovedDate } from "../base/clock.ts";
import { cached } from "../base/maps.ts";
import { oneAtATime } from "../base/semaphore.ts";
import { holdsTime, withMovedDates, withTimesOf } from "../grade/solution-times.ts";
import { HOUR, type Period } from "../state/period.ts";
import type { Effect, Expectation } from "../task/effect.ts";
import type { Task } from "../task/task.ts";
import { type PreparedTask, solveOnce } from "./prepare.ts";

/** In every zone, a day or an hour begins on one of these. */
const QUARTER = HOUR / 4;

const quartersOf = (...periods: Period[]) => [
  ...new Set(periods.flatMap(({ from, to }) => [from, to].map((time) => time - (time % QUARTER)))),
];

/** The outcomes that are right for a trial of this period. */
export async function expectedAt(
  { task, expected, solved }: PreparedTask,
  trial: Period,
): Promise<Expectation["anyOf"]> {
  const { anyOf } = expected;
  if (task.expect || !solved || trial === solved.period || quartersOf(solved.period, trial).length === 1) return anyOf;
  // A backend keeps the real time, and has no sandbox to spare.
  if (task.world.backend) return withMovedDates(anyOf, task, solved.period, trial);
  const [effects = []] = anyOf;
  if (task.world.now !== undefined || !holdsTime(effects, trial)) return anyOf;
  const plays = await Promise.all(quartersOf(trial).map((time) => effectsAt(task, time)));
  const outcomes = plays.map((then) => withTimesOf(then, effects, trial));
  return [...new Map(outcomes.map((outcome) => [JSON.stringify(outcome), outcome])).values()];
}

const played = new WeakMap<Task, Map<number, Promise<readonly Effect[]>>>();
const shifts = new AsyncLocalStorage<number>();
const inOrder = oneAtATime();

/** What the solution does at that time, or nothing if it breaks. Trials that run meanwhile keep the real time. */
function effectsAt(task: Task, time: number): Promise<readonly Effect[]> {
  const solve = () => shifts.run(time - Date.now(), () => solveOnce(task, { allowAmbiguous: true }));
  const play = () =>
    withMovedDate(() => shifts.getStore() ?? 0, solve)
      .then(
        ({ expected }) => expected.anyOf.flat(),
        () => [],
      )
      .finally(() => shifts.disable());
  const byTime = cached(played, task, () => new Map<number, Promise<readonly Effect[]>>());
  return cached(byTime, time, () => inOrder(play));
}
