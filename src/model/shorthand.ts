import { randomUUID } from "node:crypto";
import type { LanguageModelV3FunctionTool as Tool } from "@ai-sdk/provider";

const SHORTEST_TEXT = 1000;
const MOST_TEXTS = 1000;
const NUMBER_DIGITS = 8;

/**
 * Instructions and tools are most of every request, and never change. A provider's client is given short stand-ins for
 * them, and `expand` swaps in bytes that were encoded once, so what is sent is the same at a fraction of the cost.
 */
export class Shorthand {
  // It never leaves the process, so no conversation can hold it.
  readonly #prefix = `s${randomUUID().replaceAll("-", "")}`;
  readonly #meanings = new Map<string, { readonly short: string; readonly bytes: Buffer }>();
  readonly #texts = new Map<string, string>();
  #marks = 0;

  forText(text: string): string {
    if (text.length < SHORTEST_TEXT) return text;
    const known = this.#texts.get(text);
    if (known || this.#texts.size >= MOST_TEXTS) return known ?? text;
    const mark = this.#newMark();
    this.#texts.set(text, mark);
    this.#meanings.set(mark, { short: mark, bytes: Buffer.from(JSON.stringify(text).slice(1, -1)) });
    return mark;
  }

  /** `render` gives the body that the client would send with these tools. */
  async forTools(tools: Tool[], render: (tools: Tool[]) => Promise<string>): Promise<Tool[]> {
    const [first] = tools;
    if (!first) return tools;
    const mark = this.#newMark();
    const standIn = [{ ...first, name: mark, description: "", inputSchema: { type: "object" as const } }];
    const [shortBody, fullBody] = [await render(standIn), await render(tools)];
    const [short = "", full = ""] = [shortBody, fullBody].map((body) => JSON.stringify(JSON.parse(body).tools));
    // A client may let the tools decide something else in the request. Then they go to it as they are.
    if (!short.includes(mark) || shortBody.replace(short, () => full) !== fullBody) return tools;
    this.#meanings.set(mark, { short, bytes: Buffer.from(full) });
    return standIn;
  }

  readonly expand = (body: string): Buffer[] => {
    const parts: Buffer[] = [];
    let done = 0;
    for (let at = body.indexOf(this.#prefix); at !== -1; at = body.indexOf(this.#prefix, done)) {
      const mark = body.slice(at, at + this.#prefix.length + NUMBER_DIGITS);
      const meaning = this.#meanings.get(mark);
      const start = at - (meaning?.short.indexOf(mark) ?? 0);
      if (!meaning || !body.startsWith(meaning.short, start))
        throw new Error("A provider's client changed a stand-in.");
      parts.push(Buffer.from(body.slice(done, start)), meaning.bytes);
      done = start + meaning.short.length;
    }
    return [...parts, Buffer.from(body.slice(done))];
  };

  #newMark(): string {
    return this.#prefix + String(this.#marks++).padStart(NUMBER_DIGITS, "0");
  }
}
