import { isTooDeep, type Json, type JsonObject, TOO_DEEP } from "../base/json.ts";
import type { CallScope } from "../model/usage.ts";
import type { Task } from "../task/task.ts";
import type { InjectedFault } from "../task/transcript.ts";
import type { Sandbox } from "../world/backend.ts";
import type { ToolReply } from "../world/call.ts";
import type { StandIns } from "../world/services.ts";
import type { ToolListing } from "../world/tool.ts";

/** The part of a conversation that both sides see. */
export interface Message {
  readonly role: "user" | "assistant";
  readonly content: string;
}

/** How an agent, user or judge is recorded in a run's manifest. It holds no secret, and a resume must match it. */
export interface ActorInfo {
  /** As it is written on the command line, such as `openai:gpt-5` or `scripted:solver`. */
  readonly name: string;
  /** A script is labelled as one wherever its results are shown. */
  readonly kind: "model" | "script" | "custom";
  /** All else that affects what it does: temperature, endpoint, prompt. */
  readonly settings?: JsonObject;
}

export interface RequestedCall {
  readonly tool: string;
  readonly args?: Json;
  /** Set when the arguments were not JSON. `args` is then their text, and the agent is told this. */
  readonly parseError?: string;
}

/** Arguments deep enough to overflow the stack later on would turn the agent's mistake into an error of ours. */
export function boundedCall(tool: string, args: Json): RequestedCall {
  return isTooDeep(args) ? { tool, args: {}, parseError: `they are ${TOO_DEEP}.` } : { tool, args };
}

export interface OwnStep {
  readonly tool: string;
  readonly args?: Json;
  readonly result?: Json;
}

/** All that an agent can do in one turn. Nothing here leads to the task, the expectation or the sandbox itself. */
export interface AgentTurn extends CallScope {
  /** The system messages, in order. */
  readonly instructions: readonly string[];
  /** Ends with the user's latest message. */
  readonly messages: readonly Message[];
  /** The same list for every trial in a world, so it can key a cache. */
  readonly tools: readonly ToolListing[];
  /** On a SQL backend, how to connect to this trial's database. */
  readonly databaseUrl?: string;
  /** A model-backed agent calls this before each model call. It throws at the step limit. */
  step(): void;
  /** Records text that came along with tool calls. */
  say(text: string): void;
  /** Runs calls in order. If the conversation ends on the way, this throws; let that pass through. */
  call(calls: readonly RequestedCall[]): Promise<ToolReply[]>;
  /** Starts an MCP endpoint that serves this trial's tools, if none is running yet, and gives its URL. */
  mcpUrl(): Promise<string>;
  /** Points stand-ins at this trial until its seat has closed. `port` is the one that the agent listens on. */
  useStandIns(standIns: StandIns, port?: number): void;
  /** The trial's own stand-ins, for a process that would have `env`. None without services or a budget. */
  ownStandIns(env: NodeJS.ProcessEnv): Promise<StandIns | undefined>;
  /** Runs the agent's code in this process, with its requests caught. */
  inProcess<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Records a step that the agent took with a tool of its own. */
  report(step: OwnStep): Promise<void>;
}

export interface TurnResult {
  /** The reply to the user. Empty if the agent said nothing. */
  readonly text: string;
  /** The agent ends the conversation. */
  readonly done?: boolean;
}

/** What an agent is doing between turns, apart from its database. */
export interface Background {
  /** A timer, a process or the like is pending, which may or may not lead to anything. */
  readonly busy?: boolean;
  /** It is in a long request or computation, or gave no answer. */
  readonly working?: boolean;
  /** How long it must show no sign of work. The less it can tell, the longer. */
  readonly quietMs?: number;
  /** A process or thread that it started in a turn still runs. */
  readonly hasLeftProcess?: boolean;
}

/** Of those of up to a minute: the next that a turn has set, or all that repeat too slowly to be waited for. */
export type Timers = "job" | "loops";

/** One agent in one trial. It may keep whatever it likes between turns. */
export interface AgentSeat {
  /** Throws an AgentFault for its own failure, an Outage for another's, and an EndstateError to stop the run. */
  takeTurn(turn: AgentTurn): Promise<TurnResult>;
  /** Answers a question from the harness after the conversation, with no tools. Only models can. */
  ask?(question: string, scope: CallScope): Promise<string>;
  /** For an agent that can go on working after its reply. */
  background?(): Promise<Background>;
  /** Runs pending timers now. False if there is none. */
  runTimers?(which: Timers): Promise<boolean>;
  /** If no hook keeps it from other databases: the SQLite files among them. */
  unguarded?(databaseUrl: string): readonly string[] | undefined;
  /** What it has printed, to be kept if the trial does not pass. */
  log?(): string | undefined;
  /** Always called, however the trial ended. */
  close?(): Promise<void>;
}

export interface TrialIdentity {
  /** Only scripts and simulated users may read this. */
  readonly task: Task;
  readonly condition: string;
  /** From 1. */
  readonly trial: number;
  readonly seed: number;
  /** Only for scripts, which cannot read an error: the fault that was injected into the last call. */
  lastFault?(): InjectedFault | undefined;
}

/** An agent that is running, and tied to the database of its trial. */
export interface Placement {
  readonly seat: AgentSeat;
  /** When the trial's relative times count from, since its rows may have been written ahead. */
  readonly started: number;
  open(): Promise<Sandbox>;
  /** Called once both are closed. With `quiet`, the agent has no work left. */
  release(quiet: boolean): Promise<void>;
}

export interface AgentSource {
  readonly info: ActorInfo;
  /** For an agent on this machine: all that may be the path of a file or folder that it starts from. */
  readonly paths?: readonly string[];
  /** Throws an EndstateError, before any model is called, if the agent cannot take these tasks or their tools. */
  preflight?(tasks: readonly Task[]): void | Promise<void>;
  /** For an agent that needs its database before it starts, in place of `seat`. `upcoming` come next. */
  place?(task: Task, upcoming: () => readonly Task[], signal?: AbortSignal): Promise<Placement>;
  seat(identity: TrialIdentity): AgentSeat;
  close?(): Promise<void>;
}

/** How long an agent must do nothing, if it can only be watched. */
export const WATCHED_QUIET_MS = 1000;

export async function callOne(turn: Pick<AgentTurn, "call">, call: RequestedCall): Promise<ToolReply> {
  const [reply] = await turn.call([call]);
  if (!reply) throw new Error(`The call to ${call.tool} has no reply.`);
  return reply;
}
