import type { Message, OwnStep, RequestedCall, TurnResult } from "../actors/agent.ts";
import type { UserSeat } from "../actors/user.ts";
import { unlessLate } from "../base/deadline.ts";
import { AgentFault, EndstateError, messageOf, Outage } from "../base/errors.ts";
import { type Json, mostCharacters, own } from "../base/json.ts";
import { oneAtATime } from "../base/semaphore.ts";
import { plural } from "../base/words.ts";
import { withoutReasoning } from "../model/reasoning.ts";
import type { CallScope, Usage } from "../model/usage.ts";
import type { Limits, Task } from "../task/task.ts";
import { type Called, type Ending, type Entry, finalReply, type Transcript } from "../task/transcript.ts";
import type { Sandbox } from "../world/backend.ts";
import { type CallResult, failedReply, replyText, type ToolReply, unknownTool } from "../world/call.ts";
import { isFromScript, isStep } from "../world/steps.ts";
import type { ToolListing } from "../world/tool.ts";
import { instructionsFor, isEndingTool, offeredTools } from "./briefing.ts";
import { AgentClock } from "./clock.ts";
import { Restructured } from "./conditions/structure.ts";

const MAX_TOOL_OUTPUT = 1_000_000;
const TOOL_TIMEOUT_SECONDS = 600;

export interface ConversationSetup {
  readonly task: Task;
  readonly sandbox: Sandbox;
  readonly user: UserSeat;
  readonly limits: Limits;
  /** The agent sees the tools in another shape. The transcript keeps the world's own. */
  readonly restructured?: boolean;
  /** Rewrites the opening message. */
  rephrase?(text: string, scope: CallScope): Promise<string>;
  recordUsage(usage: Usage): void;
  readonly reserve?: CallScope["reserve"];
  onCall?(call: Called, ms: number): void;
  /** Runs when a turn is over and another is to follow. */
  betweenTurns?(): Promise<void>;
  /** Runs once nobody has more to say, while calls still run. */
  beforeEnding?(): Promise<void> | undefined;
}

/** Thrown at whoever acts in a conversation that has ended. */
class ConversationOver extends Error {
  override readonly name = "ConversationOver";
}

const OVER = new ConversationOver("The conversation is over.");

/**
 * One conversation: who may speak, the limits, and the record. It is driven from outside, by an agent's loop,
 * a person or a remote client: `open`, then any calls, then `answer`, until it has an `ending`.
 */
export class Conversation {
  readonly instructions: readonly string[];
  readonly tools: readonly ToolListing[];
  readonly entries: Entry[] = [];
  readonly clock: AgentClock;
  /** Its signal is aborted when the conversation ends. */
  readonly scope: CallScope;
  ending: Ending | undefined;
  /** What was thrown, when the ending is `error`. */
  failure: unknown;
  userStoppedEarly = false;
  turns = 0;

  readonly #setup: ConversationSetup;
  readonly #shape: Restructured | undefined;
  readonly #over = new AbortController();
  readonly #inOrder = oneAtATime();
  #reason: string | undefined;
  #steps = 0;
  #calls = 0;
  #toolCalls = 0;

  constructor(setup: ConversationSetup) {
    const { task, sandbox, limits, recordUsage } = setup;
    this.#setup = setup;
    this.instructions = instructionsFor(task);
    const tools = offeredTools(task, sandbox.tools);
    this.#shape = setup.restructured ? new Restructured(tools) : undefined;
    this.tools = this.#shape?.tools ?? tools;
    this.clock = new AgentClock(limits.seconds, () =>
      this.end("time_limit", `The agent took more than ${plural(limits.seconds, "second")}.`),
    );
    this.scope = {
      signal: this.#over.signal,
      recordUsage,
      reserve: setup.reserve,
      pauseClock: this.clock.pause,
      chargeTime: this.clock.charge,
      limitSeconds: limits.seconds,
    };
  }

  get messages(): Message[] {
    return messagesIn(this.entries.filter((entry) => entry.kind === "call" || !entry.private));
  }

