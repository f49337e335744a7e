// Reads the model calls of someone else's code from the wire: OpenAI's chat and responses, Anthropic's and Gemini's.

import { createParser } from "eventsource-parser";
import { isRecord, isTooDeep, type Json, jsonIn } from "../base/json.ts";
import { valueAt } from "../world/issues.ts";
import { wholeCompletion } from "./stream.ts";

type Fields = Readonly<Record<string, unknown>>;

/** A tool call that a model asked for. */
export interface ObservedStep {
  /** Gemini may give none, and is then answered by the tool's name. */
  readonly id: string;
  readonly tool: string;
  readonly args: Json;
}

export interface ObservedRequest {
  readonly model: string | undefined;
  readonly maxTokens: number | undefined;
  /** The results of tool calls, with their ids, oldest first. */
  readonly results: readonly (readonly [id: string, result: Json])[];
}

const at = (value: unknown, path: string) => valueAt(value, path.split("."));
const listAt = (value: unknown, path: string): Fields[] => [at(value, path)].flat().filter(isRecord);
const textAt = (value: unknown, path: string) => [at(value, path)].find((text) => typeof text === "string");

export function readModelRequest({ pathname }: URL, text: string): ObservedRequest {
  const body = jsonIn(text);
  const messages = ["messages", "input", "contents"].flatMap((path) => listAt(body, path));
  const parts = messages.flatMap((message) => [message, ...listAt(message, "content"), ...listAt(message, "parts")]);
  const results = parts.flatMap((part): [string, Json][] => {
    const ids = ["tool_call_id", "tool_use_id", "functionResponse.id", "functionResponse.name"];
    if (part.type === "function_call_output") ids.push("call_id");
    const id = ids.map((path) => textAt(part, path)).find(Boolean);
    const result = part.content ?? part.output ?? at(part, "functionResponse.response");
    const texts = Array.isArray(result) && result.map((item) => textAt(item, "text") ?? "").join("");
    return id === undefined ? [] : [[id, asJson(texts || result)]];
  });
  const limits = ["max_completion_tokens", "max_output_tokens", "max_tokens", "generationConfig.maxOutputTokens"];
  return {
    model: textAt(body, "model") ?? /\/models\/([^/:]+):/.exec(pathname)?.[1],
    maxTokens: limits.map((path) => at(body, path)).find((limit) => typeof limit === "number"),
    results,
  };
}

/** Reads an answer, whole or streamed. Its usage is in the provider's own form, but for Gemini's. */
export function readModelAnswer(text: string): { model?: string; usage: Fields; steps: ObservedStep[] } {
  const events = eventsIn(text);
  // A stream of Anthropic's or of the responses API has the whole thing inside an event.
  const wholes = events.flatMap((event) => [event, ...listAt(event, "message"), ...listAt(event, "response")]);
  const figures = wholes.flatMap((whole) => [
    ...listAt(whole, "usage"),
    ...listAt(whole, "usageMetadata").map(fromGemini),
  ]);
  const usage = Object.fromEntries(figures.flatMap(Object.entries).filter(([, figure]) => figure !== null));
  const model = wholes.map((whole) => textAt(whole, "model") ?? textAt(whole, "modelVersion")).find(Boolean);

  const calls = new Map<unknown, { id: string; tool: string; args: unknown; pieces: string }>();
  const add = (place: unknown, id: unknown, tool: unknown, args?: unknown) => {
    if (typeof tool === "string" && tool) calls.set(place, { id: String(id ?? tool), tool, args, pieces: "" });
  };
  const append = (place: unknown, piece = "") => {
    const call = calls.get(place);
    if (call) call.pieces += piece;
  };
  for (const whole of wholes) {
    for (const call of listAt(whole, "choices.0.message.tool_calls"))
      add(call, call.id, at(call, "function.name"), at(call, "function.arguments"));
    for (const item of [...listAt(whole, "output"), ...listAt(whole, "item")])
      if (item.type === "function_call") add(item.call_id, item.call_id, item.name, item.arguments);
    for (const block of [...listAt(whole, "content"), ...listAt(whole, "content_block")])
      if (block.type === "tool_use") add(whole.index ?? block, block.id, block.name, block.input);
    append(whole.index, textAt(whole, "delta.partial_json"));
    for (const call of listAt(whole, "candidates.0.content.parts").flatMap((part) => listAt(part, "functionCall")))
      add(call, call.id, call.name, call.args);
  }
  const steps = [...calls.values()].map(({ id, tool, args, pieces }) => ({
    id,
    tool,
    args: asJson(pieces || args || {}),
  }));
  return { model, usage, steps };
}

function eventsIn(text: string): Fields[] {
  const whole = jsonIn(text) ?? completionIn(text);
  const events = [whole].flat();
  if (whole === undefined) createParser({ onEvent: ({ data }) => events.push(jsonIn(data)) }).feed(`${text}\n\n`);
  return events.filter(isRecord);
}

function completionIn(stream: string): unknown {
  try {
    return jsonIn(wholeCompletion(stream) ?? "");
  } catch {
    // A stream that broke off may still have its usage.
    return undefined;
  }
}

function fromGemini(usage: Fields): Fields {
  const count = (name: string) => Number(usage[`${name}TokenCount`] ?? 0);
  return {
    input: count("prompt") + count("toolUsePrompt"),
    cachedInputTokens: count("cachedContent"),
    output: count("candidates") + count("thoughts"),
  };
}

/** Arguments and results are often JSON inside text. */
function asJson(value: unknown): Json {
  const inner = typeof value === "string" && /^\s*[[{]/.test(value) ? (jsonIn(value) ?? value) : value;
  return isTooDeep(inner) ? null : ((inner ?? null) as Json);
}

/** The name by which a price is found, for a model that was called at this address. */
export function observedModelName({ pathname }: URL, model: string): string {
  if (/\/v1\/messages\/?$/.test(pathname) && model.startsWith("claude")) return `anthropic:${model}`;
  if (/generateContent$/i.test(pathname)) return `google:${model}`;
  return `${/^(gpt-\d|o\d|chatgpt|text-embedding-[3a])/.test(model) ? "openai" : "compatible"}:${model}`;
}
