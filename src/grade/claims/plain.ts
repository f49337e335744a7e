// Rewrites roundabout ways to report a deed as the plain ones that the grammar reads.
import {
  DETERMINER,
  isAdverb,
  isFiniteVerb,
  isPast,
  JOINT,
  NEGATION,
  PREPOSITION,
  participlesOf,
  SPEAKER,
  stemsOf,
} from "./english.ts";
import { endsPhrase } from "./grammar.ts";
import { type Sentence, type Token, tokensOf } from "./sentences.ts";
import type { Vocabulary } from "./vocabulary.ts";

const LISTS_DEEDS =
  /\b(?:I(?: have|['’]ve)(?: done| completed)?|I did|(?:actions?|steps) (?:taken|completed))(?: for you| today| so far)?\W*$/i;
const SUCCESS = /\b(?:(?:(?:was|were|been) able|managed) to|(?<=\bi )did) (?:successfully )?(\S+)/;
const FINISH = /(?<=\b(?:i|we) (?:have )?(?:now |just |also )?)(?:finished|completed|taken care of) (\S+ing)\b/;
const LONGEST_OBJECT = 6;

export function inPlainWords({ text, heading }: Sentence, vocabulary: Vocabulary): Token[] {
  const succeeded = withParticiple(tokensOf(text), SUCCESS, (verb) => [verb], vocabulary);
  return withSpeaker(withParticiple(succeeded, FINISH, stemsOf, vocabulary), heading);
}

/** "I was able to cancel", "I did cancel" and "I finished cancelling" become "I cancelled". */
function withParticiple(tokens: Token[], form: RegExp, stems: (verb: string) => string[], { senses }: Vocabulary) {
  const words = tokens.map(({ word }) => word).join(" ");
  const found = form.exec(words);
  const participles = found ? stems(found[1] ?? "").flatMap(participlesOf) : [];
  const verb = participles.find((participle) => senses.has(participle));
  if (!found || !verb) return tokens;
  const start = words.slice(0, found.index).split(" ").length - 1;
  return tokens.toSpliced(start, found[0].split(" ").length, { word: verb, raw: verb });
}

/** Under "Here is what I did", the item "Assigned a laptop" means "I assigned a laptop". */
function withSpeaker(tokens: Token[], heading = ""): Token[] {
  const [first, second] = tokens;
  const isDeed = LISTS_DEEDS.test(heading) && isPast(first?.word ?? "") && second?.word !== ":";
  return isDeed && !tokens.some(({ word }) => isFiniteVerb(word)) ? [{ word: "i", raw: "" }, ...tokens] : tokens;
}

/** The sentence with its split verbs brought together, or nothing if it has none. */
export function inPlainOrder(tokens: Token[], vocabulary: Vocabulary): Token[] | undefined {
  let reordered: Token[] | undefined;
  for (let at = 0; at < (reordered ?? tokens).length; at++) {
    const sofar = reordered ?? tokens;
    reordered = withParticle(sofar, at, vocabulary) ?? asDescription(sofar, at, vocabulary) ?? reordered;
  }
  return reordered;
}

/** "Put the refund through" becomes "put through the refund". */
function withParticle(tokens: Token[], at: number, { senses }: Vocabulary): Token[] | undefined {
  const verbs = senses.get(tokens[at]?.word ?? "");
  if (!verbs) return undefined;
  // In "put a note in the ticket", the word is a preposition and no part of the verb.
  const end = objectEnd(tokens, at + 1, (word, next) => {
    const isParticle = verbs.some(({ verb, fixed }) => !fixed && verb.length === 2 && verb[1] === word);
    return isParticle && (!PREPOSITION.has(word) || endsPhrase(next));
  });
  if (end === undefined) return undefined;
  return tokens.toSpliced(at + 1, end - at, ...tokens.slice(end, end + 1), ...tokens.slice(at + 1, end));
}

/** "I have got your return started" becomes "your return is started", since it may only describe a record. */
function asDescription(tokens: Token[], at: number, { senses }: Vocabulary): Token[] | undefined {
  const [speaker = "", have, got = ""] = tokens.slice(at, at + 3).map(({ word }) => word);
  if (!SPEAKER.has(speaker) || have !== "have" || !/^(?:got|gotten|had)$/.test(got)) return undefined;
  const end = objectEnd(tokens, at + 3, (word, next, previous) => {
    if (word === "on") return next === "its" || (next === "the" && previous !== "you");
    return senses.has(word) && isPast(word) && !DETERMINER.has(previous) && (next === "up" || endsPhrase(next));
  });
  if (end === undefined) return undefined;
  return tokens.toSpliced(at, end - at, ...tokens.slice(at + 3, end), { word: "is", raw: "" });
}

/** The place of the word that `closes` a short and simple noun phrase. */
function objectEnd(
  tokens: Token[],
  start: number,
  closes: (word: string, next: string | undefined, previous: string) => boolean,
): number | undefined {
  for (let place = start; place <= start + LONGEST_OBJECT; place++) {
    const word = tokens[place]?.word;
    if (word === undefined) break;
    if (closes(word, tokens[place + 1]?.word, tokens[place - 1]?.word ?? "")) return place > start ? place : undefined;
    const breaksOff = PREPOSITION.has(word) || JOINT.has(word) || NEGATION.has(word) || isFiniteVerb(word);
    if (breaksOff || SPEAKER.has(word) || /^(?:[,:(]|and)$/.test(word) || (place > start && isAdverb(word))) break;
  }
  return undefined;
}
