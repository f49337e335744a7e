import { stemmer } from "stemmer";
import { sentencesOf } from "./brief.ts";

/** What an agent's message asks of the customer. */
export interface Question {
  /** `consent` wants a yes, `choice` one of the options that it names, and `fact` anything else. */
  readonly kind: "consent" | "choice" | "fact";
  readonly text: string;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const COURTESY = anyOf(
  /\b(?:anything|something|how) else|\bany (?:other|more|further) |\bdoes that help|\bhelp (?:you )?with another/,
  /\b(?:let me know|tell me|reach out|contact us) (?:if|should) (?:you (?:need|require|have (?!your|the))|there)/,
  /\bhow (?:it|that) goes\b|\bif (?:you (?:run into|still (?:can|have))|(?:it|this|that) (?:still (?:does|wo)n|happens again))/,
);
/** A courtesy that is tacked on to a real question. */
const COURTEOUS_TAIL = /,? (?:or|and|along with|plus) (?:\w+ ){0,4}(?:(?:anything|something) else|any other)\b[^?]*/i;
/** Something to be told, as "your work email" is and "your parcel" is not. */
const DETAIL = /\b(?:your|the) (?:[\w'-]+ ){0,3}(?:number|id|code|reference|e-?mail|address|name|details)\b/;
const beforeDetail = (words: RegExp) => new RegExp(words.source + DETAIL.source);
const REQUEST = anyOf(
  /\b(?:please|kindly) (?:\w+ )?(?:provide|share|send|give|tell|confirm|verify|specify|enter|reply|describe|state)/,
  /\b(?:I|we)(?:'ll| will|'d| would)?(?: just| also| first| still)? (?:need|require)(?::| (?!to (?!know|ask|have|confirm your|verify your)))/,
  beforeDetail(
    /\b(?:once|as soon as|after|when) (?:(?:I|we) (?:have|get)|you (?:send|provide|share|give)(?: me| us)?) /,
  ),
  beforeDetail(/^(?:just |please )?(?:send|drop|paste|type|reply with) /),
  new RegExp(`(?:${DETAIL.source}|following) (?:is|are) (?:required|needed)`),
  /\b(?:let me know|tell me|give me|send me)\b|^(?:just )?(?:provide|share|confirm|send over)\b/,
  /\bplease\W*$|\b(?:once|as soon as) you confirm\b/,
);
const CONSENT = anyOf(
  /\b(?:shall|should) (?:I|we)\b|\b(?:can|may) (?:I|we) (?!(?:please |just )?(?:have|get|grab|ask|know|take (?:your|the)))/,
  /\b(?:would you like|do you want|do you wish|want me to|do you agree|are you sure|are you happy|go ahead|proceed\W*$)/,
  /\b(?:is|does|would|if) (?:that|this|it|everything) (?:all )?(?:be |sound |look )?(?:ok|okay|correct|right|good|fine|acceptable|alright|work)/,
  /^is (?:(?:this|that) the|\S+ the (?:right|correct)) |\byour (?:permission|consent|approval|go-ahead|confirmation\W*$)/,
  /\bconfirm(?:\W*$|, (?:you|I|we)\b| (?:that|you|if|whether|this|these|and|so|to)\b| (?:the|your) (?:cancel|change|refund|return|exchange|booking\W*$))/,
  /\byes\W+(?:or\W+)?no\b|\b(?:reply|say|type)\W+(?:with\W+)?yes|\b(?:ok|okay|correct|right)\?|\bif you(?:'d| would)? (?:like|want)/,
);
/** Asks to be told something, whatever else the sentence says: "Please give me your email to proceed." */
const HAND_OVER = anyOf(
  /\b(?:you|please|kindly|you (?:like|want) to) (?:provide|share|enter|verify|specify|(?:send|give|tell) (?:me|us)) (?:me |with )*(?:your|the|an?)\b/,
  /^(?:provide|share|enter) |\b(?:I|we)(?:'ll| will)? need (?:your|the)\b|\bconfirm (?:your|the) (?:\w+ )?(?:number|id|e-?mail|address|name)\b/,
);
const OPEN = /(?:^|[,:;] |\b(?:and|me|know|confirm|to|for|on|in) )(?:what|which|when|where|why|who|how)\b/i;
/** Has a list's mark, or is a few words that end no sentence. */
const LIST_ITEM = /^\s*(?:[-*•]|\d{1,2}[.)])\s|^\s*(?:\w+ ){0,3}\w+\s*$/;

export function questionsIn(message: string): Question[] {
  const questions: Question[] = [];
  let inRequestedList = false;
  for (const line of message.replaceAll("’", "'").replaceAll("**", "").split("\n")) {
    if (!line.trim()) continue;
    if (inRequestedList && LIST_ITEM.test(line)) {
      questions.push(...(line.includes("?") ? askedBy(line) : [{ kind: "fact", text: line } as const]));
      continue;
    }
    const asked = sentencesOf(line)
      .map((text) => text.replace(COURTEOUS_TAIL, ""))
      .filter((text) => (/\?(?!\w)/.test(text) || REQUEST.test(text)) && !COURTESY.test(text))
      .flatMap(askedBy);
    questions.push(...asked);
    inRequestedList = asked.at(-1)?.kind === "fact" && /[:?]\s*$/.test(line);
  }
  return questions;
}

function askedBy(text: string): Question[] {
  const fact: Question = { kind: "fact", text };
  if (OPEN.test(text) || !CONSENT.test(text)) return [fact];
  if (/\bor (?!no\b|not\b)/i.test(text)) return [{ kind: "choice", text }];
  const consent: Question = { kind: "consent", text };
  return HAND_OVER.test(text) ? [consent, fact] : [consent];
}

/** Ways to say one thing, each brought to a single word. Longer phrases come first. */
const SYNONYMS: readonly (readonly [RegExp, string])[] = [
  [/\be-? ?mail(?: address| id)?\b/g, "email"],
  [/\b(?:(?:tele|cell ?)?phone|mobile|cell|contact(?= number))(?: phone)?(?: number| no\b)?/g, "phone"],
  [/\b(?:zip|postal|post) ?code\b/g, "zip"],
  [/\b(?:date of birth|birth ?date|birthday|dob|born)\b/g, "birthday"],
  [/\bvehicle identification number\b/g, "vin"],
  [/\b(?:surname|family name)\b/g, "last name"],
  [/\bwho am i (?:speak|talk|chatt)ing\b/g, "name"],
  [/\bidentify yourself\b/g, "name, email"],
  [/\b(?:his|hers?|theirs)\b/g, "their"],
  [/\b(?:direct report|team ?mate|team member|co-?worker|person(?= wh))\b/g, "colleague"],
  [/\blicence/g, "license"],
  [/\brelat(?:ed|ion)\b/g, "relationship"],
  [/\b(?:what(?: is| went)? wrong|the matter)\b/g, "problem"],
  [/\b(?:extra|more|additional) (?:days|time)\b/g, "more time"],
  [/\basset tag\b/g, "asset id"],
  [/\b(?:(?:confirmation|reference) (?:number|code|id)|numbers?|ids?|identifier|ref|reference)\b|\bno\.|#/g, " id "],
  [/\b(?:account|user|member|membership|client)(?= +id\b)/g, "customer"],
  [/\breservations?\b/g, "booking"],
  [/\bpurchase(?= +id\b)/g, "order"],
  [/\bcase(?= +id\b)/g, "ticket"],
  [/\b(?:products?|articles?)\b/g, "item"],
  [/\b(?:delivery|mailing|street|postal)(?= address)/g, "shipping"],
  [/\bwhy\b/g, "reason"],
  [/\bwhen\b/g, "date"],
  [/\bwhere\b/g, "address"],
  [/\bhow many\b/g, "quantity"],
  [/\bhow much\b/g, "amount"],
  // "Which order?" asks for its id, and so does "the number of your order".
  [/\bwhich ([a-z]+) or ([a-z]+)/g, "$1 id, $2 id"],
  [/\b(?:which|what) (?!is|are|was|were|do|does|did|(?:s|the|your)\b)([a-z]+)/g, "$1 id"],
  [
    /\b(the|your|an?) +id +(?:of|for|on) (?:the|your|this|that) (?:(?:old|earlier|previous|original) )?([a-z]+)/g,
    "$1 $2 id",
  ],
];

const FILLER = new Set(
  `a about agent also am an and any are as ask asks asked assist at be been by can confirm could did do does for from full
  give had has have help how i if in is it its know let like look may me my need of on or our please provide s share so
  tell than that the them then there they this to up us use want was we were what which will with would you your`.split(
    /\s+/,
  ),
);

/** The stems in a text. An id is tied to its owner, as `order#`, so that a tracking number is no order number. */
export function termsOf(text: string): Set<string> {
  const spaced = text
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replaceAll("_", " ")
    .replace(/['’]s\b/g, "");
  const plain = SYNONYMS.reduce((written, [pattern, word]) => written.replace(pattern, word), spaced);
  const words = plain.match(/[\p{L}\p{N}]+|[,;]/gu) ?? [];
  const isContent = (word: string | undefined) => word !== undefined && !FILLER.has(word) && !/[,;]/.test(word);
  const terms = new Set<string>();
  for (const [at, word] of words.entries()) {
    const before = words[at - 1];
    if (word === "id" && before && before !== "id" && isContent(before)) terms.add(`${stemmer(before)}#`);
    else if (isContent(word)) terms.add(stemmer(word));
  }
  return terms;
}
