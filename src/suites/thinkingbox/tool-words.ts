import { existsSync } from "node:fs";
import { join } from "node:path";
import { isJsonList, isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { flattened } from "../../serve/proxy/schema.ts";
import type { ToolListing } from "../../world/tool.ts";
import { literal } from "../python/expression.ts";
import { type Block, PythonSource } from "../python/module.ts";
import { inPydanticOrder, SchemaBuilder } from "../python/pydantic.ts";
import { SERVERS } from "./checkout.ts";

/** The tools of a scenario's server, in its order and as an agent is sent them. None if the checkout has no code. */
export function readToolWords(root: string, scenario: string): ToolListing[] {
  const packages = join(root, "servers", SERVERS);
  const server = join(packages, SERVERS, `mcp_${scenario}.py`);
  if (!existsSync(server)) return [];
  const source = new PythonSource(packages);
  const assigned = source.file(server).member("initialize_sandbox_system").member("toolsets");
  // Some servers keep the list in a function of its own.
  const list = assigned.value.kind === "call" ? assigned.resolve(assigned.value.name) : assigned;
  const toolsets = list.read(() => {
    const { value } = list;
    return (value.kind === "list" ? value.items : [value]).map((item) => {
      if (item.kind !== "call") return list.refuse("this is not a list of tool sets");
      const namespace = item.entries.has("namespace") && literal(item.entries.get("namespace"));
      return { path: String(literal(item.entries.get("path"))), prefix: namespace ? `${namespace}_` : "" };
    });
  });

  return toolsets.flatMap(({ path, prefix }) => {
    const folder = join(packages, ...path.split("."), "tools");
    return source.filesIn(folder).flatMap(({ body }) =>
      body
        .filter(({ code }) => /^class \w+\( ?Tool ?\)/.test(code))
        .sort((a, b) => (a.code < b.code ? -1 : 1))
        .map((tool) => ({
          name: prefix + tool.member("name").text,
          description: tool.member("description").text,
          inputSchema: schemaOf(tool.member("request_model")),
        })),
    );
  });
}

function schemaOf(property: Block): JsonObject {
  const { value } = property;
  if (value.kind !== "name") return property.refuse("this does not name a model");
  const builder = new SchemaBuilder();
  const schema = inPydanticOrder(builder.ofClass(property.resolve(value.name)));

  // The server writes each class out where it is used, under the words of the field that uses it.
  const inlined = (node: Json, within: readonly string[]): Json => {
    if (isJsonList(node)) return node.map((item) => inlined(item, within));
    if (!isJsonObject(node)) return node;
    const { $ref, ...rest } = node;
    if ($ref === undefined)
      return Object.fromEntries(Object.entries(node).map(([key, inner]) => [key, inlined(inner, within)]));
    const name = String($ref).replace("#/$defs/", "");
    if (within.includes(name)) property.refuse(`${name} holds itself`);
    return {
      ...(inlined(inPydanticOrder(builder.definitions.get(name) ?? {}), [...within, name]) as JsonObject),
      ...rest,
    };
  };
  return flattened(inlined(schema, []) as JsonObject);
}
