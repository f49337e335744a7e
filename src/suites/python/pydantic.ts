// The JSON Schemas that Pydantic makes of type annotations, for the constructs that the benchmarks' tools use.
import { isJsonList, isJsonObject, type Json, type JsonObject, own } from "../../base/json.ts";
import { type Expression, literal, NotStatic, type Parser } from "./expression.ts";
import type { Block } from "./module.ts";

/** A model's field or a function's parameter. */
export interface Field {
  readonly name: string;
  readonly type: Expression;
  /** What follows its `=`. */
  readonly initial?: Expression;
  readonly description?: string;
  readonly block: Block;
}

const TYPES: Readonly<Record<string, JsonObject>> = {
  str: { type: "string" },
  int: { type: "integer" },
  float: { type: "number" },
  bool: { type: "boolean" },
  dict: { additionalProperties: true, type: "object" },
  date: { format: "date", type: "string" },
  datetime: { format: "date-time", type: "string" },
  Any: {},
};
const NULL = { type: "null" };
const BOUNDS = { ge: "minimum", le: "maximum", min_length: "minLength", max_length: "maxLength" };
const FIELD_OPTIONS = ["default", "description", "examples", "alias", "allow_inf_nan", ...Object.keys(BOUNDS)];

export function readField(parser: Parser, block: Block): Field {
  const name = parser.next();
  const type: Expression = parser.take(":") ? parser.expression() : { kind: "name", name: "Any" };
  return { name, type, initial: parser.take("=") ? parser.expression() : undefined, block };
}

/** Builds one schema. The classes that it refers to are gathered in `definitions`. */
export class SchemaBuilder {
  readonly definitions = new Map<string, JsonObject>();

  ofClass(block: Block): JsonObject {
    const { name = "", docstring, body, code } = block;
    const about = { title: name, ...(docstring && { description: docstring }) };
    if (/\bEnum\b/.test(code)) {
      const members = body.filter((member) => /^\w+ ?=/.test(member.code));
      return { ...about, enum: members.map(({ text }) => text), type: "string" };
    }
    if (!/\( ?BaseModel ?\)/.test(code)) block.refuse(`${name} is neither an enum nor a plain model`);
    const annotated = body.filter((member) => /^\w+ ?: ?\S/.test(member.code));
    const fields = annotated.map((member) => member.read((parser) => readField(parser, member)));
    const config = body.find((member) => member.name === "model_config")?.value;
    const closed =
      config?.kind === "call" && config.entries.has("extra") && literal(config.entries.get("extra")) === "forbid";
    return { ...about, ...this.ofFields(fields), ...(closed && { additionalProperties: false }) };
  }

  ofFields(fields: readonly Field[]): JsonObject {
    const properties = fields.map((field) => field.block.read(() => this.#property(field)));
    const required = properties.flatMap(([name, schema]) => ("default" in schema ? [] : name));
    return { properties: Object.fromEntries(properties), ...(required.length > 0 && { required }), type: "object" };
  }

  #property({ name, type, initial, description, block }: Field): [string, JsonObject] {
    const call = initial?.kind === "call" && initial.name === "Field" ? initial : undefined;
    const unknown = [...(call?.entries.keys() ?? [])].find((option) => !FIELD_OPTIONS.includes(option));
    if (unknown) throw new NotStatic(`the option ${unknown} is unknown`);
    const options = (names: Readonly<Record<string, string>>) =>
      Object.fromEntries(
        Object.entries(names).flatMap(([from, to]) =>
          call?.entries.has(from) ? [[to, literal(call.entries.get(from))]] : [],
        ),
      );
    const { alias = name, ...notes } = options({ alias: "alias", description: "description", examples: "examples" });
    const fallback = call ? (call.entries.get("default") ?? call.items[0]) : initial;
    const isRequired = !fallback || (fallback.kind === "name" && fallback.name === "...");

    const schema = this.#type(type, block, options(BOUNDS));
    const [branch, ...others] = isJsonList(schema.anyOf) ? schema.anyOf.filter((one) => one !== NULL) : [schema];
    const namesItself = others.length === 0 && isJsonObject(branch) && "$ref" in branch;
    const title = String(alias)
      .replaceAll("_", " ")
      .replace(/[a-z]+/gi, capitalized)
      .trim();
    return [
      String(alias),
      {
        ...schema,
        ...(description && { description }),
        ...notes,
        ...(!isRequired && { default: literal(fallback) }),
        ...(!namesItself && { title }),
      },
    ];
  }

  #type(type: Expression, block: Block, bounds: JsonObject = {}): JsonObject {
    const each = (items: readonly Expression[]) => items.map((item) => this.#type(item, block, bounds));
    if (type.kind === "value" && type.value === null) return NULL;
    if (type.kind === "union") return { anyOf: each(type.items) };
    if (type.kind === "name") return { ...(own(TYPES, type.name) ?? this.#named(type.name, block)), ...bounds };
    if (type.kind === "index") {
      const { name, items } = type;
      if (name === "Union") return { anyOf: each(items) };
      if (name === "Optional") return { anyOf: [...each(items), NULL] };
      if (name === "Literal") return { enum: items.map(literal), type: "string" };
      if (/^list$/i.test(name) && items[0]) return { items: this.#type(items[0], block), type: "array" };
    }
    throw new NotStatic("its type is unknown");
  }

  #named(name: string, block: Block): JsonObject {
    const definition = block.resolve(name);
    if (!definition.code.startsWith("class ")) return this.#type(definition.value, definition);
    if (!this.definitions.has(name)) this.definitions.set(name, {}).set(name, this.ofClass(definition));
    return { $ref: `#/$defs/${name}` };
  }
}

const capitalized = (word: string) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();

/** Keys in Pydantic's order: alphabetical, but for the names of properties and in examples. */
export function inPydanticOrder(schema: JsonObject, parent = ""): JsonObject {
  const ordered = (value: Json, key: string): Json =>
    isJsonList(value)
      ? value.map((item) => ordered(item, key))
      : isJsonObject(value)
        ? inPydanticOrder(value, key)
        : value;
  const entries = Object.entries(schema);
  if (parent !== "properties") entries.sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, value]) => [key, key === "examples" ? value : ordered(value, key)]));
}
