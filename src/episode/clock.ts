import type { CallScope } from "../model/usage.ts";

// setTimeout fires at once when it is given more than this.
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const TICK_MS = 50;

let isTicking = false;
let lastTick = 0;
let responsiveMs = 0;

/** A time that stands still while this process is stalled or suspended, since no agent can be served then. */
function responsiveNow(): number {
  if (!isTicking) setInterval(responsiveNow, TICK_MS).unref();
  isTicking = true;
  const now = performance.now();
  responsiveMs += Math.min(Math.max(0, now - lastTick), 2 * TICK_MS);
  lastTick = now;
  return responsiveMs;
}

/** Counts the agent's own time. It starts paused, and runs only while nobody holds it. */
export class AgentClock {
  #remainingMs: number;
  #holds = 1;
  #runningSince = 0;
  #timer: NodeJS.Timeout | undefined;
  #timerDue = 0;
  #stopped = false;
  readonly #onExpiry: () => void;

  constructor(seconds: number, onExpiry: () => void) {
    this.#remainingMs = seconds * 1000;
    this.#onExpiry = onExpiry;
  }

  /** Runs the clock for as long as `work` takes. */
  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#release();
    try {
      return await work();
    } finally {
      this.#hold();
    }
  }

  pause = (): (() => void) => {
    let held = true;
    this.#hold();
    return () => {
      if (held) this.#release();
      held = false;
    };
  };

  charge = (ms: number): void => {
    this.#hold();
    this.#remainingMs -= ms;
    if (this.#remainingMs <= 0) this.#onExpiry();
    this.#release();
  };

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #hold(): void {
    if (this.#holds++ > 0) return;
    this.#remainingMs -= responsiveNow() - this.#runningSince;
  }

  #release(): void {
    if (--this.#holds > 0 || this.#stopped) return;
    this.#runningSince = responsiveNow();
    const ms = Math.min(Math.max(this.#remainingMs, 0), LONGEST_TIMER_MS);
    // Only a charge can leave the timer set for more time than is left.
    if (this.#timer && this.#timerDue <= lastTick + ms + TICK_MS) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#check, ms);
    this.#timerDue = lastTick + ms;
  }

  /** The timer has run through any pause or stall, so time may be left. */
  readonly #check = (): void => {
    this.#timer = undefined;
    if (this.#holds > 0) return;
    this.#hold();
    if (this.#remainingMs <= 0) this.#onExpiry();
    this.#release();
  };
}

/** For model calls made after the conversation, when the agent's clock no longer runs. */
export function scopeOffTheClock(signal: AbortSignal, recordUsage: CallScope["recordUsage"]): CallScope {
  return { signal, recordUsage, pauseClock: () => () => {}, chargeTime: () => {} };
}
