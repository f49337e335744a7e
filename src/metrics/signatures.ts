import { cached } from "../base/maps.ts";
import { type TrialId, trialKey, type VerdictRecord } from "../episode/records.ts";
import { type Cause, causesOf, FAILURE_CLASSES } from "./causes.ts";

/** Failures that share a cause, under any of the run's conditions. */
export interface Signature extends Cause {
  readonly trials: number;
  readonly tasks: readonly string[];
  readonly conditions: readonly string[];
  readonly example: TrialId;
  readonly mend: string;
}

interface Gathered {
  readonly cause: Cause;
  readonly tasks: Set<string>;
  readonly conditions: Set<string>;
  trials: number;
  example: TrialId;
}

export class SignatureCollector {
  readonly #byText = new Map<string, Gathered>();

  add(failure: VerdictRecord): void {
    const { task, condition, trial } = failure;
    const example = { task, condition, trial };
    for (const cause of causesOf(failure)) {
      const fresh = (): Gathered => ({ cause, tasks: new Set(), conditions: new Set(), trials: 0, example });
      const gathered = cached(this.#byText, cause.text, fresh);
      gathered.trials++;
      gathered.tasks.add(task);
      gathered.conditions.add(condition);
      // Trials finish in any order, and equal runs must give equal reports.
      if (trialKey(example) < trialKey(gathered.example)) gathered.example = example;
    }
  }

  /** The most frequent first. */
  signatures(): Signature[] {
    return [...this.#byText.values()]
      .map(({ cause, trials, tasks, conditions, example }) => ({
        ...cause,
        trials,
        tasks: [...tasks].sort(),
        conditions: [...conditions].sort(),
        example,
        mend: FAILURE_CLASSES[cause.class].fix,
      }))
      .sort((a, b) => b.trials - a.trials || (a.text < b.text ? -1 : 1));
  }
}
