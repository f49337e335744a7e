import type { Verdict } from "../grade/finding.ts";
import type { TaskRecord } from "../run/format.ts";

/** How one task's trials went, under one condition. */
export interface Tally {
  passed: number;
  failed: number;
  errors: number;
  /** Official failures that would pass but for generated ids or order. */
  equivalent: number;
}

export interface TaskTally extends Readonly<Tally> {
  readonly id: string;
  readonly world: string;
  readonly tags: readonly string[];
}

/** How a trial went, in one character. */
export const MARKS = { pass: "P", fail: "F", error: "E", none: "-" } as const;

export function emptyTally(): Tally {
  return { passed: 0, failed: 0, errors: 0, equivalent: 0 };
}

export function countVerdict(tally: Tally, { status, equivalent, findings }: Verdict): void {
  if (status === "pass") tally.passed++;
  else if (status === "error") tally.errors++;
  else {
    tally.failed++;
    if (equivalent && findings.every(({ by, advisory }) => by === "state" || advisory)) tally.equivalent++;
  }
}

export function familyOf({ tags }: Pick<TaskRecord, "tags">): string | undefined {
  return tags.find((tag) => tag.startsWith("family:"));
}

export interface Plan {
  readonly k: number;
  readonly failFast?: boolean;
  readonly stoppedEarly?: object | null;
}

/** The trials that a task still lacks a pass or a fail for. Under fail-fast, one failure settles it. */
export function unsettled({ passed, failed, errors }: Readonly<Tally>, { k, failFast, stoppedEarly }: Plan): number {
  if (stoppedEarly) return errors;
  return failFast && failed > 0 ? 0 : k - passed - failed;
}
