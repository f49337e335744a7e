import { z } from "zod";
import { boundedCall } from "../../actors/agent.ts";
import { messageOf } from "../../base/errors.ts";
import type { Document, Locate } from "../../base/files/document.ts";
import { isRecord } from "../../base/json.ts";
import type { RecordedCall } from "../../episode/replay.ts";
import type { Said } from "../../task/transcript.ts";
import { readAs } from "../../world/issues.ts";
import { agentMessage, type FoundTrial, type RecordedTrial, resultIn } from "../results/recorded.ts";
import { statusOf } from "../tau/conventions.ts";
import { domainOfTool } from "../tau/domains.ts";

export const FORMAT = "τ-bench";

/** Agent messages that a trial may take. */
export const MAX_STEPS = 30;

export const writtenTask = z.object({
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
type Chat = WrittenTrial["traj"];
type Entries = (Said | RecordedCall)[];

/** A list of trials, alone or as the `results` beside a run's metrics. */
export function readDocument({ value, locate }: Document): FoundTrial[] | undefined {
  const [list, within] = isRecord(value) ? [value.results, ["results"]] : [value, []];
  if (!Array.isArray(list) || !list.some(isTrial)) return undefined;
  return list.map((item, at) => {
    const inItem: Locate = (path) => locate([...within, at, ...path]);
    return { trial: recordedTrial(item, inItem), locate: inItem };
  });
}

export const readTrial = (value: unknown, locate: Locate) =>
  isTrial(value) ? recordedTrial(value, locate) : undefined;

const isTrial = (value: unknown) => isRecord(value) && ("traj" in value || "task_id" in value);

/** Its calls come from the chat alone: `reward_info.actions` has the solution's calls mixed in. */
function recordedTrial(value: unknown, locate: Locate): RecordedTrial {
  const hint = "Import the file as τ-bench wrote it, or delete this trial.";
  const written = readAs(trial, value, { locate, what: "a τ-bench trial", hint });
  const { task_id, reward, info, traj } = written;
  const entries = actsInText(traj) ? entriesOfText(traj) : entriesOfCalls(traj);
  // A model may call a tool that its domain lacks, so only a call that worked says which domain this is.
  const worked = entries.flatMap((entry) =>
    entry.kind === "call" && entry.seen !== undefined && !/^(Error|Unknown action)/.test(String(entry.seen))
      ? entry.tool
      : [],
  );
  const tools = [...(info.task?.actions.map(({ name }) => name) ?? []), ...worked];
  const { actions, outputs } = info.task ?? {};
  return {
    task: String(task_id),
    embedded: {
      format: FORMAT,
      world: tools.map(domainOfTool).find(Boolean),
      task: info.task ?? (info.error === undefined ? undefined : null),
      checks: actions && outputs && [actions, outputs],
    },
    repetition: written.trial,
    entries,
    ...endingOf(written, entries.at(-1)),
    status: info.error !== undefined ? "error" : statusOf(reward),
    usage: [],
    ms: 0,
  };
}

function entriesOfCalls(chat: Chat): Entries {
  return chat.flatMap(({ role, content: text, tool_calls }, at): Entries => {
    if (role === "user") return [{ kind: "user", text: text ?? "" }];
    if (role !== "assistant") return [];
    // τ-bench runs only the first call of a message. A later one counts if the file shows that it was answered.
    const calls = (tool_calls ?? []).flatMap(({ function: call }, position) => {
      const answer = chat[at + 1 + position];
      const answered = chat.slice(at + 1, at + 2 + position).every(({ role }) => role === "tool");
      if (position > 0 && !(answer && answered)) return [];
      return { ...recordedCall(call, answered ? (answer?.content ?? undefined) : undefined), batched: position > 0 };
    });
    return agentMessage(text, calls);
  });
}

function recordedCall(call: { name: string; arguments: string }, response: string | undefined): RecordedCall {
  const seen = response === undefined ? undefined : resultIn(response);
  try {
    return { kind: "call", ...boundedCall(call.name, JSON.parse(call.arguments)), seen };
  } catch (error) {
    return { kind: "call", tool: call.name, args: call.arguments, seen, parseError: messageOf(error) };
  }
}

const RESULT = "API output: ";
const action = z.object({ name: z.string(), arguments: z.record(z.string(), z.json()) });

/** The ReAct and Act agents write each action as JSON after "Action:", and get a result as the user's message. */
function actsInText(chat: Chat): boolean {
  if (chat.some(({ tool_calls }) => tool_calls?.length)) return false;
  return chat.some(({ role, content }) =>
    role === "user" ? content?.startsWith(RESULT) : role === "assistant" && /Action:\s*\{\s*"name"/.test(content ?? ""),
  );
}

function entriesOfText(chat: Chat): Entries {
  const steps = chat.map(({ role, content }, at) =>
    role === "assistant" ? stepOf(content ?? "", chat[at + 1]?.content) : undefined,
  );
  return chat.flatMap(({ role, content }, at): Entries => {
    const step = steps[at];
    if (step) return [step];
    return role === "user" && steps[at - 1]?.kind !== "call" ? [{ kind: "user", text: content ?? "" }] : [];
  });
}

/** The thought is dropped. What follows the last "Action:" and is not an action goes to the customer as it is. */
function stepOf(message: string, next: string | null | undefined): Said | RecordedCall {
  const text = (message.split("Action:").at(-1) ?? "").trim();
  const { data } = action.safeParse(resultIn(text));
  if (!data) return { kind: "agent", text };
  if (data.name === "respond") return { kind: "agent", text: String(data.arguments.content ?? "") };
  const seen = next?.startsWith(RESULT) ? resultIn(next.slice(RESULT.length)) : undefined;
  return { kind: "call", ...boundedCall(data.name, data.arguments), seen };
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
