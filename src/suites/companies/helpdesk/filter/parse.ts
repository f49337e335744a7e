import { Refusal } from "../../../../task/authoring.ts";
import { type Token, tokenize, unreadable } from "./tokens.ts";

const LONGEST_FILTER = 10_000;
const DEEPEST_NESTING = 100;

/** `text` is a canonical spelling, which is all that is kept of the expressions that are never evaluated. */
export type Expression = { readonly text: string } & (
  | { readonly kind: "opaque" }
  | { readonly kind: "field"; readonly name: string }
  | { readonly kind: "value"; readonly value: string | number }
  | { readonly kind: "binary"; readonly operator: string; readonly left: Expression; readonly right: Expression }
);

/** Loosest first. `not` and minus bind tighter than all of these, and `in` tighter still. */
const PRECEDENCE = [["or"], ["and"], ["eq", "ne"], ["gt", "ge", "lt", "le"], ["add", "sub"], ["mul", "div", "mod"]];

/** The known functions, by how many arguments they take. */
const FUNCTIONS = [
  "now mindatetime maxdatetime",
  "length tolower toupper trim year month day hour minute second fractionalseconds totalseconds date time " +
    "totaloffsetminutes round floor ceiling geo.length",
  "contains startswith endswith indexof concat matchesPattern hassubset hassubsequence geo.distance geo.intersects " +
    "substring",
  "substring",
].map((names) => names.split(" "));

const opaque = (text: string): Expression => ({ kind: "opaque", text });

/** Reads an OData filter, or refuses it. */
export function parseFilter(filter: string): Expression {
  if (filter.length > LONGEST_FILTER) throw new Refusal(`A filter can have at most ${LONGEST_FILTER} characters.`);
  return new Parser(filter).whole();
}

/** Blanks are tokens, because they are allowed only beside brackets, commas and a few other marks. */
class Parser {
  readonly #tokens: readonly Token[];
  readonly #end: Token;
  #position = 0;
  #depth = 0;

  constructor(filter: string) {
    this.#tokens = tokenize(filter);
    this.#end = { kind: "end", text: "", at: filter.length };
  }

  whole(): Expression {
    const expression = this.#expression();
    this.#expect("end");
    return expression;
  }

  #expression(level = 0): Expression {
    const operators = PRECEDENCE[level];
    if (!operators) return this.#unary();
    let left = this.#expression(level + 1);
    for (let operator = this.#operator(operators); operator; operator = this.#operator(operators)) {
      const right = this.#expression(level + 1);
      left = { kind: "binary", operator, left, right, text: `(${left.text} ${operator} ${right.text})` };
    }
    return left;
  }

  #unary(): Expression {
    if (this.#depth++ > DEEPEST_NESTING) throw new Refusal(`A filter can nest at most ${DEEPEST_NESTING} deep.`);
    const prefix = this.#take("not") ?? this.#take("minus");
    if (prefix) this.#take("blank");
    const expression = prefix ? opaque(`(${prefix.kind} ${this.#unary().text})`) : this.#membership();
    this.#depth--;
    return expression;
  }

  #membership(): Expression {
    let left = this.#primary();
    while (this.#operator(["in"])) {
      this.#expect("(");
      const { items, isList } = this.#bracketed();
      if (!isList) throw new Refusal("The filter cannot be read: a list of one value needs a comma, as in ('open',).");
      left = opaque(`(${left.text} in [${spelled(items)}])`);
    }
    return left;
  }

  #primary(): Expression {
    const token = this.#peek();
    const { text } = token;
    this.#position++;
    switch (token.kind) {
      case "string":
        return { kind: "value", text, value: text.slice(1, -1).replaceAll("''", "'") };
      case "number":
        return { kind: "value", text, value: Number(text) };
      // The benchmark keeps the word, so `verified eq true` finds nothing.
      case "boolean":
        return { kind: "value", text, value: text };
      case "null":
        return opaque("null");
      case "opaque":
        return opaque(text);
      case "name":
        return this.#take("(") ? this.#call(text) : this.#path(text);
      case "(": {
        const { items, isList } = this.#bracketed();
        return isList ? opaque(`[${spelled(items)}]`) : items[0];
      }
      default:
        throw unreadable(token);
    }
  }

  /** What follows an opening bracket: one expression, or a list. Only a list of one may end with a comma. */
  #bracketed(): { items: [Expression, ...Expression[]]; isList: boolean } {
    const items: [Expression, ...Expression[]] = [this.#padded(() => this.#expression())];
    let isList = false;
    while (this.#take(",")) {
      this.#take("blank");
      isList = true;
      if (items.length === 1 && this.#peek().kind === ")") break;
      items.push(this.#padded(() => this.#expression()));
    }
    this.#expect(")");
    return { items, isList };
  }

  #call(name: string): Expression {
    const args = this.#take(")") ? [] : this.#arguments();
    const namespace = name.split(".").slice(0, -1).join(".");
    if (["", "geo"].includes(namespace) && !FUNCTIONS[args.length]?.includes(name)) {
      throw new Refusal(`The filter cannot be read: there is no function ${name} that takes ${args.length} values.`);
    }
    return opaque(`${name}(${spelled(args)})`);
  }

  #arguments(): Expression[] {
    this.#take("blank");
    if (this.#peek(1).kind !== "=") return this.#bracketed().items;
    const named = () => {
      const { text } = this.#expect("name");
      this.#expect("=");
      return opaque(`${text}=${this.#expression().text}`);
    };
    const args = [this.#padded(named)];
    if (this.#take(",")) args.push(this.#padded(named));
    this.#expect(")");
    return args;
  }

  #path(first: string): Expression {
    const steps = [first];
    while (this.#take("/")) {
      const quantifier = steps.length <= 2 && (this.#take("any") ?? this.#take("all"));
      if (quantifier) return opaque(`${steps.join("/")}/${quantifier.kind}(${this.#lambda(quantifier)})`);
      steps.push(this.#expect("name").text);
    }
    if (steps.length > 1) return opaque(steps.join("/"));
    return { kind: "field", text: first, name: first.slice(first.lastIndexOf(".") + 1) };
  }

  #lambda(quantifier: Token): string {
    this.#expect("(");
    this.#take("blank");
    if (quantifier.kind === "any" && this.#take(")")) return "";
    const variable = this.#padded(() => this.#expect("name"));
    this.#expect(":");
    const body = this.#padded(() => this.#expression());
    this.#expect(")");
    return `${variable.text}:${body.text}`;
  }

  #padded<Part>(read: () => Part): Part {
    this.#take("blank");
    const part = read();
    this.#take("blank");
    return part;
  }

  #operator(among: readonly string[]): string | undefined {
    const { kind, text } = this.#peek();
    const operator = text.trim().toLowerCase();
    if (kind !== "operator" || !among.includes(operator)) return undefined;
    this.#position++;
    return operator;
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? this.#end;
  }

  #take(kind: Token["kind"]): Token | undefined {
    const token = this.#peek();
    if (token.kind !== kind) return undefined;
    this.#position++;
    return token;
  }

  #expect(kind: Token["kind"]): Token {
    const token = this.#take(kind);
    if (!token) throw unreadable(this.#peek());
    return token;
  }
}

function spelled(items: readonly Expression[]): string {
  return items.map(({ text }) => text).join();
}
