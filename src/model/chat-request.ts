// Most of a request was also in the one before, so each part is encoded once.
import type { LanguageModelV3CallOptions as CallOptions, SharedV3ProviderOptions } from "@ai-sdk/provider";
import { cached } from "../base/maps.ts";
import type { ModelMessage } from "./model.ts";

type Tools = NonNullable<CallOptions["tools"]>;

const MOST_INSTRUCTIONS = 2000;
const END = Buffer.from("]}");

const encoded = new WeakMap<ModelMessage | Tools, Buffer>();
/** By their text, since trials share that and not the message. */
const instructions = new Map<string, Buffer>();

/** The body of a request for a chat completion. */
export function chatRequest(model: string, options: CallOptions): Buffer<ArrayBuffer> {
  const { prompt, tools, maxOutputTokens, temperature } = options;
  const settings = JSON.stringify({ model, max_tokens: maxOutputTokens, temperature, ...attachedTo(options) });
  const parts: Buffer[] = [Buffer.from(`${settings.slice(0, -1)},"messages":[`)];
  for (const message of prompt) {
    const bytes = messageBytes(message);
    parts.push(parts.length === 1 ? bytes.subarray(1) : bytes);
  }
  if (tools) parts.push(cached(encoded, tools, () => toolBytes(tools)));
  parts.push(END);
  return Buffer.concat(parts);
}

/** With a comma in front. */
function messageBytes(message: ModelMessage): Buffer {
  const encode = () => Buffer.from(`,${JSON.stringify(chatMessages(message)).slice(1, -1)}`);
  if (message.role !== "system") return cached(encoded, message, encode);
  if (instructions.size > MOST_INSTRUCTIONS) instructions.clear();
  return cached(instructions, message.content, encode);
}

function toolBytes(tools: Tools): Buffer {
  const listed = tools
    .filter((tool) => tool.type === "function")
    .map(({ type, name, description, inputSchema: parameters, strict }) => ({
      type,
      function: { name, description, parameters, strict },
    }));
  return Buffer.from(`],"tools":${JSON.stringify(listed).slice(0, -1)}`);
}

function chatMessages(message: ModelMessage): object[] {
  if (message.role === "system") return [{ role: "system", content: message.content }];
  let text = "";
  const calls: object[] = [];
  const results: object[] = [];
  for (const part of message.content) {
    if (part.type === "text") text += part.text;
    if (part.type === "tool-call") {
      const call = { name: part.toolName, arguments: JSON.stringify(part.input) };
      calls.push({ id: part.toolCallId, type: "function", function: call, ...attachedTo(part) });
    }
    if (part.type === "tool-result" && part.output.type === "text")
      results.push({ role: "tool", tool_call_id: part.toolCallId, content: part.output.value });
  }
  const { role } = message;
  if (role === "tool") return results;
  const said = calls.length > 0 ? { content: text || null, tool_calls: calls } : { content: text };
  return [{ role, ...said, ...attachedTo(message) }];
}

/** Fields that go to the server as they are. */
const attachedTo = ({ providerOptions }: { providerOptions?: SharedV3ProviderOptions }) => providerOptions?.compatible;
