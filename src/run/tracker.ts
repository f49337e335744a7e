import { join } from "node:path";
import type { TrialId } from "../episode/records.ts";
import type { Attempt } from "../episode/trial.ts";
import type { Status } from "../grade/finding.ts";
import { FILES } from "./format.ts";
import { type Run, recordsIn } from "./read.ts";
import { TrialTable } from "./trial-table.ts";

/** Which trials of a run are settled, and how many attempts each has had. */
export class TrialTracker {
  readonly counts: Record<Exclude<Status, "error">, number> = { pass: 0, fail: 0 };
  readonly #settled = new TrialTable();
  readonly #attempts = new TrialTable();
  readonly #failedTasks = new Set<string>();

  /** What a folder already holds. A trial that ended in an error is not settled, so a resume tries it again. */
  static async of(run: Run): Promise<TrialTracker> {
    const tracker = new TrialTracker();
    for await (const verdict of run.verdicts()) tracker.settle(verdict, verdict.status);
    // A kill can leave a transcript with no verdict. Its attempt number must not be used again.
    for await (const { record } of recordsIn<Attempt>(join(run.folder, FILES.transcripts), "entries")) {
      tracker.#attempts.set(record, Math.max(record.attempt, tracker.#attempts.get(record)));
    }
    return tracker;
  }

  isSettled(id: TrialId): boolean {
    return this.#settled.get(id) > 0;
  }

  hasFailed(task: string): boolean {
    return this.#failedTasks.has(task);
  }

  nextAttempt(id: TrialId): Attempt {
    const attempt = this.#attempts.get(id) + 1;
    this.#attempts.set(id, attempt);
    return { ...id, attempt };
  }

  settle(id: TrialId, status: Status): void {
    if (status === "error") return;
    this.#settled.set(id, 1);
    this.counts[status]++;
    if (status === "fail") this.#failedTasks.add(id.task);
  }
}
