import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { EndstateError } from "../base/errors.ts";
import { isJsonList, isJsonObject, type Json, type JsonObject, own } from "../base/json.ts";
import type { ToolListing } from "../world/tool.ts";
import { TOOL_NAME } from "../world/tool.ts";
import type { Dialect } from "./provider.ts";
import { branchesOf, follow, forGoogle, listOf, mapSchema, plainRoot, propertiesOf } from "./schema.ts";

const PROPERTY_NAME: Readonly<Record<Dialect, RegExp>> = {
  openai: /^/,
  anthropic: /^[\w.-]{1,64}$/,
  google: /^[a-zA-Z_]\w{0,63}$/,
};

/** A world's tools as one provider takes them. */
export interface Toolbox {
  readonly offered: LanguageModelV3FunctionTool[];
  /** About what they add to a prompt. */
  readonly characters: number;
  /** Puts the world's own names back into a call. */
  restore(name: string, args: Json): { tool: string; args: Json };
}

/** `closed` says that no tool takes arguments beyond those that it lists. */
export function adaptTools(tools: readonly ToolListing[], dialect: Dialect, closed: boolean): Toolbox {
  const toolNames = substitutes(
    tools.map(({ name }) => name),
    TOOL_NAME,
  );
  const byName = new Map(
    tools.map((tool) => [toolNames.get(tool.name) ?? tool.name, { tool, ...adaptSchema(tool, dialect) }]),
  );
  if (byName.size < tools.length) {
    const twice = tools.find((tool, at) => tools.findIndex(({ name }) => name === tool.name) < at);
    throw new EndstateError("bad_world", `Two tools are named "${twice?.name}".`, { hint: "Rename one of them." });
  }
  return {
    characters: JSON.stringify(tools.map(({ name, description, inputSchema }) => [name, description, inputSchema]))
      .length,
    offered: [...byName].map(([name, { tool, schema }]) => ({
      type: "function",
      name,
      description: tool.description,
      inputSchema: closed && dialect === "openai" ? { ...schema, additionalProperties: false } : schema,
      // Left unsaid, OpenAI makes a tool strict, and the model then fills in every optional argument.
      ...(dialect === "openai" && { strict: false }),
    })),
    restore(name, args) {
      const known = byName.get(name);
      if (!known) return { tool: name, args };
      const { tool, originals } = known;
      const root = tool.inputSchema;
      return { tool: tool.name, args: originals.size > 0 ? restoreNames(args, [root], root, originals) : args };
    },
  };
}

function adaptSchema({ name, inputSchema }: ToolListing, dialect: Dialect) {
  const unusable = (problem: string, hint: string) =>
    new EndstateError("bad_world", `No model can be offered tool "${name}": ${problem}.`, { hint });
  if (inputSchema.type !== undefined && inputSchema.type !== "object")
    throw unusable("its input is not an object", "Wrap the input in an object with named fields.");

  const names: string[] = [];
  const checked = mapSchema(plainRoot(inputSchema), (node) => {
    if (typeof node.$ref === "string" && follow(node.$ref, inputSchema) === undefined)
      throw unusable(`its schema refers to "${node.$ref}", which it does not hold`, "Put the definition under $defs.");
    names.push(...Object.keys(propertiesOf(node)));
    // Providers refuse a list that does not say what it holds.
    const isList = node.type === "array" || listOf(node.type).includes("array");
    if (!isList || isJsonObject(node.items)) return node;
    const members = listOf(node.prefixItems ?? node.items);
    const items: JsonObject = members.length > 0 ? { anyOf: members } : {};
    return { ...node, items };
  });

  const renamed = substitutes(names, PROPERTY_NAME[dialect]);
  const schema = mapSchema(checked, (node) => {
    const named = renamed.size > 0 ? renameProperties(node, renamed) : node;
    return dialect === "google" ? forGoogle(named, inputSchema) : named;
  });
  return { schema, originals: new Map([...renamed].map(([original, substitute]) => [substitute, original])) };
}

/** A name that every provider takes, as close to `name` as can be. */
export function plainName(name: string): string {
  const plain = name.replace(/^\W+/, "").replace(/\W+/g, "_").slice(0, 60);
  return /^[a-zA-Z_]/.test(plain) ? plain : `_${plain}`;
}

/** A substitute for each name that breaks the rule, which no other name has. */
function substitutes(names: readonly string[], rule: RegExp): Map<string, string> {
  const taken = new Set(names);
  const found = new Map<string, string>();
  for (const name of new Set(names)) {
    if (rule.test(name)) continue;
    let substitute = plainName(name);
    for (let number = 2; taken.has(substitute); number++) substitute = `${plainName(name)}_${number}`;
    taken.add(substitute);
    found.set(name, substitute);
  }
  return found;
}

function renameProperties(node: JsonObject, renamed: ReadonlyMap<string, string>): JsonObject {
  const rename = (name: Json) => renamed.get(String(name)) ?? String(name);
  const properties = Object.entries(propertiesOf(node)).map(([name, inner]) => [rename(name), inner]);
  return {
    ...node,
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
    ...(isJsonList(node.required) && { required: node.required.map(rename) }),
  };
}

/** Walks the schema beside the value, so that a key in free-form data is never taken for a substitute. */
function restoreNames(
  value: Json,
  schemas: readonly (Json | undefined)[],
  root: JsonObject,
  originals: ReadonlyMap<string, string>,
): Json {
  if (!isJsonList(value) && !isJsonObject(value)) return value;
  const branches = branchesOf(schemas, root);
  if (isJsonList(value)) {
    const items = branches.flatMap(({ items, prefixItems }) => [items, ...listOf(prefixItems ?? items)]);
    return value.map((item) => restoreNames(item, items, root, originals));
  }
  const entries = Object.entries(value).map(([key, inner]) => {
    const original = originals.get(key) ?? key;
    const name = branches.some((branch) => Object.hasOwn(propertiesOf(branch), original)) ? original : key;
    const described = branches.map((branch) => own(propertiesOf(branch), name) ?? branch.additionalProperties);
    return [name, restoreNames(inner, described, root, originals)];
  });
  return Object.fromEntries(entries);
}
