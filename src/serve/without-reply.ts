import { EndstateError } from "../base/errors.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import { checksState, TASK_DEFAULTS } from "../task/task.ts";

/** For a transport that carries calls alone: what the agent says is not seen, so it cannot be held against it. */
export function withoutReplyChecks(prepared: PreparedTask): PreparedTask {
  const { task } = prepared;
  if (!checksState(task)) {
    const message = `${task.locate(["reply"])}: task "${task.id}" checks only the reply, which this transport does not carry.`;
    throw new EndstateError("bad_task", message, {
      hint: "Serve it over OpenEnv or /sessions, or give it an `expect`.",
    });
  }
  const grading = { ...task.grading, checkTranscript: undefined };
  return { ...prepared, task: { ...task, grading, reply: TASK_DEFAULTS.reply } };
}
