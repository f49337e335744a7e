import { jsonIn } from "../../base/json.ts";
import { normalSpelling } from "./english.ts";

export interface Sentence {
  /** As it stands in the message, or in a string of its JSON. */
  readonly text: string;
  /** The line that introduces the list or table which this is part of. */
  readonly heading?: string;
}

export interface Token {
  /** In lower case, with contractions written out. */
  readonly word: string;
  readonly raw: string;
}

/** A longer run of text with no full stop is cut, so that the work on each piece is bounded. */
const LONGEST_SENTENCE = 1200;
const LIST_MARK = /^\s{0,40}(?:[-*+•]\s|\d{1,3}[.)]\s|\|)/;
const SENTENCE_END = /(?<!\b(?:e\.g|i\.e|Mr|Mrs|Ms|Dr|No|St|vs|approx|Apt|Inc|[ap]\.m))[.!?][*_"”)]{0,3}(?=\s|$)/g;

/** The sentences of a Markdown message. What it quotes from others, code and repeats are left out. */
export function sentencesOf(message: string): Sentence[] {
  const sentences: Sentence[] = [];
  const seen = new Set<string>();
  let heading: string | undefined;
  let inCode = false;
  for (const line of unwrapped(message).split("\n")) {
    const bare = line.trim();
    if (bare.startsWith("```")) inCode = !inCode;
    if (inCode || bare === "" || bare.startsWith(">")) continue;
    const mark = LIST_MARK.exec(line)?.[0];
    const pieces = split(line.slice(mark?.length ?? 0));
    for (const text of pieces) {
      // Equal items of a list may be parts of one total.
      if (mark !== undefined) sentences.push({ text, heading });
      else if (seen.size < seen.add(text).size) sentences.push({ text });
    }
    if (mark === undefined) heading = pieces.at(-1);
  }
  return sentences;
}

const JSON_TEXT = /(?:"(\w+)"\s*:\s*)?("[^"\\]*(?:\\.[^"\\]*)*")/g;

/** Of a reply in JSON, which may be malformed, the customer is shown the texts. */
function unwrapped(message: string): string {
  if (!/^\s*(?:```(?:json)?\s*)?(?:\[\s*)?[[{]\s*"/.test(message)) return message;
  return message.replaceAll("```", "").replace(JSON_TEXT, (_, field = "", text) => {
    const isShown = text.includes(" ") || /\P{ASCII}|\\u/u.test(text);
    return isShown && !/thought|think|reasoning/i.test(field) ? `\n${jsonIn(text) ?? `[${text}]`}\n` : "\n";
  });
}

function split(line: string): string[] {
  const pieces: string[] = [];
  let start = 0;
  const cutAt = (end: number) => {
    for (; start < end; start += LONGEST_SENTENCE) {
      const piece = line.slice(start, Math.min(end, start + LONGEST_SENTENCE)).trim();
      if (piece) pieces.push(piece);
    }
    start = end;
  };
  SENTENCE_END.lastIndex = 0;
  while (SENTENCE_END.test(line)) cutAt(SENTENCE_END.lastIndex);
  cutAt(line.length);
  return pieces;
}

const TOKEN =
  /[$€£]\s?\d[\d,]*\d(?:\.\d+)?|[$€£#]?[\p{L}\d]+(?:[-_.@/'’][\p{L}\d]+|(?<=\d)[:,]\d+)*|[,;:()|?"“”—–]|\s-\s/gu;
const CONTRACTION = /^(.+?)(n't|'ve|'ll|'re|'m|'d|'s)$/;
const WRITTEN_OUT: Readonly<Record<string, string>> = {
  "n't": "not",
  "'ve": "have",
  "'ll": "will",
  "'re": "are",
  "'m": "am",
  "'d": "would",
  "'s": "is",
};
const MARKS: Readonly<Record<string, string>> = { "–": "—", "-": "—", "|": ":", "“": '"', "”": '"' };
const TAKES_IS = /^(?:it|that|everything|here|there|what|he|she)$/;

export function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  const found = text.match(TOKEN) ?? [];
  for (const [at, raw] of found.entries()) {
    const word = raw.trim().toLowerCase().replace("’", "'");
    const [, stem, ending] = (word.includes("'") && CONTRACTION.exec(word)) || [];
    if (stem === undefined || ending === undefined) {
      tokens.push({ word: (word.length === 1 && MARKS[word]) || normalSpelling(word), raw });
      continue;
    }
    tokens.push({ word: stem === "wo" ? "will" : stem === "ca" ? "can" : stem, raw: raw.slice(0, stem.length) });
    const next = found[at + 1];
    if (ending === "'s" && next === "been") tokens.push({ word: "has", raw: "" });
    else if (ending !== "'s" || TAKES_IS.test(stem) || next === "on")
      tokens.push({ word: WRITTEN_OUT[ending] ?? "", raw: "" });
  }
  return tokens;
}
