// Past conversations, as JSON lines in OpenAI's message format.

import { z } from "zod";
import { boundedCall } from "../../actors/agent.ts";
import { EndstateError } from "../../base/errors.ts";
import { parseJsonLine, readLines } from "../../base/files/lines.ts";
import { type Json, jsonIn } from "../../base/json.ts";
import type { Recording } from "../../episode/replay.ts";
import { readAs } from "../../world/issues.ts";

export interface PastConversation {
  readonly place: string;
  readonly id?: string;
  readonly entries: Recording["entries"];
  /** What its tools answered, which shows whose names are in it. */
  readonly results: readonly Json[];
}

const message = z.looseObject({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]).nullish(),
  tool_calls: z
    .array(z.looseObject({ function: z.looseObject({ name: z.string(), arguments: z.json().optional() }) }))
    .nullish(),
});
const conversation = z.looseObject({ id: z.union([z.string(), z.number()]).nullish(), messages: z.array(message) });

const hint = 'Write one conversation on each line, like {"messages": [{"role": "user", "content": "Hello"}]}.';

/** Reads the whole file first, so that a bad line is found before any agent is paid. */
export async function readConversations(file: string): Promise<PastConversation[]> {
  const found: PastConversation[] = [];
  for await (const line of readLines(file)) {
    const place = `${file}:${line.number}`;
    const value = parseJsonLine(line, file);
    const parsed = readAs(conversation, Array.isArray(value) ? { messages: value } : value, {
      locate: () => place,
      hint,
    });
    const entries = parsed.messages.flatMap(entriesOf);
    const opening = entries.findIndex(({ kind }) => kind === "user");
    if (opening === -1)
      throw new EndstateError("bad_file", `${place}: no message of the user's has any text.`, { hint });
    const results = parsed.messages.flatMap((one) =>
      one.role === "tool" || one.role === "function" ? textOf(one) : [],
    );
    found.push({ place, id: parsed.id?.toString(), entries: entries.slice(opening), results });
  }
  if (found.length === 0) throw new EndstateError("bad_file", `${file} holds no conversation.`, { hint });
  return found;
}

const textOf = ({ content }: z.output<typeof message>) =>
  (typeof content === "string" ? content : (content ?? []).flatMap((part) => part.text ?? []).join("\n")).trim();

function entriesOf(written: z.output<typeof message>): Recording["entries"] {
  const { role, tool_calls: calls } = written;
  const text = textOf(written);
  if (role === "user") return text ? [{ kind: "user", text }] : [];
  if (role !== "assistant") return [];
  const made = (calls ?? []).map(({ function: { name, arguments: args = {} } }) => ({
    kind: "call" as const,
    ...boundedCall(name, typeof args === "string" ? ((jsonIn(args) ?? {}) as Json) : args),
  }));
  return [...(text ? [{ kind: "agent" as const, text, ...(made.length > 0 && { interim: true }) }] : []), ...made];
}
