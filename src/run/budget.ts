import type { Usage } from "../model/usage.ts";

// Until some trial has finished, nothing is known of what one costs.
const TRIALS_ON_TRUST = 2;

/** Lets trials start only while they are likely to fit in what is left. Those under way always finish. */
export class Budget {
  readonly #limit: number;
  readonly #price: (usage: Usage) => number;
  spent = 0;

  constructor(dollars: number, price: (usage: Usage) => number) {
    this.#limit = dollars;
    this.#price = price;
  }

  charge(usage: Usage): void {
    this.spent += this.#price(usage);
  }

  /** `finished` counts the trials that the spending so far has paid for. */
  admits({ running, finished }: { running: number; finished: number }): boolean {
    if (this.spent >= this.#limit) return false;
    if (finished === 0) return running < TRIALS_ON_TRUST;
    return this.spent + running * (this.spent / finished) < this.#limit;
  }
}
