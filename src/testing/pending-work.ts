// What a function agent does or puts off after its reply counts, as it would in a process of its own.
import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";
import { type AgentSeat, WATCHED_QUIET_MS } from "../actors/agent.ts";
import type { PendingWorkClass } from "../actors/custom/pending-work.cjs";
import type { AgentFunction } from "../actors/custom/protocol.ts";

const PendingWork: PendingWorkClass = createRequire(import.meta.url)("../../dist/actors/custom/pending-work.cjs");
/** Well within the 5 s that test runners allow by default. */
const HELPER_MS = 2000;
const scopes = new AsyncLocalStorage<InstanceType<PendingWorkClass> | undefined>();
let isWatching = false;

/** `seatFor` gets `agent` with its own code marked. No timer is waited for, since a test's time is short. */
export function withPendingWork(agent: AgentFunction, seatFor: (marked: AgentFunction) => AgentSeat): AgentSeat {
  if (!isWatching) PendingWork.watch(() => scopes.getStore());
  isWatching = true;
  let work: InstanceType<PendingWorkClass> | undefined;
  let [calls, hasRun, wasBusy] = [0, false, false];

  const marked: AgentFunction = (turn) => {
    const call: typeof turn.call = (...args) => {
      calls++;
      return scopes.run(undefined, turn.call, ...args).finally(() => calls--);
    };
    work ??= new PendingWork(turn.databaseUrl, HELPER_MS);
    work.beginTurn();
    return scopes.run(work, agent, { ...turn, call });
  };
  const isBusy = async () => {
    // What it does with a result that has just come must have begun.
    await new Promise((resolve) => process.nextTick(resolve));
    return calls > 0 || work?.isUnderWay() === true;
  };
  return {
    ...seatFor(marked),
    async background() {
      wasBusy = await isBusy();
      const quietMs = hasRun ? WATCHED_QUIET_MS : 0;
      return { busy: wasBusy, working: work?.isWorking(), hasLeftProcess: work?.hasLeftProcess(), quietMs };
    },
    async runTimers(which) {
      // A short timer may have run by itself since we last asked.
      if (which === "job" && !wasBusy && (await isBusy())) return true;
      hasRun = work?.runTimers(which) ?? false;
      return hasRun;
    },
  };
}
