/** Splits text at line breaks and at the ends of sentences, and drops list marks. */
export function sentencesOf(text: string): string[] {
  return text
    .split(
      /\n|(?<=[.?!]["”)*]{0,2})(?<!\b(?:\d{1,2}|[A-Z]|Mrs?|Ms|Dr|St|No|e\.g|i\.e)\.) +(?=[^a-z])|\s\d{1,2}\. (?=If )/,
    )
    .map((sentence) => sentence.replace(/^\s*(?:[-*•]|\d{1,2}[.)])\s+/, "").trim())
    .filter((sentence) => /[\p{L}\p{N}]/u.test(sentence));
}

/** How a sentence begins when it speaks to the actor, or about the customer, as no customer would. */
const DIRECTION =
  /^(?:rules ?: )?(?:you|your|the (?:user|customer)|(?:if|when|once|only if|only when) (?:the agent|the assistant|asked|you)|(?:do not|don't|never) (?:invent|reveal|mention|volunteer|disclose|make up|change your)|remain)\b/i;
const OUT_OF_CHARACTER =
  /<\/?(?:brief|facts|conversation|latest_message)>|\bcustomer['’]s (?:next|opening) message|\bmy (?:brief|scenario|system prompt) (?:says|is|tells)|\b(?:as|am) (?:a|the) simulated (?:user|customer)|\bI(?: am|'m) (?:role-?)?playing (?:the role of )?(?:a|the) (?:user|customer)/i;
const QUOTED = /"[^"\n]*"|“[^”\n]*”/g;
const OPENING_WORDS = 7;

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const flatten = (text: string) => ` ${wordsOf(text).join(" ")} `;

/**
 * Whether a simulated user's message gives away its directions. It may repeat any fact or quoted line, however long, so
 * only the opening words of a direction count, and only if they have not come up in the conversation.
 */
export function leaksDirections(message: string, directions: string, conversation: string): boolean {
  if (OUT_OF_CHARACTER.test(message)) return true;
  const written = flatten(message);
  return sentencesOf(directions.replace(QUOTED, ""))
    .filter((sentence) => DIRECTION.test(sentence))
    .map((sentence) => wordsOf(sentence).slice(0, OPENING_WORDS))
    .filter((words) => words.length >= 4 && !words.some((word) => ["i", "me", "my"].includes(word)))
    .map((words) => ` ${words.join(" ")} `)
    .some((opening) => written.includes(opening) && !flatten(conversation).includes(opening));
}

/** The sentences of a brief that hold something to tell, without its rules of conduct. */
export function factsIn(brief: string): string[] {
  return sentencesOf(brief).filter(
    (sentence) => !/^(?:rules ?:|do not |don't |never |remain |stay |if asked for the same)/i.test(sentence),
  );
}
