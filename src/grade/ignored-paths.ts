// `ignore` can name a path inside a JSON field, such as `metadata.request_id` or `items.*.id`.
import { isJsonList, isJsonObject, type Json } from "../base/json.ts";
import type { TableShape } from "../world/table.ts";
import { parsedJson } from "./values.ts";

type Steps = readonly string[];

/** The ignored paths inside one field. `*` stands for every key or item. */
export function ignoredPaths(shape: TableShape | undefined, field: string): Steps[] {
  const inside = (shape?.ignore ?? []).filter((path) => path.startsWith(`${field}.`));
  return inside.map((path) => path.slice(field.length + 1).split("."));
}

/** The value without those paths. JSON that is held as text, as on SQLite, stays text. */
export function withoutPaths(value: Json, paths: readonly Steps[]): Json {
  if (paths.length === 0) return value;
  const parsed = typeof value === "string" ? parsedJson(value) : undefined;
  return parsed === undefined ? pruned(value, paths) : JSON.stringify(pruned(parsed, paths));
}

/** Like an ignored field, an ignored path is still compared where the task names it. */
export function unnamedBy(pattern: Json, paths: readonly Steps[]): Steps[] {
  if (paths.length === 0) return [];
  const written = JSON.stringify((typeof pattern === "string" && parsedJson(pattern)) || pattern);
  return paths.filter((steps) => !written.includes(`${JSON.stringify(steps.at(-1))}:`));
}

function pruned(value: Json, paths: readonly Steps[]): Json {
  if (paths.length === 0 || !(isJsonList(value) || isJsonObject(value))) return value;
  const kept = Object.entries(value).flatMap(([key, inner]): [string, Json][] => {
    const rest = paths.filter(([step]) => step === key || step === "*").map((steps) => steps.slice(1));
    return rest.some((steps) => steps.length === 0) ? [] : [[key, pruned(inner, rest)]];
  });
  return isJsonList(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}
