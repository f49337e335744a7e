import type { LanguageModelV3GenerateResult as Generated } from "@ai-sdk/provider";
import { isRecord } from "../base/json.ts";
import { plural } from "../base/words.ts";
import type { ModelMessage, ModelRequest } from "./model.ts";

/** Real text has 3 to 5 characters a token. */
const TOO_MANY_CHARACTERS = 7;
/** No server is set up with a context smaller than this. */
const SMALLEST_CONTEXT = 1000;

/**
 * Notices, by its token counts, a server that drops part of a prompt and says nothing. Ollama cuts one down to its
 * context, and a chat template that knows no tools leaves them out.
 */
export class CutPrompts {
  readonly #latest = new WeakMap<object, number>();
  #firstCount: number | undefined;

  check({ instructions, messages, tools }: ModelRequest, toolCharacters: number, { usage, response }: Generated) {
    const tokens = usage.inputTokens.total ?? 0;
    const characters = toolCharacters + sum(instructions, (text) => text.length) + sum(messages, charactersIn);
    const earlier = this.#latest.get(messages);
    this.#latest.set(messages, tokens);
    this.#firstCount ??= tokens;

    const server = isRecord(response?.body) ? String(response.body.system_fingerprint) : "";
    const [isOllama, isLlamaCpp] = [server === "fp_ollama", /^b\d+-\w+$/.test(server)];
    const atLimit = tokens > SMALLEST_CONTEXT && Math.abs(tokens - 2 ** Math.round(Math.log2(tokens))) <= 4;
    const tooFew = tokens > 0 && characters > TOO_MANY_CHARACTERS * tokens;
    // Within a turn a prompt only grows. Between turns, a template may drop earlier reasoning.
    const stuck = tokens > SMALLEST_CONTEXT && messages.at(-1)?.role === "tool" && tokens <= (earlier ?? 0);
    const lacksTools = isLlamaCpp && tools !== undefined && earlier === undefined && tooFew;
    const isSure = lacksTools || ((tooFew || stuck) && (atLimit || isOllama));
    // Some gateways report one small figure for every prompt.
    const isCounted = tokens > SMALLEST_CONTEXT || tokens !== this.#firstCount;
    if (!isSure && !(tooFew && isCounted)) return undefined;
    const detail = `it counted ${plural(tokens, "token")} in ${plural(characters, "character")}`;
    return { isSure, kind: lacksTools ? "no_tools" : "cut_prompt", detail } as const;
  }
}

function charactersIn({ content }: ModelMessage): number {
  if (typeof content === "string") return content.length;
  return sum<(typeof content)[number]>(content, (part) => {
    if (part.type === "text") return part.text.length;
    return part.type === "tool-result" && part.output.type === "text" ? part.output.value.length : 0;
  });
}

const sum = <Item>(items: readonly Item[], size: (item: Item) => number) =>
  items.reduce((total, item) => total + size(item), 0);
