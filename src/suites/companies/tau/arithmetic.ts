import { Refusal } from "../../../task/authoring.ts";

const MAX_EXPRESSION_LENGTH = 1000;

const TOKEN = /\d+\.?\d*|\.\d+|\*\*|\/\/|[^ ]/g;

/** Works out an expression by Python's rules of precedence, `**` and `//` included. Nothing is run as code. */
export function evaluate(expression: string): number {
  // The limit also bounds how deep the parser can recurse.
  if (expression.length > MAX_EXPRESSION_LENGTH) {
    throw new Refusal(`the expression is longer than ${MAX_EXPRESSION_LENGTH} characters`);
  }
  if (/[^\d+\-*/(). ]/.test(expression)) throw new Refusal("invalid characters in expression");
  const tokens = expression.match(TOKEN) ?? [];
  let at = 0;
  const take = (...wanted: string[]) => (wanted.includes(tokens[at] ?? "") ? tokens[at++] : undefined);
  const unexpected = () =>
    new Refusal(at < tokens.length ? `unexpected "${tokens[at]}"` : "the expression ends too early");

  function sum(): number {
    let value = product();
    for (let sign = take("+", "-"); sign; sign = take("+", "-")) value += sign === "+" ? product() : -product();
    return value;
  }

  function product(): number {
    let value = signed();
    for (let operator = take("*", "/", "//"); operator; operator = take("*", "/", "//")) {
      const operand = signed();
      if (operator !== "*" && operand === 0) throw new Refusal("division by zero");
      value = operator === "*" ? value * operand : value / operand;
      if (operator === "//") value = Math.floor(value);
    }
    return value;
  }

  function signed(): number {
    if (take("+")) return signed();
    if (take("-")) return 0 - signed();
    const base = atom();
    return take("**") ? base ** signed() : base;
  }

  function atom(): number {
    if (/\d/.test(tokens[at] ?? "")) return Number(tokens[at++]);
    if (!take("(")) throw unexpected();
    const value = sum();
    if (!take(")")) throw unexpected();
    return value;
  }

  const value = sum();
  if (at < tokens.length) throw unexpected();
  if (!Number.isFinite(value)) throw new Refusal("the result is too large, or not a real number");
  return value;
}

/** Rounds as Python does. It differs from `toFixed` only on an exact half, an odd number of eighths, which goes to even. */
export function roundToCents(value: number): number {
  const exactHalf = Math.abs(value * 8) % 2 === 1;
  return exactHalf ? (2 * Math.round(value * 50)) / 100 : Number(value.toFixed(2));
}
