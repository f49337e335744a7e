import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import { readText } from "../../base/files/text.ts";
import type { Json } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { type Expression, literal, NotStatic, Parser } from "./expression.ts";
import { isText, type PlaceOf, placesIn, type Statement, statementsOf, textOf } from "./statements.ts";

/** The Python files under one import root, each read once and never run. */
export class PythonSource {
  readonly #root: string;
  readonly #modules = new Map<string, Block>();

  constructor(root: string) {
    this.#root = root;
  }

  file(file: string): Block {
    return cached(this.#modules, file, () => parseModule(file, this));
  }

  /** The modules in a folder, in the order of their names, less those that are hidden or private. */
  filesIn(folder: string): Block[] {
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^[^._].*\.py$/.test(name)) : [];
    return names.sort().map((name) => this.file(join(folder, name)));
  }

  /** A module by the name that `importer` imports it by, unless it lies outside the root. */
  imported(name: string, importer: string): Block | undefined {
    const dots = name.search(/[^.]|$/);
    const from = dots === 0 ? this.#root : join(dirname(importer), ...Array<string>(dots - 1).fill(".."));
    const path = join(from, ...name.slice(dots).split("."));
    const file = [`${path}.py`, join(path, "__init__.py")].find((candidate) => existsSync(candidate));
    return file === undefined ? undefined : this.file(file);
  }
}

interface Origin {
  readonly file: string;
  readonly placeOf: PlaceOf;
  readonly source: PythonSource;
}

/** A statement with those indented under it, or a whole module. */
export class Block {
  readonly body: Block[] = [];
  readonly code: string;
  /** What a class, a function or an assignment defines. */
  readonly name: string | undefined;
  readonly #statement: Statement;
  readonly #origin: Origin;

  constructor(statement: Statement, origin: Origin) {
    this.#statement = statement;
    this.#origin = origin;
    this.code = statement.code;
    this.name = /^(?:class|def) (\w+)/.exec(this.code)?.[1] ?? /^(\w+) ?(?:=|: ?\S)/.exec(this.code)?.[1];
  }

  /** As `inspect.cleandoc` gives it. */
  get docstring(): string | undefined {
    const [first] = this.body;
    if (!first || !isText(first.#statement)) return undefined;
    const [head = "", ...lines] = textOf(first.#statement, this.#origin.placeOf).text.split("\n");
    const margin = Math.min(...lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0));
    return [head.trimStart(), ...lines.map((line) => line.slice(margin))].join("\n").replace(/^\n+|\n+$/g, "");
  }

  /** The last definition of a name directly in this block. */
  member(name: string): Block {
    return this.body.findLast((block) => block.name === name) ?? this.refuse(`${name} is not defined here`);
  }

  /** What a name means in this block's module, through any `from … import`. */
  resolve(name: string, seen: readonly string[] = []): Block {
    const { file, source } = this.#origin;
    const module = source.file(file);
    const defined = module.body.findLast((block) => block.name === name);
    if (defined) return defined;
    for (const { code } of seen.includes(file) ? [] : module.body) {
      const [, from, names = ""] = /^from (\S+) import (.*)/.exec(code) ?? [];
      const imported = from && names.split(/[ ,()]+/).includes(name) && source.imported(from, file);
      if (imported) return imported.resolve(name, [...seen, file]);
    }
    return this.refuse(`${name} is not defined in the checkout`);
  }

  /** The value that is assigned or returned here. A function gives that of its last statement. */
  get value(): Expression {
    const last = this.body.at(-1);
    if (last) return last.value;
    return this.read((parser) => {
      if (!parser.take("return")) while (parser.next() !== "=");
      return parser.rest();
    });
  }

  /** The same, for a value that must be a literal. */
  get literal(): Json {
    return this.read(() => literal(this.value));
  }

  /** The same, for a value that must be a string. An f-string keeps its braces. */
  get text(): string {
    const value = this.literal;
    return typeof value === "string" ? value : this.refuse("this is not a string");
  }

  /** Parses the statement. What is not static is refused with its place. */
  read<Result>(parse: (parser: Parser) => Result): Result {
    const statement = this.#statement;
    const strings = statement.literals.map(
      (one) => textOf({ ...statement, literals: [one] }, this.#origin.placeOf).text,
    );
    try {
      return parse(new Parser(this.code, strings));
    } catch (error) {
      if (error instanceof NotStatic) this.refuse(error.message);
      throw error;
    }
  }

  refuse(problem: string): never {
    const place = this.#origin.placeOf(this.#statement.offset);
    throw new EndstateError(
      "bad_file",
      `${place}: the benchmark's words cannot be read without running it: ${problem}.`,
      {
        hint: "Restore the file, or check out the commit that docs/reference/benchmarks.md names.",
      },
    );
  }
}

function parseModule(file: string, source: PythonSource): Block {
  const text = readText(file);
  const origin = { file, source, placeOf: placesIn(text, file) };
  const module = new Block({ offset: 0, indent: -1, code: "", literals: [] }, origin);
  const open: { indent: number; block: Block }[] = [];
  for (const statement of statementsOf(text, origin.placeOf)) {
    while ((open.at(-1)?.indent ?? -1) >= statement.indent) open.pop();
    const block = new Block(statement, origin);
    (open.at(-1)?.block ?? module).body.push(block);
    open.push({ indent: statement.indent, block });
  }
  return module;
}

/** Python's `str.format`, for named fields. */
export function formatted(template: string, values: Readonly<Record<string, string>>): string {
  return template.replace(/\{\{|\}\}|\{(\w+)\}/g, (whole, name?: string) =>
    name === undefined ? whole.charAt(0) : (values[name] ?? whole),
  );
}
