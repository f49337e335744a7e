import { EndstateError } from "../base/errors.ts";
import { checksState, type Task } from "../task/task.ts";

/** Over a transport that carries calls alone, a task that checks only the reply would pass any agent. */
export function requireStateCheck(task: Task): void {
  if (checksState(task)) return;
  const message = `${task.locate(["reply"])}: task "${task.id}" checks only the reply, which this transport does not carry.`;
  throw new EndstateError("bad_task", message, { hint: "Serve it over OpenEnv or /sessions, or give it an `expect`." });
}
