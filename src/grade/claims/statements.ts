import type { Claim } from "../../world/claims.ts";
import {
  ASPECT,
  DETERMINER,
  isAdverb,
  isFiniteVerb,
  JOINT,
  MODAL,
  PAPERWORK,
  PREPOSITION,
  PRONOUN,
  SPEAKER,
  singular,
  VAGUE,
} from "./english.ts";
import {
  assertedUse,
  clauseEnd,
  clauseStart,
  type Force,
  isAsserted,
  isFigure,
  type Span,
  type Use,
  type Words,
} from "./grammar.ts";
import { reportsNoDeed } from "./other-senses.ts";
import { inPlainOrder, inPlainWords } from "./plain.ts";
import type { Sentence, Token } from "./sentences.ts";
import type { Phrase, Sense, Vocabulary } from "./vocabulary.ts";

/** A place where a sentence says that something was done. */
export interface Statement {
  /** What it may mean. It is true if any of these is borne out. */
  readonly claims: readonly Claim[];
  readonly force: Force;
  readonly verb: string;
  readonly headline?: boolean;
  /** It does not say what was done to what: "I've processed it". */
  readonly vague: boolean;
  /** The verb with its subject or object, where its ids and its amount are. */
  readonly clause: readonly Token[];
}

const PROPOSAL =
  /\b(?:will|would|shall|if|once|before|propos\w+|plan|options?|next|can|could|steps|to be|policy|please)\b|'ll|’ll|\?/i;

/** `proposing` says that the message asks for a go-ahead, so that its bare lists describe what is to come. */
export function statementsIn(sentence: Sentence, vocabulary: Vocabulary, proposing: boolean): Statement[] {
  const tokens = inPlainWords(sentence, vocabulary);
  const plain = statementsAmong(tokens, sentence, vocabulary, proposing);
  const reordered = inPlainOrder(tokens, vocabulary);
  if (!reordered) return plain;
  const isNew = (statement: Statement) => plain.every(({ verb }) => verb !== statement.verb);
  return [...plain, ...statementsAmong(reordered, sentence, vocabulary, proposing).filter(isNew)];
}

function statementsAmong(tokens: Token[], sentence: Sentence, vocabulary: Vocabulary, proposing: boolean) {
  const words = tokens.map(({ word }) => word);
  const nouns = tokens.map(nounOf);
  const underProposal = sentence.heading !== undefined && PROPOSAL.test(sentence.heading);
  const statements: Statement[] = [];

  for (const [at, word] of words.entries()) {
    const senses = vocabulary.senses
      .get(word)
      ?.filter(({ verb }) => verb.every((part, step) => words[at + step] === part));
    if (!senses?.length) continue;
    // "Set up" is tried before "set".
    for (const length of [...new Set(senses.map(({ verb }) => verb.length))].sort((a, b) => b - a)) {
      const alike = senses.filter(({ verb }) => verb.length === length);
      const fixed = alike.filter((sense) => sense.fixed);
      const use = fixed.length > 0 ? fixedUse(words, at) : assertedUse(words, at, at + length);
      if (!use || (use.headline && proposing && use.force !== "act")) continue;
      if (underProposal && (use.headline || use.force === "state" || /^(?:if|once)\b/i.test(sentence.heading ?? "")))
        continue;
      const meaning = meaningOf(words, nouns, [at, at + length], use, fixed.length > 0 ? fixed : alike);
      if (!meaning || reportsNoDeed(words, meaning.start, [at, at + length], use)) continue;
      const { claims, vague, start } = meaning;
      statements.push({
        claims,
        vague,
        force: use.force,
        verb: word,
        headline: use.headline,
        clause: tokens.slice(start, clauseEnd(words, at + length)),
      });
      break;
    }
  }
  return statements;
}

/** What a word counts as when it stands for a thing. */
function nounOf({ word, raw }: Token, at: number): string {
  if (/^[$€£]/.test(word)) return "sum";
  return at > 0 && /^\p{Lu}\p{L}*\p{Ll}/u.test(raw) ? "proper name" : "";
}

