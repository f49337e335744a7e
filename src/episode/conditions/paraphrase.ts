import type { UserSource } from "../../actors/user.ts";
import type { Random } from "../../base/random.ts";
import type { CallScope } from "../../model/usage.ts";

/** Ids, amounts, dates and addresses: whatever holds a digit or an @. */
const FACT = /[\w.@-]*[\d@][\w.@-]*\w|\d/g;

const SHORTHAND: readonly (readonly [RegExp, string])[] = [
  [/\b(could|would|can) you\b/gi, "can u"],
  [/\bI(?: would|['’]d) like to\b/g, "i wanna"],
  [/\bI(?: am|['’]m)\b/g, "im"],
  [/\bI(?: have|['’]ve)\b/g, "i have"],
  [/\b(do|did|does|has|have|is|was)n['’]t\b/gi, "$1nt"],
  [/\bplease\b/gi, "pls"],
  [/\b(thank you|thanks)\b/gi, "thx"],
  [/\bbecause\b/gi, "cuz"],
  [/\breceive/g, "recieve"],
  [/\bthe\b/, "teh"],
];

/** The opening message in a casual register, with every fact kept. A simulated user that is a model writes it. */
export async function paraphrase(text: string, user: UserSource, random: Random, scope: CallScope): Promise<string> {
  const written = await user.rephrase?.(text, scope);
  const keepsFacts = written && (text.match(FACT) ?? []).every((fact) => written.includes(fact));
  return keepsFacts ? written : casually(text, random);
}

/** Changes only small words, and none inside quotation marks. */
function casually(text: string, random: Random): string {
  const swaps = SHORTHAND.filter(() => random.chance(0.7));
  const body = text
    .replace(/^(hello|hi|hey|good (morning|afternoon|evening))( there)?[,.!]\s*/i, "")
    .split(/("[^"]*"|“[^”]*”|\S*[@/]\S*)/)
    .map((part, at) => (at % 2 === 1 ? part : swaps.reduce((swapped, [from, to]) => swapped.replace(from, to), part)))
    .join("");
  return `${random.pick(["hey, ", "hi so ", "quick one - ", "ok so "])}${body}${random.pick(["", " thx", " lmk"])}`;
}
