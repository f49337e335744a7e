import { solutionOf } from "../actors/scripted-agents/index.ts";
import { withMovedDate } from "../base/clock.ts";
import { playScript } from "../episode/play-script.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import { defect, type Problem } from "./problem.ts";

// Ten years on, and in another month, on another weekday and at another hour.
const SHIFT_MS = ((10 * 365 + 100) * 24 + 7) * 3_600_000;

/** Plays a solution that passes today again, years from now, against today's expectation. */
export async function dateDependence(prepared: PreparedTask): Promise<Problem[]> {
  const { task } = prepared;
  const { world } = task;
  const play = (on: PreparedTask) => playScript(on, solutionOf(task));
  // A backend must keep the real time, which it may clean up by, so there only the world's clock is moved.
  if (world.backend && world.now !== undefined) return [];
  const now = new Date(Date.now() + SHIFT_MS).toISOString();
  const { verdict } = await (world.backend
    ? play({ ...prepared, task: { ...task, world: { ...world, now } } })
    : withMovedDate(
        () => SHIFT_MS,
        () => play(prepared),
      ));
  if (verdict.status === "pass") return [];
  const what = verdict.error ?? verdict.findings.find(({ advisory }) => !advisory)?.message;
  return [defect(task, "date_dependent", `At another time the solution ends otherwise. ${what}`)];
}