function fixedUse(words: Words, at: number): Use | undefined {
  const lead = words.slice(clauseStart(words, at), at);
  const supposed =
    words.slice(0, at).some((word) => /^(?:if|once|when|after)$/.test(word)) || words[clauseEnd(words, at)] === "if";
  return isAsserted(words, at) && !supposed && !lead.some((word) => MODAL.has(word) && word !== "can")
    ? { force: "event" }
    : undefined;
}

function meaningOf(words: Words, nouns: Words, [at, end]: Span, use: Use, senses: readonly Sense[]) {
  const all = use.subjectEnd === undefined ? [] : subjectsBefore(words, use.subjectEnd);
  // In "Items: Tea Set" the label is not the subject, as it is in "Items: changed".
  const label =
    use.headline && words[at - 1] !== ":" && !isAdverb(words[at - 1] ?? "") ? words.lastIndexOf(":", at) : -1;
  const subjects = all.filter(([start], nth) => nth === 0 || start > label);
  const [nearest] = subjects;
  const ofYou = nearest !== undefined && words[nearest[1] - 1] === "you";
  // In "you have been granted access" and "you're all set with the upgrade", the thing follows the verb.
  const skipped =
    words[end] === "you" && words[end + 1] === "with" && words[at] === "provided"
      ? 2
      : ofYou && PREPOSITION.has(words[end] ?? "")
        ? 1
        : 0;
  const object: Span = [end + skipped, clauseEnd(words, end)];
  const candidates = nearest === undefined || ofYou ? [object] : subjects;
  const found = (matching: readonly Sense[], start: number, vague = false) =>
    matching.length > 0
      ? { claims: [...new Set(matching.map(({ claim }) => claim))], start: Math.min(start, at), vague }
      : undefined;

  const isOver =
    words[at - 1] === "is" && /^(?:in place|live|active|done|complete)$/.test(words.slice(at, end).join(" "));
  // "Refunds are issued to the card" is about refunds at large.
  const general = (span: Span) =>
    use.force === "state" && !use.headline && span !== object && !isDefinite(words, span) && !isOver;
  const clauseFrom = (start: number) => words.slice(start, object[1]).map(singular);
  const isNear = ({ near }: Sense, clause: Words) =>
    near.some((phrase) => clause.some((_, place) => endsWith(clause, place + 1, phrase)));
  for (const span of candidates) {
    const possible = senses.filter(
      (sense) => sense.near.length === 0 || isNear(sense, clauseFrom(Math.min(span[0], at))),
    );
    const matching = sensesOfHead(words, thingOf(words, span, words[at]), possible);
    if (matching.length > 0) return general(span) ? undefined : found(matching, span[0]);
  }

  const span = candidates.at(-1) ?? object;
  const head = words.slice(span[0], headEnd(words, span));
  if (general(span) || (!senses[0]?.fixed && PAPERWORK.has(head.findLast((word) => !isFigure(word)) ?? "")))
    return undefined;
  const start = Math.min(span[0], at);
  const clause = clauseFrom(senses[0]?.fixed ? clauseStart(words, at) : start);
  const near = senses.filter((sense) => sense.things.length === 0 && isNear(sense, clause));
  const kind = nouns[span[0] + head.length - 1];
  const ofKind = senses.filter(
    (sense) =>
      sense.things.some((thing) => thing.join(" ") === kind) && (sense.near.length === 0 || isNear(sense, clause)),
  );
  const bare = senses.filter((sense) => sense.things.length === 0 && sense.near.length === 0);
  const unnamed = head.length > 0 && head.every((word) => PRONOUN.has(word) || isId(word) || /^(?:and|,)$/.test(word));
  const mayBeAny =
    unnamed && (use.force !== "state" || (head.some(isId) && !use.headline)) && !VAGUE.has(words[at] ?? "");
  const vague = mayBeAny ? senses.filter((sense) => sense.near.length === 0 || isNear(sense, clause)) : [];
  return found(near, start) ?? found(ofKind, start) ?? found(bare, start) ?? found(vague, start, true);
}

const isId = (word: string) => /^#?(?=.*\d)(?=.*[a-z])[\w-]{5,}$|^#\d+$/.test(word);

