import Big from "big.js";
import { type Json, own, sameJson } from "../base/json.ts";
import { NUMERAL, showValue } from "../base/words.ts";
import { millisecondsOf } from "../state/instants.ts";
import type { Row } from "../state/rows.ts";
import { Refusal } from "./refusal.ts";
import type { Condition, Search } from "./search.ts";
import type { Table } from "./table.ts";

/** The search, on rows that are in memory. */
export function searched(rows: readonly Row[], { conditions, order, limit }: Search, table: Table): readonly Row[] {
  const isDecimal = (field: string) => table.decimals?.includes(field) || table.money?.includes(field);
  const compare = (field: string, a: Json, b: Json): number => {
    if (typeof a === "number" && typeof b === "number") return a - b;
    const [first = Number.NaN, second = Number.NaN] = [a, b].map(millisecondsOf);
    if (!Number.isNaN(first - second)) return first - second;
    const numeric = typeof a === "number" || typeof b === "number" || isDecimal(field);
    if (numeric && [a, b].every((value) => NUMERAL.test(String(value)))) return new Big(String(a)).cmp(String(b));
    if (
      numeric ||
      typeof a !== typeof b ||
      typeof a === "object" ||
      (Number.isNaN(first) !== Number.isNaN(second) && table.instants?.includes(field))
    ) {
      throw new Refusal(`${showValue(b)} cannot be compared with ${field}.`);
    }
    return a === b ? 0 : String(a) < String(b) ? -1 : 1;
  };
  const holds = (row: Row, { field, op, value }: Condition) => {
    const stored = own(row, field) ?? null;
    if (op === "in" || op === "notIn") return value.some((choice) => sameJson(stored, choice)) === (op === "in");
    if (stored === null) return false;
    const sign = compare(field, stored, value);
    return sign === 0 ? op.endsWith("e") : sign > 0 === op.startsWith("g");
  };
  const inOrder = (a: Row, b: Row) => {
    for (const { field, descending } of order) {
      const [first = null, second = null] = [own(a, field), own(b, field)];
      const sign =
        first === null || second === null
          ? Number(first === null) - Number(second === null)
          : compare(field, first, second);
      if (sign !== 0) return descending ? -sign : sign;
    }
    return 0;
  };
  return rows
    .filter((row) => conditions.every((condition) => holds(row, condition)))
    .sort(inOrder)
    .slice(0, limit);
}
