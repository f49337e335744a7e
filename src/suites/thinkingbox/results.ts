import { z } from "zod";
import type { Locate } from "../../base/files/document.ts";
import { isRecord, type Json } from "../../base/json.ts";
import type { RecordedCall } from "../../episode/replay.ts";
import type { Ending, Said } from "../../task/transcript.ts";
import { readAs } from "../../world/issues.ts";
import { type RecordedTrial, resultIn } from "../results/recorded.ts";
import { reportInjection } from "./conventions.ts";

const metadata = z
  .object({
    tag: z.string().nullish(),
    is_dummy: z.boolean().nullish(),
    is_end_turn_tool: z.boolean().nullish(),
    error: z.string().nullish(),
  })
  .nullish();

const toolCall = z.object({ name: z.string(), arguments: z.custom<Json>(), id: z.string().nullish(), metadata });

const message = z.discriminatedUnion("T", [
  z.object({ T: z.literal("Text"), role: z.enum(["system", "user", "assistant"]), content: z.string(), metadata }),
  z.object({ T: z.literal("ParallelToolCall"), tool_calls: z.array(toolCall), metadata }),
  toolCall.extend({ T: z.literal("ToolCall") }),
  z.object({ T: z.literal("ToolResponse"), content: z.string(), id: z.string().nullish() }),
]);

const count = z.number().min(0).nullish();

const ENDINGS = {
  done: "agent_done",
  end_turn_tool: "ending_tool",
  agent_limit: "step_limit",
  user_limit: "turn_limit",
  user_done: "user_done",
  no_user_llm: "user_done",
  skipped: "agent_done",
  agent_error: "crashed",
} as const satisfies Record<string, Ending>;

const resultLine = z.object({
  uid: z.string(),
  messages: z.array(message),
  test_result: z.object({ result: z.boolean(), is_system_error: z.boolean().nullish() }).nullish(),
  is_system_error: z.boolean().nullish(),
  finish_reason: z.enum(Object.keys(ENDINGS) as (keyof typeof ENDINGS)[]).nullish(),
  usage: z
    .array(
      z.object({
        input_tokens: count,
        input_tokens_details: z.object({ cached_tokens: count }).nullish(),
        output_tokens: count,
        output_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
      }),
    )
    .nullish(),
  metadata: z
    .object({
      repetition: count,
      execution_time: count,
      error: z
        .union([z.string(), z.object({ message: z.string().nullish() }).transform((error) => error.message)])
        .nullish(),
    })
    .nullish(),
});

/** Reads one line of the results of `tb infer`. */
export function readTrial(value: unknown, locate: Locate): RecordedTrial | undefined {
  if (!isRecord(value) || !("uid" in value)) return undefined;
  const hint = "Import the file as `tb infer` wrote it, or delete this line.";
  const line = readAs(resultLine, value, { locate, what: "a ThinkingBox result", hint });
  const { test_result: graded, is_system_error: broke, metadata } = line;
  return {
    task: line.uid,
    repetition: metadata?.repetition ?? Number.MAX_SAFE_INTEGER,
    entries: entriesOf(line.messages),
    // After a system error `finish_reason` still reads "done".
    ending: broke ? "error" : ENDINGS[line.finish_reason ?? "done"],
    ...(broke && { reason: `ThinkingBox recorded a system error: ${metadata?.error || "no message"}` }),
    status: broke || !graded || graded.is_system_error ? "error" : graded.result ? "pass" : "fail",
    usage: (line.usage ?? []).map((usage) => {
      const cacheRead = usage.input_tokens_details?.cached_tokens ?? 0;
      const reasoning = usage.output_tokens_details?.reasoning_tokens;
      const input = Math.max(0, (usage.input_tokens ?? 0) - cacheRead);
      const output = usage.output_tokens ?? 0;
      return { role: "agent", input, cacheRead, cacheWrite: 0, output, ...(reasoning ? { reasoning } : {}) };
    }),
    ms: Math.round((metadata?.execution_time ?? 0) * 1000),
  };
}

function entriesOf(messages: readonly z.output<typeof message>[]): (Said | RecordedCall)[] {
  const entries: (Said | RecordedCall)[] = [];
  let unanswered: { id?: string | null; call: RecordedCall & { seen?: Json } }[] = [];
  for (const [at, message] of messages.entries()) {
    if (message.T === "ToolResponse") {
      const asked = unanswered.find(({ id, call }) => id === message.id && call.seen === undefined);
      if (asked) asked.call.seen = resultIn(message.content);
    } else if (message.T === "Text") {
      const { role, content: text, metadata } = message;
      if (role === "system" || metadata?.tag === "think" || metadata?.is_dummy) continue;
      const interim = messages[at + 1]?.T === "ParallelToolCall";
      entries.push(role === "user" ? { kind: "user", text } : { kind: "agent", text, ...(interim && { interim }) });
    } else {
      const batch = message.T === "ToolCall" ? [message] : message.tool_calls;
      // When one call of a batch ends the turn, none of them is run.
      const ender = batch.find(({ name, metadata }) => metadata?.is_end_turn_tool || name === reportInjection.name);
      unanswered = (ender ? [ender] : batch).map(({ id, name, arguments: args = {}, metadata }, position) => {
        // Unreadable arguments are stored as {}, which a later replay must not take for a call that ran.
        const sent = metadata?.error ? { args: "", parseError: metadata.error } : { args };
        return { id, call: { kind: "call", tool: name, batched: position > 0, ...sent } };
      });
      for (const { call } of unanswered) entries.push(call);
    }
  }
  return entries;
}
