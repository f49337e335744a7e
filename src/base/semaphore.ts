/** Hands out a fixed number of permits, in the order that they are asked for. */
export class Semaphore {
  readonly #waiting = new Set<{ readonly count: number; admit(): void }>();
  #free: number;

  constructor(permits: number) {
    this.#free = permits;
  }

  /** Waits for `count` permits, and returns the function that gives them back. */
  async acquire(count = 1): Promise<() => void> {
    await this.#take(count);
    return () => this.#giveBack(count);
  }

  readonly run = async <Result>(work: () => Promise<Result>): Promise<Result> => {
    await this.#take(1);
    try {
      return await work();
    } finally {
      this.#giveBack(1);
    }
  };

  #take(count: number): Promise<void> | undefined {
    if (this.#waiting.size > 0 || count > this.#free)
      return new Promise((admit) => this.#waiting.add({ count, admit }));
    this.#free -= count;
    return undefined;
  }

  #giveBack(count: number): void {
    this.#free += count;
    for (const next of this.#waiting) {
      if (next.count > this.#free) return;
      this.#free -= next.count;
      this.#waiting.delete(next);
      next.admit();
    }
  }
}

/** Returns a function that runs the work given to it one piece at a time, in order. */
export function oneAtATime(): Semaphore["run"] {
  return new Semaphore(1).run;
}
