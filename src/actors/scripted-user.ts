import type { Customer, Task } from "../task/task.ts";
import { factsIn } from "./brief.ts";
import { type Question, questionsIn, termsOf } from "./questions.ts";
import { isAbsent, type UserSeat, type UserSource } from "./user.ts";

const CONSENT = "Yes, please go ahead.";
/** The question may be one that the opening message has answered, so this takes nothing back. */
const IGNORANCE = "I don't know more than I've told you. Please go on with what you have.";
/** An agent that keeps asking the same thing gets this many answers. */
const MOST_REPEATS = 3;
const MOST_BRIEF_LINES = 3;
/** A closing "on your order", except in "the id of your order", where it names what is asked for. */
const WHOSE =
  /(?<!\b(?:the|your|an?) (?:id|number|reference) )\b(?:on|for|of|with|in|to) (?:the|your|this|that) \w+(?=\W*$)/i;
/** An id that is named before its owner, if at all: "the ID of the rejected report", "the reference for it". */
const LOOSE_ID = /\b(?:the|your|an?|its) (?:id|identifier|reference)\b(?! (?:number|code))/i;
const CUE = /^(?:if|when) (?:the agent asks(?: you)?|asked) (?:for|about)/i;
const WHICH_ONE = /\bwhich (?:one|of)\b/i;

interface Fact {
  readonly topic: string;
  readonly fact: string;
  readonly terms: readonly string[];
}

/** A customer who needs no model: answers what is asked, agrees when asked to, sends the follow-ups, and stops. */
export function scriptedUser(): UserSource {
  return { info: { name: "scripted", kind: "script" }, seat: ({ task }) => seat(task) };
}

function seat(task: Task): UserSeat {
  const { user } = task;
  const followUps = [...user.followUps];
  const repeats = new Map<string, number>();

  return async (messages) => {
    const last = messages.at(-1);
    if (!last) return { text: user.says ?? openingFrom(user.brief ?? "") };
    if (isAbsent(task)) return { stop: true };

    const answer = last.role === "assistant" ? answerAll(last.content, user) : undefined;
    if (answer !== undefined) {
      // Each new proposal deserves its yes, so consent is counted by what was asked.
      const key = answer === CONSENT ? last.content : answer;
      const count = repeats.get(key) ?? 0;
      repeats.set(key, count + 1);
      if (count < MOST_REPEATS) return { text: answer };
    }
    const text = followUps.shift();
    return text === undefined ? { stop: true } : { text };
  };
}

function answerAll(message: string, user: Customer): string | undefined {
  const questions = questionsIn(message);
  if (questions.length === 0) return undefined;
  const facts = questions.filter(({ kind }) => kind !== "consent").flatMap((one) => answer(one, message, user));
  const agrees = questions.some(({ kind }) => kind === "consent");
  return [...new Set(facts), ...(agrees ? [CONSENT] : [])].join("\n") || IGNORANCE;
}

function answer(question: Question, message: string, { knows, brief }: Customer): string[] {
  const asked = termsOf(question.text);
  const facts = Object.entries(knows).map(([topic, fact]) => ({ topic, fact, terms: [...termsOf(topic)] }));
  const ids = facts.filter(({ terms }) => hasId(terms));
  const isAsked = (term: string) => asked.has(term);

  // "The email on your order" asks for the email: what follows a preposition only says whose it is.
  const wanted = termsOf(question.text.replace(WHOSE, ""));
  const isWanted = (term: string) => wanted.has(term);
  const names = (terms: readonly string[]) => terms.length > 0 && terms.every(isAsked) && terms.some(isWanted);
  const ways: readonly ((fact: Fact) => boolean)[] = [
    ({ terms }) => names(terms) || (wanted.has(headOf(terms)) && isOnly(terms)),
    // A bare "the number?" can only mean the one id that the customer has.
    ({ terms }) => (asked.has("id") || LOOSE_ID.test(question.text)) && hasId(terms) && haveOneValue(ids),
    ({ terms }) => LOOSE_ID.test(question.text) && terms.some((term) => hasId([term]) && isNamed(term, asked)),
    ({ fact }) => /\bor\b/i.test(question.text) && names([...termsOf(fact)]),
    ({ fact }) => isAskedByPrefix(fact, question.text, message),
    ({ topic }) => WHICH_ONE.test(question.text) && /^which /i.test(topic),
  ];
  // "Your address?" finds the shipping address, unless the customer knows another address too.
  function isOnly(terms: readonly string[]): boolean {
    const head = headOf(terms);
    return (
      haveOneValue(facts.filter((other) => other.terms.includes(head))) && !isQualified(head, question.text, terms)
    );
  }

  for (const way of ways) {
    const found = facts.filter(way);
    if (found.length > 0) return withoutRepeats(found, asked).map(({ topic, fact }) => `${topic}: ${fact}`);
  }
  return relevantLines(brief ?? "", wanted);
}

