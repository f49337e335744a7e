import { cached } from "./maps.ts";

export class TimedOut extends Error {
  override readonly name = "TimedOut";
}

/** Stops waiting for `work` after a time, tells it so through the signal, and throws what `late` makes. */
export async function within<Result>(
  seconds: number,
  work: (signal: AbortSignal) => Result | PromiseLike<Result>,
  late: () => Error = () => new TimedOut(`No answer came within ${seconds} s.`),
  /** Its abort is passed on to `work`. */
  outer?: AbortSignal,
  controller = new AbortController(),
): Promise<Result> {
  outer?.throwIfAborted();
  const running = work(controller.signal);
  const stopListening = outer && onAbort(outer, () => controller.abort(outer.reason));
  try {
    return await unlessLate(seconds, running, late, controller);
  } finally {
    stopListening?.();
  }
}

const listeners = new WeakMap<AbortSignal, Set<{ listener?: () => void }>>();

/** Gives the way to stop listening. A signal searches its own listeners to add one, and a run's has thousands. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const all = cached(listeners, signal, () => {
    const made = new Set<{ listener?: () => void }>();
    signal.addEventListener("abort", () => {
      for (const { listener } of made) listener?.();
    });
    return made;
  });
  const entry: { listener?: () => void } = { listener };
  all.add(entry);
  return () => {
    all.delete(entry);
    // V8 keeps a set's outgrown tables until a full collection, and they would keep each trial that had listened.
    entry.listener = undefined;
  };
}

/** `within`, for work that has begun and needs no signal, which is costly to make. */
export async function unlessLate<Result>(
  seconds: number,
  running: Result | PromiseLike<Result>,
  late: () => Error,
  controller?: AbortController,
): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<Result>((resolve, reject) => {
      timer = setTimeout(() => {
        const error = late();
        reject(error);
        controller?.abort(error);
      }, seconds * 1000);
      Promise.resolve(running).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
  }
}

/** Waits for `work`, but no longer than `seconds`, and not for its success. */
export async function waitAtMost(seconds: number, work: Promise<unknown>): Promise<void> {
  await within(seconds, () => work).catch(() => {});
}

/** `spent` resolves once the waits that are `timed` have taken `seconds` together. */
export function timeAllowance(seconds: number) {
  let left = seconds;
  let timed = <Result>(waiting: Promise<Result>) => waiting;
  const spent = new Promise<void>((end) => {
    timed = (waiting) => {
      const started = performance.now();
      within(Math.max(left, 0), () => waiting.catch(() => {})).catch(() => end());
      return waiting.finally(() => {
        left -= (performance.now() - started) / 1000;
      });
    };
  });
  return { timed, spent };
}

/** Unlike Node's own, it rejects with the signal's reason, which says whose fault the abort is. */
export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const timer = setTimeout(() => {
      stopListening();
      resolve();
    }, ms);
    const stopListening = onAbort(signal, () => {
      clearTimeout(timer);
      reject(signal.reason);
    });
  });
}

/** Waits for `work`, but once the signal is aborted only `seconds` more, and then throws its reason. */
export function withGrace<Result>(seconds: number, work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const hurry = () => void waitAtMost(seconds, work).then(() => reject(signal.reason));
    if (signal.aborted) hurry();
    work.then(resolve, reject).finally(onAbort(signal, hurry));
  });
}
