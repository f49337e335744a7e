import { cached } from "../base/maps.ts";
import type { TrialId } from "../episode/records.ts";

/** A number for each trial, 0 until it is set. It takes a few bytes a trial, where a Map of keys would take a hundred. */
export class TrialTable {
  readonly #conditions = new Map<string, Map<string, number[]>>();

  get({ task, condition, trial }: TrialId): number {
    return this.#conditions.get(condition)?.get(task)?.[trial] ?? 0;
  }

  set({ task, condition, trial }: TrialId, value: number): void {
    const tasks = cached(this.#conditions, condition, () => new Map());
    cached(tasks, task, () => [])[trial] = value;
  }
}
