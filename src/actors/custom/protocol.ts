import type { Json } from "../../base/json.ts";
import type { ToolReply } from "../../world/call.ts";
import type { ToolListing } from "../../world/tool.ts";
import type { Message } from "../agent.ts";

/** One turn, as your agent is given it: on a command's standard input, in a POST's body, or as a function's argument. */
export interface AgentRequest {
  /** Of this format. New fields may be added without a new version. */
  readonly version: 1;
  /** The same in every turn of one trial, and in no other trial. */
  readonly conversationId: string;
  /** The world's policy, to use as the system prompt. */
  readonly instructions: string;
  /** What the customer has just said. */
  readonly message: string;
  /** All that was said so far, ending with `message`. */
  readonly messages: Message[];
  readonly tools: ToolListing[];
  /** Serves `tools` over MCP's streamable HTTP, to this trial alone. */
  readonly mcpUrl: string;
  /** On a SQL backend, this trial's own database. */
  readonly databaseUrl?: string;
  /** The last `state` that your agent returned in this trial. */
  readonly state?: Json;
}

/** What a function gets: the request, and what JSON cannot carry. */
export interface AgentContext extends AgentRequest {
  /** Runs one of `tools`. A refusal is a reply; this throws only once the conversation is over. */
  call(tool: string, args?: unknown): Promise<ToolReply>;
  /** Aborted when the conversation ends. */
  readonly signal: AbortSignal;
}

/** The end of a turn. Plain text stands for `{ text }`. */
export interface AgentReply {
  /** What the customer reads. */
  readonly text?: string;
  /** Ends the conversation. */
  readonly done?: boolean;
  /** Any JSON, which comes back in this trial's next request. */
  readonly state?: unknown;
  /** What this turn used, as a whole or for each model call. */
  readonly usage?: AgentUsage | readonly AgentUsage[];
  /** The calls that it made to tools of its own, so that a failure can name its step. */
  readonly steps?: readonly { readonly tool: string; readonly args?: unknown; readonly result?: unknown }[];
  /** Says that something the agent depends on is down. The trial is tried again, and is never scored as a fail. */
  readonly outage?: string;
}

/** Tokens in classes that do not overlap. A provider's own usage object is understood too. */
export interface AgentUsage {
  /** Such as `openai:gpt-5`, by which the price is found. */
  readonly model?: string;
  readonly input?: number;
  readonly output?: number;
  readonly cacheRead?: number;
  readonly cacheWrite?: number;
  /** The cost, if you know it. */
  readonly dollars?: number;
}

/** Takes one turn. Make it a module's default export, or pass it to `endstate/testing`. */
export type AgentFunction = (turn: AgentContext) => AgentReply | string | Promise<AgentReply | string>;
