import { randomUUID } from "node:crypto";
import { isAbsent } from "../../actors/user.ts";
import { badOption } from "../../base/options.ts";
import { VERSION } from "../../base/version.ts";
import { isEndingTool, offeredTools, policyFor } from "../../episode/briefing.ts";
import { type Ending, finalReply } from "../../task/transcript.ts";
import { replyText, type ToolReply } from "../../world/call.ts";
import type { ToolListing } from "../../world/tool.ts";
import { toolsOf } from "../../world/world.ts";
import type { ServedEpisode } from "../episode.ts";
import { defaultTask, explain, type Service } from "../service.ts";
import { Session } from "../session.ts";
import { type Action, isFromThinkingBox, type Observation, type ResetData, type State } from "./actions.ts";
import { callsFor, messagesOf } from "./messages.ts";
import { forToolClient, listed, toolErrorOf } from "./tools.ts";

const DONE = "<DONE>";
const NO_EPISODE = "There is no episode yet. Reset first, with a test_uid.";

const FINISH_REASONS: Readonly<Partial<Record<Ending, string>>> = {
  agent_done: "done",
  ending_tool: "end_turn_tool",
  user_done: "user_done",
  turn_limit: "user_limit",
  error: "system_error",
};

/** ThinkingBox's own server gives an error 0, which an average of rewards would count against the agent. */
const REWARDS = { pass: 1, fail: 0, system_error: null } as const;

export interface StepResult {
  readonly observation: Observation;
  readonly reward: number | null;
  readonly done: boolean;
  readonly metadata: object;
}

type Fields = Partial<Observation> & Pick<Observation, "kind">;

/** A session as OpenEnv sees it: the ThinkingBox environment's resets, actions and observations. */
export class Environment {
  readonly session: Session;
  readonly #service: Service;
  readonly #origin: string;
  #episodeId: string | null = null;
  #finishedBy: string | undefined;
  #failedReset: StepResult | undefined;

  constructor(service: Service, origin: string, onEnd: () => void) {
    this.#service = service;
    this.#origin = origin;
    this.session = new Session(service, onEnd);
  }

