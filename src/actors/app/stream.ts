// Replies that come in pieces: server-sent events, lines of JSON, and the AI SDK's two formats.
import { createParser } from "eventsource-parser";
import { isRecord, jsonIn } from "../../base/json.ts";
import { textIn } from "../custom/answer.ts";

type Fields = Readonly<Record<string, unknown>>;

/** The parts of the AI SDK's older stream, by the code that starts each line, as the newer one would send them. */
const DATA_PARTS: Readonly<Record<string, (value: unknown) => object>> = {
  0: (delta) => ({ type: "text-delta", delta }),
  3: (errorText) => ({ type: "error", errorText }),
  9: (call) => ({ ...Object(call), type: "tool-input-available" }),
  a: (result) => ({ ...Object(result), type: "tool-output-available" }),
  e: () => ({ type: "finish-step" }),
  d: (finish) => ({ ...Object(finish), type: "finish" }),
};
const DATA_LINE = /^([0-9a-k]):(["[{].*)$/;
const NOT_FOR_THE_CUSTOMER = /tool|function|reason|think|status|progress|ping|heartbeat|source|meta|usage|log|^data-/i;
const WHOLE_REPLY = /(^|[._-])(done|final|complete|completed|finish|end|result)$/i;

/** A stream's events in order, each as JSON if it is that. Gives nothing for a body that is no stream. */
export function eventsIn(body: string, contentType: string): unknown[] | undefined {
  if (/event-stream/.test(contentType) || /^(event|data): /.test(body)) return serverSentEvents(body);
  const lines = body.split(/\r?\n/).filter((line) => line.trim());
  if (lines.length > 0 && lines.every((line) => DATA_LINE.test(line))) {
    return lines.flatMap((line) => DATA_PARTS[line.charAt(0)]?.(jsonIn(line.slice(2))) ?? []);
  }
  if (lines.length < 2 && !/ndjson|jsonl/.test(contentType)) return undefined;
  const values = lines.map(jsonIn);
  return values.every(isRecord) ? values : undefined;
}

function serverSentEvents(body: string): unknown[] {
  const events: unknown[] = [];
  const parser = createParser({
    onEvent({ event, data }) {
      if (data === "[DONE]") return;
      const parsed = jsonIn(data);
      // A piece of plain text may happen to be a number.
      const value = isRecord(parsed) || typeof parsed === "string" ? parsed : data;
      events.push(event ? { event, ...(isRecord(value) ? value : { data: value }) } : value);
    },
  });
  parser.feed(`${body}\n\n`);
  return events;
}

/** Puts the events together as one reply. Gives nothing if none of them holds words or an error. */
export function replyIn(events: readonly unknown[]): Fields | undefined {
  const pieces: string[] = [];
  const steps = new Map<unknown, Fields>();
  let whole: string | undefined;
  let rest: Fields = {};
  for (const event of events) {
    if (typeof event === "string") pieces.push(event);
    if (!isRecord(event)) continue;
    const kind = String(event.type ?? event.event ?? "");
    if (kind === "error" || (event.error && !NOT_FOR_THE_CUSTOMER.test(kind))) {
      return { error: event.errorText ?? event.error ?? event.message ?? event.data ?? event };
    }
    const { toolCallId, toolName, usage = rest.usage, steps: reported = rest.steps, model = rest.model } = event;
    rest = { usage: usage ?? rest.usage, steps: reported, model };
    if (kind === "tool-input-available") steps.set(toolCallId, { tool: toolName, args: event.input ?? event.args });
    if (kind.startsWith("tool-output-") && steps.has(toolCallId)) {
      steps.set(toolCallId, { ...steps.get(toolCallId), result: event.output ?? event.result ?? event.errorText });
    }
    if (kind === "finish-step" && pieces.length > 0) pieces.push("\n");
    const text = NOT_FOR_THE_CUSTOMER.test(kind) ? undefined : wordsIn(event);
    if (text === undefined) continue;
    if (WHOLE_REPLY.test(kind) || event.done === true) whole = text;
    else pieces.push(text);
  }
  const joined = withoutRepeats(pieces).trim();
  if (pieces.length === 0 && whole === undefined && steps.size === 0) return undefined;
  // A last event may repeat the whole reply, or only say something such as "ok".
  const text = whole !== undefined && whole.length >= joined.length ? whole : joined;
  return { ...rest, text, steps: rest.steps ?? [...steps.values()] };
}

function wordsIn(event: Fields): string | undefined {
  const [choice] = Array.isArray(event.choices) ? event.choices : [];
  const candidates = [choice?.delta, event.delta, event.token, event.chunk, event, event.data];
  return candidates.map(textIn).find((text) => text !== undefined);
}

/** Some streams send all the text so far each time. */
function withoutRepeats(pieces: readonly string[]): string {
  const grows = pieces.every((piece, at) => piece.startsWith(pieces[at - 1] ?? ""));
  return grows && pieces[0] !== pieces.at(-1) ? (pieces.at(-1) ?? "") : pieces.join("");
}
