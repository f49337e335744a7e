import { stripVTControlCharacters } from "node:util";
import { isRecord, type Json, jsonIn } from "../../base/json.ts";
import { showValue } from "../../base/words.ts";
import type { OwnStep } from "../agent.ts";
import { readSteps } from "./steps.ts";
import { type ReportedUsage, readUsage } from "./usage.ts";

/** How a turn ended, in one form for every kind of agent. It is plain JSON. */
export interface Answer {
  readonly text: string;
  readonly done?: boolean;
  readonly state?: Json;
  readonly usage?: readonly ReportedUsage[];
  readonly steps?: readonly OwnStep[];
  readonly outage?: string;
  readonly crash?: string;
}

// Ours comes first. The rest are what frameworks, and servers written before endstate, call a reply.
const TEXT_FIELDS = ["text", "reply", "finalOutput", "content", "response", "answer", "output", "message"];
const OTHER_FIELDS = ["done", "state", "usage", "steps", "outage"];

/** Reads what a function returned, or the JSON that a program sent. */
export function readAnswer(value: unknown): Answer {
  if (!isRecord(value)) return { text: textIn(value) ?? asText(value) };
  const text = textIn(value);
  const usage = readUsage(value.usage ?? value.usage_metadata, value.model);
  if (value.outage) return { text: "", usage, outage: reasonIn(value.outage) };
  if (value.error && !text) return { text: "", usage, crash: `it reported an error: ${reasonIn(value.error)}` };

  // An agent may answer in JSON of its own, which is then what it said.
  const isReply =
    text !== undefined || "text" in value || Object.keys(value).every((key) => OTHER_FIELDS.includes(key));
  const state: Json | undefined = value.state === undefined ? undefined : JSON.parse(JSON.stringify(value.state));
  return {
    text: text ?? asText(isReply ? value.text : value),
    done: value.done === true,
    state,
    usage,
    steps: readSteps(value.steps),
  };
}

/** Reads what a program printed or sent: JSON, JSON among log lines, or plain text. */
export function readPrinted(printed: string): Answer {
  const text = stripVTControlCharacters(printed).replaceAll("\r\n", "\n").trim();
  const whole = jsonIn(text);
  if (isRecord(whole) || typeof whole === "string") return readAnswer(whole);

  const indented = text.slice(text.lastIndexOf("\n{") + 1);
  for (const candidate of [indented, ...text.split("\n").reverse()]) {
    const value = candidate.startsWith("{") ? jsonIn(candidate) : undefined;
    // A log line may be JSON too, so here only the protocol's own names mark a reply.
    if (isRecord(value) && ("text" in value || "outage" in value)) return readAnswer(value);
  }
  return { text };
}

/** The words in a string, a message, a list of content parts, a list of messages or a chat completion. */
export function textIn(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) {
    const parts = value.filter((part) => isRecord(part) && (part.type === "text" || part.type === "output_text"));
    return parts.length > 0 ? parts.map(textIn).join("") : undefined;
  }
  if (!isRecord(value)) return undefined;
  for (const field of TEXT_FIELDS) {
    const text = textIn(value[field]);
    if (text !== undefined) return text;
  }
  if (Array.isArray(value.choices)) return textIn(value.choices[0]);
  return Array.isArray(value.messages) ? textIn(value.messages.at(-1)) : undefined;
}

const asText = (value: unknown) => (value === undefined || value === null ? "" : JSON.stringify(value));

const reasonIn = (value: unknown) => textIn(value) ?? showValue(value);
