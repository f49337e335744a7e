import { Refusal } from "../../../../task/authoring.ts";
import { byCodePoint } from "../../compat/index.ts";
import type { Values } from "../differences.ts";
import { type Expression, parseFilter } from "./parse.ts";

const ORDERINGS = new Map<string, (order: number) => boolean>([
  ["gt", (order) => order > 0],
  ["ge", (order) => order >= 0],
  ["lt", (order) => order < 0],
  ["le", (order) => order <= 0],
]);

/**
 * The test that an OData filter stands for. Only `and`, `or` and the comparisons are evaluated: all else that parses
 * holds for every row, and so do the `ignored` comparisons.
 */
export function rowFilter(filter: string, ignored: readonly string[]): (row: Values) => boolean {
  const whole = parseFilter(filter);
  const holds = (expression: Expression, row: Values): boolean => {
    if (expression.kind !== "binary" || ignored.includes(expression.operator)) return true;
    const { operator, left, right } = expression;
    if (operator === "and") return holds(left, row) && holds(right, row);
    if (operator === "or") return holds(left, row) || holds(right, row);
    if (operator === "eq") return equal(left, right, row);
    if (operator === "ne") return !equal(left, right, row);
    return ORDERINGS.get(operator)?.(orderOf(left, right, row)) ?? true;
  };
  return (row) => holds(whole, row);
}

export function fieldOf(row: Values, name: string): unknown {
  return Object.hasOwn(row, name) ? row[name] : null;
}

/** Undefined for an expression that has no value. */
function evaluated(expression: Expression, row: Values): unknown {
  if (expression.kind === "field") return fieldOf(row, expression.name);
  return expression.kind === "value" ? expression.value : undefined;
}

function equal(left: Expression, right: Expression, row: Values): boolean {
  const [a, b] = [evaluated(left, row), evaluated(right, row)];
  if (a === undefined || b === undefined) return left.text === right.text;
  return a === b || compareValues(a, b) === 0;
}

function orderOf(left: Expression, right: Expression, row: Values): number {
  const order = compareValues(evaluated(left, row), evaluated(right, row));
  if (order !== undefined) return order;
  throw new Refusal(
    `The filter cannot put ${left.text} and ${right.text} in order for record ${row.id}. ` +
      "Both must be text or both numbers, and neither null. Put dates in single quotes.",
  );
}

/** Orders two strings, two numbers or booleans, or two lists. Any other pair has no order. */
export function compareValues(a: unknown, b: unknown): number | undefined {
  if (typeof a === "string" && typeof b === "string") return byCodePoint(a, b);
  if (isNumeric(a) && isNumeric(b)) return a === b ? 0 : Number(a) - Number(b);
  if (!Array.isArray(a) || !Array.isArray(b)) return undefined;
  const differs = a.findIndex((item, at) => at < b.length && item !== b[at]);
  return differs === -1 ? a.length - b.length : compareValues(a[differs], b[differs]);
}

function isNumeric(value: unknown): boolean {
  return typeof value === "number" || typeof value === "boolean";
}