  async reset({ test_uid, episode_id, seed }: ResetData): Promise<StepResult> {
    this.#episodeId = episode_id ?? randomUUID();
    this.#finishedBy = undefined;
    this.#failedReset = undefined;
    try {
      const { task, opening, conversation } = await this.session.begin(this.#taskFor(test_uid, seed), this.#origin);
      return this.#result({
        kind: "reset",
        task: opening,
        system_instructions: task.protocol.instructions ?? "",
        bot_instructions: policyFor(task),
        tools: listed(conversation.tools),
      });
    } catch (cause) {
      await this.session.drop();
      const error = explain(cause);
      this.#service.log(`A reset failed: ${error}`);
      const fields = { error, finish_reason: "reset_error", reward_type: "system_error", system_error: true } as const;
      this.#failedReset = this.#result({ kind: "error", task_uid: test_uid ?? undefined, ...fields });
      return this.#failedReset;
    }
  }

  async step(action: Action): Promise<StepResult> {
    const { episode } = this.session;
    if (!episode) {
      if (action.type === "list_tools" && !isFromThinkingBox(action)) return this.#toolList();
      return this.#failedReset ?? this.#result({ kind: "error", error: NO_EPISODE });
    }
    if (episode.conversation.ending) return this.#terminal(episode);
    if (action.type === "list_tools") return this.#toolList();
    if (action.type === "call_tool") return this.#callTool(episode, action);
    if (action.type === "submit_message") return this.#submit(episode, action);
    this.#finishedBy = action.reason || "harness";
    return this.#terminal(episode);
  }

  /** Some clients drop metadata, so the agent's URL and the findings are here too. */
  async state(): Promise<State> {
    const { episode, mcpUrl } = this.session;
    const verdict = episode?.conversation.ending ? (await episode.finish()).verdict : undefined;
    const broken = this.#failedReset !== undefined || verdict?.status === "error";
    const going = episode ? "active" : "idle";
    const ended = broken ? "error" : verdict && "done";
    return {
      episode_id: this.#episodeId,
      step_count: episode?.steps ?? 0,
      task_uid: episode?.task.id ?? null,
      system_error: broken,
      status: ended ?? going,
      mcp_url: mcpUrl,
      database_url: episode?.databaseUrl,
      verdict,
    };
  }

  /** Before a reset, those of the first task. */
  get tools(): readonly ToolListing[] {
    return this.session.episode?.conversation.tools ?? toolsBeforeReset(this.#service);
  }

  /** For a client that calls tools and never resets. Throws if there is no episode and none can be chosen. */
  async episodeForCalls(): Promise<ServedEpisode> {
    if (!this.session.episode && !this.#failedReset) await this.reset({});
    if (this.session.episode) return this.session.episode;
    throw new Error(String(this.#failedReset?.observation.error ?? NO_EPISODE));
  }

  #taskFor(id: string | null | undefined, seed: number | null | undefined) {
    const { suite } = this.#service;
    const prepared = typeof id === "string" ? suite.find(id, "test_uid") : defaultTask(suite, Math.trunc(seed ?? 0));
    if (prepared) return prepared;
    throw badOption("No task was named.", `Reset with a test_uid, such as "${suite.tasks[0]?.task.id}".`);
  }

  #toolList(): StepResult {
    return this.#result({ kind: "tools", tools: listed(this.tools) });
  }

  async #callTool(episode: ServedEpisode, action: Action): Promise<StepResult> {
    const { tool_name: name, parallel_tool_calls: batch } = action;
    const call_id = action.call_id || `call_${randomUUID()}`;
    const written = name ? [{ name, arguments: action.arguments, call_id }] : (batch ?? []);
    const replies = (await episode.call(callsFor(written))) ?? [];
    const [first] = replies;
    const generic = name && first && !isFromThinkingBox(action) ? forToolClient(name, first) : {};
    if (episode.conversation.ending) return this.#terminal(episode, generic);

    const told = (reply: ToolReply) => ({ text: replyText(reply), tool_error: toolErrorOf(reply.outcome) });
    if (name && first) {
      const { text, tool_error } = told(first);
      return this.#result({ kind: "tool", tool_name: name, call_id, tool_result: text, tool_error, ...generic });
    }
    const tool_results = replies.map(told).map(({ text, tool_error }, at) => {
      return { name: written[at]?.name, call_id: written[at]?.call_id, content: text, tool_error };
    });
    return this.#result({ kind: "tool_batch", tool_results });
  }

  async #submit(episode: ServedEpisode, { content, terminal_tool_calls }: Action): Promise<StepResult> {
    const text = content ?? "";
    const lastCalls = terminal_tool_calls ?? [];
    if (lastCalls.length > 0) {
      const allKnown = lastCalls.every((call) => this.tools.some(({ name }) => name === call.name));
      if (!allKnown || !lastCalls.some(({ name }) => isEndingTool(episode.task, name))) {
        const error = "terminal_tool_calls must all be known tools, and one must end the turn. Use call_tool instead.";
        return this.#result({ kind: "error", error });
      }
      await episode.call(callsFor(lastCalls), text);
      return this.#terminal(episode);
    }
    const user_message = await episode.reply({ text, done: text.trimEnd().endsWith(DONE) });
    if (user_message === undefined) return this.#terminal(episode);
    return this.#result({ kind: "user", response: text, user_message });
  }

  async #terminal(episode: ServedEpisode, lastCall: object = {}): Promise<StepResult> {
    const { verdict, brokenStage } = await episode.finish();
    const { status } = verdict;
    const broken = status === "error";
    const fields: Fields = {
      kind: "terminal",
      response: finalReply(episode.conversation),
      finish_reason: this.#finishReason(episode),
      reward_type: broken ? "system_error" : status,
      system_error: broken,
      test_summary: {
        passed: status === "pass",
        graded: !broken,
        is_system_error: broken,
        infrastructure_stage: brokenStage,
      },
      // An error that is text, beside a tool's name, crashes MCPToolClient.
      ...(broken ? { error: verdict.error } : lastCall),
    };
    return this.#result(fields, { verdict });
  }

  #finishReason({ task, conversation }: ServedEpisode): string {
    const { ending = "agent_done" } = conversation;
    if (ending === "agent_done" && this.#finishedBy) return this.#finishedBy;
    if ((ending === "turn_limit" || ending === "user_done") && isAbsent(task)) return "no_user_llm";
    return FINISH_REASONS[ending] ?? "agent_limit";
  }

  /** A `reward_type` means that the episode is over. Fields that are undefined do not reach the wire. */
  #result(fields: Fields, moreMetadata: object = {}): StepResult {
    const { episode, mcpUrl } = this.session;
    const { suite, user, judge } = this.#service;
    const metadata = {
      benchmark: suite.name,
      scenario: episode?.task.world.name,
      tags: episode?.task.tags,
      // MCPToolClient keeps nothing else of an observation that has tools.
      task: episode?.opening,
      mcp_url: mcpUrl,
      execution_provenance: { server: "endstate", version: VERSION, user: user.info.name, judge: judge?.info.name },
      ...moreMetadata,
    };
    const observation = {
      task_uid: episode?.task.id,
      system_error: false,
      steps_taken: episode?.steps ?? 0,
      messages: episode ? messagesOf(episode) : fields.system_error ? undefined : [],
      ...fields,
      metadata,
    };
    const { reward_type } = fields;
    return { observation, reward: reward_type ? REWARDS[reward_type] : null, done: Boolean(reward_type), metadata };
  }
}

export function toolsBeforeReset({ suite }: Service): readonly ToolListing[] {
  const task = suite.tasks[0]?.task;
  return task ? offeredTools(task, toolsOf(task.world)) : [];
}
