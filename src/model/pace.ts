const SLOWEST_PER_SECOND = 0.5;
const LOWEST_FIRST_GUESS = 10;
const CUT = 0.93;
/** A refusal takes time to come back, so the rate must not run far ahead of the news. */
const FASTEST_DOUBLING_S = 0.5;

/**
 * How fast requests may start. There is no limit until the provider refuses one. From then on each request that had to
 * wait raises the rate a little and each refusal lowers it, so that it hovers just above what the provider allows.
 */
export class Pace {
  #rate = Number.POSITIVE_INFINITY;
  /** The rate at which the provider last began to refuse. Far below it, the rate climbs fast. */
  #ceiling = Number.POSITIVE_INFINITY;
  #sinceRefusal = 0;
  #nextAt = 0;
  /** About how many requests got through in the last second. */
  #recent = { count: 0, at: 0 };

  /** When the next request may start. */
  get nextAt(): number {
    return this.#nextAt;
  }

  /** Returns the rate that the request started under, to be passed to `refused`. */
  start(now: number, waited: boolean): number {
    this.#recent = { count: this.#recent.count * Math.exp((this.#recent.at - now) / 1000) + 1, at: now };
    const rate = this.#rate;
    if (rate === Number.POSITIVE_INFINITY) return rate;
    // Timers fire late, so a little lost time may be made up.
    this.#nextAt = Math.max(this.#nextAt, now - 20) + 1000 / rate;
    if (!waited) return rate;
    const step = rate < this.#ceiling / 2 ? 1.15 : 1.004 + Math.min(0.1, this.#sinceRefusal++ / 2000);
    this.#rate *= Math.min(step, 2 ** (1 / rate / FASTEST_DOUBLING_S));
    return rate;
  }

  refused(rateAtStart: number, startedAt: number): void {
    this.#recent.count -= Math.exp((startedAt - this.#recent.at) / 1000);
    const gotThrough = this.#recent.count;
    if (rateAtStart === Number.POSITIVE_INFINITY) {
      this.#rate = Math.max(LOWEST_FIRST_GUESS, gotThrough);
      return;
    }
    if (this.#sinceRefusal > 1 || this.#ceiling === Number.POSITIVE_INFINITY) this.#ceiling = rateAtStart;
    this.#sinceRefusal = 0;
    // The many refusals of one overshoot must not add up to a rate far below what gets through.
    const floor = Math.min(this.#rate, CUT * rateAtStart, gotThrough);
    this.#rate = Math.max(SLOWEST_PER_SECOND, floor, Math.min(this.#rate, rateAtStart) * CUT);
  }
}
