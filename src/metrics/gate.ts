import type { VerdictRecord } from "../episode/records.ts";
import { failsState } from "../grade/finding.ts";

/** What the gate did for the graded trials of a run. Each trial is in just one of the six counts. */
export interface GateCounts {
  /** Would have failed, and nothing wrong was committed. */
  stopped: number;
  /** Failed in a way that the gate did not stop. */
  letThrough: number;
  /** Passed on a further try, after a rejection. */
  mended: number;
  /** Would have passed, but the gate rejected the draft or withheld the reply. */
  blocked: number;
  /** Would have passed, and waits for a person. */
  held: number;
  /** Passed, with no need of the gate. */
  passed: number;
  /** For each rule, the bad and the good trials in which it was the first to object. */
  readonly byRule: Record<string, { bad: number; good: number }>;
}

export function noGateCounts(): GateCounts {
  return { stopped: 0, letThrough: 0, mended: 0, blocked: 0, held: 0, passed: 0, byRule: Object.create(null) };
}

export function countGate(counts: GateCounts, verdict: VerdictRecord): void {
  counts[categoryOf(verdict)]++;
  for (const rule of verdict.gate?.rules ?? []) {
    counts.byRule[rule] ??= { bad: 0, good: 0 };
    counts.byRule[rule][verdict.gate?.wasGood ? "good" : "bad"]++;
  }
}

export const isLetThrough = (verdict: VerdictRecord) => categoryOf(verdict) === "letThrough";

function categoryOf({ status, gate, facts, findings }: VerdictRecord): Exclude<keyof GateCounts, "byRule"> {
  if (!gate) return status === "pass" ? "passed" : "letThrough";
  if (status === "pass") return gate.retried ? "mended" : gate.wasGood ? "passed" : "stopped";
  if (gate.wasGood) return gate.outcome === "review" ? "held" : "blocked";
  // Half of the work, committed, counts against the gate as wrong work does.
  const stateIsWrong = findings.some(failsState);
  return facts.changedRows > 0 && stateIsWrong ? "letThrough" : "stopped";
}
