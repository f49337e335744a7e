import type { Attempt, AttemptControl, AttemptResult } from "../episode/trial.ts";
import { callsWaiting } from "../model/throttle.ts";

// Until the first few have had an answer, a wrong set-up may yet stop the run, and no more should pay for it.
const FOR_A_MODEL = { first: 4, least: 64, most: 1000 };
// A user's own agent makes its own model calls, so nothing here sees its provider's limits.
const FOR_ANOTHER_AGENT = 8;

/** How many trials may be under way at once. It can change during a run. */
export class Capacity {
  #size: number;
  #onChange = () => {};

  constructor(size: number) {
    this.#size = size;
  }

  get size(): number {
    return this.#size;
  }

  resize(size: number): void {
    if (size === this.#size) return;
    this.#size = size;
    this.#onChange();
  }

  /** There is one listener: whoever starts the trials. */
  onChange(listener: () => void): void {
    this.#onChange = listener;
  }
}

/** Runs one attempt, here or on a worker. */
export type Executor = (attempt: Attempt, control: AttemptControl) => Promise<AttemptResult>;

/** A way to run trials, and how many it can take. */
export interface Runner {
  readonly execute: Executor;
  readonly capacity: Capacity;
}

/**
 * Runs trials in this process. Unless `concurrency` is given, each answer of a model makes room for one more trial, and
 * for one fewer while many calls wait for the provider: more trials would only let their cached prompts go cold.
 */
export function localRunner(execute: Executor, agentIsModel: boolean, concurrency?: number): Runner {
  const capacity = new Capacity(concurrency ?? (agentIsModel ? FOR_A_MODEL.first : FOR_ANOTHER_AGENT));
  if (concurrency !== undefined || !agentIsModel) return { execute, capacity };
  let answers = 0;
  // An answer that stops the run is paid for too, so only a tool call or a verdict shows that the set-up works.
  let works = false;
  const resize = () => {
    if (!works || answers < FOR_A_MODEL.first) return;
    const size = capacity.size + (callsWaiting() > capacity.size / 4 ? -1 : 1);
    capacity.resize(Math.min(FOR_A_MODEL.most, Math.max(FOR_A_MODEL.least, size)));
  };
  const noteWorking = () => {
    if (works) return;
    works = true;
    resize();
  };
  return {
    capacity,
    async execute(attempt, control) {
      const result = await execute(attempt, {
        ...control,
        recordUsage(usage) {
          control.recordUsage(usage);
          answers++;
          resize();
        },
        onCall(call, ms) {
          control.onCall?.(call, ms);
          noteWorking();
        },
      });
      if (result.verdict.status !== "error") noteWorking();
      return result;
    },
  };
}