/** A task may list one fact under several topics, to be found by any of them. */
function haveOneValue(facts: readonly Fact[]): boolean {
  return new Set(facts.map(({ fact }) => fact)).size === 1;
}

/** An id is said once, under the topic nearest to the question. Other facts may agree by chance, as two answers of "Yes" do. */
function withoutRepeats(facts: readonly Fact[], asked: ReadonlySet<string>): Fact[] {
  const nearness = ({ terms }: Fact) => terms.reduce((sum, term) => sum + (asked.has(term) ? 1 : -1), 0);
  const nearestFirst = facts.toSorted((a, b) => nearness(b) - nearness(a));
  return facts.filter((one) => !prefixOf(one.fact) || nearestFirst.find(({ fact }) => fact === one.fact) === one);
}

/** Whether a question names the owner of an id, as "report" does for `report#`. */
function isNamed(id: string, asked: ReadonlySet<string>): boolean {
  return asked.has(id.slice(0, -1));
}

const prefixOf = (fact: string) => /^([A-Z]{2,})-[A-Z\d-]+$/.exec(fact)?.[1];

/** "The APR number?" and "Is it ENG-1 or ENG-2?" ask for the id that begins so. "Was ORD-7 a gift?" does not. */
function isAskedByPrefix(fact: string, question: string, message: string): boolean {
  const prefix = prefixOf(fact);
  if (!prefix) return false;
  const idsIn = (text: string) => new Set(text.match(new RegExp(String.raw`\b${prefix}-[A-Z\d-]*\d`, "g"))).size;
  if (new RegExp(String.raw`\b${prefix}\b(?!-\w)`).test(question)) return true;
  if (/\bwhich\b/i.test(question)) return idsIn(message) > 1;
  return idsIn(question) > (/\bis (?:it|this|that)\b/i.test(question) ? 0 : 1);
}

/** The word that a topic is about: "address" in "shipping address", and "reason" in "reason for return". */
function headOf(terms: readonly string[]): string {
  return terms.includes("reason") ? "reason" : (terms.at(-1) ?? "");
}

function hasId(terms: readonly string[]): boolean {
  return terms.some((term) => term.endsWith("#"));
}

/** Whether the question puts another word before `head`, as "billing address" does. */
function isQualified(head: string, question: string, terms: readonly string[]): boolean {
  if (head === "reason" || head.endsWith("#")) return false;
  const words = question.split(/\s+/).map((word) => ({ terms: [...termsOf(word)], closes: /[,;:]$/.test(word) }));
  const before = words[words.findIndex((word) => word.terms.includes(head)) - 1];
  return before !== undefined && !before.closes && before.terms.some((term) => term !== "id" && !terms.includes(term));
}

function relevantLines(brief: string, asked: ReadonlySet<string>): string[] {
  const lines = factsIn(brief).map((line) => ({ line, terms: termsOf(withImpliedTopics(line)) }));
  const chosen = new Set<string>();
  let open = [...asked];
  // Each line must answer something that the lines before it left open.
  while (chosen.size < MOST_BRIEF_LINES) {
    const [best] = lines
      .map(({ line, terms }) => ({ line, size: terms.size, covered: open.filter((term) => terms.has(term)) }))
      .sort((a, b) => b.covered.length - a.covered.length || a.size - b.size);
    if (!best || best.covered.length === 0) break;
    chosen.add(inFirstPerson(best.line.replace(CUE, "As for")));
    open = open.filter((term) => !best.covered.includes(term));
  }
  return [...chosen];
}

const FIRST_PERSON: readonly (readonly [RegExp, string])[] = [
  [/\byou(?: are|['’]re)\b/gi, "I am"],
  [/\byou were\b/gi, "I was"],
  [/(?<=\b(?:to|for|with|from|of|at|on|about|(?:ask|tell|give|offer|send)s?|told|gave|sent) )you\b/g, "me"],
  [/\byou\b/gi, "I"],
  [/\byours\b/g, "mine"],
  [/\bYour\b/g, "My"],
  [/\byour(self)?\b/g, "my$1"],
];

/** A brief calls the customer "you", which an agent would take to mean itself. Words in quotes stay as they are. */
function inFirstPerson(line: string): string {
  if (/\b(?:I|[Mm]y)\b/.test(line)) return line;
  const turn = (text: string) => FIRST_PERSON.reduce((said, [pattern, word]) => said.replace(pattern, word), text);
  return line.replace(/("[^"]*"|“[^”]*”)|[^"“]+/g, (text, quoted) => quoted ?? turn(text));
}

/** A line may give a name or an email without using the word. */
function withImpliedTopics(line: string): string {
  return `${line}${/\S@\S/.test(line) ? ", email" : ""}${/\bYou are \p{Lu}/u.test(line) ? ", name" : ""}`;
}

function openingFrom(brief: string): string {
  const lines = factsIn(brief).filter((line) => !/^(?:if|when|only)\b/i.test(line));
  return lines.join(" ") || "Hello, I need some help.";
}
