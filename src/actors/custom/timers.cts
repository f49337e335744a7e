// The timers behind which an agent may have put work off: in its own Node process, or in a test runner's.
const asyncHooks: typeof import("node:async_hooks") = require("node:async_hooks");

/** Node has no public way to list timers or to read their delays. */
interface Timer {
  _idleTimeout: number;
  readonly _idleStart: number;
  readonly _repeat: number | null;
  readonly _destroyed: boolean;
  hasRef(): boolean;
  refresh(): void;
}

/** Longer ones are not waited for, since most are time-outs. They are run early when the conversation is over. */
const LONGEST_WAIT_MS = 5000;
const SOON_MS = 60_000;
/** A delay that comes back more often than this is a loop's. */
const MOST_EARLY_RUNS = 3;
const NO_MAKER = /\(<anonymous>\)|custom[\\/]timers\.cjs|node:(internal\/)?(async_hooks|timers)/;

const origins = new WeakMap<Timer, { stack?: string }>();
const delayOf = (timer: Timer) => timer._idleTimeout;
const dueAt = (timer: Timer) => timer._idleStart + timer._idleTimeout;

/** Node and libraries unref their time-outs and housekeeping. An agent's own code does it to a job as well. */
function mayBeJob(timer: Timer): boolean {
  const stack = String(origins.get(timer)?.stack).split("\n").slice(1);
  const frames = stack.filter((frame) => !NO_MAKER.test(frame));
  const [maker = "node:"] = frames;
  const isOwn = (frame: string) => /:\d+/.test(frame) && !/node:|node_modules/.test(frame);
  // A library may keep a job for it, as `debounce` does.
  return isOwn(maker) || (timer.hasRef() && frames.some(isOwn) && !/node:|pool/i.test(maker));
}

function runNow(timer: Timer): void {
  const delay = timer._idleTimeout;
  timer._idleTimeout = 1;
  timer.refresh();
  timer._idleTimeout = delay;
}

class PendingTimers {
  /** From now on, each new timer goes to the one that `owner` gives. */
  static watch(owner: () => PendingTimers | undefined): void {
    const init = (_id: number, type: string, _trigger: number, resource: object) => {
      const timers = type === "Timeout" && owner();
      if (!timers) return;
      const origin = {};
      Error.captureStackTrace(origin);
      origins.set(resource as Timer, origin);
      if (timers.#all.add(resource as Timer).size > timers.#pruneAt) timers.#live();
    };
    asyncHooks.createHook({ init }).enable();
  }

  readonly #all = new Set<Timer>();
  /** By delay, since the last turn began. */
  readonly #earlyRuns = new Map<number, number>();
  #pruneAt = 1000;
  #startUpDelays: Set<number> | undefined;
  #earlierDelays = new Set<number>();
  #owedOneRun: Map<Timer, number> | undefined;
  #loopsHaveRun = false;

  beginTurn(): void {
    this.#earlyRuns.clear();
    this.#loopsHaveRun = false;
    this.#startUpDelays ??= new Set(this.#live().filter(mayBeJob).map(delayOf));
    this.#earlierDelays = new Set(this.#short().map(delayOf));
    this.#owedOneRun = undefined;
  }

  /** A timer that repeats may be polling for jobs, so it is waited for once after each reply. */
  areWaitedFor(): boolean {
    const short = this.#short();
    const repeats = (timer: Timer) => timer._repeat !== null || this.#earlierDelays.has(delayOf(timer));
    this.#owedOneRun ??= new Map(short.filter(repeats).map((timer) => [timer, timer._idleStart]));
    return short.some((timer) => !repeats(timer) || this.#owedOneRun?.get(timer) === timer._idleStart);
  }

  /** Runs the next job now or, once none is left, each slow loop that may poll for jobs. False if there was neither. */
  run(which: "soon" | "later"): boolean {
    const isSoon = which === "soon";
    const within = this.#live().filter((timer) => delayOf(timer) <= SOON_MS === isSoon && mayBeJob(timer));
    const isLoop = (timer: Timer) => this.#startUpDelays?.has(delayOf(timer)) || (isSoon && timer._repeat !== null);
    const runsOf = (timer: Timer) => this.#earlyRuns.get(delayOf(timer)) ?? 0;
    const jobs = within.filter((timer) => !isLoop(timer) && runsOf(timer) < MOST_EARLY_RUNS);
    // A later one may be this job's time-out.
    const [next] = jobs.sort((one, other) => dueAt(one) - dueAt(other));
    const chosen = next
      ? jobs.filter((timer) => delayOf(timer) === delayOf(next))
      : within.filter((timer) => isSoon && !this.#loopsHaveRun && isLoop(timer) && delayOf(timer) > LONGEST_WAIT_MS);
    if (next) this.#earlyRuns.set(delayOf(next), runsOf(next) + 1);
    this.#loopsHaveRun = !next;
    chosen.forEach(runNow);
    return chosen.length > 0;
  }

  #live(): Timer[] {
    for (const timer of this.#all) if (timer._destroyed) this.#all.delete(timer);
    this.#pruneAt = 1000 + 2 * this.#all.size;
    return [...this.#all];
  }

  #short(): Timer[] {
    const isShort = (delay: number) => delay <= LONGEST_WAIT_MS && !this.#earlyRuns.has(delay);
    return this.#live().filter((timer) => isShort(delayOf(timer)) && (timer.hasRef() || mayBeJob(timer)));
  }
}

export type PendingTimersClass = typeof PendingTimers;
module.exports = PendingTimers;
