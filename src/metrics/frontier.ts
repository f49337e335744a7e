import { ROUNDING } from "./arithmetic.ts";
import { faultsOf } from "./faults.ts";
import type { Summary } from "./summary.ts";

export interface FrontierPoint extends Pick<Summary, "folder" | "agent"> {
  readonly costPerTrial: number | null;
  /** pass^k, at the frontier's k. */
  readonly reliability: number | null;
  /** No other run is as cheap and as reliable, and better at one of the two. */
  readonly onFrontier: boolean;
  /** Why the run cannot be set against the others. */
  readonly leftOut:
    | "other tasks"
    | "other faults"
    | "other grading"
    | "incomplete"
    | "fail-fast"
    | "stopped early"
    | "cost unknown"
    | null;
}

/** The Pareto frontier of the agent's cost against reliability. */
export interface Frontier {
  /** The least k among the runs, since pass^k falls as k grows. */
  readonly k: number;
  /** In the order of the runs. */
  readonly points: readonly FrontierPoint[];
}

export function frontierOf(runs: readonly Summary[]): Frontier {
  const tasksOf = ({ byTask }: Summary) => JSON.stringify(byTask.map(({ id, ownDigest }) => [id, ownDigest]).sort());
  const [sameTasks] = runs.slice(0, 1).map(tasksOf);
  const [sameFaults] = runs.slice(0, 1).map(faultsOf);
  const whyLeftOut = (run: Summary): FrontierPoint["leftOut"] => {
    if (tasksOf(run) !== sameTasks) return "other tasks";
    if (faultsOf(run) !== sameFaults) return "other faults";
    if (!run.complete) return "incomplete";
    if (run.stateOnly !== runs[0]?.stateOnly) return "other grading";
    if (run.skipped > 0) return run.failFast ? "fail-fast" : "stopped early";
    return typeof run.cost?.perTrial === "number" ? null : "cost unknown";
  };
  const k = Math.min(...runs.map((run) => run.k));
  const points = runs.map((run) => ({
    folder: run.folder,
    agent: run.agent,
    costPerTrial: run.cost?.perTrial ?? null,
    reliability: run.complete ? (run.passHat[k - 1] ?? null) : null,
    leftOut: whyLeftOut(run),
  }));
  const rivals = points.filter(({ leftOut }) => leftOut === null);
  const beats = (a: (typeof points)[number], b: typeof a) => {
    const gains = [(b.costPerTrial ?? 0) - (a.costPerTrial ?? 0), (a.reliability ?? 0) - (b.reliability ?? 0)];
    return gains.every((gain) => gain > -ROUNDING) && gains.some((gain) => gain > ROUNDING);
  };
  return {
    k,
    points: points.map((point) => ({
      ...point,
      onFrontier: point.leftOut === null && !rivals.some((rival) => beats(rival, point)),
    })),
  };
}
