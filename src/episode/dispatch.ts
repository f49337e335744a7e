import type { RequestedCall } from "../actors/agent.ts";
import type { Task } from "../task/task.ts";
import type { Sandbox } from "../world/backend.ts";
import { type CallResult, failedReply } from "../world/call.ts";

export function isEndingTool({ protocol }: Task, tool: string): boolean {
  return protocol.endingTools.some(({ name }) => name === tool);
}

/** Sends a call to the sandbox, unless it is one that is answered without running. */
export async function dispatch(task: Task, sandbox: Sandbox, call: RequestedCall, number: number): Promise<CallResult> {
  const { tool, args, parseError } = call;
  if (isEndingTool(task, tool)) return { outcome: "ok", result: "", changes: [] };
  if (parseError === undefined) return sandbox.call(tool, args, number);
  return { ...failedReply("invalid_arguments", tool, `The arguments are not JSON: ${parseError}`), changes: [] };
}
