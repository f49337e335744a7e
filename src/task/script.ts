import { isJsonList, isJsonObject, type Json } from "../base/json.ts";
import type { Call, ToolReply } from "../world/call.ts";
import { valueAt } from "../world/issues.ts";

/** Makes a script's calls in order. `{ $result: "1.id" }` in an argument stands for part of an earlier result. */
export async function playCalls<Reply extends ToolReply>(
  calls: readonly Call[],
  make: (tool: string, args: Json, number: number) => Promise<Reply>,
): Promise<Reply[]> {
  const replies: Reply[] = [];
  for (const { tool, args = {} } of calls) replies.push(await make(tool, filledIn(args, replies), replies.length + 1));
  return replies;
}

function refersBack(value: Json): boolean {
  return typeof value === "object" && value !== null && ("$result" in value || Object.values(value).some(refersBack));
}

export function filledIn(value: Json, earlier: readonly ToolReply[]): Json {
  if (!refersBack(value)) return value;
  if (isJsonList(value)) return value.map((item) => filledIn(item, earlier));
  if (!isJsonObject(value)) return value;
  if (value.$result !== undefined) {
    const [number, ...path] = String(value.$result).split(".");
    // Left as it is when there is no such result, so that the tool rejects the call.
    const found = valueAt(earlier[Number(number) - 1]?.result, path);
    return found === undefined ? value : (found as Json);
  }
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, filledIn(inner, earlier)]));
}

/** Whether a call failed, by its outcome or by an error that the tool returned as an ordinary value. */
export function looksFailed({ outcome, result }: ToolReply): boolean {
  if (outcome !== "ok") return true;
  return typeof result === "string" ? /^error\b/i.test(result) : isJsonObject(result) && Boolean(result.error);
}
