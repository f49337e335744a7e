import { z } from "zod";
import { boundedCall } from "../../actors/agent.ts";
import type { Document, Locate } from "../../base/files/document.ts";
import { isRecord, type Json } from "../../base/json.ts";
import type { RecordedCall } from "../../episode/replay.ts";
import { type Ending, finished, type Said } from "../../task/transcript.ts";
import { readAs } from "../../world/issues.ts";
import { agentMessage, type FoundTrial, type RecordedTrial, resultIn } from "../results/recorded.ts";
import { statusOf } from "../tau/conventions.ts";
import { FORMAT, writtenTask } from "./task.ts";

const ENDINGS = {
  user_stop: "user_done",
  agent_stop: "agent_done",
  max_steps: "step_limit",
  too_many_errors: "step_limit",
  timeout: "time_limit",
  context_window_exceeded: "context_limit",
  agent_error: "crashed",
  user_error: "error",
  infrastructure_error: "error",
  unexpected_error: "error",
} as const satisfies Record<string, Ending>;

const message = z.object({
  role: z.enum(["system", "user", "assistant", "tool"]),
  id: z.string().nullish(),
  content: z.string().nullish(),
  tool_calls: z.array(z.object({ id: z.string().nullish(), name: z.string(), arguments: z.custom<Json>() })).nullish(),
  usage: z.object({ prompt_tokens: z.number().nullish(), completion_tokens: z.number().nullish() }).nullish(),
});

const simulation = z.object({
  task_id: z.string(),
  trial: z.int().nullish(),
  duration: z.number().nullish(),
  termination_reason: z.enum(Object.keys(ENDINGS) as (keyof typeof ENDINGS)[]),
  reward_info: z.object({ reward: z.number() }).nullish(),
  messages: z.array(message),
});

// Nothing else of `info` is kept: its `llm_args` may hold an API key.
const results = z.object({
  info: z.object({
    agent_info: z.object({ llm: z.string().nullish() }).nullish(),
    environment_info: z.object({ domain_name: z.string() }),
  }),
  tasks: z.array(writtenTask),
  simulations: z.array(simulation),
});

/** Reads the results of a text run of `tau2 run`. */
export function readDocument({ value, locate }: Document): FoundTrial[] | undefined {
  if (!isRecord(value) || !("simulations" in value)) return undefined;
  const hint = `Import the file as ${FORMAT} wrote it. Voice runs are not supported.`;
  const { info, tasks, simulations } = readAs(results, value, { locate, what: `a ${FORMAT} results file`, hint });
  const byId = new Map(tasks.map((task) => [task.id, task as Json]));
  return simulations.map((written, at) => {
    const embedded = { format: FORMAT, world: info.environment_info.domain_name, task: byId.get(written.task_id) };
    const inSimulation: Locate = (path) => locate(["simulations", at, ...path]);
    return {
      trial: { ...recordedTrial(written), embedded, agent: info.agent_info?.llm ?? undefined },
      locate: inSimulation,
    };
  });
}

function recordedTrial({
  task_id,
  trial,
  duration,
  termination_reason,
  reward_info,
  messages,
}: z.output<typeof simulation>): RecordedTrial {
  const ending = ENDINGS[termination_reason];
  return {
    task: task_id,
    repetition: trial ?? Number.MAX_SAFE_INTEGER,
    entries: entriesOf(messages),
    ending,
    ...(!finished({ ending }) && { reason: `${FORMAT} ended the conversation with ${termination_reason}.` }),
    status: ending === "error" || !reward_info ? "error" : statusOf(reward_info.reward),
    usage: messages.flatMap(({ role, usage }) =>
      role === "assistant" && usage
        ? {
            role: "agent",
            input: usage.prompt_tokens ?? 0,
            output: usage.completion_tokens ?? 0,
            cacheRead: 0,
            cacheWrite: 0,
          }
        : [],
    ),
    ms: Math.round((duration ?? 0) * 1000),
  };
}

function entriesOf(messages: readonly z.output<typeof message>[]): (Said | RecordedCall)[] {
  return messages.flatMap(({ role, content: text, tool_calls }, at): (Said | RecordedCall)[] => {
    if (role === "user") return [{ kind: "user", text: text ?? "" }];
    // The greeting that opens every conversation is the harness's, not the agent's.
    if (role !== "assistant" || (at === 0 && !tool_calls?.length)) return [];
    const calls = (tool_calls ?? []).map(({ id, name, arguments: args = {} }, position): RecordedCall => {
      const answers = messages.slice(at + 1, at + 1 + (tool_calls?.length ?? 0)).filter((next) => next.role === "tool");
      const answer = answers[position]?.id === id ? answers[position] : answers.find((next) => next.id === id);
      return {
        kind: "call",
        batched: position > 0,
        ...boundedCall(name, args),
        seen: answer?.content == null ? undefined : resultIn(answer.content),
      };
    });
    return agentMessage(text, calls);
  });
}
