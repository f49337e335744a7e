import { sleep, within } from "../base/deadline.ts";
import { classify, type Failure } from "./failure.ts";
import type { Throttle, Ticket } from "./throttle.ts";
import type { CallScope, Role } from "./usage.ts";

const FIRST_BACKOFF_MS = 400;
const LONGEST_BACKOFF_MS = 8000;
/** Tries after a 5xx or a broken connection, by what is known of the endpoint. */
const TRIES = { dead: 2, silent: 6, answeringOthers: 10 };
/** Connections that time out would otherwise take minutes to use up their tries. */
const SILENT_FOR_MS = 20_000;
const LONGEST_CALL_SECONDS = 30 * 60;
/** Past the trial's time limit, so that a slow answer can be told from none. That limit is not meant for the others. */
const GRACE_SECONDS = { agent: 5, user: 30, judge: 30 };

/** Controllers whose calls were answered. To make one and listen to it costs a twentieth of a call. */
const unused: AbortController[] = [];

/** How long a call may go unanswered before its provider has stalled. */
export function secondsForCall(role: Role, { limitSeconds = LONGEST_CALL_SECONDS }: CallScope): number {
  return Math.min(limitSeconds + GRACE_SECONDS[role], LONGEST_CALL_SECONDS);
}

/** `ownMs` leaves out the time in the server's queue. */
export type Attempted<Answer> =
  { readonly answer: Answer; readonly ms: number; readonly ownMs: number } | { readonly failure: Failure };

/** Sends until there is an answer, or a failure that more tries will not fix. The agent's clock stands still meanwhile. */
export async function withRetries<Answer>(
  send: (signal: AbortSignal) => PromiseLike<Answer>,
  outputTokens: (answer: Answer) => number,
  throttle: Throttle,
  scope: CallScope,
  seconds = LONGEST_CALL_SECONDS,
): Promise<Attempted<Answer>> {
  const sendInTime = async () => {
    const controller = unused.pop() ?? new AbortController();
    const answer = await within(seconds, send, undefined, scope.signal, controller);
    if (!controller.signal.aborted) unused.push(controller);
    return answer;
  };
  return retry(sendInTime, outputTokens, throttle, scope.signal).finally(scope.pauseClock());
}

async function retry<Answer>(
  send: () => Promise<Answer>,
  outputTokens: (answer: Answer) => number,
  throttle: Throttle,
  signal: AbortSignal,
): Promise<Attempted<Answer>> {
  let refusals = 0;
  let failures = 0;
  let firstFailure: { at: number; answers: number } | undefined;

  for (;;) {
    signal.throwIfAborted();
    const ticket: Ticket | Failure = throttle.enter() ?? (await throttle.wait(signal));
    if ("kind" in ticket) return { failure: ticket };

    const startedAt = performance.now();
    let failure: Failure;
    try {
      const answer = await send();
      const ownMs = ticket.answered(outputTokens(answer));
      return { answer, ms: Math.round(performance.now() - startedAt), ownMs };
    } catch (error) {
      failure = classify(error);
    }
    if (failure.kind === "overloaded" || failure.kind === "stalled") {
      const hadCompany = ticket.overloaded();
      if (hadCompany && failure.kind === "overloaded") continue;
    } else if (failure.kind !== "rate_limit") ticket.failed();
    else if (!ticket.refused(failure)) return { failure };
    signal.throwIfAborted();
    if (!["rate_limit", "passing", "overloaded"].includes(failure.kind)) return { failure };

    if (failure.kind !== "rate_limit") {
      firstFailure ??= { at: performance.now(), answers: throttle.answers };
      const silent = throttle.answers === firstFailure.answers;
      const tries = throttle.looksDead ? TRIES.dead : silent ? TRIES.silent : TRIES.answeringOthers;
      if (++failures >= tries || (silent && performance.now() - firstFailure.at > SILENT_FOR_MS)) {
        throttle.looksDead = throttle.answers === 0;
        return { failure };
      }
    }
    // The throttle spaces out refused requests, so they need little backoff of their own.
    const wait =
      failure.kind === "rate_limit"
        ? (failure.retryAfterMs ?? backoff(Math.min(refusals++, 3)) / 2)
        : Math.max(Math.min(failure.retryAfterMs ?? 0, SILENT_FOR_MS), backoff(failures - 1));
    // A timer may fire a millisecond early, which would be too soon for the provider.
    await sleep(Math.ceil(wait) + 1, signal);
  }
}

function backoff(earlier: number): number {
  return Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** earlier) * (0.5 + Math.random() / 2);
}
