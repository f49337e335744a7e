const SAMPLE = 16;
const FEWEST_AT_ONCE = 4;
/** Answers quicker than this are never taken for a queue. */
const SLOW_MS = 5000;
/** Reading the prompt takes about as long as writing this many tokens. */
const OVERHEAD_TOKENS = 50;

/**
 * How many requests may be open at once. A server that queues, as local ones do, sends no 429: it only gets slower, on
 * the agent's clock. So when the time per token triples, fewer are sent, and the rest wait here with the clock stopped.
 */
export class Crowding {
  limit = Number.POSITIVE_INFINITY;
  #best = Number.POSITIVE_INFINITY;
  #changedAt = Number.NEGATIVE_INFINITY;
  /** The time per token that led to the last cut, until its effect is known. */
  #cutAt = Number.POSITIVE_INFINITY;
  #sample: { ms: number; perToken: number; open: number }[] = [];

  /** `open` is how many requests were open when this one started, itself included. */
  answered(startedAt: number, now: number, outputTokens: number, open: number): void {
    // A request from before the last change says nothing about its effect.
    if (startedAt < this.#changedAt) return;
    const ms = now - startedAt;
    if (this.#sample.push({ ms, perToken: ms / (outputTokens + OVERHEAD_TOKENS), open }) < SAMPLE) return;
    const median = this.#sample.sort((a, b) => a.perToken - b.perToken)[SAMPLE / 2];
    this.#sample = [];
    if (!median) return;

    // Sending less did not help, so it is no queue: the provider has simply become slower.
    if (median.perToken > 0.9 * this.#cutAt) this.#best = median.perToken;
    this.#cutAt = Number.POSITIVE_INFINITY;

    if (median.ms > SLOW_MS && median.perToken > 3 * this.#best) {
      this.limit = Math.max(FEWEST_AT_ONCE, Math.min(this.limit, median.open) / 2);
      this.#changedAt = now;
      this.#cutAt = median.perToken;
      return;
    }
    this.#best = Math.min(this.#best, median.perToken);
    if (Number.isFinite(this.limit) && (median.ms <= SLOW_MS || median.perToken < 2 * this.#best)) {
      this.limit *= 1.25;
      this.#changedAt = now;
    }
  }
}
