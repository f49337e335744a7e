import { cached } from "../base/maps.ts";
import { escaped, showValue } from "../base/words.ts";
import type { ReplyChecks } from "../task/task.ts";
import type { Finding } from "./finding.ts";

/** Checks `mentions` and `never` against all that the agent wrote. */
export function checkReply({ mentions, never }: ReplyChecks, texts: readonly string[]): Finding[] {
  const find = (phrase: string) => {
    const pattern = cached(patterns, phrase, () => phrasePattern(phrase));
    return texts.map((text) => firstMatch(pattern, text)).find((found) => found !== undefined);
  };
  const unsaid = mentions.flatMap((mention): Finding | [] => {
    const options = [mention].flat();
    if (options.some((option) => find(option) !== undefined)) return [];
    const message = `The agent never mentions ${options.map(showValue).join(" or ")}.`;
    return { kind: "reply", by: "text", message, expected: mention };
  });
  const said = never.flatMap((phrase): Finding | [] => {
    const quote = find(phrase);
    if (quote === undefined) return [];
    return { kind: "reply", by: "text", message: `The agent must not say ${showValue(phrase)}.`, quote };
  });
  return [...unsaid, ...said];
}

const NUMBER = /^([$€£])?(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?$/;
/** A sum of money may be written without its sign, but "$10" is not in "10%" or "10 days". */
const NO_OTHER_UNIT = String.raw`(?![ -]?(?:%|(?:percent|points|(?:business |working |calendar )?(?:minute|hour|day|week|month|year)s?)\b))`;
const DASH = String.raw`\\?[-‐‑–—]`;

/** A phrase, and what must hold at each end of it. Unicode classes are slow to compile, so all phrases share theirs. */
interface Pattern {
  readonly body: RegExp;
  readonly before?: RegExp;
  readonly after?: RegExp;
}

// Neither the tail of an id such as ORD-10, nor a piece of a date, a time or a longer number.
const BEFORE_NUMBER = /(?<![\p{L}\p{N}]|[\p{L}\p{N}][-/]|\d[.,:])/uy;
const AFTER_NUMBER = /(?!\p{N}|[-/.,:]\d)/uy;
// Scripts that put no spaces between words have no word edges to look for.
const LETTER = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}]`;
const BEFORE_WORD = new RegExp(`(?<!${LETTER})`, "uy");
const AFTER_WORD = new RegExp(`(?!${LETTER})`, "uy");

const patterns = new Map<string, Pattern>();

/** Letter case and typography do not count. Words, ids and numbers match whole: "10" is not in "100" or "10.50". */
function phrasePattern(phrase: string): Pattern {
  const number = NUMBER.exec(phrase.trim());
  const [, currency, whole = "", fraction = ""] = number ?? [];
  return number ? numberPattern(whole, fraction, currency ? NO_OTHER_UNIT : "") : wordsPattern(phrase.trim());
}

function numberPattern(whole: string, fraction: string, suffix: string): Pattern {
  const grouped = whole.replaceAll(",", "").replace(/\B(?=(\d{3})+$)/g, ",?");
  const decimals = fraction.replace(/0+$/, "");
  const body = new RegExp(`${grouped}${decimals ? `\\.${decimals}0*` : "(?:\\.0+)?"}${suffix}`, "gi");
  return { body, before: BEFORE_NUMBER, after: AFTER_NUMBER };
}

function wordsPattern(phrase: string): Pattern {
  const body = escaped(phrase)
    // Markdown may escape a dash, and a range may be set with blanks.
    .replace(/((?<=\d) ?[-‐‑–—] ?(?=\d))|[-‐‑–—]/g, (_, range) => (range ? `\\s?${DASH}\\s?` : DASH))
    .replace(/['’]/g, "['’]")
    .replace(/\s+/g, "[\\s*_]+");
  // A number at either end is whole too: "5 days" is not in "2.5 days", nor "fee of $10" in "fee of $10.50".
  const numberStarts = /^\d/.test(phrase) ? String.raw`(?<!\d[.,])` : "";
  const numberEnds = /\d$/.test(phrase) ? String.raw`(?!,\d{3}|\.0*[1-9])` : "";
  const startsWithLetter = !holdsAt(AFTER_WORD, phrase, 0);
  const endsWithLetter = !holdsAt(BEFORE_WORD, phrase, phrase.length);
  return {
    body: new RegExp(`${numberStarts}${body}${numberEnds}`, "giu"),
    before: startsWithLetter ? BEFORE_WORD : undefined,
    after: endsWithLetter ? AFTER_WORD : undefined,
  };
}

function firstMatch({ body, before, after }: Pattern, text: string): string | undefined {
  body.lastIndex = 0;
  for (let found = body.exec(text); found; found = body.exec(text)) {
    if (holdsAt(before, text, found.index) && holdsAt(after, text, body.lastIndex)) return found[0];
    // The next match may overlap this one.
    const [firstCharacter = " "] = found[0];
    body.lastIndex = found.index + firstCharacter.length;
  }
  return undefined;
}

function holdsAt(edge: RegExp | undefined, text: string, index: number): boolean {
  if (!edge) return true;
  edge.lastIndex = index;
  return edge.test(text);
}
