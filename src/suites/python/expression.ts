import type { Json } from "../../base/json.ts";

/** The part of Python that literals and type annotations are written in. */
export type Expression =
  | { readonly kind: "value"; readonly value: string | number | boolean | null }
  | { readonly kind: "name"; readonly name: string }
  | { readonly kind: "list" | "union"; readonly items: readonly Expression[] }
  | { readonly kind: "dict"; readonly entries: Named }
  | { readonly kind: "index"; readonly name: string; readonly items: readonly Expression[] }
  | Call;

export interface Call {
  readonly kind: "call";
  readonly name: string;
  readonly items: readonly Expression[];
  readonly entries: Named;
}

type Named = ReadonlyMap<string, Expression>;

/** Thrown for Python that only running it could give the value of. */
export class NotStatic extends Error {}

const TOKEN = /""|\.\.\.|-?\d[\d_]*(?:\.\d*)?(?:e-?\d+)?|\w+(?:\.\w+)*|\S/g;
const CONSTANTS = new Map([
  ["True", true],
  ["False", false],
  ["None", null],
]);
const MAX_DEPTH = 100;

/** Reads a statement's code from left to right. Each `""` in it stands for the next of `strings`. */
export class Parser {
  readonly #tokens: string[];
  readonly #strings: string[];
  #at = 0;
  #depth = 0;

  constructor(code: string, strings: readonly string[]) {
    this.#tokens = code.match(TOKEN) ?? [];
    this.#strings = strings.toReversed();
  }

  take(token: string): boolean {
    const found = this.#tokens[this.#at] === token;
    if (found) this.#at++;
    return found;
  }

  next(): string {
    const token = this.#tokens[this.#at++];
    if (token === undefined) throw new NotStatic("it ends too early");
    return token;
  }

  /** Reads items with commas between them, up to and including `close`. */
  each(close: string, read: () => void): void {
    while (!this.take(close)) {
      read();
      if (!this.take(",") && this.#tokens[this.#at] !== close) throw this.#unexpected(this.next());
    }
  }

  /** An expression that is all that is left of the statement. */
  rest(): Expression {
    const expression = this.expression();
    if (this.#at < this.#tokens.length) throw this.#unexpected(this.next());
    return expression;
  }

  expression(): Expression {
    if (++this.#depth > MAX_DEPTH) throw new NotStatic("it is nested too deeply");
    const first = this.#atom();
    const others: Expression[] = [];
    while (this.take("|")) others.push(this.#atom());
    this.#depth--;
    return others.length > 0 ? { kind: "union", items: [first, ...others] } : first;
  }

  #atom(): Expression {
    const token = this.next();
    if (token === '""') return this.#text();
    if (/^-?\d/.test(token)) return { kind: "value", value: Number(token.replaceAll("_", "")) };
    if (token === "[") return { kind: "list", items: this.#arguments("]").items };
    if (token === "{") return { kind: "dict", entries: this.#entries() };
    if (token === "(") {
      const { items } = this.#arguments(")");
      const isTuple = items.length !== 1 || this.#tokens[this.#at - 2] === ",";
      return isTuple || !items[0] ? { kind: "list", items } : items[0];
    }
    if (!/^(\w|\.\.\.)/.test(token)) throw this.#unexpected(token);
    const constant = CONSTANTS.get(token);
    if (constant !== undefined) return { kind: "value", value: constant };
    if (this.take("[")) return { kind: "index", name: token, items: this.#arguments("]").items };
    return this.take("(") ? { kind: "call", name: token, ...this.#arguments(")") } : { kind: "name", name: token };
  }

  #text(): Expression {
    let value = this.#strings.pop() ?? "";
    while (this.take('""')) value += this.#strings.pop() ?? "";
    if (!this.take(".")) return { kind: "value", value };
    if (this.take("strip") && this.take("(") && this.take(")")) return { kind: "value", value: value.trim() };
    throw this.#unexpected(this.next());
  }

  #arguments(close: string) {
    const items: Expression[] = [];
    const entries = new Map<string, Expression>();
    this.each(close, () => {
      const keyword = this.#tokens[this.#at + 1] === "=" ? this.next() : undefined;
      if (keyword && this.take("=")) entries.set(keyword, this.expression());
      else items.push(this.expression());
    });
    return { items, entries };
  }

  #entries(): Named {
    const entries = new Map<string, Expression>();
    this.each("}", () => {
      const key = String(literal(this.expression()));
      if (!this.take(":")) throw this.#unexpected(this.next());
      entries.set(key, this.expression());
    });
    return entries;
  }

  #unexpected(token: string): NotStatic {
    return new NotStatic(`"${token}" is not part of a literal`);
  }
}

/** The value of a literal. */
export function literal(expression: Expression | undefined): Json {
  switch (expression?.kind) {
    case "value":
      return expression.value;
    case "list":
      return expression.items.map(literal);
    case "dict":
      return Object.fromEntries([...expression.entries].map(([key, value]) => [key, literal(value)]));
    default:
      throw new NotStatic(expression && "name" in expression ? `${expression.name} is no literal` : "it is no literal");
  }
}
