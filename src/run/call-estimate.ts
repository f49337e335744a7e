import type { PlannedCall, Usage } from "../model/usage.ts";

// For a prompt far longer than any so far. Prose has fewer, and JSON about this many.
const TOKENS_PER_CHARACTER = 1 / 3;
// Tokens, for a role that has not answered yet.
const FIRST_ANSWER = 1000;

interface Prompt {
  readonly characters: number;
  readonly tokens: number;
}

/** Foresees what a call of one role can cost, from that role's calls so far. */
export class CallEstimate {
  #highestCost = 0;
  #longestAnswer = 0;
  #shortest: Prompt | undefined;
  #longest: Prompt | undefined;

  learn({ input, cacheRead, cacheWrite, output }: Usage, dollars: number, characters?: number): void {
    this.#highestCost = Math.max(this.#highestCost, dollars);
    this.#longestAnswer = Math.max(this.#longestAnswer, output);
    if (characters === undefined) return;
    const prompt = { characters, tokens: input + cacheRead + cacheWrite };
    if (!this.#shortest || characters < this.#shortest.characters) this.#shortest = prompt;
    if (!this.#longest || characters >= this.#longest.characters) this.#longest = prompt;
  }

  /** The prompt is priced as if no cache held it, and the answer as the longest that is allowed or has been seen. */
  of({ role, model, characters, maxTokens }: PlannedCall, price: (usage: Usage) => number): number {
    const [shortest, longest] = [this.#shortest, this.#longest];
    if (model === undefined || characters === undefined) return this.#highestCost;
    const priced = (input: number, output: number) =>
      Math.max(
        this.#highestCost,
        price({ role, model, input, output: maxTokens ?? output, cacheRead: 0, cacheWrite: 0 }),
      );
    if (!shortest || !longest) return priced(Math.ceil(characters * TOKENS_PER_CHARACTER), FIRST_ANSWER);
    const [span, added] = [longest.characters - shortest.characters, characters - longest.characters];
    const measured = span > 0 ? Math.max(0, longest.tokens - shortest.tokens) / span : 0;
    const assumed = added > span ? Math.min(TOKENS_PER_CHARACTER, longest.tokens / longest.characters) : 0;
    const input = Math.max(1, Math.ceil(longest.tokens + Math.max(measured, assumed) * added));
    return priced(input, this.#longestAnswer);
  }
}
