export interface SessionLimits {
  /** Sessions of every kind count together. Past this, the server refuses and does not queue. */
  readonly maxSessions: number;
  readonly idleSeconds: number;
}

/** One session's place on the server. */
export interface Slot {
  readonly idleSeconds: number;
  /** The session is not idle while `work` runs. */
  during<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Ends the session, once. */
  release(): Promise<void>;
}

export class NoFreeSlot extends Error {
  override readonly name = "NoFreeSlot";
  readonly counts: { readonly active_sessions: number; readonly max_sessions: number };

  constructor(most: number) {
    super(`All ${most} sessions are in use. Close one, or start the server with a higher --max-sessions.`);
    this.counts = { active_sessions: most, max_sessions: most };
  }
}

/** Caps how many sessions there are, and how long each may lie unused. */
export class Slots {
  readonly #limits: SessionLimits;
  readonly #taken = new Set<Slot>();
  readonly #releasing = new Set<Promise<void>>();

  constructor(limits: SessionLimits) {
    this.#limits = limits;
  }

  /** `cleanUp` runs when the slot is released or has been idle for too long. */
  take(cleanUp: () => Promise<void>): Slot {
    const { maxSessions, idleSeconds } = this.#limits;
    if (this.#taken.size >= maxSessions) throw new NoFreeSlot(maxSessions);
    let busy = 0;
    let lastUsed = performance.now();
    let released: Promise<void> | undefined;
    const timer = setTimeout(() => busy === 0 && void slot.release(), idleSeconds * 1000).unref();

    const slot: Slot = {
      get idleSeconds() {
        return busy > 0 ? 0 : (performance.now() - lastUsed) / 1000;
      },
      async during(work) {
        busy++;
        try {
          return await work();
        } finally {
          busy--;
          lastUsed = performance.now();
          if (!released) timer.refresh();
        }
      },
      release: () => {
        clearTimeout(timer);
        this.#taken.delete(slot);
        released ??= this.#tracked(cleanUp());
        return released;
      },
    };
    this.#taken.add(slot);
    return slot;
  }

  async releaseAll(): Promise<void> {
    await Promise.all([...[...this.#taken].map((slot) => slot.release()), ...this.#releasing]);
  }

  /** A failed clean-up loses nothing: the backend removes what is left when it closes. */
  #tracked(cleaning: Promise<void>): Promise<void> {
    const done: Promise<void> = cleaning.catch(() => {}).then(() => void this.#releasing.delete(done));
    this.#releasing.add(done);
    return done;
  }
}
