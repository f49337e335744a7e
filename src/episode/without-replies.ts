import type { Unchecked } from "../grade/finding.ts";
import { TASK_DEFAULTS, type Task } from "../task/task.ts";
import type { PreparedTask } from "./prepare.ts";

export const UNSEEN_REPLIES: Unchecked = { check: "reply", reason: "the agent's replies were not seen" };

export function checksReplies({ reply, grading }: Task): boolean {
  return grading.checkTranscript !== undefined || Object.values(reply).some((checks) => checks.length > 0);
}

export function withoutReplyChecks(prepared: PreparedTask): PreparedTask {
  const { task } = prepared;
  const grading = { ...task.grading, checkTranscript: undefined };
  return { ...prepared, task: { ...task, grading, reply: TASK_DEFAULTS.reply } };
}
