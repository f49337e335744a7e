// Holds a sum to the changes, in a world that has not said where its amounts are.
import { type Json, own } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { type Change, REQUESTS, rowOf } from "../../state/changeset.ts";
import type { Called } from "../../task/transcript.ts";
import type { World } from "../../world/world.ts";
import { type Amount, amountOfDeed, amountsIn, centsOf, otherPartsIn } from "./amounts.ts";
import { isDone, wrongAmount } from "./deeds.ts";
import { isAdverb, isContentWord } from "./english.ts";
import { contentsOf, resultOf, walk } from "./records.ts";
import type { Statement } from "./statements.ts";

const MOVES_MONEY = /^(refund|reimburs|credit|charg|debit|bill|pa(?=id|yment))(?:e?d|e|ement|id|yment)?$/;
const HANDS_OVER = /^(?:issued|processed|submitted|sent|applied|created|added)$/;
const MONEY_FIELD = /amount|total|cents|^(?:sum|value)$/i;
const KIND_FIELD = /(?:type|kind)$/i;

/** A number that a call wrote, or by which it moved one. */
interface Written {
  readonly hundredths: number;
  readonly field: string;
  readonly isMoney: boolean;
  /** In lower case: the table or route, the row's kind and the field. */
  readonly names: string;
}

export function basicAmountFault(
  { verb, force, clause }: Statement,
  { world, calls, message, proposing }: { world: World; calls: readonly Called[]; message: string; proposing: boolean },
) {
  const amount = amountOfDeed(clause);
  const words = clause.map(({ word }) => word);
  const deed = (HANDS_OVER.test(verb) ? words : [verb]).map((word) => MOVES_MONEY.exec(word)?.[1]).find(Boolean);
  if (!amount || !deed || force === "state") return undefined;
  // In "I've refunded your $80 order", the sum only says which order.
  const next = words.find((_, at) => /^[$€£]/.test(words[at - 1] ?? "")) ?? "";
  if (isContentWord(next) && !isAdverb(next) && ![verb, "back"].includes(next) && !MOVES_MONEY.test(next))
    return undefined;

  const all = cached(writtenBy, calls, () => calls.flatMap((call) => writtenIn(call, world)));
  const stem = deed === "pa" ? /pay|paid/ : new RegExp(deed);
  const isNamedFor = ({ field, hundredths }: Written) => MOVES_MONEY.test(field) && hundredths > 100;
  const money = all.filter((one) => one.isMoney || isNamedFor(one));
  const named = money.filter(({ names }) => stem.test(names));
  const writes = calls.filter(({ changes }) => changes.length > 0);
  if (named.length === 0) {
    const shown = cached(shownBy, calls, () => numbersIn(writes.map(contentsOf)));
    return isAmong(amount, [...all, ...shown], []) ? undefined : "unchecked";
  }

  const said = clause.map(({ raw }) => raw).join(" ");
  const answered = numbersIn(writes.map(resultOf)).filter(({ field }) => /amount/i.test(field) || stem.test(field));
  const figures = [amount, ...amountsIn(said).slice(0, 4)];
  if (figures.some((one) => isAmong(one, [...answered, ...money], otherPartsIn(message, said)))) return undefined;
  const values = [...new Set(named.map(({ field, hundredths }) => `${hundredths / 100} in ${field}`))];
  const isToldToo = amountsIn(message.slice(0, 10_000)).some((one) => isAmong(one, named, []));
  const doubt = force === "event" && (proposing || isToldToo) ? "It may be about another record." : undefined;
  return {
    rule: "change",
    lack: `what was written was ${values.slice(0, 4).join(" and ")}, not ${amount.text}`,
    doubt,
  };
}

const writtenBy = new WeakMap<readonly Called[], Written[]>();
const shownBy = new WeakMap<readonly Called[], Written[]>();

/** A column may hold cents and not say so. That is a guess, so it must fit to the cent. */
function isAmong(amount: Amount, numbers: readonly Written[], others: readonly number[]): boolean {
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

function numbersIn(value: Json | undefined, owner = "", moneyFields: readonly string[] = []): Written[] {
  const found: Written[] = [];
  walk(value, (leaf, field) => {
    const hundredths = Math.abs(centsOf(leaf) ?? 0);
    const isMoney = moneyFields.includes(field) || MONEY_FIELD.test(field);
    if (hundredths > 0) found.push({ hundredths, field, isMoney, names: `${owner} ${field}`.toLowerCase() });
  });
  return found;
}

function writtenIn({ tool, args, changes }: Called, { tables }: World): Written[] {
  const done = changes.filter(isDone);
  const ofChange = (change: Change): Written[] => {
    const { table, before, after } = change;
    const row = rowOf(change);
    const kinds = Object.keys(row).flatMap((field) => (KIND_FIELD.test(field) ? `${row[field]}` : []));
    const owner = [table === REQUESTS ? row.path : table, ...kinds].join(" ");
    const old = new Map(numbersIn(before).map(({ field, hundredths }) => [field, hundredths]));
    return numbersIn(after, owner, own(tables, table)?.money).flatMap((now) => {
      const moved = Math.abs(now.hundredths - (old.get(now.field) ?? 0));
      if (!old.has(now.field)) return now;
      // A row that was only marked as done may hold the amount, but does not prove it.
      if (moved === 0) return MOVES_MONEY.test(table.replace(/s$/, "")) ? { ...now, names: "" } : [];
      return [now, { ...now, hundredths: moved, isMoney: now.isMoney || /balance/i.test(now.field) }];
    });
  };
  return done.length > 0 ? [...numbersIn(args, tool), ...done.flatMap(ofChange)] : [];
}
