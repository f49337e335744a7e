import { cached } from "../base/maps.ts";
import { badOption } from "../base/options.ts";
import { type TrialId, trialKey, type UsageRecord } from "../episode/records.ts";
import { loadPrices, type Prices } from "../model/prices.ts";
import type { PlannedCall, Reserve, Role, Usage } from "../model/usage.ts";
import { CallEstimate } from "./call-estimate.ts";
import type { RunSettings } from "./format.ts";
import { TrialTable } from "./trial-table.ts";

// Until some trial has finished, nothing is known of what one costs.
const TRIALS_ON_TRUST = 2;
// Calls go side by side only while each could cost this many times its estimate, so the last ones go one at a time.
const MARGIN = 3;
// Ten trials at $0.10 must fit in $1, though their sum as doubles may not.
const ROUNDING = 1e-9;

/** Why a trial was cut. It gets no verdict, so a resume runs it again. */
export class OverBudget extends Error {
  override readonly name = "OverBudget";
}

interface Reservation {
  readonly call: PlannedCall;
  grant(release: () => void): void;
  refuse(reason: unknown): void;
  /** Set once it is granted. */
  dollars?: number;
}

interface OpenTrial {
  spent: number;
  readonly reservations: Set<Reservation>;
  readonly cut: AbortController;
}

/** A ceiling on spending. Each call reserves its likely cost first, and older trials come before newer ones. */
export class Budget {
  readonly #limit: number;
  readonly #price: (usage: Usage) => number;
  readonly #charged = new TrialTable();
  readonly #estimates = new Map<Role, CallEstimate>();
  /** Oldest first. */
  readonly #open = new Map<string, OpenTrial>();
  /** How many more calls may start: one at first, and two for each that ends, as the estimates earn trust. */
  readonly #window: Record<Role, number> = { agent: 1, user: 1, judge: 1 };
  #reserved = 0;
  #underWay = 0;
  #waiting = 0;
  /** The trials that have cost something, those that a kill cut short too. */
  #begun = 0;
  readonly #ended = { trials: 0, dollars: 0 };
  #hasCut = false;
  spent = 0;

  constructor(dollars: number, price: (usage: Usage) => number) {
    this.#limit = dollars;
    this.#price = price;
  }

  charge(usage: UsageRecord): void {
    const dollars = this.#price(usage);
    this.spent += dollars;
    if (this.#charged.get(usage) === 0) this.#begun++;
    this.#charged.set(usage, 1);
    const trial = this.#open.get(trialKey(usage));
    if (trial) trial.spent += dollars;
    const [reservation] = trial?.reservations ?? [];
    this.#estimateFor(usage.role).learn(usage, dollars, reservation?.call.characters);
  }

  /** Whether one more trial is likely to fit. `finished` counts the trials that the spending so far has paid for. */
  admits({ running, finished }: { running: number; finished: number }): boolean {
    if (this.#hasCut || this.spent >= this.#limit) return false;
    if (finished === 0) return running < TRIALS_ON_TRUST;
    const underWay = running * (this.spent / finished);
    // What abandoned trials spent must not make one more look too costly to start.
    return this.#fits(underWay + this.spent / Math.max(finished, this.#begun - running));
  }

  /** Runs a trial. The signal that it is given is also aborted, with OverBudget, if its next call can never fit. */
  async during<Result>(
    id: TrialId,
    halt: AbortSignal,
    run: (control: { signal: AbortSignal; reserve: Reserve }) => Promise<Result>,
  ): Promise<Result> {
    const trial: OpenTrial = { spent: 0, reservations: new Set(), cut: new AbortController() };
    const { signal } = trial.cut;
    const stop = () => this.#cut(trial, halt.reason);
    halt.addEventListener("abort", stop);
    if (halt.aborted) stop();
    const reserve: Reserve = (call) =>
      new Promise((grant, refuse) => {
        signal.throwIfAborted();
        trial.reservations.add({ call, grant, refuse });
        this.#waiting++;
        this.#grant();
      });
    this.#open.set(trialKey(id), trial);
    try {
      return await run({ signal, reserve });
    } finally {
      halt.removeEventListener("abort", stop);
      this.#open.delete(trialKey(id));
      this.#ended.trials++;
      this.#ended.dollars += trial.spent;
      this.#cut(trial, new Error("The trial has ended."));
      this.#grant();
    }
  }

  #grant(): void {
    /** What the older trials are likely to need still. */
    let owed = 0;
    const usual = this.#ended.dollars / Math.max(1, this.#ended.trials);
    let isOldest = true;
    for (const trial of this.#open.values()) {
      if (this.#waiting === 0) return;
      for (const reservation of trial.reservations) {
        const { call } = reservation;
        if (reservation.dollars !== undefined || this.#window[call.role] === 0) continue;
        const dollars = this.#estimateFor(call.role).of(call, this.#price);
        const isAlone = this.#underWay === 0;
        const needed = owed + (isAlone ? dollars : MARGIN * (this.#reserved + dollars));
        if (this.spent < this.#limit && this.#fits(needed)) {
          reservation.dollars = dollars;
          this.#reserved += dollars;
          this.#window[call.role]--;
          this.#underWay++;
          this.#waiting--;
          reservation.grant(() => this.#release(trial, reservation) && this.#grant());
        } else if (isAlone && isOldest) {
          this.#hasCut = true;
          this.#cut(trial, new OverBudget("The budget is used up."));
        } else if (isOldest) {
          // Newer trials' calls would keep it from ever being alone.
          return;
        }
      }
      // One that has cost more than usual may well need as much again.
      owed += trial.spent <= usual ? usual - trial.spent : trial.spent;
      isOldest = false;
    }
  }

  /** Gives false if it had been released before. */
  #release(trial: OpenTrial, reservation: Reservation): boolean {
    if (!trial.reservations.delete(reservation)) return false;
    if (reservation.dollars === undefined) this.#waiting--;
    else {
      this.#reserved -= reservation.dollars;
      this.#window[reservation.call.role] += 2;
      this.#underWay--;
    }
    return true;
  }

  #cut(trial: OpenTrial, reason: unknown): void {
    trial.cut.abort(reason);
    for (const reservation of trial.reservations) {
      this.#release(trial, reservation);
      reservation.refuse(reason);
    }
  }

  #fits(dollars: number): boolean {
    return this.spent + dollars <= this.#limit + ROUNDING;
  }

  #estimateFor(role: Role): CallEstimate {
    return cached(this.#estimates, role, () => new CallEstimate());
  }
}

/** A price that is not known must not count as nothing, or the budget would never run out. */
export function budgetFor({ agent, user, judge }: RunSettings, dollars: number, given?: Prices): Budget {
  const prices = given ?? loadPrices();
  const priceOf = (usage: Parameters<Prices>[0]) => {
    const price = prices(usage);
    if (price !== undefined) return price;
    throw badOption(
      `--budget cannot be kept: the cost of a call to ${usage.model} is unknown.`,
      "Give its price with --prices, and use a provider that reports its tokens. Or leave out --budget.",
    );
  };
  for (const actor of [agent, user, judge]) {
    if (actor?.kind === "model") priceOf({ model: actor.name, input: 1000, cacheRead: 0, cacheWrite: 0, output: 1000 });
  }
  return new Budget(dollars, priceOf);
}
