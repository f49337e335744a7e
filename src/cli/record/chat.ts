import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { scriptedUser } from "../../actors/scripted-user.ts";
import { decodeStream } from "../../base/files/text.ts";
import { scopeOffTheClock } from "../../episode/clock.ts";
import { messagesIn } from "../../episode/conversation.ts";
import { BASELINE } from "../../episode/records.ts";
import type { Customer, Task } from "../../task/task.ts";
import type { Transcript } from "../../task/transcript.ts";

/** Where the customer's messages come from. */
export interface Messages {
  /** Nothing when there are no more. */
  next(): Promise<string | undefined>;
  /** They are on the screen already. */
  readonly typed?: boolean;
  close?(): void;
}

export function listedMessages(texts: readonly string[]): Messages {
  const left = [...texts];
  return { next: async () => left.shift() };
}

/** A line of standard input for each message. */
export function chatMessages(signal: AbortSignal): Messages {
  const typed = process.stdin.isTTY === true;
  const input = typed ? process.stdin : Readable.from(decodeStream(process.stdin));
  const reader = createInterface({ input, output: typed ? process.stdout : undefined, prompt: "Customer  ", signal });
  let open = true;
  reader.on("close", () => {
    open = false;
  });
  reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  const lines = reader[Symbol.asyncIterator]();
  return {
    typed,
    close: () => reader.close(),
    async next() {
      for (;;) {
        if (typed && open) reader.prompt();
        const { done, value } = await lines.next();
        const text = done ? "/done" : value.trim();
        if (text === "/done" || (typed && text === "")) return undefined;
        if (text) return text;
      }
    },
  };
}

/**
 * The customer of a recorded conversation. A simulated one answers questions first, and may agree where this one
 * declined, so it is held to the recorded words if it would have said anything else.
 */
export async function customerOf(task: Task, { entries, ending }: Transcript): Promise<Customer> {
  const messages = messagesIn(entries);
  const [says, ...followUps] = messages.flatMap(({ role, content }) => (role === "user" ? content : []));
  const user = { says, knows: task.user.knows, followUps };
  const reply = scriptedUser().seat({ task: { ...task, user }, condition: BASELINE, trial: 1, seed: 1 });
  const scope = scopeOffTheClock(new AbortController().signal, () => {});
  for (let at = 1; at <= messages.length; at++) {
    const next = messages[at];
    const isItsTurn = next ? next.role === "user" : ending === "user_done";
    if (isItsTurn && (await reply(messages.slice(0, at), scope)).text !== next?.content)
      return { ...user, verbatim: true };
  }
  return user;
}