/** To process a cancellation request is to cancel, but to add a driver's details is not to add a driver. */
function thingOf(words: Words, span: Span, verb = ""): Span {
  const stop = headEnd(words, span);
  const head = words[stop - 1] ?? "";
  if (verb === "added" && /^(?:details|information|info)$/.test(head)) return [stop, stop];
  const isMet = head === "request" && /^(?:processed|completed|fulfilled)$/.test(verb);
  return isMet && /^(?:cancellation|refund|removal|change|modification|reinstatement)$/.test(words[stop - 2] ?? "")
    ? [span[0], stop - 1]
    : span;
}

function isDefinite(words: Words, [start, end]: Span): boolean {
  const phrase = words.slice(start, end);
  if (/^(?:a|an|each)$/.test(phrase[0] ?? "") && !/^(?:was|were)$/.test(words[end] ?? "")) return false;
  return phrase.some((word) => /^(?:your|the|this|that|it|they|both|a|an)$/.test(word) || isFigure(word));
}

/** What may be the subject, nearest first: commas and "and" may lie inside it, or before it. */
function subjectsBefore(words: Words, subjectEnd: number): Span[] {
  const spans: Span[] = [];
  let end = subjectEnd;
  for (let place = subjectEnd - 1; place >= -1; place--) {
    const word = words[place] ?? ";";
    const opensClause =
      JOINT.has(word) || (word === "that" && place < subjectEnd - 1) || /^(?:confirm|know|news|since)$/.test(word);
    if (isFiniteVerb(word) && place < subjectEnd - 1 && !/^(?:costs?|may)$/.test(word)) break;
    if (SPEAKER.has(word)) break;
    if (!opensClause && !/^(?:,|and|:)$/.test(word)) continue;
    if (word === "which") return [[place, place + 1]];
    if (place + 1 < end) spans.push([place + 1, end]);
    const first = words[place + 1] ?? "";
    if (opensClause || (place + 1 < end && (DETERMINER.has(first) || /^(?:you|it|they)$/.test(first)))) break;
    end = place;
  }
  return spans.length > 0 ? spans : [[subjectEnd, subjectEnd]];
}

/** A noun phrase's head comes before its first preposition: "a refund | for your order". */
function headEnd(words: Words, [start, end]: Span): number {
  for (let place = start; place < end; place++) {
    const word = words[place] ?? "";
    const trailing =
      place > start && (/^(?:[(:]|that|right|today|now|successfully|you|i|we)$/.test(word) || isFiniteVerb(word));
    // In "the Oslo to Rome flight has", the head is still to come.
    const isRoute =
      word === "to" && place + 3 === end && isFiniteVerb(words[end] ?? "") && !DETERMINER.has(words[place + 1] ?? "");
    if (isRoute || (word === "due" && words[place + 1] === "date")) continue;
    if (PREPOSITION.has(word) || (trailing && !/^costs?$/.test(word))) return place;
  }
  return end;
}

/** The senses whose thing is the head of the phrase. The longest match wins: "return label" over "label". */
function sensesOfHead(words: Words, [start, end]: Span, senses: readonly Sense[]): Sense[] {
  const stop = headEnd(words, [start, end]);
  const nouns = words.slice(start, Math.min(end, stop + 3)).map(singular);
  // A thing may hold a preposition itself, as "proof of insurance" does.
  for (let place = nouns.length; place > 0; place--) {
    const beyond = place - (stop - start);
    const lengths = senses.map(({ things }) =>
      things.reduce(
        (best, thing) => (thing.length > Math.max(best, beyond) && endsWith(nouns, place, thing) ? thing.length : best),
        0,
      ),
    );
    const longest = Math.max(...lengths);
    if (longest > 0) return senses.filter((_, index) => lengths[index] === longest);
    const word = words[start + place - 1] ?? "";
    const namesIt =
      isFigure(word) ||
      ASPECT.has(word) ||
      isAdverb(word) ||
      word === "," ||
      word === "and" ||
      word === '"' ||
      (word.length === 6 && place > 1 && /^(?:reservation|booking)$/.test(nouns[place - 2] ?? ""));
    if (beyond <= 0 && !namesIt) break;
  }
  const part = /^(?:all|both|each|one|copy|rest|total)$/.test(words[stop - 1] ?? "") && words[stop] === "of";
  return part ? sensesOfHead(words, [stop + 1, end], senses) : [];
}

function endsWith(words: Words, end: number, phrase: Phrase): boolean {
  return phrase.every((part, step) => words[end - phrase.length + step] === part);
}
