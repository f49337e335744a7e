import { createParser } from "eventsource-parser";
import { z } from "zod";
import { jsonIn } from "../base/json.ts";
import { HttpFailure } from "./http.ts";

/** A stream may open with comments that keep it alive, and with fields other than `data`. */
const EVENT_STREAM = /^\s*((event|id|retry)?:.*[\r\n]+)*data: ?[{["\d]/;

const text = z.string().nullish();
const callPiece = z.object({
  index: z.number().nullish(),
  id: z.unknown().optional(),
  extra_content: z.unknown().optional(),
  function: z.object({ name: text, arguments: z.unknown().optional() }).nullish(),
});
const parts = z
  .array(z.object({ type: text, text }))
  .transform((all) => all.map((part) => (part.type === "text" && part.text) || "").join(""));
const delta = z.object({
  content: text.or(parts),
  refusal: text.catch(undefined),
  reasoning_content: text.catch(undefined),
  tool_calls: z.array(callPiece).nullish(),
});
const chunk = z.object({
  model: text,
  usage: z.unknown().optional(),
  choices: z.array(z.object({ delta: delta.nullish(), finish_reason: text })).default([]),
});
const errorEvent = z.object({ error: z.union([z.string(), z.looseObject({})]) });

export const isEventStream = (body: string) => EVENT_STREAM.test(body);

/** Puts a streamed chat completion together, as JSON. Gives nothing for a stream in any other format. */
export function wholeCompletion(body: string): string | undefined {
  const events: string[] = [];
  createParser({ onEvent: ({ data }) => events.push(data) }).feed(`${body}\n\n`);
  const values = events.map(jsonIn);
  // The status was sent before the server knew that it would fail.
  const failure = values.find((value) => errorEvent.safeParse(value).success);
  if (failure) throw new HttpFailure(JSON.stringify(failure), 500);

  const chunks = values.flatMap((value) => chunk.safeParse(value).data ?? []);
  const choices = chunks.flatMap(({ choices }) => choices.slice(0, 1));
  const deltas = choices.flatMap(({ delta }) => delta ?? []);
  if (deltas.length === 0) return undefined;
  if (!events.includes("[DONE]") && !choices.some(({ finish_reason }) => finish_reason)) {
    throw new HttpFailure("the stream ended with neither a finish_reason nor [DONE]");
  }
  const content = deltas.map(({ content, refusal }) => content || refusal || "").join("");
  const reasoning_content = deltas.map((delta) => delta.reasoning_content ?? "").join("") || undefined;
  const tool_calls = wholeCalls(deltas.flatMap(({ tool_calls }) => tool_calls ?? []));
  const finish_reason = choices.findLast((choice) => choice.finish_reason)?.finish_reason;
  return JSON.stringify({
    model: chunks.find(({ model }) => model)?.model,
    usage: chunks.findLast(({ usage }) => usage)?.usage,
    choices: [{ message: { role: "assistant", content, reasoning_content, tool_calls }, finish_reason }],
  });
}

/** Some servers give every call the same index, or none, so a new id starts a new call too. */
function wholeCalls(pieces: readonly z.output<typeof callPiece>[]): object[] {
  const calls: { index: unknown; id: unknown; name: string; args: string; extra?: unknown }[] = [];
  for (const { index, id, function: part, extra_content } of pieces) {
    let call = calls.findLast((one) => one.index === index && (!id || one.id === id));
    if (!call) {
      call = { index, id, name: "", args: "" };
      calls.push(call);
    }
    call.extra ??= extra_content;
    call.name ||= part?.name ?? "";
    const piece = part?.arguments ?? "";
    call.args += typeof piece === "string" ? piece : JSON.stringify(piece);
  }
  return calls.map(({ id, name, args, extra }) => ({
    id,
    type: "function",
    function: { name, arguments: args },
    extra_content: extra,
  }));
}
