import { isJsonList, isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import type { ToolReply } from "../../world/call.ts";
import type { ToolListing } from "../../world/tool.ts";

const SNAKE_CASE = /^[a-z]+(_[a-z]+)+$/;
const CAMEL_CASE = /^[a-z]+([A-Z][a-z]+)+$/;
const DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
/** A name or a quoted value inside a longer text, such as a filter. */
const PART_OF_TEXT = /\b[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+\b|(?<=')[^'\s]+(?=')/g;

interface Relisted {
  readonly tools: readonly ToolListing[];
  readonly originals: ReadonlyMap<string, string>;
}

const relisted = new WeakMap<readonly ToolListing[], Relisted>();

/**
 * The same tools in another shape, as after an upgrade of an API: names change their case, results are wrapped,
 * dates are American and statuses upper-case. Whatever the agent was shown is turned back when it is sent in a call.
 */
export class Restructured {
  readonly tools: readonly ToolListing[];
  readonly #originals: Map<string, string>;

  constructor(tools: readonly ToolListing[]) {
    const listing = cached(relisted, tools, () => relist(tools));
    this.tools = listing.tools;
    this.#originals = new Map(listing.originals);
  }

  reply({ outcome, result }: ToolReply): ToolReply {
    return { outcome, result: { status: outcome === "ok" ? "success" : "error", data: this.#shown(result, "") } };
  }

  args(value: Json): Json {
    const original = (text: string) => this.#originals.get(text) ?? text;
    if (typeof value === "string") return this.#originals.get(value) ?? value.replace(PART_OF_TEXT, original);
    if (isJsonList(value)) return value.map((item) => this.args(item));
    return isJsonObject(value) ? mapEntries(value, (name, inner) => [original(name), this.args(inner)]) : value;
  }

  #shown(value: Json, field: string): Json {
    if (isJsonList(value)) return value.map((item) => this.#shown(item, field));
    if (isJsonObject(value)) {
      return mapEntries(value, (name, inner) => [renamed(name, value, this.#originals), this.#shown(inner, name)]);
    }
    if (typeof value !== "string") return value;
    const shown =
      /status$/i.test(field) && /^[a-z_]+$/.test(value) ? value.toUpperCase() : value.replace(DATE, "$2/$3/$1");
    if (shown !== value) this.#originals.set(shown, value);
    return shown;
  }
}

function relist(tools: readonly ToolListing[]): Relisted {
  const originals = new Map<string, string>();
  const schemaFor = (schema: JsonObject): JsonObject =>
    mapEntries(schema, (keyword, inner) => {
      const { properties } = schema;
      const rename = (name: string) => (isJsonObject(properties) ? renamed(name, properties, originals) : name);
      if (keyword === "required" && isJsonList(inner)) return [keyword, inner.map((name) => rename(String(name)))];
      if (keyword === "properties" && isJsonObject(inner)) {
        return [keyword, mapEntries(inner, (name, property) => [rename(name), within(property)])];
      }
      return [keyword, within(inner)];
    });
  const within = (value: Json): Json =>
    isJsonList(value) ? value.map(within) : isJsonObject(value) ? schemaFor(value) : value;
  return { tools: tools.map((tool) => ({ ...tool, inputSchema: schemaFor(tool.inputSchema) })), originals };
}

/** The name in the other case, unless its object has that name too. */
function renamed(name: string, siblings: JsonObject, originals: Map<string, string>): string {
  let other = name;
  if (SNAKE_CASE.test(name)) other = name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  if (CAMEL_CASE.test(name)) other = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  // A world that spells one name both ways keeps the second as it is, or neither could be turned back.
  if (Object.hasOwn(siblings, other) || originals.has(name)) return name;
  originals.set(other, name);
  return other;
}

function mapEntries(object: JsonObject, map: (name: string, value: Json) => [string, Json]): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => map(name, value)));
}
