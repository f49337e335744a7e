import type { UsageRecord } from "../episode/records.ts";
import type { Usage } from "../model/usage.ts";
import { TrialTable } from "./trial-table.ts";

// Until some trial has finished, nothing is known of what one costs.
const TRIALS_ON_TRUST = 2;
// Ten trials at $0.10 must fit in $1, though their sum as doubles may not.
const ROUNDING = 1e-9;

/** Lets trials start only while they are likely to fit in what is left. Those under way always finish. */
export class Budget {
  readonly #limit: number;
  readonly #price: (usage: Usage) => number;
  readonly #charged = new TrialTable();
  /** The trials that have cost something, those that a kill cut short too. */
  #begun = 0;
  spent = 0;

  constructor(dollars: number, price: (usage: Usage) => number) {
    this.#limit = dollars;
    this.#price = price;
  }

  charge(usage: UsageRecord): void {
    this.spent += this.#price(usage);
    if (this.#charged.get(usage) === 0) this.#begun++;
    this.#charged.set(usage, 1);
  }

  /** `finished` counts the trials that the spending so far has paid for. */
  admits({ running, finished }: { running: number; finished: number }): boolean {
    if (this.spent >= this.#limit) return false;
    if (finished === 0) return running < TRIALS_ON_TRUST;
    const underWay = running * (this.spent / finished);
    // What abandoned trials spent must not make one more look too dear to start.
    const next = this.spent / Math.max(finished, this.#begun - running);
    return this.spent + underWay + next <= this.#limit + ROUNDING;
  }
}
