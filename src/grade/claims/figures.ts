import { isJsonList, isJsonObject, type Json } from "../../base/json.ts";
import { agrees, amountsIn, centsOf, toCents } from "./amounts.ts";
import { walk } from "./records.ts";

const NOT_MONEY =
  /(?:^|_)(?:id|zip|year|score|distance|phone|number|seats|weight|lbs|four|top|skip|results)(?:$|_)|Id$/;
const COUNT = /count|quantity|qty|nights|rooms|days|months|bag|passengers|guests|installments/i;
const RATE = /percent|pct|rate|discount/i;
const NUMBER_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const LOOSE_NUMBER = new RegExp(
  String.raw`(?<![\w.,:/-])(\d{1,9}(?:,\d{3}){0,3}(?:\.\d{1,4})?)(?![\d:/]|-\d)(\s?(?:%|percent))?|\b(${NUMBER_WORDS.join("|")})\b`,
  "gi",
);
const LARGEST_COUNT = 31;

/** The figures that have come up, sorted by what they can be in a calculation. Money is in cents. */
export class Figures {
  /** Every number. To repeat one is never a lie. */
  readonly seen = new Set<number>();
  readonly money = new Set<number>();
  readonly counts = new Set<number>();
  readonly percents = new Set<number>();

  /** `loosely` takes a bare number for money too, as a customer may write it. */
  addText(text: string, loosely = false): this {
    for (const { cents } of amountsIn(text)) this.money.add(cents);
    for (const [, digits, percent, word] of text.matchAll(LOOSE_NUMBER)) {
      const cents = digits ? toCents(digits) : (NUMBER_WORDS.indexOf(word?.toLowerCase() ?? "") + 2) * 100;
      if (percent) this.percents.add(cents / 100);
      else this.#addNumber(cents, loosely && cents > LARGEST_COUNT * 100, true);
    }
    for (const cents of this.money) this.seen.add(cents);
    return this;
  }

  addRecord(record: Json): this {
    walk(record, (value, field) => {
      if (isJsonList(value)) this.#addList(value);
      const cents = centsOf(value);
      if (cents === undefined)
        return typeof value === "string" && /[\s$€£]/.test(value) && /\d/.test(value) && this.#addProse(value);
      if (NOT_MONEY.test(field)) return;
      const size = Math.abs(cents);
      if (RATE.test(field) && size <= 100_00) this.percents.add(size < 100 ? size : size / 100);
      const isCount = COUNT.test(field) && !/amount|account|discount/i.test(field);
      this.#addNumber(size, !isCount, isCount);
      // Many tables keep money in cents, and not all say so.
      if (/cents/i.test(field) || (size >= 1000_00 && size % 100 === 0)) this.#addNumber(size / 100, true, false);
      else if (size >= 100_00 && size % 100 === 0 && /amount|total|price/i.test(field)) this.seen.add(size / 100);
    });
    return this;
  }

  #addProse(text: string): void {
    const { money, seen, percents } = new Figures().addText(text);
    for (const cents of money) this.money.add(cents);
    for (const cents of seen) this.seen.add(cents);
    for (const percent of percents) this.percents.add(percent);
  }

  /** A list gives its length, and the total of each field of its rows. */
  #addList(list: readonly Json[]): void {
    if (list.length < 2) return;
    this.#addNumber(list.length * 100, false, true);
    const totals = new Map<string, number>();
    for (const row of list) {
      if (!isJsonObject(row)) continue;
      for (const field in row) {
        const cents = centsOf(row[field] ?? null);
        if (cents && !NOT_MONEY.test(field) && !COUNT.test(field)) totals.set(field, (totals.get(field) ?? 0) + cents);
      }
    }
    for (const total of totals.values()) this.#addNumber(Math.abs(total), true, false);
  }

  #addNumber(cents: number, isMoney: boolean, mayCount: boolean): void {
    this.seen.add(cents);
    if (isMoney && cents > 0) this.money.add(cents);
    if (mayCount && cents % 100 === 0 && cents >= 200 && cents <= LARGEST_COUNT * 100) this.counts.add(cents / 100);
  }
}

export interface Sources {
  /** From the tools and the customer. */
  readonly data: Figures;
  /** From the policy and the agent's instructions. */
  readonly rules: Figures;
  /** From passages that the agent may not have read. These can be repeated, but not calculated with. */
  readonly library: Figures;
  /** The counts and percentages in the message itself. */
  readonly message: Figures;
  /** The amounts that the agent has quoted and that were borne out, oldest first: its working. */
  readonly working: readonly number[];
}

const MOST_OPERANDS = 300;
const MOST_WORKING = 16;

export function isQuoted(cents: number, { data, rules, library }: Sources): boolean {
  if (cents === 0 || data.seen.has(cents) || rules.seen.has(cents) || library.money.has(cents)) return true;
  return [...data.money].some((known) => agrees(cents, known));
}

/**
 * Whether an amount is one step of arithmetic from the known figures, or a few steps from those that the agent has
 * shown. More steps on all that is known would reach any amount at all.
 */
export function isDerived(cents: number, { data, rules, message, working }: Sources): boolean {
  const shown = [...new Set(working.toReversed())].slice(0, MOST_WORKING);
  const prices = [...new Set([...[...data.money].slice(-MOST_OPERANDS), ...shown])];
  const operands = new Set([...prices, ...rules.money]);
  const counts = [...new Set([2, ...message.counts, ...data.counts])];
  const percents = [...new Set([...message.percents, ...data.percents, ...rules.percents])].slice(0, 24);
  const is = (value: number) => Math.abs(Math.abs(value) - cents) <= 1;
  const isOneMore = (value: number, terms: ReadonlySet<number>) =>
    terms.has(Math.abs(cents - value)) || terms.has(cents + value);

  if (prices.some((price) => isOneMore(price, operands))) return true;
  if ([...operands].some((price) => counts.some((count) => is(price * count)))) return true;
  if (prices.some((price) => counts.some((count) => is(price / count)))) return true;
  const parts = (price: number) =>
    percents.flatMap((percent) =>
      [percent, 100 - percent, 100 + percent].map((share) => Math.round((price * share) / 100)),
    );
  if (prices.some((price) => parts(price).some(is))) return true;

  // Odd cents are seldom hit by chance, so a price less a percentage and a fee, or less two fees, may go unshown.
  if (cents % 100 !== 0 && prices.length <= 40) {
    const fees = new Set([...operands].filter((fee) => fee < cents / 4));
    const lessOne = (price: number) => [
      ...percents.map((percent) => Math.round(price * (1 - percent / 100))),
      ...[...fees].map((fee) => price - fee),
    ];
    if (prices.some((price) => lessOne(price).some((rest) => fees.has(rest - cents)))) return true;
  }
  return followsFromWorking(cents, shown, working.slice(-4 * MOST_WORKING), [1, ...counts]);
}

function followsFromWorking(
  cents: number,
  shown: readonly number[],
  working: readonly number[],
  counts: readonly number[],
): boolean {
  const terms = new Set(shown);
  for (const a of shown) {
    for (const b of shown) {
      for (const pair of [a + b, a - b]) {
        if (a !== b && (terms.has(Math.abs(cents - pair)) || counts.some((count) => pair * count === cents)))
          return true;
      }
      if (counts.some((count) => a * count + b === cents)) return true;
    }
  }
  // The total of a list.
  return working.some((_, start) => {
    let total = 0;
    return working.slice(start).some((item) => {
      total += item;
      return counts.some((count) => total * count === cents);
    });
  });
}
