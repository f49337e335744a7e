import { isJsonList, isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { valueAt } from "../../world/issues.ts";

/** A tool's schema as ThinkingBox's proxy lists it: with no references, and no titles at the top. */
export function flattened(schema: JsonObject): JsonObject {
  const { $defs: _definitions, ...root } = schema;
  const whole = untitled(inlined(root, schema, []));
  if (!isJsonObject(whole)) return {};
  if (!isJsonObject(whole.properties)) return whole;
  const properties = Object.entries(whole.properties).map(([name, property]) => [name, untitled(property)]);
  return { ...whole, properties: Object.fromEntries(properties) };
}

function untitled(schema: Json): Json {
  if (!isJsonObject(schema)) return schema;
  const { title: _title, ...rest } = schema;
  return rest;
}

function inlined(value: Json, root: JsonObject, within: readonly string[]): Json {
  if (isJsonList(value)) return value.map((item) => inlined(item, root, within));
  if (!isJsonObject(value)) return value;
  const { $ref } = value;
  if (typeof $ref !== "string") {
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, inlined(inner, root, within)]));
  }
  const target = valueAt(root, $ref.split("/").slice(1));
  if (target === undefined || within.includes($ref)) throw new Error(`The schema reference ${$ref} cannot be inlined.`);
  return inlined(target as Json, root, [...within, $ref]);
}
