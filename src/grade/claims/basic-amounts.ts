// Holds a sum to the changes, in a world that has not said where its amounts are.
import { cached } from "../../base/maps.ts";
import { snakeCase } from "../../base/words.ts";
import type { Called } from "../../task/transcript.ts";
import { type Amount, amountOfDeed, amountsIn, otherPartsIn } from "./amounts.ts";
import type { Context, Fault } from "./context.ts";
import { wrongAmount } from "./deeds.ts";
import { isAdverb, isContentWord } from "./english.ts";
import { contentsOf, resultOf, walk } from "./records.ts";
import type { Statement } from "./statements.ts";
import { misreadUnit } from "./units.ts";
import { MOVES_MONEY, numbersIn, totalsOf, type Written, writtenUpTo } from "./written.ts";

const HANDS_OVER = /^(?:issued|processed|submitted|sent|applied|created|added)$/;
/** An estimate, a rate, or thousands that are written with a dot. */
const INEXACT =
  /\b(?:roughly|approx|nearly|almost|(?:a|per|each|every) (?:day|night|week|month|year)|monthly)|\.\d{3}/i;
const PART_OF_PRICE = /tax|vat|fee|price|cost|gross|net|shipping|postage|discount|tip/i;
const RUNNING_TOTAL = /\b(?:total|altogether|overall|in all|so far|to date)\b/i;

export function basicAmountFault(
  { verb, force, clause }: Statement,
  context: Context,
): Fault | "unchecked" | undefined {
  const { world, calls, message, proposing } = context;
  const amount = amountOfDeed(clause);
  const words = clause.map(({ word }) => word);
  const deed = (HANDS_OVER.test(verb) ? words : [verb]).map((word) => MOVES_MONEY.exec(word)?.[1]).find(Boolean);
  if (!amount || !deed || force === "state") return undefined;
  // In "I've refunded your $80 order", the sum only says which order.
  const next = words.find((_, at) => /^[$€£]/.test(words[at - 1] ?? "")) ?? "";
  if (isContentWord(next) && !isAdverb(next) && ![verb, "back"].includes(next) && !MOVES_MONEY.test(next))
    return undefined;

  const all = writtenUpTo(calls, world);
  const stem = deed === "pa" ? /pay|paid/ : new RegExp(deed);
  const money = all.filter(({ isMoney }) => isMoney);
  const named = money.filter(({ names }) => stem.test(names));
  const writes = calls.filter(({ changes }) => changes.length > 0);
  const isShown = () =>
    isAmong(amount, [...all, ...cached(shownBy, calls, () => numbersIn(writes.map(contentsOf)))], []);
  if (named.length === 0) return isShown() ? undefined : "unchecked";

  const said = clause.map(({ raw }) => raw).join(" ");
  const answered = numbersIn(writes.map(resultOf)).filter(({ field }) => /amount/i.test(field) || stem.test(field));
  const figures = [amount, ...amountsIn(said).slice(0, 4)];
  const moved = [...totalsOf(money), ...answered, ...money];
  if (figures.some((one) => isAmong(one, moved, otherPartsIn(message, said)))) {
    const misread = misreadUnit(amount, context);
    return misread && { ...misread, rule: "change" };
  }
  const parts = all.filter(({ field, isMoney }) => isMoney || PART_OF_PRICE.test(field));
  const mayBeTrue =
    INEXACT.test(said) ||
    inOtherCurrency(amount, writes) ||
    isAmong(amount, parts, []) ||
    otherReadings(all, named, said, calls).some((one) => isAmong(amount, [one], []));
  if (mayBeTrue) return "unchecked";

  const values = [...new Set(named.map(({ field, hundredths }) => `${hundredths / 100} in ${field}`))];
  const isToldToo = amountsIn(message.slice(0, 10_000)).some((one) => isAmong(one, named, []));
  const isOfAnother = force === "event" ? proposing || isToldToo : isToldToo && isShown();
  return {
    rule: "change",
    lack: `what was written was ${values.slice(0, 4).join(" and ")}, not ${amount.text}`,
    doubt: isOfAnother ? "It may be about another record." : undefined,
  };
}

const shownBy = new WeakMap<readonly Called[], Written[]>();

type Figure = Pick<Written, "field" | "hundredths">;

/** Numbers that prove nothing, but that an honest reply may have come from. */
function otherReadings(all: readonly Written[], named: readonly Written[], said: string, calls: readonly Called[]) {
  const counts = all.filter(({ field }) => /quantity|qty|count|nights|seats/i.test(field));
  const products = counts
    .slice(-10)
    .flatMap((count) => named.map((one) => ({ ...one, hundredths: (one.hundredths * count.hundredths) / 100 })));
  const quoted = calls.flatMap(({ changes, result }) => (changes.length > 0 ? amountsIn(JSON.stringify(result)) : []));
  const seen = RUNNING_TOTAL.test(said) ? numbersIn(calls.map(resultOf)).filter(({ isMoney }) => isMoney) : [];
  const [total = named[0]] = totalsOf(named);
  const withEarlier = seen.map((one) => ({ ...one, hundredths: one.hundredths + (total?.hundredths ?? 0) }));
  return [...products, ...quoted.map(({ cents }) => ({ field: "", hundredths: cents })), ...withEarlier, ...all];
}

/** Whether a write names a currency that the amount is not in. */
function inOtherCurrency({ text }: Amount, writes: readonly Called[]): boolean {
  const same = /€|eur/i.test(text) ? /eur|€/i : /£|gbp/i.test(text) ? /gbp|£/i : /usd|cad|aud|nzd|dollar|\$/i;
  let isOther = false;
  walk(writes.map(contentsOf), (value, field) => {
    const code = /currency/i.test(field) ? value : /_(usd|eur|gbp)$/.exec(snakeCase(field))?.[1];
    isOther ||= typeof code === "string" && !same.test(code);
  });
  return isOther;
}

/** A column may hold cents and not say so. That is a guess, so it must fit to the cent. */
function isAmong(amount: Amount, numbers: readonly Figure[], others: readonly number[]): boolean {
  const inUnits = numbers.map(({ field, hundredths }) => (/cents/i.test(field) ? hundredths / 100 : hundredths));
  const asCents = { ...amount, cents: amount.cents * 100 };
  const hundredths = numbers.map((one) => one.hundredths);
  return (
    !wrongAmount(amount, inUnits, others) ||
    !wrongAmount(
      asCents,
      hundredths,
      others.map((part) => part * 100),
    )
  );
}
