// Whether 4990 is $4,990 or $49.90, where the field's name does not say.
import { isRecord, own } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { snakeCase } from "../../base/words.ts";
import { REQUESTS } from "../../state/changeset.ts";
import type { Called } from "../../task/transcript.ts";
import { toolsOf, type World } from "../../world/world.ts";
import { type Amount, amountsIn, centsOf, showCents } from "./amounts.ts";
import type { Context, Fault } from "./context.ts";
import { contentsOf, resultOf, walk } from "./records.ts";
import { numbersIn, totalsOf, type Written, writtenUpTo } from "./written.ts";

type Unit = "cents" | "whole";
type Money = Record<"written" | "answered", Written[]>;
type Sources = Pick<Context, "world" | "calls" | "known" | "upTo" | "message">;

const IN_CENTS = /cents|pence|minor(?=_?(?:unit|amount)|$)/i;
const SAYS_CENTS = /\b(?:in|as|integer|whole) (?:cents|pence|minor units)\b|\bsmallest currency unit\b/i;
const SAYS_WHOLE = /(?<!not )\bin (?:whole |US )?(?:dollars|euros|pounds)\b/i;
const TAKES_CENTS = /\b(?:stripe\.com|squareup\.com|adyen(?:payments)?\.com|razorpay\.com|checkout\.com)\b/;
const FEE = /(?<![a-z])(?:fee|tax|tip|interest|commission|surcharge|shipping|cashback)s?(?![a-z])/i;
/** From here up, a whole number is as likely to be cents as not. */
const LARGE = 1000_00;

/** What is wrong with an amount that is a written number in one unit, when the number is in the other. */
export function misreadUnit(amount: Amount, sources: Sources): Omit<Fault, "rule"> | undefined {
  const { world, calls, message } = sources;
  const { written, answered } = moneyIn(calls, world);
  const money = [...written, ...answered];
  const fitting = [...money, ...totalsOf(money)].filter(({ hundredths }) =>
    [amount.cents, amount.cents * 100].includes(hundredths),
  );
  // The row says more of the unit than the argument that it was copied from.
  const stored = fitting.filter(({ table }) => table !== undefined);
  const faults = (stored.length > 0 ? stored : fitting).slice(0, 20).map((number) => {
    const { hundredths, field } = number;
    const taken: Unit = hundredths === amount.cents ? "whole" : "cents";
    const [unit, isSure] = unitOf(number, sources);
    const other = taken === "whole" ? hundredths / 100 : hundredths;
    const isToldToo = () => amountsIn(message.slice(0, 10_000)).some(({ cents }) => cents === other);
    if ((unit ?? taken) === taken || isToldToo()) return undefined;
    const lack = `what was written was ${hundredths / 100} in ${field}, which ${isSure ? "is" : "may be"} ${showCents(other)}, not ${amount.text}`;
    return { lack, doubt: isSure ? undefined : "Nothing shows whether the field holds cents." };
  });
  if (faults.includes(undefined)) return undefined;
  return faults.find((fault) => fault?.doubt) ?? faults[0];
}

/** What was written as money, or in a field that a claim names. A result stands in for a field that nothing wrote. */
function moneyIn(calls: readonly Called[], world: World): Money {
  return cached(moneyBy, calls, () => {
    const declared = new Set(world.claims.flatMap(({ amount = [] }) => amount));
    const written = writtenUpTo(calls, world).filter(({ isMoney, field }) => isMoney || declared.has(field));
    for (const { field } of written) declared.delete(field);
    const results = numbersIn(calls.filter(({ changes }) => changes.length > 0).map(resultOf));
    return { written, answered: results.filter(({ field }) => declared.has(field)) };
  });
}

