// Queued is not done: an agent may go on working after its reply.

// A test may fake the global one.
import { performance } from "node:perf_hooks";
import type { AgentSeat } from "../actors/agent.ts";
import { sleep } from "../base/timers.ts";
import { type Changeset, rowId, stepBetween } from "../state/changeset.ts";
import { callsOf, type Entry } from "../task/transcript.ts";
import type { Sandbox } from "../world/backend.ts";

const POLL_MS = 15;
const LONGEST_WAIT_SECONDS = 30;
/** After its last sure sign of work, for how long a timer or an idle transaction keeps an agent from being quiet. */
const WAITING_MS = 5500;
/** The same for statements that write nothing, which never stop in an app that polls for jobs. */
const READING_MS = 2000;

export const NEVER_QUIET = {
  check: "quiet",
  reason: `the agent was still writing, sending or computing ${LONGEST_WAIT_SECONDS} s after its reply`,
};

const MOST_TIMERS = 20;
export const LEFT_PROCESS = {
  check: "quiet",
  reason: "the agent left a process or thread running, which may have had work to do",
};

interface Trial {
  readonly agent: AgentSeat | undefined;
  readonly sandbox: Sandbox;
  readonly conversation: { readonly entries: readonly Entry[] };
  readonly traffic: { readonly busy: boolean };
}

/** Waits until the agent has done nothing for a short while. Gives false if it never stops. */
export async function untilQuiet(trial: Trial, signal: AbortSignal, wasBusy = false): Promise<boolean> {
  if (!trial.agent?.background) return true;
  const started = performance.now();
  let [lastWork, lastSign] = [started, started];
  let before: Signs | undefined;
  for (let pollMs = POLL_MS; ; pollMs = Math.min(pollMs * 1.1, 100)) {
    const now = performance.now();
    const seen = await signsOf(trial);
    const { writes, reads } = before ?? seen;
    const isLongStatement = before?.running && seen.running && seen.reads === reads;
    const works = seen.sending || seen.working || isLongStatement || seen.writes !== writes;
    if (works) lastWork = now;
    const waits = seen.waiting && now - lastWork < WAITING_MS;
    if (works || waits || (seen.reads !== reads && now - lastWork < READING_MS)) lastSign = performance.now();
    // One that was busy a moment ago may be between two steps.
    else if (now - lastSign >= Math.max(seen.quietMs, before || wasBusy ? 2 * POLL_MS : 0)) return true;
    if (now - started > LONGEST_WAIT_SECONDS * 1000) return false;
    before = seen;
    await sleep(pollMs, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

/** A timer may end its process, as one for idleness does. That is no part of the trial. */
const untilQuietOrGone = (trial: Trial, signal: AbortSignal) => untilQuiet(trial, signal, true).catch(() => true);

/** Once the conversation is over, brings forward the jobs that the agent has put off. Gives whether it is quiet again. */
export async function runJobsEarly(trial: Trial, signal: AbortSignal): Promise<boolean> {
  for (let count = 0; count < MOST_TIMERS && (await trial.agent?.runTimers?.("job")); count++) {
    if (!(await untilQuietOrGone(trial, signal))) return false;
  }
  return true;
}

/**
 * Runs the agent's slow loops once, after `left` has been read. Gives whether they took up a row of it, as one that
 * polls an outbox does. If not, they are housekeeping that only we brought into the trial.
 */
export async function loopsTakeUp(trial: Trial, left: Changeset, signal: AbortSignal): Promise<boolean> {
  if (left.length === 0 || !(await trial.agent?.runTimers?.("loops"))) return false;
  await untilQuietOrGone(trial, signal);
  const written = new Set(left.map(rowId));
  return stepBetween(left, await trial.sandbox.changes()).some((change) => written.has(rowId(change)));
}

export async function hasLeftProcess({ agent }: Trial): Promise<boolean> {
  return (await agent?.background?.().catch(() => undefined))?.hasLeftProcess === true;
}

type Signs = Awaited<ReturnType<typeof signsOf>>;

/** `reads` and `writes` are marks, which differ from an earlier one if there has been any since. */
async function signsOf({ agent, sandbox, conversation, traffic }: Trial) {
  const { busy, working, quietMs = 0 } = (await agent?.background?.()) ?? {};
  const { running, inTransaction, statements, writes } = (await sandbox.activity?.()) ?? {};
  const calls = callsOf(conversation);
  return {
    quietMs,
    running,
    working,
    sending: traffic.busy,
    waiting: busy || inTransaction || running,
    reads: `${statements} ${calls.length}`,
    writes: `${writes} ${calls.findLast(({ changes }) => changes.length > 0)?.number}`,
  };
}
