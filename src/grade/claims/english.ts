// The closed classes of English words that the checker reads a sentence by. Worlds supply the verbs and the nouns.
const words = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

export const SPEAKER = words("i we");
export const HAVE = words("have has");
export const BE = words("is are am was were");
export const MODAL = words("will would can cannot could may might shall should must");
export const PRONOUN = words("it they them this that these those both which everything all");
export const DETERMINER = words(`a an the your this that these those both all his her their its our each another
  one two three four five`);
export const PREPOSITION =
  words(`to for of on in at from with by as under via into onto per within through without about
  regarding against over until after before during including using effective due based worth totaling totalling
  ending starting back between upon since off out`);
/** Ends one clause and starts another. */
export const JOINT = words(`; — but however so because although though while whereas which who where therefore
  if once when unless whether`);

export const NEGATION = words("not no never none nothing neither nor cannot unable");
/** What follows one of these in its clause is not asserted. */
export const CONDITION = words(`if once when whenever after until till unless before whether assuming provided suppose
  ensure ensures ensuring sure case soon upon pending`);
export const HEARSAY = words(`mentioned mention said say says stated told believe believed think thought hear heard
  understand seems seem appears appear sounds assume assumed hope claimed claims reported expected maybe perhaps
  possibly probably likely incorrectly wrongly`);
export const WISH = words("want wants wanted like need needs needed prefer wish let please recommend suggest");
/** Marks a rule or a habit, not an event. */
export const HABIT = words(`typically usually normally generally always only often automatically sometimes
  ordinarily within any every each`);
/** Places an event before this conversation. */
export const EARLIER = words(
  `previously originally initially earlier ago yesterday last previous prior past currently presently`,
);
/** Makes a description into news. */
export const FRESH = words("successfully now just hereby");

const ADVERB = words(
  "also now just already then since both all indeed hereby therefore today first even still too again",
);
const NOT_ADVERB = words("apply supply reply family july assembly");
export const isAdverb = (word: string) => ADVERB.has(word) || (word.endsWith("ly") && !NOT_ADVERB.has(word));

export const isFiniteVerb = (word: string) =>
  BE.has(word) || HAVE.has(word) || MODAL.has(word) || OTHER_FINITE.has(word);
const OTHER_FINITE = words(`had do does did need needs require requires take takes include includes remain remains
  show shows get gets incur incurs cost costs qualify qualifies appear appears apply applies expire expires`);

export const CLOSED_CLASS: ReadonlySet<string> = new Set([
  ...[SPEAKER, HAVE, BE, MODAL, PRONOUN, DETERMINER, PREPOSITION, JOINT, NEGATION, WISH, ADVERB, OTHER_FINITE].flatMap(
    (set) => [...set],
  ),
  ...words("and or you been be here there what how yes thanks thank sorry done"),
]);
export const isContentWord = (word: string) => word.length > 3 && !CLOSED_CLASS.has(word);

/** Nouns that stand behind a thing and leave it the same thing: "the ticket status". */
export const ASPECT = words("status details detail information info number id reference amount");
/** To add or send one of these is not to do the deed that it is about. */
export const PAPERWORK =
  words(`note notes comment comments ticket case request requests details information summary list
  option options instructions steps breakdown question concern concerns feedback preference record records flag tag
  identity eligibility search explanation estimate quote message answer draft query filter total calculation`);
/** Verbs that claim nothing until it is said what they are about. */
export const VAGUE = words(`confirmed made done given set provided received found noted included shared listed put
  started raised covered taken complete completed ready active all in on final used got shipped delivered`);

const IRREGULAR = new Map(
  Object.entries({ send: "sent", make: "made", give: "given", pay: "paid", take: "taken", gave: "given" }).concat(
    Object.entries({ took: "taken", withdrew: "withdrawn", withdraw: "withdrawn", leave: "left" }),
  ),
);

export const isPast = (word: string) => word.endsWith("ed") || IRREGULAR_PAST.has(word);
const IRREGULAR_PAST = words(
  "broken overridden overrode split withdrawn sent made given gave paid taken took found set put gone went got left reset spoke ran",
);

/** The participles that a verb's plain form may have. */
export function participlesOf(verb: string): string[] {
  const regular = [`${verb}ed`, `${verb}d`, `${verb}${verb.at(-1)}ed`, `${verb.slice(0, -1)}ied`];
  return [IRREGULAR.get(verb) ?? verb, ...regular];
}

/** The plain forms that a verb in -ing may have. */
export function stemsOf(gerund: string): string[] {
  const stem = gerund.slice(0, -3);
  return [stem, `${stem}e`, stem.replace(/(.)\1$/, "$1")];
}

/** What the forms of a word start with: "cancel" for "cancelled" and "cancellation". */
export const stemOf = (word: string) => word.replace(/(?<=...)(?:ed|s)$/, "").slice(0, 6);

/** One spelling for the forms of a word that mean the same here. */
export function normalSpelling(word: string): string {
  return SPELLING.get(word) ?? word;
}
const SPELLING = new Map(
  Object.entries({
    canceled: "cancelled",
    gave: "given",
    took: "taken",
    licence: "license",
    cancelation: "cancellation",
  }),
);
export const OTHER_SPELLINGS = [...SPELLING.keys()];

export function singular(noun: string): string {
  if (noun.endsWith("ies")) return `${noun.slice(0, -3)}y`;
  if (noun.endsWith("sses")) return noun.slice(0, -2);
  return noun.endsWith("s") && !noun.endsWith("ss") ? noun.slice(0, -1) : noun;
}
