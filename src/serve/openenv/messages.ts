import type { RequestedCall } from "../../actors/agent.ts";
import { boundedCall } from "../../actors/agent.ts";
import type { Json } from "../../base/json.ts";
import { isEndingTool } from "../../episode/briefing.ts";
import type { Called } from "../../task/transcript.ts";
import { replyText } from "../../world/call.ts";
import type { ServedEpisode } from "../episode.ts";
import type { ToolCall } from "./actions.ts";

interface Sent {
  readonly id: string;
  readonly name: string;
  readonly arguments: Json;
}

/** A transcript keeps neither ids nor batches. It does keep each call's arguments, so they are the key. */
const sentWith = new WeakMap<object, { readonly id: string; readonly batch: readonly Sent[] }>();

/** The calls to run for a batch, whose ids `messagesOf` will then know. */
export function callsFor(written: readonly ToolCall[]): RequestedCall[] {
  const batch: Sent[] = [];
  return written.map(({ name, arguments: given, call_id: id, parse_error }) => {
    const call = boundedCall(name, { ...given } as Json);
    batch.push({ id, name, arguments: call.args ?? {} });
    sentWith.set(Object(call.args), { id, batch });
    return parse_error ? { ...call, parseError: parse_error } : call;
  });
}

/** The whole conversation as ThinkingBox writes it, with the calls that were made over MCP too. */
export function messagesOf({ task, conversation }: ServedEpisode): Record<string, unknown>[] {
  const message = (T: string, fields: object) => ({ T, ...fields, metadata: {} });
  const messages = conversation.instructions.map((content) => message("Text", { role: "system", content }));
  let shown: readonly Sent[] | undefined;
  for (const entry of conversation.entries) {
    if (entry.kind !== "call") {
      messages.push(message("Text", { role: entry.kind === "user" ? "user" : "assistant", content: entry.text }));
      continue;
    }
    const { id, batch } = sentWith.get(Object(entry.args)) ?? alone(entry);
    if (batch !== shown) {
      messages.push(message("ParallelToolCall", { tool_calls: batch.map((call) => message("ToolCall", call)) }));
    }
    shown = batch;
    if (isEndingTool(task, entry.tool)) continue;
    messages.push(message("ToolResponse", { name: entry.tool, content: replyText(entry), id }));
  }
  return messages;
}

function alone({ number, tool, args }: Called) {
  const id = `call_${number}`;
  return { id, batch: [{ id, name: tool, arguments: args }] };
}
