import { solutionOf } from "../actors/scripted-agents/index.ts";
import { EndstateError, messageWithHint } from "../base/errors.ts";
import { playScript } from "../episode/play-script.ts";
import { type PreparedTask, solveTask } from "../episode/prepare.ts";
import type { Task } from "../task/task.ts";
import { dateDependence } from "./date.ts";
import { duplicates } from "./duplicates.ts";
import { idleRules } from "./idle-rules.ts";
import { type Mutation, mutateTasks } from "./mutate/index.ts";
import { orderDependence } from "./order.ts";
import { advice, defect, type Problem } from "./problem.ts";
import { emptyWrites, failingCalls, objections, wrongPasses } from "./scripts.ts";
import { unknowableValues } from "./values.ts";

export type { Problem } from "./problem.ts";

export interface Audit {
  readonly problems: readonly Problem[];
  readonly mutation?: Mutation;
}

/** Audits tasks with no model. It moves the process's clock for moments, so run nothing else beside it. */
export async function auditTasks(tasks: readonly Task[], { mutate = false } = {}): Promise<Audit> {
  const problems: Problem[] = [];
  const playable: PreparedTask[] = [];
  for (const task of tasks) {
    try {
      const prepared = await solveTask(task);
      playable.push(prepared);
      problems.push(...failingCalls(prepared), ...(await auditSolution(prepared)));
      problems.push(...(await wrongPasses(prepared)), ...(await unknowableValues(prepared)));
    } catch (error) {
      // A database that is down is no fault of one task's.
      if (!(error instanceof EndstateError && ["bad_task", "bad_world"].includes(error.code))) throw error;
      problems.push(defect(task, "broken", messageWithHint(error)));
    }
  }
  problems.push(...emptyWrites(playable), ...duplicates(playable), ...idleRules(playable));
  if (!mutate) return { problems };
  const { problems: weak, mutation } = await mutateTasks(playable, tasks.length - playable.length);
  return { problems: [...problems, ...weak], mutation };
}

async function auditSolution(prepared: PreparedTask): Promise<Problem[]> {
  const { task, expected } = prepared;
  if (!task.solution && (task.check || expected.anyOf.every((effects) => effects.length > 0))) {
    return [advice(task, "no_solution", "It has no solution to try.")];
  }
  const { verdict } = await playScript(prepared, solutionOf(task));
  const problems = objections(task, verdict);
  if (verdict.status !== "pass") return problems;
  return [...problems, ...(await dateDependence(prepared)), ...(await orderDependence(prepared))];
}
