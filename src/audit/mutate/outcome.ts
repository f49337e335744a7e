// The right outcomes of a task, as changes that can be spoilt.
import { gradedChanges, type PreparedTask } from "../../episode/prepare.ts";
import { pairUp } from "../../grade/assign.ts";
import { ChangeIndex } from "../../grade/candidates.ts";
import { Comparer } from "../../grade/compare.ts";
import { meetsExpectation } from "../../grade/match.ts";
import type { Change } from "../../state/changeset.ts";
import type { Period } from "../../state/period.ts";
import type { Effect } from "../../task/effect.ts";
import { shapesOf } from "../../world/world.ts";

/** One change of a right outcome. */
export interface Part {
  readonly change: Change;
  /** The expected effect that it meets. Without one, it is merely allowed. */
  readonly effect?: Effect;
  /** Without a solution, the fields whose value the task does not give. A `guess` may well be right. */
  readonly unstated?: ReadonlyMap<string, "guess" | "unknown">;
}

export interface RightOutcome {
  readonly parts: readonly Part[];
  /** What its mutants are graded against. Another of `anyOf` has its own mutants. */
  readonly effects: readonly Effect[];
}

/** What the solution did, if that meets these effects. */
export async function solvedOutcome(
  { task, expected, solved }: PreparedTask,
  effects: readonly Effect[],
  period: Period,
): Promise<RightOutcome | undefined> {
  if (!solved) return undefined;
  const [changes, shapes] = [gradedChanges(task, solved.changes), shapesOf(task.world)];
  if (!(await meetsExpectation(changes, { anyOf: [effects], allow: expected.allow, period }, shapes))) return undefined;
  const comparer = new Comparer(shapes, expected.allow, new Map(), period);
  const domains = await new ChangeIndex(changes).domains(effects, comparer);
  const pairs = pairUp(effects, (effect) => domains.get(effect)?.rows ?? []);
  const met = new Map([...pairs].map(([effect, change]) => [change, effect]));
  return { effects, parts: changes.map((change) => ({ change, effect: met.get(change) })) };
}
