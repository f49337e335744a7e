// Serialising and encoding requests would be a third of a run's CPU, and most of each request is the same in every call.
import { cached } from "../base/maps.ts";
import type { Access } from "./provider.ts";

interface ChatTool {
  readonly function: { readonly name: string; readonly description?: string; readonly parameters: object };
}

interface ChatRequest {
  readonly messages?: readonly { readonly role: string; readonly content: unknown }[];
  readonly tools?: readonly ChatTool[];
}

const COMMA = Buffer.from(",");
const MOST_PROMPTS = 2000;

const bytesOf = (value: unknown) => Buffer.from(JSON.stringify(value));
const listOf = (name: string, items: readonly Buffer[]) => [
  Buffer.from(`,"${name}":[`),
  ...items.flatMap((item, at) => (at > 0 ? [COMMA, item] : [item])),
  Buffer.from("]"),
];

/** Options for the library's chat client. It would serialise each body twice, so it is given only the body's number. */
export function serialisingOnce(send: Access["fetch"]) {
  const bodies = new Map<string, Buffer<ArrayBuffer>>();
  const prompts = new Map<string, Buffer>();
  const bySchema = new WeakMap<object, ChatTool["function"] & { readonly bytes: Buffer }>();
  let count = 0;

  function toolBytes(tool: ChatTool): Buffer {
    const { name, description, parameters } = tool.function;
    const known = bySchema.get(parameters);
    if (known?.name === name && known.description === description) return known.bytes;
    const bytes = bytesOf(tool);
    bySchema.set(parameters, { ...tool.function, bytes });
    return bytes;
  }

  function bodyOf({ messages = [], tools, ...settings }: ChatRequest): Buffer<ArrayBuffer> {
    if (prompts.size > MOST_PROMPTS) prompts.clear();
    const said = messages.map((message) =>
      message.role === "system" && typeof message.content === "string" && Object.keys(message).length === 2
        ? cached(prompts, message.content, () => bytesOf(message))
        : bytesOf(message),
    );
    return Buffer.concat([
      bytesOf(settings).subarray(0, -1),
      ...listOf("messages", said),
      ...(tools ? listOf("tools", tools.map(toolBytes)) : []),
      Buffer.from("}"),
    ]);
  }

  const fetch: Access["fetch"] = (url, init) => {
    const body = bodies.get(String(init?.body));
    bodies.delete(String(init?.body));
    return send(url, { ...init, body });
  };
  const transformRequestBody = (request: ChatRequest) => {
    const handle = { number: ++count };
    bodies.set(JSON.stringify(handle), bodyOf(request));
    return handle;
  };
  return { fetch, transformRequestBody };
}
