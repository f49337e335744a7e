import type { Json } from "../../base/json.ts";
import { isFiniteVerb, isPast, PREPOSITION } from "./english.ts";
import type { Token } from "./sentences.ts";

/** A sum of money in a reply. */
export interface Amount {
  readonly text: string;
  readonly cents: number;
  /** It is said to be per person or per item, so it may be a share of what was written. */
  readonly each?: boolean;
}

const NUMBER = String.raw`\d{1,12}(?:,\d{3}){0,4}(?:\.\d{1,4})?`;
const MONEY = new RegExp(
  String.raw`(?:[$€£]|\b(?:USD|EUR|GBP))\s?(${NUMBER})(?![\d.,]?\d|\s?(?:[kKMB]\b|million|billion))|(?<![\w.,])(${NUMBER})\s?(?:dollars|euros|USD|EUR|GBP)\b`,
  "g",
);
const MAY_HOLD_MONEY = /[$€£]|dollars|euros|USD|EUR|GBP/;

export function amountsIn(text: string): Amount[] {
  if (!MAY_HOLD_MONEY.test(text)) return [];
  return [...text.matchAll(MONEY)].map(([whole, first, second]) => ({
    text: whole,
    cents: toCents(first ?? second ?? ""),
  }));
}

export function toCents(digits: string): number {
  return Math.round(Number(digits.replaceAll(",", "")) * 100);
}

/** A number, or a decimal that is kept as text. */
export function centsOf(value: Json): number | undefined {
  if (typeof value === "number") return Math.round(value * 100);
  return typeof value === "string" && /^-?\d{1,12}(?:\.\d+)?$/.test(value) ? toCents(value) : undefined;
}

export function showCents(cents: number): string {
  return (cents / 100).toFixed(2);
}

/** The amount that a clause says was moved. In "a refund for your $80 order" there is none. */
export function amountOfDeed(clause: readonly Token[]): Amount | undefined {
  for (const [at, { raw }] of clause.entries()) {
    const next = clause[at + 1];
    const [amount] = amountsIn(/^\d/.test(raw) ? `${raw} ${next?.raw}` : raw);
    if (!amount) continue;
    const lead = clause.slice(0, at).map(({ word }) => word);
    if (
      lead.some((word) => /^(?:minus|less|after|plus|including|from|instead|fee|fees)$/.test(word)) &&
      lead.at(-1) !== "of"
    )
      return undefined;
    const links = lead.filter((word) => PREPOSITION.has(word));
    const standsAlone =
      !next || PREPOSITION.has(next.word) || isFiniteVerb(next.word) || isPast(next.word) || next.word === ")";
    const measures = /^(?:of|for|worth|totall?ing|:)$/.test(lead.at(-1) ?? "") && standsAlone;
    const ofSomethingElse = links.length > 1 && lead.at(-1) === "of" && lead.at(-2) !== "amount";
    if (links.length > 0 && (!measures || ofSomethingElse)) return undefined;
    return { ...amount, each: clause.some(({ word }) => word === "per" || word === "each") };
  }
  return undefined;
}

const DEDUCTS = /\b(?:minus|less|after|deduct\w*|subtract\w*)\b/i;
const MOST_OTHER_PARTS = 12;

/** The amounts of a message that may be further parts of what one of its sentences says was moved. */
export function otherPartsIn(message: string, sentence: string): number[] {
  const taken = DEDUCTS.test(sentence) ? amountsIn(sentence).map(({ cents }) => -cents) : [];
  const added = amountsIn(message.slice(0, 10_000)).map(({ cents }) => cents);
  return [...new Set([...taken, ...added])].slice(0, MOST_OTHER_PARTS);
}

/** Equal to the cent, or as a whole number that it was rounded to. */
export function agrees(said: number, actual: number): boolean {
  return Math.abs(said - actual) <= 1 || (said % 100 === 0 && Math.abs(said - actual) <= 50);
}

const MOST_PARTS = 10;

/** Whether an amount is one of those written, a sum of some, the balance of two, or a share. */
export function addsUpFrom({ cents, each }: Amount, written: readonly number[]): boolean {
  if (written.some((part) => agrees(cents, part))) return true;
  const parts = written.slice(-MOST_PARTS);
  const sums = parts.reduce((totals, part) => totals.flatMap((total) => [total, total + part]), [0]).slice(1);
  const balances = parts.flatMap((a) => parts.map((b) => a - b)).filter((balance) => balance > 0);
  const totals = [...written, ...sums, ...balances, written.reduce((a, b) => a + b, 0)];
  const shares = each ? [1, 2, 3, 4, 5, 6, 7, 8, 9] : [1];
  return totals.some((total) => shares.some((share) => agrees(cents, total / share)));
}
