/** Hands out a fixed number of permits, in the order that they are asked for. */
export class Semaphore {
  readonly #waiting = new Set<{ readonly count: number; admit(): void }>();
  #free: number;

  constructor(permits: number) {
    this.#free = permits;
  }

  /** Waits for `count` permits, and returns the function that gives them back. */
  async acquire(count = 1): Promise<() => void> {
    await new Promise<void>((admit) => {
      this.#waiting.add({ count, admit });
      this.#admit();
    });
    return () => {
      this.#free += count;
      this.#admit();
    };
  }

  readonly run = async <Result>(work: () => Promise<Result>): Promise<Result> => {
    const release = await this.acquire();
    try {
      return await work();
    } finally {
      release();
    }
  };

  #admit(): void {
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
