const REFUSALS_TO_BELIEVE = 3;
const BELIEVED_FOR_MS = 20_000;
/** A pace keeps a larger limit nearly full, and to believe in one wrongly would send a burst. */
const LARGEST = 32;

/**
 * Notices a provider that limits how many requests are open, and not how fast they come. No pace can keep such a limit
 * full, but a request for each answer does. It is forgotten after a while, in case it has risen or was a coincidence.
 */
export class OpenLimit {
  #open = 0;
  #refusals = 0;
  #answeredSince = false;
  #until = 0;

  /** Undefined unless one is believed in. */
  at(now: number): { readonly open: number; readonly until: number } | undefined {
    return now < this.#until ? { open: this.#open, until: this.#until } : undefined;
  }

  /** `others` is how many other requests were open when this one was sent. */
  answered(others: number): void {
    if (others >= this.#open) this.#refusals = 0;
    this.#answeredSince = true;
  }

  refused(now: number, others: number): void {
    if (others < this.#open) this.#until = 0;
    // With no answer in between, the number is the same whatever the limit is on.
    if (!this.#answeredSince) return;
    this.#answeredSince = false;
    this.#refusals = others === this.#open ? this.#refusals + 1 : 1;
    this.#open = others;
    this.#until = others > 0 && others <= LARGEST && this.#refusals >= REFUSALS_TO_BELIEVE ? now + BELIEVED_FOR_MS : 0;
  }
}
