import { z } from "zod";
import { boundedCall } from "../../actors/agent.ts";
import { messageOf } from "../../base/errors.ts";
import type { Locate } from "../../base/files/document.ts";
import { readJson } from "../../base/files/json.ts";
import type { RecordedCall } from "../../episode/replay.ts";
import type { Said } from "../../task/transcript.ts";
import { checked } from "../results/checked.ts";
import { type RecordedTrial, resultIn } from "../results/recorded.ts";
import { MAX_STEPS } from "./conventions.ts";

export const RESTORE = "Correct it, or restore the file from the tau-bench repository.";

const writtenTask = z.object({
  instruction: z.string(),
  actions: z.array(z.object({ name: z.string(), kwargs: z.record(z.string(), z.json()) })),
  outputs: z.array(z.string()),
});

export type WrittenTask = z.output<typeof writtenTask>;

const trial = z.object({
  task_id: z.int().min(0),
  trial: z.int().min(0),
  reward: z.number(),
  // A trial that crashed has only `error` here, and an empty `traj`.
  info: z.object({ task: writtenTask.optional(), error: z.string().optional() }),
  traj: z.array(
    z.object({
      role: z.enum(["system", "user", "assistant", "tool"]),
      content: z.string().nullish(),
      tool_calls: z.array(z.object({ function: z.object({ name: z.string(), arguments: z.string() }) })).nullish(),
    }),
  ),
});

type WrittenTrial = z.output<typeof trial>;

/** Reads a τ-bench results file: a JSON list of trials, each with its task and its chat history. */
export function readTrials(file: string): { trials: WrittenTrial[]; locate: Locate } {
  const { value, locate } = readJson(file);
  return { trials: checked(z.array(trial), value, { locate, what: "a τ-bench results file", hint: RESTORE }), locate };
}

/** Reads one trial. Its calls come from the chat alone: `reward_info.actions` has the solution's calls mixed in. */
export function readTrial(value: object, locate: Locate): RecordedTrial | undefined {
  if (!("traj" in value || "task_id" in value)) return undefined;
  const hint = "Import the file as τ-bench wrote it, or delete this trial.";
  const written = checked(trial, value, { locate, what: "a τ-bench trial", hint });
  const { task_id, reward, info, traj } = written;
  const entries = traj.flatMap(({ role, content: text, tool_calls }, at): (Said | RecordedCall)[] => {
    if (role === "user") return [{ kind: "user", text: text ?? "" }];
    if (role !== "assistant") return [];
    // τ-bench runs only the first call of a message. A later one counts if the file shows that it was answered.
    const calls = (tool_calls ?? []).flatMap(({ function: call }, position) => {
      const answer = traj[at + 1 + position];
      const answered = traj.slice(at + 1, at + 2 + position).every(({ role }) => role === "tool");
      if (position > 0 && !(answer && answered)) return [];
      return recordedCall(call, answered ? (answer?.content ?? undefined) : undefined);
    });
    return text ? [{ kind: "agent", text, ...(calls.length > 0 && { interim: true }) }, ...calls] : calls;
  });
  return {
    task: String(task_id),
    brief: info.task?.instruction,
    repetition: written.trial,
    entries,
    ...endingOf(written, entries.at(-1)),
    status: info.error !== undefined ? "error" : Math.abs(reward - 1) < 1e-6 ? "pass" : "fail",
    usage: [],
    ms: 0,
  };
}

function recordedCall(call: { name: string; arguments: string }, response: string | undefined): RecordedCall {
  const seen = response === undefined ? undefined : resultIn(response);
  try {
    return { kind: "call", ...boundedCall(call.name, JSON.parse(call.arguments)), seen };
  } catch (error) {
    return { kind: "call", tool: call.name, args: call.arguments, seen, parseError: messageOf(error) };
  }
}

function endingOf({ info, traj }: WrittenTrial, last?: Said | RecordedCall): Pick<RecordedTrial, "ending" | "reason"> {
  if (info.error !== undefined) return { ending: "error", reason: `τ-bench recorded an error: ${info.error}` };
  const steps = traj.filter(({ role }) => role === "assistant").length;
  if (steps <= MAX_STEPS) {
    if (last?.kind === "user" && last.text.includes("###STOP###")) return { ending: "user_done" };
    if (last?.kind === "call" && last.tool === "transfer_to_human_agents") return { ending: "ending_tool" };
  }
  return steps < MAX_STEPS
    ? { ending: "crashed", reason: "The recording stops before the conversation has finished." }
    : { ending: "step_limit", reason: `The agent was still going after ${MAX_STEPS} model calls.` };
}
