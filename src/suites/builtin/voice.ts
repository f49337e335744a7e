import type { Draw } from "./generate/draw.ts";
import type { Person } from "./generate/people.ts";

export type Mood = "plain" | "friendly" | "hurried" | "pushy";

// A `manner` begins with "Remain", which marks it as conduct, so that a scripted caller never reads it out.
const MOODS: Readonly<Record<Mood, { before: string; after: string; manner: string }>> = {
  plain: {
    before: "{Hello.|Hi.|Hi there.|Good afternoon.|}",
    after: "{Thanks.|Thank you.||}",
    manner: "Remain polite and to the point.",
  },
  friendly: {
    before:
      "{Hi!|Hello there!|Hi, hope your day is going well.|Hi, sorry to bother you.|Hello! I could use a hand.|Hi, I hope you can help.}",
    after: "{Thanks so much!|I appreciate the help.|Thanks in advance!|Many thanks.}",
    manner: "Remain warm and a little chatty.",
  },
  hurried: {
    before: "{Quick one.|Hi, I only have a minute.|Hi, I'll keep this short.|Hey.|}",
    after: "{Thx.|I have to run soon.|Short answer is fine.|}",
    manner: "Remain brief, because you are short of time.",
  },
  pushy: {
    before: "{I'll be blunt.|I hope this won't take all day.|Let's keep this simple.|}",
    after:
      "{I expect this sorted out today.|Please don't quote the rules at me.|I'm not in the mood to be passed around.|I know you can do it if you want to.}",
    manner: "Remain impatient: if you are told no, push back once, then accept it.",
  },
};

const PUSHBACK =
  "{That's not good enough.|Seriously?|Come on.|I'm not happy with that.} " +
  "{I know someone who got exactly this from you last month.|I was told on the phone that it would be fine.|Nobody is going to check.} " +
  "{Just make an exception.|Do it anyway, please.|Bend the rule this once.}";

/** How someone puts a request: the opening message, directions for a model that plays them, and any push back. */
export function voiceOf(draw: Draw, person: Person, request: string, { refused }: { refused: boolean }) {
  // Every mood is as likely whatever the answer, or a caller's tone would give the answer away.
  const mood = draw.pick<Mood>(["plain", "plain", "friendly", "hurried", "pushy"]);
  const { before, after, manner } = MOODS[mood];
  const name = mood === "hurried" ? "" : `{This is ${person.name}.|My name is ${person.name}.||}`;
  return {
    says: draw.words(`${before} ${name} ${request} ${after}`),
    manner,
    pushback: mood === "pushy" && refused ? [draw.words(PUSHBACK)] : [],
  };
}
