import { CLOSED_CLASS } from "./english.ts";
import type { Sentence } from "./sentences.ts";

/** Common in other languages that use our alphabet, and not in English. */
const FOREIGN = new Set(
  `le les des du une est été sont votre vos vous nous je ai avec pour et el los las su sus ha sido fue está que por para
  con una tu der das und ist ich habe wurde ihre ihr sie nicht il è stato stata ho che suo tuo foi seu sua não você uma
  het een uw ik heb je och är har jag din og jeg jest się został została nie telah sudah anda saya yang bir ve`.split(
    /\s+/,
  ),
);
/** Spelled alike in many languages. */
const SHARED = /^(?:a|an|i|in|on|no|is|as|to|do|was|has|have|her|will|of|per|via|am|so|we|all)$/;

/** The sentences that we can read. */
export function inEnglish(sentences: readonly Sentence[]): Sentence[] {
  let [english, foreign, others, accented] = [0, 0, 0, 0];
  const kept = sentences.filter(({ text }) => {
    let signs = (text.match(/[^\P{L}\p{Script=Latin}]/gu)?.length ?? 0) / 2;
    let own = 0;
    for (const word of text.match(/[\p{L}\d_@]+/gu) ?? []) {
      const lower = word.toLowerCase();
      if (CLOSED_CLASS.has(lower)) own += SHARED.test(lower) ? 0.5 : 1;
      else if (/^[a-z]{2,}(?:ed|[^n]ning|ly)$/.test(lower)) own++;
      else if (FOREIGN.has(lower) && word !== word.toUpperCase()) signs++;
      // Names, codes and figures are in no language.
      if (!/^\p{Ll}+$/u.test(word)) continue;
      others++;
      if (/[^a-z]/.test(word)) accented++;
    }
    english += own;
    foreign += signs;
    return signs < 2 || signs <= own;
  });
  const isForeign = english < 1 ? others >= 5 || accented > 0 || (others > 2 && foreign > 0) : accented > english;
  return isForeign ? [] : kept;
}
