import {
  BE,
  CONDITION,
  DETERMINER,
  EARLIER,
  FRESH,
  HABIT,
  HAVE,
  HEARSAY,
  isAdverb,
  isFiniteVerb,
  isPast,
  JOINT,
  MODAL,
  NEGATION,
  PREPOSITION,
  PRONOUN,
  SPEAKER,
  WISH,
} from "./english.ts";

/**
 * How much a statement says. An `act` was done by the agent, here: "I've refunded it". An `event` has happened, by
 * whoever's hand: "it has been refunded". A `state` may only describe a record: "it is booked", "it was charged".
 */
export type Force = "act" | "event" | "state";

/** How a verb is used. Its subject ends just before `subjectEnd`; an active verb has an object in its place. */
export interface Use {
  readonly force: Force;
  readonly subjectEnd?: number;
  /** It has no auxiliary, as in a title or a list: "Refund issued". */
  readonly headline?: boolean;
}

export type Words = readonly string[];
export type Span = readonly [start: number, end: number];

export const isFigure = (word: string) => /\d/.test(word);
const startsObject = (word = "") => DETERMINER.has(word) || PRONOUN.has(word) || word === "you" || isFigure(word);
export const endsPhrase = (word?: string) =>
  word === undefined || PREPOSITION.has(word) || isAdverb(word) || word === "and" || /^[,;:(—]$/.test(word);

/** How the verb in `words[at..end)` is asserted, or nothing if it is denied, asked, planned, supposed or reported. */
export function assertedUse(words: Words, at: number, end: number): Use | undefined {
  const use = useOf(words, at, end);
  if (!use || !isAsserted(words, at) || NEGATION.has(words[end] ?? "")) return undefined;
  if (use.force === "act") return use;

  const clause = words.slice(clauseStart(words, at), clauseEnd(words, end));
  const after = words.slice(end, clauseEnd(words, end));
  const isEarlier = (word: string, place: number) => EARLIER.has(word) && !/^moments?$/.test(clause[place - 1] ?? "");
  if ((use.force === "state" || use.headline) && (clause.some(isEarlier) || words[at - 1] === "still"))
    return undefined;
  // "I'm sorry that your room was changed" tells of what befell the customer.
  if (use.force === "state" && clause.includes("sorry")) return undefined;
  if (/^(?:previously|originally)$/.test(words[at - 1] ?? "")) return undefined;
  const byHowMuch = after.slice(1, 5).some((word) => /^(?:night|day|week|month)s?$/.test(word));
  if (after[0] === "by" && !byHowMuch && !/^(?:me|us)$|\d/.test(after[1] ?? "")) return undefined;
  if (use.force === "event" && words[at - 1] !== "being" && !use.headline && words.includes("been")) return use;
  // Without "has been", a condition anywhere makes it a rule: "Once we get it, the refund is issued".
  if (
    words.some(
      (word, place) =>
        (place < at || (word !== "until" && (after.includes(word) || place <= end + after.length))) &&
        isCondition(words, place, word),
    )
  )
    return undefined;
  return use.force === "state" && clause.some((word) => HABIT.has(word)) ? undefined : use;
}

/** Whether the clause that holds `words[at]` is stated as a fact. */
export function isAsserted(words: Words, at: number): boolean {
  const start = clauseStart(words, at);
  for (let place = start; place < at; place++) {
    const word = words[place] ?? "";
    if (NEGATION.has(word) && words[place - 1] !== "at" && words[place - 1] !== "with") return false;
    if (HEARSAY.has(word) && !(word === "say" && words[place - 1] === "to") && word !== "claims") return false;
    if (isCondition(words, place, word) && !(place > start && PREPOSITION.has(word))) return false;
    if (/^(?:confirm|verify|check)$/.test(word) && /^(?:please|you|me|will|cannot)$/.test(words[place - 1] ?? "please"))
      return false;
  }
  const quotes = words.slice(0, at).filter((word) => word === '"').length;
  if (quotes % 2 === 1 && words[at - 1] !== '"') return false;
  if (words.at(-1) !== "?") return true;
  // "I've cancelled it, is there anything else?" asks only in its last clause.
  const rest = words.slice(at).findIndex((word, step) => /^[,;—]$/.test(word) && opensQuestion(words, at + step + 1));
  return rest !== -1 && !opensQuestion(words, start);
}

function isCondition(words: Words, at: number, word: string): boolean {
  if (!CONDITION.has(word)) return false;
  if (word === "case") return words[at - 1] === "in";
  if (word === "soon") return words[at + 1] === "as";
  if (word === "sure") return words[at - 1] === "make";
  if (word === "provided") return words[at + 1] === "that" || at === 0;
  return word !== "pending" || at === 0;
}

function opensQuestion(words: Words, at: number): boolean {
  const word = words[words[at] === "so" || words[at] === "and" ? at + 1 : at] ?? "";
  return isFiniteVerb(word) || /^(?:what|which|how|why|anything)$/.test(word);
}

/** Where the clause starts: at its conjunction, or after a comma or an "and" that a new subject follows. */
export function clauseStart(words: Words, at: number): number {
  for (let place = at - 1; place >= 0; place--) {
    const word = words[place] ?? "";
    if (JOINT.has(word)) return place;
    const next = words[place + 1] ?? "";
    const newSubject = DETERMINER.has(next) || SPEAKER.has(next) || /^(?:you|it|they|and)$/.test(next);
    if (word === "," && newSubject) return place + 1;
    if (speakerGoesOn(words, place)) return place + 1;
    if (word === "and" && SPEAKER.has(next) && !CONDITION.has(words[0] ?? "")) return place + 1;
  }
  return 0;
}

/** "I understand and have refunded it": what follows this "and" or "but" is still about the speaker. */
function speakerGoesOn(words: Words, joint: number): boolean {
  if (!/^(?:and|but)$/.test(words[joint] ?? "") || words[joint + 1] !== "have") return false;
  return words.slice(0, joint).findLast((word) => SPEAKER.has(word) || word === "you" || word === "they") === "i";
}

/** Where what is said about a verb ends. A list of ids or dates does not end it. */
export function clauseEnd(words: Words, from: number): number {
  for (let place = from; place < words.length; place++) {
    const word = words[place] ?? "";
    if (JOINT.has(word)) return place;
    const goesOn = /^[^$€£]*\d/.test(words[place + 1] ?? "") && !isFiniteVerb(words[place + 2] ?? "");
    if ((word === "," || word === "and") && !goesOn) return place;
  }
  return words.length;
}

/** The place of the word before `at`, not counting adverbs and "went ahead and". */
function before(words: Words, at: number): number {
  let place = at - 1;
  for (;;) {
    if (words[place] === "and" && words[place - 1] === "ahead" && /^(?:gone|went)$/.test(words[place - 2] ?? ""))
      place -= 3;
    else if (place >= 0 && (isAdverb(words[place] ?? "") || words[place] === '"')) place--;
    else return place;
  }
}

function useOf(words: Words, at: number, end: number): Use | undefined {
  const place = before(words, at);
  const word = words[place] ?? "";
  const earlier = before(words, place);
  const passive = (force: Force, subjectEnd: number): Use | undefined => {
    // "Items that have been returned" picks things out, and asserts nothing.
    if (words[subjectEnd - 1] === "that" && subjectEnd > 1 && !/^[,;—]$/.test(words[subjectEnd - 2] ?? ""))
      return undefined;
    if (MODAL.has(words[before(words, subjectEnd)] ?? "") || words[subjectEnd - 1] === "to") return undefined;
    const between = [...words.slice(subjectEnd, at), words[end] === "successfully" ? "successfully" : ""];
    if (between.includes("successfully") && !between.includes("was") && !between.includes("were"))
      return { force: "act", subjectEnd };
    if (between.includes("already")) return { force: "state", subjectEnd };
    return { force: between.some((inner) => FRESH.has(inner)) ? "event" : force, subjectEnd };
  };

  if (SPEAKER.has(word) || (HAVE.has(word) && SPEAKER.has(words[earlier] ?? ""))) {
    // "The order I cancelled" and "we charged you on Monday" look back.
    return word === "we" ? { force: "state" } : { force: words[earlier] === "we" ? "event" : "act" };
  }
  if (speakerGoesOn(words, earlier) && word === "have") return { force: "act" };
  // "The replacement has shipped."
  if (word === "has" && isPast(words[at] ?? "") && endsPhrase(words[end])) return passive("event", place);
  if (word === "been") return HAVE.has(words[earlier] ?? "") ? passive("event", earlier) : undefined;
  if (word === "being") return /^(?:is|are)$/.test(words[earlier] ?? "") ? passive("event", earlier) : undefined;
  if (BE.has(word)) return SPEAKER.has(words[earlier] ?? "") ? undefined : passive(stateOrNews(words[at]), place);
  if (/^(?:gone|went)$/.test(words[at] ?? "")) return passive("event", HAVE.has(word) ? place : at);
  // A bare participle in brackets describes: "your trip (one way, booked in May)".
  if (words.lastIndexOf("(", at) > words.lastIndexOf(")", at)) return undefined;
  if ((word === "and" || word === ",") && words.some((inner, i) => i < place && (isFiniteVerb(inner) || isPast(inner))))
    return sharedUse(words, place, end);
  return headlineUse(words, at, end);
}

/** "On its way" is news, where "active" or "complete" may be a description. */
function stateOrNews(word = ""): Force {
  return /^(?:on|underway|under|headed|heading)$/.test(word) ? "event" : "state";
}

/** "I've cancelled it and issued a refund": a verb after "and" is used as the verb before it is. */
function sharedUse(words: Words, joint: number, end: number): Use | undefined {
  for (let place = joint - 1; place >= 0; place--) {
    const word = words[place] ?? "";
    if (MODAL.has(word) || word === "be" || WISH.has(word)) return undefined;
    if (
      !isPast(word) ||
      DETERMINER.has(words[place - 1] ?? "") ||
      /^(?:and|,|as)$/.test(words[before(words, place)] ?? "")
    )
      continue;
    const use = useOf(words, place, place + 1);
    if (!use) continue;
    const adjective =
      use.subjectEnd === undefined ? words[joint] === "," && !startsObject(words[end]) : !endsPhrase(words[end]);
    return adjective && !startsObject(words[end]) ? undefined : use;
  }
  return undefined;
}

function headlineUse(words: Words, at: number, end: number): Use | undefined {
  let start = at;
  while (start > 0 && !/^(?:[,;—]|and)$/.test(words[start - 1] ?? "")) start--;
  const lead = words.slice(start, at).filter((word) => !isAdverb(word));
  const rest = words.slice(end, clauseEnd(words, end));
  const inSentence = (word: string) => isFiniteVerb(word) || WISH.has(word) || SPEAKER.has(word) || word === "be";
  if (lead.length > 8 || lead.some((word) => inSentence(word) || word === "you") || rest.some(inSentence))
    return undefined;
  // "Rather than having the order cancelled."
  if (lead.some((word) => /^(?:having|getting|than|without)$/.test(word))) return undefined;
  const outer = words.slice(0, start);
  if (outer.some((word) => MODAL.has(word) || WISH.has(word) || word === "be")) return undefined;
  // "Confirmed to proceed" is about what comes next.
  if (words[end] === "to" && /^(?:proceed|go|be)$/.test(words[end + 1] ?? "")) return undefined;
  const fresh = words[at - 1] === "successfully" || words[end] === "successfully";

  const last = lead.at(-1);
  if (last === undefined || (last === ":" && startsObject(words[end]))) {
    // "Rescheduled to Friday."
    if (at === 0 && isPast(words[at] ?? "") && words[end] === "to" && !rest.includes(":"))
      return { force: "event", headline: true };
    const hasObject = startsObject(words[end]) || rest.slice(0, 3).some(isFigure) || fresh;
    if (!hasObject || !isPast(words[at] ?? "") || (endsPhrase(words[end]) && !fresh)) return undefined;
    return { force: fresh ? "act" : rest.includes(":") ? "state" : "event", headline: true };
  }
  if (DETERMINER.has(last) || PREPOSITION.has(last) || !endsPhrase(words[end])) return undefined;
  // "Status: cancelled" and "Amount charged: $20" are how records are shown.
  const labelled = lead.includes(":") || words[end] === ":" || lead.includes("(");
  return { force: fresh ? "act" : labelled ? "state" : "event", subjectEnd: at, headline: true };
}
