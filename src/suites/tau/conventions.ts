// The rules that τ-bench and τ²-bench share.
import { digest } from "../../state/digest.ts";
import type { Row } from "../../state/rows.ts";
import type { CustomerPrompt } from "../../task/published.ts";
import type { Grading, Script } from "../../task/task.ts";
import type { Call } from "../../world/call.ts";
import type { World } from "../../world/world.ts";

// The tables run to megabytes, and a trial shares all but a few rows with every other, so each row is hashed once.
// Rows are only ever appended under fixed ids in a fixed order, so equal tables list them in the same order.
const digestOfRow = onceIfFrozen((row: Row) => digest(row));
const digestOfTable = onceIfFrozen((rows: readonly Row[]) => digest(rows.map(digestOfRow).join()));

/** The tables must equal those that the solution leaves, and the conversation must end by itself. */
export function gradingOf({ tables }: World): Grading {
  return {
    hash: async (rows) =>
      digest(await Promise.all(Object.keys(tables).map(async (name) => digestOfTable(await rows.find(name))))),
    advice: ["rules", "claims", "reply", "solution"],
    judgeSees: "conversation",
  };
}

/** A sentence for each of `required` that is in none of the agent's `messages`, whose case and commas do not count. */
export function neverTold(required: readonly string[], messages: readonly string[]): string[] {
  const plain = messages.map((text) => text.toLowerCase().replaceAll(",", ""));
  return required
    .filter((output) => !plain.some((text) => text.includes(output.toLowerCase())))
    .map((output) => `The agent never told the customer "${output}".`);
}

/** The verdict that a recorded reward stands for. */
export const statusOf = (reward: number) => (Math.abs(reward - 1) < 1e-6 ? "pass" : "fail");

export function solutionOf(calls: readonly Call[], required: readonly string[]): Script {
  return { calls, ...(required.length > 0 && { answer: `The figures are: ${required.join("; ")}.` }) };
}

interface ChatCustomer extends Omit<CustomerPrompt, "write"> {
  /** What the agent is taken to have said first. */
  readonly greeting: string;
  instructionsFor(brief: string): string;
}

/** A customer whose model holds the conversation as a chat of its own, with the roles swapped. */
export function chatCustomer({ greeting, instructionsFor, templates, stopMarkers }: ChatCustomer): CustomerPrompt {
  return {
    templates: [...templates, greeting],
    stopMarkers,
    write(brief, conversation) {
      const messages: { role: "user" | "assistant"; content: string }[] = [{ role: "user", content: greeting }];
      for (const message of conversation) {
        const role = message.role === "user" ? "assistant" : "user";
        // The customer sees only the last of the agent's messages in a turn: the others came with tool calls.
        if (messages.at(-1)?.role === role && role === "user") messages.pop();
        if (messages.at(-1)?.role === role) messages.push({ role: "user", content: "" });
        messages.push({ role, content: message.content });
      }
      if (messages.at(-1)?.role === "assistant") messages.push({ role: "user", content: "" });
      return { instructions: instructionsFor(brief), messages };
    },
  };
}

function onceIfFrozen<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new WeakMap<Key, Value>();
  return (key) => {
    const cached = cache.get(key);
    if (cached !== undefined) return cached;
    const value = compute(key);
    if (Object.isFrozen(key)) cache.set(key, value);
    return value;
  };
}
