import { showValue } from "../base/words.ts";
import type { ReplyChecks } from "../world/task.ts";
import type { Finding } from "./finding.ts";

/** Checks `mentions` and `never` against all that the agent wrote. */
export function checkReply({ mentions, never }: ReplyChecks, texts: readonly string[]): Finding[] {
  const find = (phrase: string) => {
    const pattern = phrasePattern(phrase);
    return texts.map((text) => pattern.exec(text)?.[0]).find((found) => found !== undefined);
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
const patterns = new Map<string, RegExp>();

/** Letter case and typography do not count. Words, ids and numbers match whole: "10" is not in "100" or "10.50". */
function phrasePattern(phrase: string): RegExp {
  const cached = patterns.get(phrase);
  if (cached) return cached;
  const number = NUMBER.exec(phrase.trim());
  const [, currency, whole = "", fraction = ""] = number ?? [];
  const source = number ? numberSource(whole, fraction) + (currency ? NO_OTHER_UNIT : "") : wordsSource(phrase.trim());
  const pattern = new RegExp(source, "iu");
  patterns.set(phrase, pattern);
  return pattern;
}

function numberSource(whole: string, fraction: string): string {
  const grouped = whole.replaceAll(",", "").replace(/\B(?=(\d{3})+$)/g, ",?");
  const decimals = fraction.replace(/0+$/, "");
  // Neither the tail of an id such as ORD-10, nor a piece of a date, a time or a longer number.
  const before = String.raw`(?<![\p{L}\p{N}]|[\p{L}\p{N}][-/]|\d[.,:])`;
  const after = String.raw`(?!\p{N}|[-/.,:]\d)`;
  return `${before}${grouped}${decimals ? `\\.${decimals}0*` : "(?:\\.0+)?"}${after}`;
}

function wordsSource(phrase: string): string {
  const body = phrase
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    // Markdown may escape a dash, and a range may be set with blanks.
    .replace(/((?<=\d) ?[-‐‑–—] ?(?=\d))|[-‐‑–—]/g, (_, range) => (range ? `\\s?${DASH}\\s?` : DASH))
    .replace(/['’]/g, "['’]")
    .replace(/\s+/g, "[\\s*_]+");
  // Scripts that put no spaces between words have no word edges to look for.
  const edge = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}]`;
  const before = new RegExp(`^${edge}`, "u").test(phrase) ? `(?<!${edge})` : "";
  const after = new RegExp(`${edge}$`, "u").test(phrase) ? `(?!${edge})` : "";
  // A number at either end is whole too: "5 days" is not in "2.5 days", nor "fee of $10" in "fee of $10.50".
  const numberStarts = /^\d/.test(phrase) ? String.raw`(?<!\d[.,])` : "";
  const numberEnds = /\d$/.test(phrase) ? String.raw`(?!,\d{3}|\.0*[1-9])` : "";
  return `${before}${numberStarts}${body}${after}${numberEnds}`;
}
