import type { SharedV3ProviderOptions } from "@ai-sdk/provider";
import { cached } from "../base/maps.ts";
import { type ModelMessage, type ModelRequest, textMessage } from "./model.ts";
import type { Quirk } from "./quirks.ts";

export interface PromptRules {
  /** The server may apply a chat template that takes one system message, then user and assistant in turn. */
  readonly strict: boolean;
  /** Asks the provider to cache the prompt up to a message. */
  readonly cacheMark?: SharedV3ProviderOptions;
  readonly quirks: ReadonlySet<Quirk>;
}

/** A policy is long, and a conversation sends the same list in each call. */
const joined = new WeakMap<readonly string[], string>();

export function promptFor({ role, instructions, messages }: ModelRequest, rules: PromptRules): ModelMessage[] {
  const { strict, cacheMark, quirks } = rules;
  const given = instructions.filter((text) => text.trim());
  const texts = strict && given.length > 1 ? [cached(joined, instructions, () => given.join("\n\n"))] : given;
  const system = texts.map((content): ModelMessage => {
    return quirks.has("noSystemRole") ? textMessage("user", content) : { role: "system", content };
  });
  let prompt = [...system, ...messages];
  if (quirks.has("noAttachments")) prompt = prompt.map((message) => ({ ...message, providerOptions: undefined }));
  if (quirks.has("oneCallAMessage")) prompt = prompt.flatMap(singleCalls);
  if (strict) prompt = inTurns(prompt);
  if (!cacheMark || role !== "agent") return prompt;
  // One mark after the instructions, for all trials, and one at the end, for the next step.
  const marked = [system.length - 1, prompt.length - 1];
  return prompt.map((message, at) => (marked.includes(at) ? { ...message, providerOptions: cacheMark } : message));
}

/** An empty turn, a call that could not be read or an assistant's greeting would otherwise break the order. */
function inTurns(messages: readonly ModelMessage[]): ModelMessage[] {
  const turns: ModelMessage[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role === "user" && last?.role === "user") {
      const texts = [...last.content, ...message.content].flatMap((part) => (part.type === "text" ? part.text : []));
      turns[turns.length - 1] = textMessage("user", texts.join("\n\n"));
      continue;
    }
    if (message.role === "user" && last?.role === "tool") turns.push(textMessage("assistant", ""));
    if (message.role === "assistant" && last?.role !== "user" && last?.role !== "tool") {
      turns.push(textMessage("user", ""));
    }
    turns.push(message);
  }
  return turns;
}

/** Calls that were made together, told as if each had followed the last one's result. */
function singleCalls(message: ModelMessage, at: number, all: readonly ModelMessage[]): ModelMessage[] {
  const next = all[at + 1];
  if (message.role === "tool") return [];
  if (message.role !== "assistant" || next?.role !== "tool") return [message];
  const others = message.content.filter(({ type }) => type !== "tool-call");
  return message.content
    .filter(({ type }) => type === "tool-call")
    .flatMap((call, number): ModelMessage[] => [
      number === 0 ? { ...message, content: [...others, call] } : { role: "assistant", content: [call] },
      { role: "tool", content: next.content.slice(number, number + 1) },
    ]);
}
