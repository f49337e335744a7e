// What a function agent puts off until after its reply counts, as it would in a process of its own.
import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";
import { type AgentSeat, WATCHED_QUIET_MS } from "../actors/agent.ts";
import type { PendingTimersClass } from "../actors/custom/timers.cjs";

const PendingTimers: PendingTimersClass = createRequire(import.meta.url)("../../dist/actors/custom/timers.cjs");
const scopes = new AsyncLocalStorage<InstanceType<PendingTimersClass> | undefined>();
let isWatching = false;

/** `seatFor` gets the way to mark the agent's own code. No timer is waited for, since a test's time is short. */
export function withTimers(seatFor: (own: <Result>(work: () => Result) => Result) => AgentSeat): AgentSeat {
  if (!isWatching) PendingTimers.watch(() => scopes.getStore());
  isWatching = true;
  const timers = new PendingTimers();
  let hasRun = false;
  return {
    ...seatFor((work) => scopes.run(timers, work)),
    background: async () => ({ quietMs: hasRun ? WATCHED_QUIET_MS : 0 }),
    async runTimers(which) {
      hasRun = timers.run(which);
      return hasRun;
    },
  };
}

/** For our own functions, when the agent calls them. */
export function withoutTimers<Args extends unknown[], Result>(work: (...args: Args) => Result) {
  return (...args: Args): Result => scopes.run(undefined, work, ...args);
}
