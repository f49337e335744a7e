import type { Called } from "../../task/transcript.ts";
import type { Claim } from "../../world/claims.ts";
import { amountsIn, otherPartsIn } from "./amounts.ts";
import type { Context } from "./context.ts";
import { misstatedAmount } from "./deeds.ts";
import { isStatedAmount, type Unfounded } from "./quoted.ts";
import { type Sentence, tokensOf } from "./sentences.ts";
import { misreadUnit } from "./units.ts";

const MOST_AMOUNTS = 50;

/**
 * "Your refund of $75 will arrive soon" announces no deed, but it is false just after a refund of $65. A message that
 * gives the right amount anywhere is left alone, since its other figures may be the working.
 */
export function misstatedAmounts(
  sentences: readonly Sentence[],
  claims: readonly Claim[],
  callsOfTurn: readonly Called[],
  contextOf: () => Context,
): Unfounded[] {
  if (callsOfTurn.every(({ changes }) => changes.length === 0)) return [];
  const quoting = sentences.filter(({ text }) => amountsIn(text).length > 0);
  if (quoting.length > MOST_AMOUNTS) return [];
  const message = quoting.map(({ text }) => text).join("\n");
  const each = /\b(?:per|each)\b/.test(message);
  const amounts = amountsIn(message).map((amount) => ({ ...amount, each }));
  if (amounts.length > MOST_AMOUNTS) return [];

  return claims.flatMap((claim) => {
    const sentence = claim.amount && quoting.find((one) => isStatedAmount(one) && promisesAmount(one, claim));
    if (!sentence) return [];
    const parts = otherPartsIn(message, message);
    const lacks = amounts.map((amount) => misstatedAmount(amount, claim, callsOfTurn, parts));
    const lack = lacks[amounts.findIndex(({ text }) => sentence.text.includes(text))];
    if (lack && lacks.every(Boolean)) return [{ sentence, rule: claim.name, lack }];
    const [only, another] = amountsIn(sentence.text);
    const misread = only && !another && misreadUnit(only, contextOf());
    return misread ? [{ ...misread, sentence, rule: claim.name }] : [];
  });
}

/** Whether a sentence says how large the thing that the claim is named for will be. */
function promisesAmount({ text }: Sentence, { name, says }: Claim): boolean {
  const words = tokensOf(text).map(({ word }) => (/^[$€£]/.test(word) ? "$" : word));
  const line = ` ${words.join(" ")} `;
  const has = (...phrases: string[]) => phrases.some((phrase) => line.includes(` ${phrase} `));
  if (has(`${name} amount : $`, `${name} total : $`, `total ${name} : $`)) return true;
  if (!has("will", "should", "expect")) return false;
  const paysBack = says.some(({ verbs }) => verbs?.includes(" back"));
  return (
    has(`${name} of $`, `$ ${name}`, `${name} will be $`, `$ will be ${name}ed`, `$ will be ${name}d`) ||
    (paysBack && has("$ back", "$ will be back"))
  );
}
