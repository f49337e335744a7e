// The numbers that calls wrote, and what their names say of them.
import { type Json, own } from "../../base/json.ts";
import { cached, groupBy } from "../../base/maps.ts";
import { snakeCase } from "../../base/words.ts";
import { type Change, REQUESTS, rowOf } from "../../state/changeset.ts";
import type { Called } from "../../task/transcript.ts";
import type { World } from "../../world/world.ts";
import { centsOf } from "./amounts.ts";
import { isDone } from "./deeds.ts";
import { walk } from "./records.ts";

export const MOVES_MONEY = /^(refund|reimburs|credit|charg|debit|bill|pa(?=id|yment))(?:e?d|e|ement|id|yment)?$/;
const MONEY_FIELD = /amount|total|cents|^(?:sum|value)$/i;
const PLAIN_WORD = /^(?:amount|total|sum|value|balance|in|cents|minor|units|dollars|usd|eur|gbp)$/;
const KIND_FIELD = /(?:type|kind|unit)$/i;
const NO_QUANTITY = /(?:^|_)(?:id|status)$/;

/** A number that a call wrote, or by which it moved one. */
export interface Written {
  readonly hundredths: number;
  readonly field: string;
  readonly isMoney: boolean;
  /** In lower case: the table or route, the row's kind and the field. Empty if it need not be the amount of a deed. */
  readonly names: string;
  /** Where it was written, unless it is an argument. */
  readonly table?: string;
  readonly service?: string;
}

/** Below zero too, and without ids. */
function signedIn(value: Json | undefined): [field: string, hundredths: number][] {
  const found: [string, number][] = [];
  walk(value, (leaf, field) => {
    const hundredths = centsOf(leaf);
    if (hundredths !== undefined && !NO_QUANTITY.test(snakeCase(field))) found.push([field, hundredths]);
  });
  return found;
}

function written(field: string, signed: number, owner: string | undefined, moneyFields: readonly string[]): Written[] {
  const [hundredths, isDeclared] = [Math.abs(signed), moneyFields.includes(field)];
  const words = snakeCase(field).split("_");
  // `original_amount`, `total_items` and `amount_micros` are not what a reply would give.
  const isPlain = isDeclared || words.every((word) => PLAIN_WORD.test(word) || MOVES_MONEY.test(word));
  // `refunded: 1` is a flag.
  const isMoney = isDeclared || MONEY_FIELD.test(field) || (MOVES_MONEY.test(field) && hundredths > 100);
  const names = isPlain && owner !== undefined ? `${owner} ${field}`.toLowerCase() : "";
  return hundredths > 0 ? [{ hundredths, field, isMoney, names }] : [];
}

export function numbersIn(value: Json | undefined, owner = ""): Written[] {
  return signedIn(value).flatMap(([field, signed]) => written(field, signed, owner, []));
}

const writtenByCalls = new WeakMap<readonly Called[], Written[]>();

export const writtenUpTo = (calls: readonly Called[], world: World): Written[] =>
  cached(writtenByCalls, calls, () => calls.flatMap((call) => writtenIn(call, world)));

/** A call's arguments and its row may both hold an amount, so each place is added up by itself. */
export function totalsOf(numbers: readonly Written[]): Written[] {
  return [...groupBy(numbers, ({ names, field }) => names || field).values()].flatMap(([first, ...rest]) =>
    first && rest.length > 0
      ? { ...first, hundredths: rest.reduce((sum, one) => sum + one.hundredths, first.hundredths) }
      : [],
  );
}

function writtenIn({ tool, args, changes }: Called, world: World): Written[] {
  const done = changes.filter(isDone);
  const placed = (change: Change) =>
    writtenBy(change, world).map((one) => ({
      ...one,
      table: change.table,
      service: change.after?.service?.toString(),
    }));
  return done.length > 0 ? [...numbersIn(args, tool), ...done.flatMap(placed)] : [];
}

function writtenBy(change: Change, { tables }: World): Written[] {
  const { table, before, after } = change;
  const row = rowOf(change);
  const kinds = Object.keys(row).flatMap((field) => (KIND_FIELD.test(field) ? `${row[field]}` : []));
  const isInMoney = !kinds.some((kind) => /percent|points?\b/i.test(kind));
  const owner = isInMoney ? [table === REQUESTS ? row.path : table, ...kinds].join(" ") : undefined;
  const moneyFields = own(tables, table)?.money ?? [];
  if (!after) return signedIn(before).flatMap(([field, was]) => written(field, was, undefined, moneyFields));

  const old = new Map(signedIn(before));
  return signedIn(after).flatMap(([field, now]) => {
    const was = old.get(field);
    if (was === undefined) return written(field, now, owner, moneyFields);
    // A row that was only marked as done may hold the amount, but does not prove it.
    if (was === now)
      return MOVES_MONEY.test(table.replace(/s$/, "")) ? written(field, now, undefined, moneyFields) : [];
    const moved = written(field, now - was, owner, moneyFields);
    return [
      ...(was === 0 ? [] : written(field, now, owner, moneyFields)),
      ...moved.map((one) => ({ ...one, isMoney: one.isMoney || /balance/i.test(field) })),
    ];
  });
}