/** The unit, and whether the evidence decides it. With none, either reading passes. */
function unitOf(number: Written, sources: Sources): [unit: Unit | undefined, isSure: boolean] {
  const { hundredths, field, table, service = "" } = number;
  const { world, calls, known, upTo } = sources;
  if (IN_CENTS.test(field)) return ["cents", true];
  const type = typeOf(number, world);
  if (hundredths % 100 !== 0 || type === "decimal") return ["whole", true];
  // A call's argument may have been written in the other unit. A fee of one percent is written beside its sum instead.
  const isAmong = (other: number, isArgument: boolean) =>
    moneyIn(calls, world).written.some((one) => one.hundredths === other && (one.table === undefined) === isArgument);
  const isBeside = (other: number) => isAmong(other, true) && !isAmong(other, false) && !isAmong(hundredths, true);
  if (isBeside(hundredths * 100)) return ["whole", true];
  if (isBeside(hundredths / 100) && hundredths > 100_00) return ["cents", true];
  if (table === REQUESTS && TAKES_CENTS.test(own(world.services, service)?.url ?? "")) return ["cents", true];

  const { inCents, withFraction, fractional } = cached(shownBy, calls, () => shownIn(calls));
  if (fractional.has(`${table} ${field}`)) return ["whole", true];
  const used = toolsOf(world).filter(({ name }) => calls.some(({ tool }) => tool === name));
  const texts = known.texts(upTo);
  const told = new Set(cached(toldBy, calls, () => texts.flatMap(amountsIn)).map(({ cents }) => cents));
  const asCents = hundredths / 100;
  if (told.has(hundredths)) return told.has(asCents) || inCents.has(hundredths) ? [undefined, false] : ["whole", false];
  // $49.90 is no accident beside 4990, but $5 may be beside 500, and a fee of $2.50 beside 250.
  const isMatched = told.has(asCents) || withFraction.has(asCents);
  const mayBeFee = () => asCents % 100 === 0 || cached(feesBy, calls, () => feesIn(calls, texts)).has(asCents);
  if (inCents.has(hundredths) || (isMatched && !mayBeFee())) return ["cents", true];
  const listed = JSON.stringify(used);
  const isStated = SAYS_CENTS.test(`${world.policy} ${texts.at(-1)} ${listed}`);
  if (isStated) return ["cents", asCents >= 100 && !SAYS_WHOLE.test(listed)];
  // A world that says where its amounts are would most likely have said cents too.
  if (world.claims.length > 0 && table !== REQUESTS && type !== "integer") return ["whole", false];
  return isMatched || hundredths >= LARGE || (type === "integer" && asCents >= 100)
    ? ["cents", false]
    : [undefined, false];
}

function typeOf({ table = "", field }: Written, { tables, seed }: World): "decimal" | "integer" | undefined {
  const scale = own(own(tables, table)?.["~stored"], field)?.traits.scale;
  if (scale !== undefined) return scale > 0 ? "decimal" : "integer";
  const first = own(seed, table)?.slice(0, 100) ?? [];
  return first.some((row) => isRecord(row) && /^-?\d+\.\d+$/.test(String(row[field]))) ? "decimal" : undefined;
}

const moneyBy = new WeakMap<readonly Called[], Money>();
const shownBy = new WeakMap<readonly Called[], ReturnType<typeof shownIn>>();
const toldBy = new WeakMap<readonly Called[], Amount[]>();
const feesBy = new WeakMap<readonly Called[], ReadonlySet<number>>();

/** The amounts in fields and sentences that are about fees. */
function feesIn(calls: readonly Called[], texts: readonly string[]): ReadonlySet<number> {
  const sentences = texts.flatMap((text) => text.split(/[.!?]\s|\n/)).filter((sentence) => FEE.test(sentence));
  const fees = new Set(sentences.flatMap(amountsIn).map(({ cents }) => cents));
  for (const call of calls) {
    walk([contentsOf(call), ...call.changes.map(({ after }) => after ?? null)], (value, field) => {
      if (FEE.test(snakeCase(field))) fees.add(Math.abs(centsOf(value) ?? 0));
    });
  }
  return fees;
}

/** The numbers in the calls whose unit is plain, and the fields that hold a fraction somewhere. */
function shownIn(calls: readonly Called[]) {
  const [inCents, withFraction, fractional] = [new Set<number>(), new Set<number>(), new Set<string>()];
  for (const call of calls) {
    walk(contentsOf(call), (value, field) => {
      const hundredths = Math.abs(centsOf(value) ?? 0);
      if (hundredths > 0 && IN_CENTS.test(field)) inCents.add(hundredths);
      else if (hundredths > 0 && String(value).includes(".")) withFraction.add(hundredths);
    });
    for (const { table, before, after } of call.changes) {
      walk([before ?? null, after ?? null], (value, field) => {
        if (centsOf(value) && String(value).includes(".")) fractional.add(`${table} ${field}`);
      });
    }
  }
  return { inCents, withFraction, fractional };
}
