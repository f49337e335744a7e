// Chat completions, for any server that speaks them. The AI SDK's client for these took a third of a run's CPU, and
// dropped the fields that some servers want back.
import {
  APICallError,
  type LanguageModelV3GenerateResult as Generated,
  type JSONObject,
  type LanguageModelV3Content,
} from "@ai-sdk/provider";
import { z } from "zod";
import { isRecord } from "../base/json.ts";
import { VERSION } from "../base/version.ts";
import { parseOften } from "../world/parse.ts";
import { chatRequest } from "./chat-request.ts";
import { type Completion, readCompletion } from "./completion.ts";
import type { Access, Client } from "./provider.ts";

const FINISH_REASONS = new Map<unknown, Generated["finishReason"]["unified"]>([
  ["stop", "stop"],
  ["length", "length"],
  ["content_filter", "content-filter"],
  ["function_call", "tool-calls"],
  ["tool_calls", "tool-calls"],
]);

const tokens = z.number().nullish();
/** What `readCompletion` passes on unchecked. */
const unchecked = z.object({
  content: z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]).nullish(),
  usage: z
    .object({
      prompt_tokens: tokens,
      completion_tokens: tokens,
      prompt_tokens_details: z.object({ cached_tokens: tokens, cache_write_tokens: tokens }).nullish(),
      completion_tokens_details: z.object({ reasoning_tokens: tokens }).nullish(),
    })
    .optional(),
});

export function chatApi(model: string, { baseURL, apiKey, post }: Access): Client["api"] {
  const url = `${baseURL}/chat/completions`;
  const headers = {
    "content-type": "application/json",
    "user-agent": `endstate/${VERSION}`,
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  };
  return {
    async doGenerate(options) {
      const text = await post(url, { body: chatRequest(model, options), headers, signal: options.abortSignal });
      const completion = readCompletion(text);
      const generated = completion && generatedFrom(completion);
      if (generated) return generated;
      throw new APICallError({ message: "unreadable answer", url, requestBodyValues: {}, responseBody: text });
    },
  };
}

function generatedFrom(completion: Completion): Generated | undefined {
  const [{ message, finish_reason: raw }] = completion.choices;
  const { data } = parseOften(unchecked, { content: message.content, usage: completion.usage });
  if (!data) return undefined;
  const { content: said, usage } = data;
  const content: LanguageModelV3Content[] = [];
  const add = (type: "text" | "reasoning", text: unknown) => {
    if (typeof text === "string" && text) content.push({ type, text });
  };
  add("reasoning", message.reasoning_content ?? message.reasoning);
  add("text", said);
  for (const part of Array.isArray(said) ? said : []) {
    if (part.type === "text" || part.type === "output_text") add("text", part.text);
    // Mistral's reasoning is itself a list of parts.
    if (part.type === "thinking") add("reasoning", [part.thinking].flat().map(textIn).join(""));
  }
  add("text", message.refusal);
  for (const { id, function: call } of message.tool_calls ?? [])
    content.push({ type: "tool-call", toolCallId: id, toolName: call.name, input: call.arguments });

  const total = usage?.prompt_tokens ?? undefined;
  const cacheRead = usage?.prompt_tokens_details?.cached_tokens ?? 0;
  const cacheWrite = usage?.prompt_tokens_details?.cache_write_tokens ?? 0;
  const reasoning = usage?.completion_tokens_details?.reasoning_tokens ?? 0;
  return {
    content,
    finishReason: { unified: FINISH_REASONS.get(raw) ?? "other", raw },
    usage: {
      inputTokens: { total, cacheRead, cacheWrite, noCache: undefined },
      outputTokens: { total: usage?.completion_tokens ?? 0, reasoning, text: undefined },
      raw: completion.usage as JSONObject | undefined,
    },
    providerMetadata: { compatible: {} },
    response: { body: completion },
    warnings: [],
  };
}

const textIn = (part: unknown) => (isRecord(part) && typeof part.text === "string" ? part.text : "");
