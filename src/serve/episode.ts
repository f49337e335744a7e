import type { RequestedCall, TurnResult } from "../actors/agent.ts";
import { limitsFor } from "../episode/briefing.ts";
import { Conversation } from "../episode/conversation.ts";
import { gradeTrial } from "../episode/grade.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import { BASELINE } from "../episode/records.ts";
import { scopeOffTheClock } from "../episode/trial.ts";
import type { Verdict } from "../grade/finding.ts";
import { openSandbox } from "../sandbox/memory.ts";
import { isAdvice, type Task } from "../task/task.ts";
import type { Sandbox } from "../world/backend.ts";
import type { ToolReply } from "../world/call.ts";
import { replyWhenOver, toolsOf, unlessOver } from "./conversation-tools.ts";
import type { ToolSet } from "./mcp-tools.ts";
import { type EpisodeSetup, explain } from "./service.ts";

/** What broke, when a verdict is `error`. */
type Stage = "tool" | "user" | "grader";

export interface Outcome {
  readonly verdict: Verdict;
  readonly brokenStage?: Stage;
}

const ignoreUsage = () => {};

/** One trial whose agent is driven by somebody else's harness. The harness holds this; the agent, only `tools`. */
export class Episode {
  readonly task: Task;
  readonly conversation: Conversation;
  /** The user's first message. */
  opening = "";
  /** Calls, batches of calls and replies so far. */
  steps = 0;

  readonly #prepared: PreparedTask;
  readonly #sandbox: Sandbox;
  readonly #setup: EpisodeSetup;
  readonly #closed = new AbortController();
  #userBroke = false;
  #outcome: Promise<Outcome> | undefined;
  #sandboxClosed: Promise<void> | undefined;

  static async start(prepared: PreparedTask, setup: EpisodeSetup): Promise<Episode> {
    const sandbox = await openSandbox(prepared.task);
    try {
      const episode = new Episode(prepared, sandbox, setup);
      episode.opening = await episode.conversation.open();
      return episode;
    } catch (error) {
      await sandbox.close().catch(() => {});
      throw error;
    }
  }

  private constructor(prepared: PreparedTask, sandbox: Sandbox, setup: EpisodeSetup) {
    const { task } = prepared;
    this.task = task;
    this.#prepared = prepared;
    this.#sandbox = sandbox;
    this.#setup = setup;
    const user = setup.user.seat({ task, condition: BASELINE, trial: 1, seed: setup.seed });
    const limits = limitsFor(task, setup.limits);
    this.conversation = new Conversation({ task, sandbox, user, limits, recordUsage: ignoreUsage });
  }

  get databaseUrl(): string | undefined {
    return this.#sandbox.databaseUrl;
  }

  get tools(): ToolSet {
    const { tools, call } = toolsOf(this.conversation);
    return {
      tools,
      instructions: this.conversation.instructions.join("\n\n"),
      call: async (tool, args) => ((await this.#takeStep()) ? call(tool, args) : replyWhenOver(tool)),
    };
  }

  /** Runs a batch as one step. Gives nothing if the conversation ended before the batch did. */
  async call(calls: readonly RequestedCall[], alongside = ""): Promise<ToolReply[] | undefined> {
    if (!(await this.#takeStep())) return undefined;
    this.conversation.say(alongside);
    return unlessOver(() => this.conversation.call(calls));
  }

  /** Ends the agent's turn. Gives the user's next message, or nothing if the conversation is over. */
  async reply(turn: TurnResult): Promise<string | undefined> {
    const { conversation, task } = this;
    if (!(await this.#takeStep())) return undefined;
    // Where an unfinished trial is still graded, the user does not answer an agent that has no step left to act on it.
    const { steps } = limitsFor(task, this.#setup.limits);
    if (isAdvice(task, "limits") && !turn.done && this.steps >= steps) {
      conversation.say(turn.text);
      return conversation.end("step_limit", "The agent used its last step.");
    }
    return conversation.answer(turn).catch((error: unknown) => {
      this.#userBroke = !conversation.ending;
      conversation.fail(error);
      return undefined;
    });
  }

  /** Ends the conversation if it is still going, and grades it. No call runs afterwards, so this cannot be a probe. */
  finish(): Promise<Outcome> {
    this.#outcome ??= this.#grade().then(async (outcome) => {
      const { status, error } = outcome.verdict;
      this.#setup.log(`${status.padEnd(5)} ${this.task.id}${error ? `: ${error}` : ""}`);
      await this.#closeSandbox();
      return outcome;
    });
    return this.#outcome;
  }

  /** Drops the episode, graded or not. */
  async close(): Promise<void> {
    this.conversation.fail(new Error("The session was closed."));
    this.#closed.abort();
    await this.conversation.settled();
    await this.#outcome;
    await this.#closeSandbox();
  }

  async #takeStep(): Promise<boolean> {
    await unlessOver(() => this.conversation.step());
    if (!this.conversation.ending) this.steps++;
    return !this.conversation.ending;
  }

  async #grade(): Promise<Outcome> {
    const { conversation } = this;
    const { judge } = this.#setup;
    let stage: Stage = this.#userBroke ? "user" : "tool";
    try {
      // A call that is under way may still break, and must then be the ending.
      await conversation.settled();
      conversation.end("agent_done");
      await conversation.settled();
      if (conversation.ending === "error") throw conversation.failure;
      const changes = await this.#sandbox.changes();
      stage = "grader";
      const evidence = { transcript: conversation.transcript(), changes, rows: this.#sandbox.rows };
      const judging = judge && { judge, scope: scopeOffTheClock(this.#closed.signal, ignoreUsage) };
      const { state: _state, ...verdict } = await gradeTrial(this.#prepared, evidence, judging);
      return { verdict };
    } catch (error) {
      return { verdict: { status: "error", findings: [], error: explain(error) }, brokenStage: stage };
    }
  }

  #closeSandbox(): Promise<void> {
    this.#sandboxClosed ??= this.#sandbox.close().catch(() => {});
    return this.#sandboxClosed;
  }
}
