import { editDistance } from "../base/words.ts";
import { mean, pairsOf, sum } from "./arithmetic.ts";

/** The names of the tools that one trial called, in order. */
export type Trajectory = readonly string[];

export interface Resources {
  readonly dollars: number;
  readonly ms: number;
  readonly modelCalls: number;
  readonly actions: number;
  readonly errors: number;
  readonly latency: number;
}

export function outcomeConsistency(passed: number, trials: number): number | null {
  return trials < 2 ? null : ((2 * passed) / trials - 1) ** 2;
}

/** One less the mean Jensen-Shannon divergence, in bits, between the tool mixes of passing trials. */
export function mixConsistency(trajectories: readonly Trajectory[]): number | null {
  return meanOverPairs(trajectories, (a, b) => {
    const share = (name: string, of: Trajectory) => of.filter((action) => action === name).length / of.length;
    const term = (p: number, q: number) => (p === 0 ? 0 : p * Math.log2((2 * p) / (p + q)));
    const divergences = [...new Set([...a, ...b])].map((name) => {
      const [p, q] = [share(name, a), share(name, b)];
      return (term(p, q) + term(q, p)) / 2;
    });
    return 1 - sum(divergences);
  });
}

export function orderConsistency(trajectories: readonly Trajectory[]): number | null {
  return meanOverPairs(trajectories, (a, b) => 1 - editDistance(a, b) / Math.max(a.length, b.length));
}

function meanOverPairs(trajectories: readonly Trajectory[], likeness: (a: Trajectory, b: Trajectory) => number) {
  return mean(pairsOf(trajectories.filter(({ length }) => length > 0)).map(([a, b]) => likeness(a, b)));
}

const RESOURCES = ["dollars", "ms", "modelCalls", "actions", "errors", "latency"] as const;

/** A zero means "not measured", except for errors. */
export function resourceConsistency(trials: readonly Resources[]): number | null {
  const variation = mean(
    RESOURCES.map((resource) => {
      const values = trials.map((trial) => trial[resource]).filter((value) => resource === "errors" || value > 0);
      const centre = mean(values);
      if (!centre || values.length < 2) return null;
      return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1)) / centre;
    }),
  );
  return variation === null ? null : Math.exp(-variation);
}
