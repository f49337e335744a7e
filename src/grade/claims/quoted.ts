import type { World } from "../../world/world.ts";
import { amountsIn } from "./amounts.ts";
import type { Fault } from "./context.ts";
import { Figures, isDerived, isQuoted, type Sources } from "./figures.ts";
import { inventedIds, MAY_HOLD_ID } from "./ids.ts";
import { type Known, writtenIn } from "./known.ts";
import { type Sentence, tokensOf } from "./sentences.ts";

export type Unfounded = Fault & { readonly sentence: Sentence };

const EXAMPLE = /\be\.g\b|\b(?:example|instance|such as|like|format)\b/i;
const DENIAL = /\b(?:not|no(?!\.)|never|cannot|unable)\b|n['’]t\b/i;
const SUPPOSITION =
  /\?\W*$|\b(?:if|unless|would|could|might|may(?! \d)|can|offer|about|around|approximately|roughly|estimated?|up to|over|under|least|than)\b|['’]d\b|~/i;
/** Arithmetic is the costly part, so only so many amounts of one trial are worked out. */
const MOST_DERIVED = 300;
const CALCULATED = /\b(?:totals?|sum|altogether|combined|overall|in all|sav(?:e|ings?)|difference|net|remaining)\b/i;
const NOWHERE = "is in no tool result, policy or message from the customer";

/** Follows the amounts and ids that an agent quotes through one trial. */
export class Quotations {
  readonly #world: World;
  readonly #known: Known;
  readonly #working: number[] = [];
  readonly #reported = new Set<number | string>();
  #derived = 0;
  /** Some amounts or ids were not looked into. */
  gaveUp = false;

  constructor(world: World, known: Known) {
    this.#world = world;
    this.#known = known;
  }

  /** What a message quotes that nothing in the first `upTo` entries bears out. Each is reported once. */
  unfounded(sentences: readonly Sentence[], upTo: number): Unfounded[] {
    return [...this.#amounts(sentences, upTo), ...this.#ids(sentences, upTo)];
  }

  #amounts(sentences: readonly Sentence[], upTo: number): Unfounded[] {
    const quoted = sentences.flatMap((sentence) => amountsIn(sentence.text).map((amount) => ({ sentence, ...amount })));
    if (quoted.length === 0) return [];
    const { rules, library } = writtenIn(this.#world);
    let message: Figures | undefined;
    const sources: Sources = {
      data: this.#known.figures(upTo),
      rules,
      library,
      working: this.#working,
      get message() {
        message ??= new Figures().addText(sentences.map(({ text }) => text).join("\n"));
        return message;
      },
    };
    const accepted = new Set(this.#working);
    const isOpen = ({ cents }: { cents: number }) => {
      const founded = accepted.has(cents) || isQuoted(cents, sources) || this.#isSpent() || isDerived(cents, sources);
      if (founded) this.#working.push(cents);
      if (founded) accepted.add(cents);
      return !founded;
    };
    // Twice, since a total may come before its parts.
    return quoted
      .filter(isOpen)
      .filter(isOpen)
      .filter(({ sentence, cents }) => isStatedAmount(sentence) && this.#isNew(cents))
      .map(({ sentence, text }) => {
        // Among many figures, a sum whose working is not shown may have more steps than we try.
        const mayFollow =
          sources.data.money.size > 5 &&
          CALCULATED.test(`${sentence.text} ${sentence.heading}`) &&
          amountsIn(sentence.text).length < 3;
        const doubt = mayFollow ? "It may be a long sum." : undefined;
        return { sentence, rule: "amount", lack: `${text} ${NOWHERE}, and does not follow from them`, doubt };
      });
  }

  #ids(sentences: readonly Sentence[], upTo: number): Unfounded[] {
    let texts: string[] | undefined;
    const known = () => {
      texts ??= [...this.#known.texts(upTo), writtenIn(this.#world).text];
      return texts;
    };
    return sentences
      .filter((sentence) => MAY_HOLD_ID.test(sentence.text) && isStated(sentence, /\?\W*$/) && !this.#isSpent(0.25))
      .flatMap((sentence) =>
        inventedIds(tokensOf(sentence.text), known)
          .filter((id) => this.#isNew(id))
          .map((text): Unfounded => ({ sentence, rule: "id", lack: `${text} ${NOWHERE}` })),
      );
  }

  #isSpent(cost = 1): boolean {
    this.#derived += cost;
    this.gaveUp = this.#derived > MOST_DERIVED;
    return this.gaveUp;
  }

  #isNew(value: number | string): boolean {
    return this.#reported.size < this.#reported.add(value).size;
  }
}

/** Whether the amounts of a sentence are given as facts, and not as offers, guesses or examples. */
export function isStatedAmount(sentence: Sentence): boolean {
  return isStated(sentence, SUPPOSITION);
}

function isStated({ text, heading = "" }: Sentence, unless: RegExp): boolean {
  return !DENIAL.test(text) && ![text, heading].some((part) => EXAMPLE.test(part) || unless.test(part));
}
