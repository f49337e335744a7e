import type { TrialId } from "../episode/records.ts";

/** A number for each trial, 0 until it is set. It takes a few bytes a trial, where a Map of keys would take a hundred. */
export class TrialTable {
  readonly #conditions = new Map<string, Map<string, number[]>>();

  get({ task, condition, trial }: TrialId): number {
    return this.#conditions.get(condition)?.get(task)?.[trial] ?? 0;
  }

  set({ task, condition, trial }: TrialId, value: number): void {
    const tasks = this.#conditions.get(condition) ?? new Map<string, number[]>();
    const trials = tasks.get(task) ?? [];
    trials[trial] = value;
    this.#conditions.set(condition, tasks.set(task, trials));
  }
}
