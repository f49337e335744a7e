// Queued is not done: an agent may go on working after its reply.

import type { AgentSeat, Timers } from "../actors/agent.ts";
import { sleep } from "../base/deadline.ts";
import { own } from "../base/json.ts";
import { type Changeset, stepBetween } from "../state/changeset.ts";
import type { Unchecked } from "../state/unchecked.ts";
import type { Task } from "../task/task.ts";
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
  reason: `the agent was still writing or sending ${LONGEST_WAIT_SECONDS} s after its reply`,
};

const MOST_TIMERS = 20;
const LEFT_PROCESS = {
  check: "quiet",
  reason: "a process that the agent left running was ended, with any work it had",
};
const WRITES_MUCH_LATER = {
  check: "quiet",
  reason: "the agent set a timer of over a minute that writes or sends, which is not graded",
};

interface Trial {
  readonly task: Task;
  readonly agent: AgentSeat | undefined;
  readonly sandbox: Sandbox;
  readonly conversation: { readonly entries: readonly Entry[] };
  readonly traffic: { readonly busy: boolean };
}

/** Waits until the agent has done nothing for a short while. Gives false if it never stops. */
export async function untilQuiet(trial: Trial, signal: AbortSignal): Promise<boolean> {
  if (!trial.agent?.background) return true;
  const started = performance.now();
  let [lastWork, lastSign] = [started, started];
  let before: Signs | undefined;
  for (let pollMs = POLL_MS; ; pollMs = Math.min(pollMs * 1.1, 100)) {
    const now = performance.now();
    const seen = await signsOf(trial);
    const { writes, reads } = before ?? seen;
    const isLongStatement = before?.running && seen.running && seen.reads === reads;
    const works = seen.sending || isLongStatement || seen.writes !== writes;
    if (works) lastWork = now;
    const waits = seen.waiting && now - lastWork < WAITING_MS;
    if (works || waits || (seen.reads !== reads && now - lastWork < READING_MS)) lastSign = performance.now();
    // One that was busy a moment ago may be between two steps.
    else if (now - lastSign >= Math.max(seen.quietMs, before ? 2 * POLL_MS : 0)) return true;
    if (now - started > LONGEST_WAIT_SECONDS * 1000) return false;
    before = seen;
    await sleep(pollMs, signal);
  }
}

/** Once the conversation is over, brings forward the work that the agent has put off. Gives whether it is quiet again, or nothing if there was none. */
export async function runTimersEarly(trial: Trial, which: Timers, signal: AbortSignal): Promise<boolean | undefined> {
  for (let count = 0; count < MOST_TIMERS; count++) {
    if (!(await trial.agent?.runTimers?.(which))) return count > 0 || undefined;
    // A timer may end its process, as one for idleness does. That is no part of the trial.
    if (!(await untilQuiet(trial, signal).catch(() => true))) return false;
  }
  return false;
}

/** What a quiet agent would go on to do, after `graded` has been read. An expiry may be right, so it fails no trial. */
export async function workLeftOver(trial: Trial, graded: Changeset, signal: AbortSignal): Promise<Unchecked[]> {
  if (!trial.agent?.runTimers) return (await trial.agent?.background?.())?.hasLeftProcess ? [LEFT_PROCESS] : [];
  if ((await runTimersEarly(trial, "later", signal)) === undefined) return [];
  const later = stepBetween(graded, await trial.sandbox.changes());
  return later.some(({ table }) => !own(trial.task.world.tables, table)?.ignored) ? [WRITES_MUCH_LATER] : [];
}

type Signs = Awaited<ReturnType<typeof signsOf>>;

/** `reads` and `writes` are marks, which differ from an earlier one if there has been any since. */
async function signsOf({ agent, sandbox, conversation, traffic }: Trial) {
  const { busy, quietMs = 0 } = (await agent?.background?.()) ?? {};
  const { running, inTransaction, statements, writes } = (await sandbox.activity?.()) ?? {};
  const calls = callsOf(conversation);
  return {
    quietMs,
    running,
    sending: traffic.busy,
    waiting: busy || inTransaction || running,
    reads: `${statements} ${calls.length}`,
    writes: `${writes} ${calls.findLast(({ changes }) => changes.length > 0)?.number}`,
  };
}
