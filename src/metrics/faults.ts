import { isJsonObject, type JsonObject } from "../base/json.ts";
import type { TrialFacts } from "../episode/records.ts";

/** The condition whose trials have faults put between the agent and its tools. */
export const UNDER_FAULTS = "faults";

/** The faults that a run's headline figures were measured under, in words. Equal words mean an equal test. */
export function faultsOf({ condition, options }: { condition: string; options: JsonObject }): string {
  if (condition !== UNDER_FAULTS) return "none";
  const { kinds, rate } = isJsonObject(options.faults) ? options.faults : {};
  return Array.isArray(kinds) ? `${kinds.join("+")} at a rate of ${rate}` : "unrecorded";
}

/** What was injected into the graded trials that ran under faults. */
export interface FaultCounts {
  fired: number;
  /** The trials that met at least one. */
  trialsHit: number;
  trials: number;
  readonly byKind: Record<string, number>;
}

export function noFaults(): FaultCounts {
  return { fired: 0, trialsHit: 0, trials: 0, byKind: {} };
}

export function countFaults(counts: FaultCounts, { faults = [] }: TrialFacts): void {
  counts.trials++;
  counts.fired += faults.length;
  if (faults.length > 0) counts.trialsHit++;
  for (const kind of faults) counts.byKind[kind] = (counts.byKind[kind] ?? 0) + 1;
}
