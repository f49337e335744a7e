import { cached } from "../base/maps.ts";
import type { Failure } from "./failure.ts";
import { Pace } from "./pace.ts";

/** How long a provider may refuse everything. One that has answered before gets time for a minute's quota to refill. */
const PATIENCE_MS = { unproven: 15_000, proven: 150_000 };
/** Retry-After comes in whole seconds, so its last second may be rounding. Only the refused request sits that out. */
const ROUNDING_MS = 1000;
/** Reading the prompt takes about as long as writing this many tokens. */
const OVERHEAD_TOKENS = 50;
/** A call that is this many times slower than the best, token for token, has waited in a queue. */
const QUEUED = 3;
/** An overload may fail every open request, so the limit on them climbs back slowly. */
const ANSWERS_TO_ADD_ONE = 32;

/** Permission to send one request. Exactly one of these must be called. */
export interface Ticket {
  /** Returns the milliseconds that the call took, less those that it spent queued behind our other calls. */
  answered(outputTokens: number): number;
  /** Returns false when the provider has refused everything for so long that waiting is pointless. */
  refused(failure: Failure): boolean;
  /** The server has no room, so fewer are sent at once. Returns false if this request had the server to itself. */
  overloaded(): boolean;
  failed(): void;
}

/** Decides when requests to one model may start. All roles and trials in a process share it. */
export class Throttle {
  /** Counts up, so a caller can tell whether others got through while it waited. */
  answers = 0;
  /** A caller has run out of retries without this endpoint ever answering. */
  looksDead = false;
  readonly #pace = new Pace();
  readonly #waiting = new Set<(outcome: Ticket | Failure) => void>();
  readonly #announce: (ms: number) => void;
  #open = 0;
  #started = 0;
  #mostOpen = Number.POSITIVE_INFINITY;
  #bestMsPerToken = Number.POSITIVE_INFINITY;
  #pausedUntil = 0;
  #stall: { since: number; refusals: number } | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(announce: (ms: number) => void = () => {}) {
    this.#announce = announce;
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  /** A ticket, if there is no need to wait. */
  enter(): Ticket | undefined {
    return this.#waiting.size === 0 && this.#delay() <= 0 ? this.#ticket(false) : undefined;
  }

  /** Waits in line. Gives the provider's refusal in place of a ticket once waiting is pointless. */
  wait(signal: AbortSignal): Promise<Ticket | Failure> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = () => {
        this.#waiting.delete(waiter);
        if (this.#waiting.size === 0) this.#admit();
        reject(signal.reason);
      };
      const waiter = (outcome: Ticket | Failure) => {
        this.#waiting.delete(waiter);
        signal.removeEventListener("abort", leave);
        resolve(outcome);
      };
      signal.addEventListener("abort", leave, { once: true });
      this.#waiting.add(waiter);
      this.#admit();
    });
  }

  pause(ms: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + ms);
  }

  #delay(): number {
    if (this.#open + 1 > this.#mostOpen) return Number.POSITIVE_INFINITY;
    return Math.max(this.#pausedUntil, this.#pace.nextAt) - performance.now();
  }

  #admit(): void {
    clearTimeout(this.#timer);
    for (const waiter of this.#waiting) {
      const delay = this.#delay();
      if (delay > 0) {
        if (Number.isFinite(delay)) this.#timer = setTimeout(() => this.#admit(), Math.ceil(delay));
        return;
      }
      waiter(this.#ticket(true));
    }
  }

  #ticket(waited: boolean): Ticket {
    const startedAt = performance.now();
    const rate = this.#pace.start(startedAt, waited);
    const others = this.#open++;
    const number = ++this.#started;
    const close = () => {
      this.#open--;
      this.#admit();
    };
    return {
      answered: (outputTokens) => {
        this.answers++;
        this.looksDead = false;
        this.#stall = undefined;
        this.#mostOpen += 1 / ANSWERS_TO_ADD_ONE;
        close();
        // A server that queues, as local ones do, sends no 429: it only gets slower.
        const [ms, tokens] = [performance.now() - startedAt, outputTokens + OVERHEAD_TOKENS];
        this.#bestMsPerToken = Math.min(this.#bestMsPerToken, ms / tokens);
        return Math.max(ms / (others + 1), Math.min(ms, QUEUED * this.#bestMsPerToken * tokens));
      },
      refused: (failure) => {
        this.#pace.refused(rate, startedAt);
        const hopeless = this.#isHopeless(Number.isFinite(rate));
        const pause = (failure.retryAfterMs ?? 0) - ROUNDING_MS;
        if (hopeless) for (const waiter of this.#waiting) waiter(failure);
        else if (pause > 0) {
          this.pause(pause);
          this.#announce(pause);
        }
        close();
        return !hopeless;
      },
      overloaded: () => {
        const wasAlone = others === 0 && number === this.#started;
        if (!wasAlone) this.#mostOpen = Math.max(1, Math.min(this.#mostOpen, Math.max(others + 1, this.#open) / 2));
        close();
        return !wasAlone;
      },
      failed: close,
    };
  }

  #isHopeless(paced: boolean): boolean {
    const now = performance.now();
    this.#stall ??= { since: now, refusals: 0 };
    if (paced) this.#stall.refusals++;
    const patience = this.answers > 0 ? PATIENCE_MS.proven : PATIENCE_MS.unproven;
    // Another open request may be a long one that the provider is working on.
    return this.#open === 1 && this.#stall.refusals >= 4 && now - this.#stall.since > patience;
  }
}

const throttles = new Map<string, Throttle>();
const listeners = new Set<(endpoint: string, ms: number) => void>();

export function throttleFor(endpoint: string): Throttle {
  const announce = (ms: number) => {
    for (const listener of listeners) listener(endpoint, ms);
  };
  return cached(throttles, endpoint, () => new Throttle(announce));
}

/** How many calls of this process are held back, over all models. */
export function callsWaiting(): number {
  let count = 0;
  for (const throttle of throttles.values()) count += throttle.waiting;
  return count;
}

/**
 * Tells of each pause that a provider asks for, so that other machines can pass it to `throttleFor(endpoint).pause`.
 * `endpoint` holds no secret. Returns the way to stop listening.
 */
export function onPause(listener: (endpoint: string, ms: number) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}