  /** Records the user's opening message, and returns it. */
  async open(): Promise<string> {
    const { task, user, rephrase } = this.#setup;
    const written = task.user.says ?? (await user([], this.scope)).text;
    if (written === undefined) throw new Outage("The simulated user did not open the conversation.");
    const text = rephrase ? await rephrase(written, this.scope) : written;
    this.entries.push({ kind: "user", text });
    return text;
  }

  /** Counts one model call. */
  step(): void {
    this.#requireOpen();
    if (++this.#steps > this.#setup.limits.steps) this.#outOfSteps("model call");
  }

  /** Records text that came along with tool calls. */
  say(written: string): void {
    const text = withoutReasoning(written);
    if (text && !this.ending) this.entries.push({ kind: "agent", text, interim: true });
  }

  /** Runs calls in order. Throws ConversationOver if the conversation has ended before one of them. */
  call(calls: readonly RequestedCall[]): Promise<ToolReply[]> {
    return this.#inOrder(async () => {
      this.#requireOpen();
      const ender = calls.find(({ tool }) => isEndingTool(this.#setup.task, tool));
      const replies: ToolReply[] = [];
      for (const call of ender ? [ender] : calls) replies.push(await this.#run(call));
      if (ender) throw OVER;
      return replies;
    });
  }

  /** Runs a request or a mail of the agent's own code. It counts even after the ending, as a late write does. */
  send(call: RequestedCall): Promise<Called> {
    return this.#inOrder(async () => {
      const started = performance.now();
      return this.#record(call, await this.#onSandbox(call), started);
    });
  }

  /** Records a step that the agent takes with a tool of its own. Gives its number. */
  note({ result = null, ...step }: OwnStep): Promise<number> {
    const noted = { outcome: "ok", result, changes: [], own: true } as const;
    return this.#inOrder(async () => this.#record(step, withinOutputLimit(step.tool, noted), performance.now()).number);
  }

