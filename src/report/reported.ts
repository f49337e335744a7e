import type { RequirementResult } from "../metrics/check-requirements.ts";
import type { Comparison } from "../metrics/compare.ts";
import type { Summary } from "../metrics/summary.ts";
import type { Run } from "../run/read.ts";

/** A run, with all that was worked out about it. Every report format is written from a list of these. */
export interface Reported {
  readonly run: Run;
  readonly summary: Summary;
  readonly requirements: readonly RequirementResult[];
  /** The folder that --baseline named. */
  readonly baseline?: string;
  /** Against the baseline, if one was given. */
  readonly comparison?: Comparison;
}
