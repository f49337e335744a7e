/** The work that goes on after its caller has had an answer. Closing the gate waits for it. */
export class Background {
  /** Whether an event has been stored since they were last handed over. */
  hasEvents = false;
  closed = false;
  readonly #running = new Set<Promise<unknown>>();
  readonly #onError: (error: unknown) => void;

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  run(work: Promise<unknown>): void {
    // An `onError` that throws has no caller to throw to.
    const running: Promise<unknown> = Promise.allSettled([work.catch(this.#onError)]).then(() =>
      this.#running.delete(running),
    );
    this.#running.add(running);
  }

  /** Waits for what is running now. */
  async current(): Promise<void> {
    await Promise.all(this.#running);
  }

  async finished(): Promise<void> {
    while (this.#running.size > 0) await this.current();
  }
}
