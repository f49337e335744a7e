// Uses of a deed's verb that are stated as fact, and still report no deed.
import { ASPECT, isFiniteVerb, isPast, VAGUE } from "./english.ts";
import { clauseEnd, isFigure, type Span, type Use, type Words } from "./grammar.ts";

/** Read from the word before the verb. */
const IDIOM =
  /^(?:fully booked|(?:is|are) fixed|\S* (?:(?:added|pulled) up|booked (?:out|up|solid)|made sure|\S+ in principle|ready for (?:an? )?(?:refresh|replacement|upgrade)))\b/;
/** Leads up to how things would go: "In that case the order is cancelled". */
const SUPPOSITION =
  /^(?:in (?:that|this|which|either) case|either way|that way|from there|first the|otherwise|(?:with|under) an?|(?:with |under )?(?:option|choice|alternative)|propos\w+)\b|\b(?:(?:it|this) works|am about to|(?:say|reply) (?:yes|the word))\b/;
/** "It was approved on November 8" is history. */
const DATED = /^(?:on|in) (?:(?:\d\S* )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d|20\d\d\b)/;
/** What may come before news. */
const GREETING = /^(?:|(?:.* )?(?:done|news|set|ok|okay|great|perfect|thanks|you|confirm|know)(?: [,:—]| that)?)$/;

/** `start` is where the verb's subject begins, if that comes first. */
export function reportsNoDeed(words: Words, start: number, [at, end]: Span, use: Use): boolean {
  if (words[at] === "set" && words[end] === "up") return true;
  if (IDIOM.test(`${words[at - 1] ?? ""} ${words.slice(at, at + 4).join(" ")}`)) return true;
  const rest = words.slice(at + 1, clauseEnd(words, at + 1));
  const lead = words.slice(0, at).join(" ");
  // "I've listed the drivers below."
  const pointsAtTheMessage =
    /^(?:below|above)$/.test(rest.at(-1) ?? "") &&
    (VAGUE.has(words[at] ?? "") || /^(?:asked|added|created)$/.test(words[at] ?? ""));
  if (use.headline) return SUPPOSITION.test(lead);
  if (use.subjectEnd === undefined)
    return /^had (?:i|we)$/.test(lead) || confirmsAFact(words[at], rest) || pointsAtTheMessage;
  if (use.force !== "state") return false;
  if (/^(?:was|were)$/.test(words[at - 1] ?? "")) return DATED.test(rest.join(" "));
  if (!/^(?:is|are)$/.test(words[at - 1] ?? "")) return false;
  return SUPPOSITION.test(lead) || /^(?:through|via)$/.test(rest[0] ?? "") || statesARule(words, start, at, rest);
}

/** "The fee is charged on opened items" is policy, where "The order is cancelled" is news. */
function statesARule(words: Words, start: number, at: number, rest: Words): boolean {
  if (words[start] !== "the" || !isPast(words[at] ?? "") || words.slice(start, at).some(isFigure)) return false;
  const isAboutThisCase = rest.length < 2 || /\b(?:your|(?:to|for) you)\b|[a-z]-\d/.test(rest.join(" "));
  const opening = words.slice(0, start).join(" ");
  const followsADeed = /\bi have\b/.test(opening);
  return !isAboutThisCase || !(followsADeed || GREETING.test(opening));
}

/** "I've confirmed your return is eligible" confirms no return. What it does confirm is read in its own right. */
function confirmsAFact(verb: string | undefined, rest: Words): boolean {
  if (verb !== "confirmed") return false;
  if (rest[0] === "that" || rest.slice(0, 4).some((word) => ASPECT.has(word))) return true;
  const finite = rest.findIndex(isFiniteVerb);
  return finite !== -1 && !/^(?:you|i|we|that)$/.test(rest[finite - 1] ?? "");
}
