import { randomUUID } from "node:crypto";
import { isRecord, jsonIn } from "../base/json.ts";
import { HttpFailure } from "./http.ts";
import { isEventStream, wholeCompletion } from "./stream.ts";
import { reasoningLeftOut } from "./usage.ts";

type Fields = Readonly<Record<string, unknown>>;

export type Completion = NonNullable<ReturnType<typeof readCompletion>>;

/** `readCompletion`, as text. Anything else comes back unchanged. */
export function standardCompletion(sent: string): string {
  const completion = readCompletion(sent);
  return completion ? JSON.stringify(completion) : sent;
}

/**
 * A chat completion as OpenAI spells it, from whatever a compatible server sent. Fields that we do not know are kept,
 * since a server may want them back.
 */
export function readCompletion(sent: string) {
  const body = jsonIn(isEventStream(sent) ? (wholeCompletion(sent) ?? "") : sent);
  const choice: unknown = isRecord(body) && Array.isArray(body.choices) ? body.choices[0] : undefined;
  if (!isRecord(body) || !isRecord(choice)) return undefined;
  // A gateway has sent its status before its provider fails.
  if (choice.error) throw new HttpFailure(JSON.stringify({ error: choice.error }), 200);
  const given = choice.message ?? choice.delta;
  if (!isRecord(given)) return undefined;

  const { function_call, tool_calls, reasoning, reasoning_content, ...rest } = given;
  const listed = [tool_calls ?? []].flat();
  const ids = new Set<unknown>();
  const calls = (listed.length > 0 ? listed : [function_call]).filter(isRecord).map((call) => standardCall(call, ids));
  const finish_reason = standardFinish(choice.finish_reason);
  const isWhole = finish_reason && (given.content || calls.length > 0);
  if (body.error && !isWhole) throw new HttpFailure(JSON.stringify({ error: body.error }), 200);
  const message: Fields & { tool_calls?: typeof calls } = {
    ...rest,
    role: "assistant",
    reasoning: textOrNothing(reasoning),
    reasoning_content: textOrNothing(reasoning_content),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
  return {
    model: textOrNothing(body.model),
    system_fingerprint: body.system_fingerprint,
    choices: [{ index: 0, message, finish_reason }],
    usage: isRecord(body.usage) ? standardUsage(body.usage, body.model) : undefined,
  } as const;
}

/** Nine letters and digits, which is all that Mistral's templates take. */
export const newCallId = () => randomUUID().replace("-", "").slice(0, 9);

function standardCall(call: Fields, ids: Set<unknown>) {
  const { name, arguments: args, parameters } = isRecord(call.function) ? call.function : call;
  const id = typeof call.id === "string" && call.id && !ids.has(call.id) ? call.id : newCallId();
  ids.add(id);
  // A parser for gpt-oss may leave the namespace and the channel on the name.
  const plain = String(name ?? "").replace(/^functions\.|<\|channel\|>.*/gs, "");
  const attached = isRecord(call.function) ? call : {};
  return { ...attached, id, type: "function", function: { name: plain, arguments: argumentsText(args ?? parameters) } };
}

/** Servers send an object, text that was encoded twice, or, for no arguments, nothing, null or "". */
function argumentsText(args: unknown): string {
  if (typeof args !== "string") return JSON.stringify(args ?? {});
  if (["", "null"].includes(args.trim())) return "{}";
  const inner = args.startsWith('"') ? jsonIn(args) : undefined;
  return typeof inner === "string" && isRecord(jsonIn(inner)) ? inner : args;
}

/** A gateway may pass on its provider's own word. Gemini puts its own after OpenAI's, as in "content_filter: SAFETY". */
function standardFinish(reason: unknown): string | undefined {
  const word = textOrNothing(reason)
    ?.toLowerCase()
    .replace(/^function_call_filter: *|:.*/gs, "");
  return word === "max_tokens" ? "length" : word === "tool_use" ? "tool_calls" : word;
}

function standardUsage(usage: Fields, model: unknown): Fields {
  const { prompt_tokens = usage.input_tokens, completion_tokens: counted = usage.output_tokens } = usage;
  const reasoning = reasoningLeftOut(usage, model);
  const completion_tokens = reasoning > 0 ? Number(counted ?? 0) + reasoning : counted;
  // DeepSeek's name for them.
  const cached = usage.prompt_cache_hit_tokens;
  const details = cached === undefined ? {} : { prompt_tokens_details: { cached_tokens: cached } };
  return { ...details, ...usage, prompt_tokens, completion_tokens };
}

const textOrNothing = (value: unknown) => (typeof value === "string" ? value : undefined);