  noteResult(number: number, result: Json): Promise<void> {
    return this.#inOrder(async () => {
      const at = this.entries.findLastIndex((entry) => entry.kind === "call" && entry.number === number);
      const step = this.entries[at];
      if (step?.kind === "call") this.entries[at] = { ...step, ...withinOutputLimit(step.tool, { ...step, result }) };
    });
  }

  /** Ends the agent's turn. Returns the user's next message, or nothing if the conversation is over. */
  async answer({ text: written, done }: TurnResult): Promise<string | undefined> {
    await this.settled();
    if (this.ending) return undefined;
    const { task, user, limits } = this.#setup;
    const { doneMarker, userMayStop } = task.protocol;
    const text = withoutReasoning(written);
    if (text) this.entries.push({ kind: "agent", text });
    this.turns++;

    if (done || (doneMarker && finalReply(this).trimEnd().endsWith(doneMarker))) return this.#endInFull("agent_done");
    if (this.userStoppedEarly) return this.#endInFull("user_done");
    const lastTurn = this.turns >= limits.turns;
    const outOfTurns = () => this.end("turn_limit", `The matter was not settled in ${plural(limits.turns, "turn")}.`);
    if (lastTurn && !userMayStop) return outOfTurns();

    const reply = await user(this.messages, this.scope);
    if (this.ending) return undefined;
    if (!reply.text || (lastTurn && reply.stop)) return this.#endInFull("user_done");
    if (lastTurn) return outOfTurns();
    await this.#setup.betweenTurns?.();
    if (this.ending) return undefined;
    // "Yes, go ahead" and a stop in one message: the agent must still get to act on it.
    this.userStoppedEarly = Boolean(reply.stop);
    this.entries.push({ kind: "user", text: reply.text });
    return reply.text;
  }

  async #endInFull(ending: Ending): Promise<undefined> {
    await this.#setup.beforeEnding?.();
    return this.end(ending);
  }

  /** The first ending stands. */
  end(ending: Ending, reason?: string): undefined {
    if (this.ending) return;
    this.ending = ending;
    this.#reason = reason;
    this.clock.stop();
    this.#over.abort(OVER);
  }

  /** Ends the conversation according to whose fault `error` is. */
  fail(error: unknown): void {
    if (this.ending) return;
    if (!(error instanceof AgentFault)) this.failure = error;
    this.end(error instanceof AgentFault ? error.reason : "error", messageOf(error));
  }

  /** Resolves once no call is under way, so that the transcript and the state agree. */
  settled(): Promise<void> {
    return this.#inOrder(async () => {});
  }

  transcript(): Transcript {
    const reason = this.#reason;
    return { entries: [...this.entries], ending: this.ending ?? "agent_done", ...(reason && { reason }) };
  }

  async #run(requested: RequestedCall): Promise<ToolReply> {
    this.#requireOpen();
    // An agent that runs its own loop reports no steps, so its calls are counted in their place.
    if (this.#steps === 0 && this.#toolCalls++ >= this.#setup.limits.steps) this.#outOfSteps("tool call");
    const call = this.#shape ? { ...requested, args: this.#shape.args(requested.args ?? {}) } : requested;
    const started = performance.now();
    const made =
      isStep(call.tool) && !isFromScript(call.args)
        ? {
            ...unknownTool(
              call.tool,
              this.tools.map(({ name }) => name),
            ),
            changes: [],
          }
        : await this.#onSandbox(call);
    const { outcome, result } = this.#record(call, withinOutputLimit(call.tool, made), started);
    const reply = { outcome, result };
    const { task } = this.#setup;
    const ends = isEndingTool(task, call.tool) || own(task.world.tools, call.tool)?.endsConversation;
    if (ends && reply.outcome === "ok") this.end("ending_tool");
    return this.#shape?.reply(reply) ?? reply;
  }

  async #onSandbox(call: RequestedCall): Promise<CallResult> {
    const resume = this.clock.pause();
    const hung = () => new Outage(`it did not answer within ${TOOL_TIMEOUT_SECONDS} seconds.`);
    try {
      const { task, sandbox } = this.#setup;
      return await unlessLate(TOOL_TIMEOUT_SECONDS, dispatch(task, sandbox, call, this.#calls + 1), hung);
    } catch (cause) {
      // Recorded here, because an agent with its own loop may catch the throw and carry on.
      const Kind = cause instanceof Outage ? Outage : Error;
      const known = cause instanceof EndstateError || cause instanceof AgentFault;
      this.fail(known ? cause : new Kind(`The tool ${call.tool} broke: ${messageOf(cause)}`, { cause }));
      throw OVER;
    } finally {
      resume();
    }
  }

  #record({ tool, args = {} }: RequestedCall, result: CallResult, started: number): Called {
    const called: Called = { kind: "call", number: ++this.#calls, tool, args, ...result };
    this.entries.push(called);
    this.#setup.onCall?.(called, performance.now() - started);
    return called;
  }

  #outOfSteps(noun: string): never {
    this.end("step_limit", `The agent was still going after ${plural(this.#setup.limits.steps, noun)}.`);
    throw OVER;
  }

  #requireOpen(): void {
    if (this.ending) throw OVER;
  }
}

/** Gives nothing if the conversation has ended, or ends on the way. */
export async function unlessOver<Result>(work: () => Result | Promise<Result>): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof ConversationOver) return undefined;
    throw error;
  }
}

export function messagesIn(entries: readonly Entry[]): Message[] {
  return entries.flatMap((entry) =>
    entry.kind === "call" ? [] : { role: entry.kind === "user" ? "user" : "assistant", content: entry.text },
  );
}

/** Sends a call to the sandbox, unless it is one that is answered without running. */
async function dispatch(task: Task, sandbox: Sandbox, call: RequestedCall, number: number): Promise<CallResult> {
  const { tool, args, parseError } = call;
  if (isEndingTool(task, tool)) return { outcome: "ok", result: "", changes: [] };
  if (parseError === undefined) return sandbox.call(tool, args, number);
  return { ...failedReply("invalid_arguments", tool, `The arguments are not JSON: ${parseError}`), changes: [] };
}

function withinOutputLimit(tool: string, result: CallResult): CallResult {
  if (mostCharacters(result.result) <= MAX_TOOL_OUTPUT) return result;
  const { length } = replyText(result);
  if (length <= MAX_TOOL_OUTPUT) return result;
  const error = `The call ran, but its result has ${length} characters and the limit is ${MAX_TOOL_OUTPUT}. Ask for less.`;
  return { ...result, result: { error, tool } };
}
