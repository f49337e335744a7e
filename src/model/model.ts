import type { LanguageModelV3Message } from "@ai-sdk/provider";
import type { Json, JsonObject } from "../base/json.ts";
import type { ToolListing } from "../world/tool.ts";
import type { CallScope, Role } from "./usage.ts";

export type ModelMessage = LanguageModelV3Message;

export interface ModelOptions {
  readonly baseUrl?: string;
  readonly temperature?: number;
  readonly reasoningEffort?: string;
  readonly maxTokens?: number;
}

export interface ModelRequest {
  /** Who pays for the call, and whose fault a context overflow is. */
  readonly role: Role;
  /** Each is a system message of its own, where the server is sure to take several. */
  readonly instructions: readonly string[];
  readonly messages: readonly ModelMessage[];
  /** Adapted to the provider once for each list, so pass the same list each time. */
  readonly tools?: readonly ToolListing[];
  /** Follows a published benchmark's protocol: one tool call at a time, and no undeclared arguments. */
  readonly official?: boolean;
}

export interface ModelCall {
  /** Under the world's own names, as are the arguments. */
  readonly tool: string;
  readonly args: Json;
  /** Set when the arguments were not a JSON object. `args` is then their text. */
  readonly parseError?: string;
}

export interface ModelReply {
  /** Visible text alone, without reasoning. */
  readonly text: string;
  readonly calls: readonly ModelCall[];
  /** It stopped at the token limit. */
  readonly cutOff?: boolean;
  /** The turn as it goes back to the provider. Absent when there is nothing that a provider would take back. */
  readonly message?: ModelMessage;
  /** The message that gives the model its calls' results, which are in the order of `calls`. */
  answer(results: readonly string[]): ModelMessage;
}

export interface Model {
  /** As `provider:model`. */
  readonly name: string;
  /** What affects its answers. It holds no secret. */
  readonly settings: JsonObject;
  /** Throws an EndstateError if the provider could not take these tools. */
  checkTools(tools: readonly ToolListing[]): void;
  /** Waits and retries as needed. Throws an AgentFault, an Outage or an EndstateError, by whose fault it is. */
  generate(request: ModelRequest, scope: CallScope): Promise<ModelReply>;
}

export function textMessage(role: "user" | "assistant", text: string): ModelMessage {
  // Anthropic and Google refuse a blank message.
  return { role, content: [{ type: "text", text: text.trim() ? text : "(no text)" }] };
}
