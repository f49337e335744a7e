import { cached } from "../../base/maps.ts";
import type { Claim } from "../../world/claims.ts";
import { isFiniteVerb, OTHER_SPELLINGS, singular } from "./english.ts";
import { tokensOf } from "./sentences.ts";

export type Phrase = readonly string[];

/** One meaning of a verb: the claim that it makes when it is said of these things. */
export interface Sense {
  readonly claim: Claim;
  readonly verb: Phrase;
  /** A whole phrase, which needs no subject or auxiliary. */
  readonly fixed: boolean;
  readonly things: readonly Phrase[];
  readonly near: readonly Phrase[];
}

export interface Vocabulary {
  /** By the verb's first word. */
  readonly senses: ReadonlyMap<string, readonly Sense[]>;
  readonly mayClaim: RegExp;
}

const compiled = new WeakMap<readonly Claim[], Vocabulary>();

export function vocabularyOf(claims: readonly Claim[]): Vocabulary {
  return cached(compiled, claims, () => compile(claims));
}

function compile(claims: readonly Claim[]): Vocabulary {
  const senses = new Map<string, Sense[]>();
  const cues = new Set(["able to", "managed to", "did", "finished", "completed", "care of", ...OTHER_SPELLINGS]);
  const add = (sense: Sense) => {
    const [first = ""] = sense.verb;
    cached(senses, first, () => []).push(sense);
    // An auxiliary may be contracted in the text, so it is no cue.
    const spelled = sense.verb.filter((word) => !isFiniteVerb(word));
    const longest = spelled.reduce((best, word) => (word.length > best.length ? word : best), spelled[0] ?? first);
    cues.add(longest.replace(/[$.]/g, "\\$&"));
  };
  for (const claim of claims) {
    for (const wording of claim.says) {
      const [things = [], near = []] = [wording.things, wording.near].map((list) =>
        phrasesOf(list).map((phrase) => phrase.map(singular)),
      );
      for (const verb of phrasesOf(wording.verbs)) add({ claim, verb, fixed: false, things, near });
      for (const verb of phrasesOf(wording.phrases)) add({ claim, verb, fixed: true, things: [], near });
    }
  }
  return { senses, mayClaim: new RegExp(`(?<![a-z])(?:${[...cues].join("|")})(?![a-z])`, "i") };
}

function phrasesOf(list = ""): Phrase[] {
  return list
    .split(",")
    .map((phrase) => tokensOf(phrase).map(({ word }) => word))
    .filter((phrase) => phrase.length > 0);
}
