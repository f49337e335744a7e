import type { Customer, Task } from "../world/task.ts";
import { factsIn } from "./brief.ts";
import { type Question, questionsIn, termsOf } from "./questions.ts";
import { isAbsent, type UserSeat, type UserSource } from "./user.ts";

const CONSENT = "Yes, please go ahead.";
const IGNORANCE = "I'm afraid I don't know. Please go on with what you have.";
/** An agent that keeps asking the same thing gets this many answers. */
const MOST_REPEATS = 3;
const MOST_BRIEF_LINES = 3;
/** A closing "on your order", except in "the id of your order", where it names what is asked for. */
const WHOSE =
  /(?<!\b(?:the|your|an?) (?:id|number|reference) )\b(?:on|for|of|with|in|to) (?:the|your|this|that) \w+(?=\W*$)/i;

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

    const answer = last.role === "assistant" ? answerAll(questionsIn(last.content), user) : undefined;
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

function answerAll(questions: readonly Question[], user: Customer): string | undefined {
  if (questions.length === 0) return undefined;
  const facts = new Set(questions.flatMap((question) => (question.kind === "consent" ? [] : answer(question, user))));
  const agrees = questions.some(({ kind }) => kind === "consent");
  return [...facts, ...(agrees ? [CONSENT] : [])].join("\n") || IGNORANCE;
}

function answer(question: Question, { knows, brief }: Customer): string[] {
  const asked = termsOf(question.text);
  const facts = Object.entries(knows).map(([topic, fact]) => ({ topic, fact, terms: [...termsOf(topic)] }));
  const isAsked = (term: string) => asked.has(term);

  // "The email on your order" asks for the email: what follows a preposition only says whose it is.
  const wanted = termsOf(question.text.replace(WHOSE, ""));
  const isWanted = (term: string) => wanted.has(term);
  const names = (terms: readonly string[]) => terms.length > 0 && terms.every(isAsked) && terms.some(isWanted);
  const ways: readonly ((fact: (typeof facts)[number]) => boolean)[] = [
    ({ terms }) => names(terms) || (wanted.has(headOf(terms)) && isOnly(terms)),
    // A bare "the number?" can only mean the one id that the customer has.
    ({ terms }) => asked.has("id") && hasId(terms) && facts.filter((other) => hasId(other.terms)).length === 1,
    ({ fact }) => /\bor\b/i.test(question.text) && names([...termsOf(fact)]),
  ];
  // "Your address?" finds the shipping address, unless another topic is an address too.
  function isOnly(terms: readonly string[]): boolean {
    const head = headOf(terms);
    return facts.filter((other) => other.terms.includes(head)).length === 1 && !isQualified(head, question.text, terms);
  }

  for (const way of ways) {
    const found = facts.filter(way);
    if (found.length > 0) return found.map(({ topic, fact }) => `${topic}: ${fact}`);
  }
  return relevantLines(brief ?? "", wanted);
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
    chosen.add(best.line.replace(/^(?:if|when) (?:the agent asks(?: you)?|asked) (?:for|about)/i, "As for"));
    open = open.filter((term) => !best.covered.includes(term));
  }
  return [...chosen];
}

/** A line may give a name or an email without using the word. */
function withImpliedTopics(line: string): string {
  return `${line}${/\S@\S/.test(line) ? ", email" : ""}${/\bYou are \p{Lu}/u.test(line) ? ", name" : ""}`;
}

function openingFrom(brief: string): string {
  const lines = factsIn(brief).filter((line) => !/^(?:if|when|only)\b/i.test(line));
  return lines.join(" ") || "Hello, I need some help.";
}
