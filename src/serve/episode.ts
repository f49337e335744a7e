import type { RequestedCall, TurnResult } from "../actors/agent.ts";
import { closingOnFailure } from "../base/clean-up.ts";
import { limitsFor } from "../episode/briefing.ts";
import { type Conversation, unlessOver } from "../episode/conversation.ts";
import { Episode } from "../episode/episode.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import type { Verdict } from "../grade/finding.ts";
import { isAdvice, type Task } from "../task/task.ts";
import type { ToolReply } from "../world/call.ts";
import { replyWhenOver, toolSetOf } from "./conversation-tools.ts";
import type { ToolSet } from "./mcp-tools.ts";
import { explain, type ServeSetup } from "./service.ts";

interface ServedVerdict {
  readonly verdict: Verdict;
  /** What broke, when the verdict is `error`. */
  readonly brokenStage?: "tool" | "user" | "grader";
}

/** An episode as somebody else's harness holds it, with each request counted as a step. The agent holds only `tools`. */
export class ServedEpisode {
  readonly task: Task;
  readonly conversation: Conversation;
  readonly databaseUrl: string | undefined;
  /** The user's first message. */
  readonly opening: string;
  /** Calls, batches of calls and replies so far. */
  steps = 0;

  readonly #episode: Episode;
  readonly #setup: ServeSetup;
  readonly #dropped: AbortController;
  #userBroke = false;
  #verdict: Promise<ServedVerdict> | undefined;

  static async start(prepared: PreparedTask, setup: ServeSetup): Promise<ServedEpisode> {
    const dropped = new AbortController();
    const episode = await Episode.open(prepared, setup, { signal: dropped.signal });
    const opening = await closingOnFailure(episode, () => episode.conversation.open());
    return new ServedEpisode(episode, opening, setup, dropped);
  }

  private constructor(episode: Episode, opening: string, setup: ServeSetup, dropped: AbortController) {
    this.task = episode.task;
    this.conversation = episode.conversation;
    this.databaseUrl = episode.sandbox.databaseUrl;
    this.opening = opening;
    this.#episode = episode;
    this.#setup = setup;
    this.#dropped = dropped;
  }

  get tools(): ToolSet {
    const { tools, call } = toolSetOf(this.conversation);
    return {
      tools,
      instructions: this.conversation.instructions.join("\n\n"),
      call: async (tool, args) => ((await this.#takeStep()) ? call(tool, args) : replyWhenOver(tool)),
    };
  }

  /** Runs a batch as one step. */
  async call(calls: readonly RequestedCall[], alongside = ""): Promise<ToolReply[] | undefined> {
    if (!(await this.#takeStep())) return undefined;
    this.conversation.say(alongside);
    return this.#episode.call(calls);
  }

  async reply(turn: TurnResult): Promise<string | undefined> {
    const { conversation, task } = this;
    if (!(await this.#takeStep())) return undefined;
    // Where an unfinished trial is still graded, the user does not answer an agent that has no step left to act on it.
    const { steps } = limitsFor(task, this.#setup.limits);
    if (isAdvice(task, "limits") && !turn.done && this.steps >= steps) {
      conversation.say(turn.text);
      return conversation.end("step_limit", "The agent used its last step.");
    }
    const { turns } = conversation;
    const message = await this.#episode.reply(turn);
    this.#userBroke = conversation.ending === "error" && conversation.turns > turns;
    return message;
  }

  /** No call runs afterwards, so asking for the verdict cannot be a probe. */
  finish(): Promise<ServedVerdict> {
    this.#verdict ??= this.#grade().finally(() => this.#episode.close());
    return this.#verdict;
  }

  async close(): Promise<void> {
    this.#dropped.abort(new Error("The session was closed."));
    await (this.#verdict ?? this.#episode.close());
  }

  async #takeStep(): Promise<boolean> {
    await unlessOver(() => this.conversation.step());
    if (!this.conversation.ending) this.steps++;
    return !this.conversation.ending;
  }

  async #grade(): Promise<ServedVerdict> {
    const { verdict, transcript, failure } = await this.#episode.result();
    const error = verdict.status === "error" ? explain(failure) : undefined;
    this.#setup.log(`${verdict.status.padEnd(5)} ${this.task.id}${error ? `: ${error}` : ""}`);
    if (error === undefined) return { verdict };
    const brokenStage = transcript.ending !== "error" ? "grader" : this.#userBroke ? "user" : "tool";
    return { verdict: { ...verdict, error }, brokenStage };
  }
}
