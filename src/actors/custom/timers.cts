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
/** What comes later, such as an expiry, is no part of the conversation, and may leave the process unfit for another. */
const LONGEST_EARLY_MS = 60_000;
/** A place that sets its timer again more often than this is a loop, or waits for the clock. */
const MOST_EARLY_RUNS = 3;
const NO_MAKER = /custom[\\/]timers\.cjs|node:(internal\/)?(async_hooks|timers)/;

const origins = new WeakMap<Timer, { stack?: string }>();
const delayOf = (timer: Timer) => timer._idleTimeout;
const dueAt = (timer: Timer) => timer._idleStart + timer._idleTimeout;
const singleDelays = (timers: Timer[]) => timers.filter((timer) => timer._repeat === null).map(delayOf);
const countOf = (delays: number[], delay: number) => delays.filter((one) => one === delay).length;

const framesOf = (timer: Timer) =>
  String(origins.get(timer)?.stack)
    .split("\n")
    .slice(1)
    .filter((frame) => !NO_MAKER.test(frame));

/** Where it was set. For the usual `sleep`, which wraps it in a promise, that includes the caller. */
function placeOf(timer: Timer): string {
  const frames = framesOf(timer);
  return frames.slice(0, frames[1]?.includes("new Promise") ? 4 : 1).join();
}

/** Node and libraries unref their time-outs and housekeeping. An agent's own code does it to a job as well. */
function mayBeJob(timer: Timer): boolean {
  const frames = framesOf(timer).filter((frame) => !frame.includes("(<anonymous>)"));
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
  /** By place, since the last turn began. */
  readonly #earlyRuns = new Map<string, number>();
  /** Those that were last told to run early, with when. One that has run since is over, or has started anew. */
  #dueNow = new Map<Timer, number>();
  #pruneAt = 1000;
  /** The delays and places of the timers that were set before the first turn. */
  #atStartUp: Set<number | string> | undefined;
  /** Those of them, or their successors, that were pending when the last turn began. */
  #old: Timer[] = [];
  /** The short ones that were pending then, but for intervals. */
  #earlierDelays: number[] = [];
  #owedOneRun: Map<Timer, number> | undefined;

  beginTurn(): void {
    this.#earlyRuns.clear();
    this.#atStartUp ??= new Set(this.#live().flatMap((one) => (mayBeJob(one) ? [delayOf(one), placeOf(one)] : [])));
    this.#old = this.#live().filter((timer) => mayBeJob(timer) && this.#isOld(timer));
    this.#earlierDelays = singleDelays(this.#short());
    this.#owedOneRun = undefined;
  }

  /** A timer that repeats may be polling for jobs, so it is waited for once after each reply. */
  areWaitedFor(): boolean {
    if ([...this.#dueNow].some(([timer, start]) => !timer._destroyed && timer._idleStart === start)) return true;
    const short = this.#short();
    const delays = singleDelays(short);
    // A loop has one timer at a time, so a further one of its delay is a job.
    const ofLoops = [...new Set(this.#earlierDelays)].filter(
      (delay) => countOf(delays, delay) <= countOf(this.#earlierDelays, delay),
    );
    const repeats = (timer: Timer) => timer._repeat !== null || ofLoops.includes(delayOf(timer));
    this.#owedOneRun ??= new Map(short.filter(repeats).map((timer) => [timer, timer._idleStart]));
    return short.some((timer) => !repeats(timer) || this.#owedOneRun?.get(timer) === timer._idleStart);
  }

  /** Runs the next job now, or each slow loop. False if there was none. */
  run(which: "job" | "loops"): boolean {
    const within = this.#live().filter((timer) => delayOf(timer) <= LONGEST_EARLY_MS && mayBeJob(timer));
    const chosen =
      which === "job"
        ? this.#nextJobs(within.filter((timer) => !this.#isOld(timer)))
        : within.filter((timer) => (this.#isOld(timer) || timer._repeat !== null) && delayOf(timer) > LONGEST_WAIT_MS);
    chosen.forEach(runNow);
    this.#dueNow = new Map(chosen.map((timer) => [timer, timer._idleStart]));
    return chosen.length > 0;
  }

  /** A loop may set its next timer from another place, but only once its last has run. */
  #isOld(timer: Timer): boolean {
    if (this.#old.includes(timer) || this.#atStartUp?.has(placeOf(timer))) return true;
    if (!this.#atStartUp?.has(delayOf(timer))) return false;
    const alike = this.#old.filter((old) => delayOf(old) === delayOf(timer));
    return alike.length === 0 || alike.some((old) => old._destroyed);
  }

  /** Those that are due first. A later one may be their time-out, so none is run ahead of a loop that a turn began. */
  #nextJobs(timers: Timer[]): Timer[] {
    const [next] = timers.sort((one, other) => dueAt(one) - dueAt(other));
    if (!next || next._repeat !== null) return [];
    const runs = this.#earlyRuns.get(placeOf(next)) ?? 0;
    if (runs === MOST_EARLY_RUNS) return [];
    this.#earlyRuns.set(placeOf(next), runs + 1);
    return timers.filter((timer) => timer._repeat === null && delayOf(timer) === delayOf(next));
  }

  #live(): Timer[] {
    for (const timer of this.#all) if (timer._destroyed) this.#all.delete(timer);
    this.#pruneAt = 1000 + 2 * this.#all.size;
    return [...this.#all];
  }

  #short(): Timer[] {
    const short = this.#live().filter((one) => delayOf(one) <= LONGEST_WAIT_MS && (one.hasRef() || mayBeJob(one)));
    return this.#earlyRuns.size > 0 ? short.filter((timer) => !this.#earlyRuns.has(placeOf(timer))) : short;
  }
}

export type PendingTimersClass = typeof PendingTimers;
module.exports = PendingTimers;
