// What `find` and `count` take. A filter that is not understood is an error: if it matched nothing, a rule that counts
// rows would always hold.

import { z } from "zod";
import { isJsonList, isRecord, type Json, own } from "../base/json.ts";
import { showValue, suggest } from "../base/words.ts";
import type { Row } from "../state/rows.ts";
import type { Table } from "./table.ts";

/**
 * A tool or a rule used a table in a way that its schema does not accept. That is its own bug, not the agent's.
 *
 * @example
 * ```ts
 * import { InvalidRow, Refusal } from "endstate";
 *
 * // In a tool that stores what the agent sent, a row that does not fit is the agent's mistake.
 * export const blameAgent = (error: unknown) => (error instanceof InvalidRow ? new Refusal(error.message) : error);
 * ```
 */
export class InvalidRow extends Error {
  override readonly name = "InvalidRow";
}

type Operand<Value> = Value | (string extends Value ? Date | number : never);

/** All that are given must hold. A range never matches null. */
export interface FieldFilter<Value> {
  readonly eq?: Value | null;
  readonly not?: Value | null;
  readonly in?: readonly (Value | null)[];
  readonly notIn?: readonly (Value | null)[];
  readonly gt?: Operand<Value>;
  readonly gte?: Operand<Value>;
  readonly lt?: Operand<Value>;
  readonly lte?: Operand<Value>;
}

/** For each field: a value, a list of values to choose from, or a filter. */
export type Filter<Stored> = {
  readonly [Field in keyof Stored]?: Stored[Field] | readonly Stored[Field][] | FieldFilter<Stored[Field]>;
};

export interface FindOptions<Stored> {
  /** Null comes after every value, and ties stay in table order. */
  readonly orderBy?: { readonly [Field in keyof Stored]?: "asc" | "desc" };
  readonly limit?: number;
}

export const RANGES = { gt: ">", gte: ">=", lt: "<", lte: "<=" };
const OPERATORS = ["eq", "not", "in", "notIn", ...Object.keys(RANGES)];
const OF_OTHER_LIBRARIES =
  /^(\$.*|equals|contains|(starts|ends)With|i?like|has(Some|Every)?|isEmpty|some|none|every|ne|nin)$/;

export type Condition =
  | { readonly field: string; readonly op: keyof typeof RANGES; readonly value: string | number }
  | { readonly field: string; readonly op: "in" | "notIn"; readonly value: readonly Json[] };

/** What a query asks beyond equal fields. */
export interface Search {
  readonly conditions: readonly Condition[];
  readonly order: readonly { readonly field: string; readonly descending: boolean }[];
  readonly limit?: number;
}

const optionsSchema = z.strictObject({
  orderBy: z.record(z.string(), z.enum(["asc", "desc"])).default({}),
  limit: z.int().nonnegative().optional(),
});

export function readQuery(
  name: string,
  table: Table,
  filter: unknown,
  options?: unknown,
): { where?: Row; search?: Search } {
  const refuse = (problem: string): never => {
    throw new InvalidRow(`A query of ${name} ${problem}`);
  };
  const { shape, def } = table.row;
  const known = (field: string) => {
    const isLoose = def.catchall ? def.catchall._zod.def.type !== "never" : Object.keys(shape).length === 0;
    return isLoose || Object.hasOwn(shape, field)
      ? field
      : refuse(`names "${field}", and there is no such field. ${suggest(field, Object.keys(shape))}`);
  };
  // An undefined value looks for null. Dropping the condition would match every row.
  const jsonOf = (given: unknown): Json => {
    if (given instanceof Date) return given.toJSON();
    const isPlain =
      typeof given !== "object" ||
      given === null ||
      Array.isArray(given) ||
      given.constructor === Object ||
      !given.constructor;
    if (!isPlain || typeof given === "function" || Number.isNaN(given)) refuse(`has ${String(given)} for a value.`);
    return typeof given === "bigint" ? String(given) : ((given ?? null) as Json);
  };
  if (filter !== undefined && !isRecord(filter))
    refuse(`has ${showValue(filter)} for a filter. Give fields, or a function.`);

  const where: [string, Json][] = [];
  const conditions: Condition[] = [];
  for (const [key, given] of Object.entries(filter ?? {})) {
    const [field, value] = [known(key), jsonOf(given)];
    if (typeof value !== "object" || value === null) {
      where.push([field, value]);
      continue;
    }
    const schema = own(shape, field);
    const mayHold = own(table["~stored"], field)?.structured ?? (schema && z.safeParse(schema, value).success);
    const keys = Object.keys(value);
    const isFilter = !isJsonList(value) && (looksLikeFilter(value) || mayHold === false);
    if (isJsonList(value) && !mayHold)
      conditions.push({ field, op: "in", value: [...value.map(jsonOf), ...(schema ? [] : [value])] });
    else if (!isFilter) where.push([field, value]);
    else if (keys.length === 0) refuse(`has an empty filter for ${field}.`);
    for (const [op, raw] of isFilter ? Object.entries(value) : []) {
      const operand = jsonOf(raw);
      const isScalar = typeof operand !== "object" || operand === null;
      if (op === "eq" && (isScalar || mayHold !== false || own(table["~stored"], field) === undefined))
        where.push([field, operand]);
      else if (op === "not" && isScalar) conditions.push({ field, op: "notIn", value: [operand] });
      else if ((op === "in" || op === "notIn") && isJsonList(operand))
        conditions.push({ field, op, value: operand.map(jsonOf) });
      else if (isRange(op) && (typeof operand === "string" || typeof operand === "number"))
        conditions.push({ field, op, value: operand });
      else if (OPERATORS.includes(op)) refuse(`has ${showValue(raw)} for ${field}.${op}, which cannot be compared.`);
      else
        refuse(
          `has the filter "${op}" for ${field}. The filters are ${OPERATORS.join(", ")}; for others, give a function.`,
        );
    }
  }
  const equal = filter === undefined ? undefined : Object.fromEntries(where);
  if (options === undefined && conditions.length === 0) return { where: equal };
  const { data } = optionsSchema.safeParse(options ?? {});
  if (!data)
    return refuse(`has the options ${showValue(options)}. Write them like { orderBy: { id: "desc" }, limit: 10 }.`);
  const order = Object.entries(data.orderBy).map(([field, way]) => ({
    field: known(field),
    descending: way === "desc",
  }));
  return { where: equal, search: { conditions, order, limit: data.limit } };
}

/** Whether a value is written as a filter, of ours or of another library's. */
export const looksLikeFilter = (value: unknown) =>
  isRecord(value) && Object.keys(value).some((op) => OPERATORS.includes(op) || OF_OTHER_LIBRARIES.test(op));

const isRange = (op: string): op is keyof typeof RANGES => Object.hasOwn(RANGES, op);
