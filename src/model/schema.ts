import { isJsonList, isJsonObject, type Json, type JsonObject, mapFields, own } from "../base/json.ts";

const UNIONS = ["anyOf", "oneOf", "allOf"];
const ONE_SCHEMA = ["items", "additionalProperties", "not", "if", "then", "else"];
const SCHEMAS_BY_NAME = ["properties", "$defs", "definitions"];

export const listOf = (value: Json | undefined): readonly Json[] => (isJsonList(value) ? value : []);
export const propertiesOf = ({ properties }: JsonObject): JsonObject => (isJsonObject(properties) ? properties : {});

/** Rebuilds a schema from the leaves up. Defaults and examples are data, and are left alone. */
export function mapSchema(schema: JsonObject, change: (node: JsonObject) => JsonObject): JsonObject {
  const visit = (inner: Json): Json => {
    if (isJsonList(inner)) return inner.map(visit);
    return isJsonObject(inner) ? mapSchema(inner, change) : inner;
  };
  const mapped = mapFields(schema, (value, keyword) => {
    if (SCHEMAS_BY_NAME.includes(keyword) && isJsonObject(value)) return mapFields(value, visit);
    const holdsSchemas = UNIONS.includes(keyword) || ONE_SCHEMA.includes(keyword) || keyword === "prefixItems";
    return holdsSchemas ? visit(value) : value;
  });
  return change(mapped);
}

/** What a reference within `root` points to. */
export function follow(reference: string, root: JsonObject): Json | undefined {
  const [start, ...steps] = reference.split("/");
  if (start !== "#") return undefined;
  return steps.reduce<Json | undefined>((node, step) => {
    const name = decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~");
    return isJsonObject(node) ? own(node, name) : listOf(node)[Number(name)];
  }, root);
}

/** These schemas, with all that they refer to or are a union of. */
export function branchesOf(schemas: readonly (Json | undefined)[], root: JsonObject): JsonObject[] {
  const found = new Set(schemas.filter(isJsonObject));
  for (const node of found) {
    const target = typeof node.$ref === "string" ? follow(node.$ref, root) : undefined;
    for (const inner of [target, ...UNIONS.flatMap((union) => listOf(node[union]))])
      if (isJsonObject(inner)) found.add(inner);
  }
  return [...found];
}

/** Providers want one plain object at the root. A union there is merged; the tool still checks the real schema. */
export function plainRoot(schema: JsonObject): JsonObject {
  const { $schema: _dialect, $ref, anyOf, oneOf, allOf, ...rest } = schema;
  if (!($ref || anyOf || oneOf || allOf)) return { ...rest, type: "object", properties: propertiesOf(schema) };

  const choices = new Map<string, Map<string, Json>>();
  for (const [name, inner] of branchesOf([schema], schema).flatMap((branch) => Object.entries(propertiesOf(branch))))
    choices.set(name, (choices.get(name) ?? new Map()).set(JSON.stringify(inner), inner));
  const properties = [...choices].map(([name, variants]) => {
    const anyOf = [...variants.values()];
    return [name, anyOf.length > 1 ? { anyOf } : anyOf[0]];
  });

  const requiredBy = (branch: Json | undefined) =>
    branchesOf([branch], schema).flatMap((node) => listOf(node.required));
  const [first = [], ...others] = listOf(anyOf ?? oneOf).map(requiredBy);
  const required = new Set([
    ...listOf(rest.required),
    ...[...listOf(allOf), $ref ? { $ref } : null].flatMap(requiredBy),
    ...first.filter((name) => others.every((names) => names.includes(name))),
  ]);
  return { ...rest, type: "object", properties: Object.fromEntries(properties), required: [...required] };
}

const NOT_FOR_GOOGLE = [
  ...["default", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ...["maxLength", "minItems", "maxItems", "format"],
];

/** Google's subset of JSON Schema. What it cannot carry goes into the description, so the model still knows. */
export function forGoogle(node: JsonObject, root: JsonObject): JsonObject {
  const values = listOf(node.enum).filter((value) => value !== null);
  const mixedEnum = new Set(values.map((value) => typeof value)).size > 1 || values.some(isJsonObject);
  const moved = [...NOT_FOR_GOOGLE, ...(mixedEnum ? ["enum"] : [])].filter(
    (keyword) => node[keyword] !== undefined && !(keyword === "format" && node.format === "date-time"),
  );
  const notes = moved.filter((keyword) => node[keyword] !== null).map((key) => `${key}: ${JSON.stringify(node[key])}`);
  const kept = Object.entries(node)
    .filter(([keyword]) => !moved.includes(keyword))
    .map(([keyword, value]) => [keyword === "oneOf" ? "anyOf" : keyword, value]);
  if (notes.length > 0) kept.push(["description", `${node.description ?? ""} (${notes.join(", ")})`.trim()]);
  return withBareUnion(Object.fromEntries(kept), root);
}

/** Vertex refuses any keyword beside `anyOf`, even `description` or `nullable`, so they go into its branches. */
function withBareUnion(node: JsonObject, root: JsonObject): JsonObject {
  const { anyOf, type, $ref, ...beside } = node;
  const typesOf = (schema: JsonObject) => [schema.type ?? []].flat().filter((one) => one !== "null");
  if (typeof $ref === "string") {
    // The client library would lay these keywords over the union that is referred to.
    const isUnion = branchesOf([node], root).some((one) => one.anyOf || one.oneOf || typesOf(one).length > 1);
    return isUnion ? { $ref } : node;
  }
  const given: readonly Json[] = anyOf
    ? listOf(anyOf)
    : typesOf(node).length > 1
      ? listOf(type).map((type) => ({ type }))
      : [];
  if (given.length === 0) return node;

  const all = given.flatMap((branch) => (isJsonObject(branch) && branch.anyOf) || branch).filter(isJsonObject);
  const nullable = all.some((branch) => branch.type === "null");
  const branches = all
    .filter((branch) => branch.type !== "null")
    .map((branch) => {
      const merged: Record<string, Json> = { ...(typeof type === "string" && { type }), ...beside, ...branch };
      if (beside.description && branch.description) merged.description = `${beside.description} ${branch.description}`;
      if (beside.properties) merged.properties = { ...propertiesOf(beside), ...propertiesOf(branch) };
      if (merged.type !== "array") delete merged.items;
      if (nullable && typeof merged.type === "string") merged.type = [merged.type, "null"];
      return merged.$ref ? withBareUnion(merged, root) : merged;
    });
  return branches.length > 1 ? { anyOf: branches } : (branches[0] ?? node);
}
