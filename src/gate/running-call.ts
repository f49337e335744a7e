// Which tool's call, if any, the code that is running belongs to.
import { AsyncLocalStorage } from "node:async_hooks";
import { EndstateError } from "../base/errors.ts";

export interface RunningCall {
  readonly tool: string;
  readonly readOnly: boolean;
  stopped?: EndstateError;
  ended?: number;
}

export const running = new AsyncLocalStorage<RunningCall | undefined>();

/**
 * What a tool did not await is still its own for this long. A timer or a socket that it happened to start keeps the
 * call's context for good, though it goes on to serve the whole application.
 */
const UNAWAITED_MS = 500;

export const USE_SEND = "Use `send` from the tool's context, which leaves once, after the commit.";

const IF_QUEUED = " If it is a job of your own that a shared queue started, bind it with `AsyncResource.bind`.";

/** The error for a deed of the running call. A tool that is `readOnly` is trusted with what only may write. */
export function stop(deed: string, writes: "yes" | "maybe", hint: string): EndstateError | undefined {
  const call = running.getStore();
  if (!call || (call.readOnly && writes === "maybe")) return undefined;
  if (call.ended !== undefined && performance.now() - call.ended > UNAWAITED_MS) return undefined;
  const problem = `The tool ${call.tool} ${deed}, which was stopped: behind the gate, a call is run more than once.`;
  const ifLookup = writes === "maybe" ? " If it only looks something up, do it in a tool that is `readOnly`." : "";
  call.stopped ??= new EndstateError("bad_world", problem, { hint: hint + ifLookup + IF_QUEUED });
  return call.stopped;
}
