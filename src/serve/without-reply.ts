import { EndstateError } from "../base/errors.ts";
import type { PreparedTask } from "../episode/prepare.ts";

/** For a transport that carries calls alone: what the agent says is not seen, so it cannot be held against it. */
export function withoutReplyChecks(prepared: PreparedTask): PreparedTask {
  const { task } = prepared;
  if (!(task.benchmark || task.expect || task.solution?.calls.length || task.check)) {
    const message = `${task.locate(["reply"])}: task "${task.id}" checks only the reply, which this transport does not carry.`;
    throw new EndstateError("bad_task", message, {
      hint: "Serve it over OpenEnv or /sessions, or give it an `expect`.",
    });
  }
  const benchmark = task.benchmark && { ...task.benchmark, checkTranscript: undefined };
  return { ...prepared, task: { ...task, benchmark, reply: { mentions: [], never: [], rubrics: [] } } };
}
