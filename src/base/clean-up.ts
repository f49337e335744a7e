/** Undoes steps in reverse, once, and goes on past one that fails. */
export class CleanUp {
  readonly #steps: (() => unknown)[] = [];
  #last: Promise<void> = Promise.resolve();

  add(step: () => unknown): void {
    this.#steps.push(step);
  }

  run(): Promise<void> {
    for (const step of this.#steps.splice(0).reverse()) {
      this.#last = this.#last.then(step).then(ignore, ignore);
    }
    return this.#last;
  }
}

const ignore = () => {};

export async function closingOnFailure<Result>(
  resource: { close(): Promise<void> },
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    await resource.close().catch(() => {});
    throw error;
  }
}
