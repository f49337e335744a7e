import { z } from "zod";
import type { Locate } from "../../files/document.ts";
import { readJson } from "../../files/json.ts";
import { checked } from "../checked.ts";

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
      tool_calls: z
        .array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }))
        .nullish(),
      tool_call_id: z.string().optional(),
    }),
  ),
});

export type WrittenTrial = z.output<typeof trial>;

/** Reads a τ-bench results file: a JSON list of trials, each with its task and its chat history. */
export function readTrials(file: string): { trials: WrittenTrial[]; locate: Locate } {
  const { value, locate } = readJson(file);
  return { trials: checked(z.array(trial), value, { locate, what: "a τ-bench results file", hint: RESTORE }), locate };
}
