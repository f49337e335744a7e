import { isJsonObject, type Json, mapParts } from "../base/json.ts";
import type { Call, Called, ToolReply } from "../world/call.ts";
import { valueAt } from "../world/issues.ts";
import { fromScript, isStep } from "../world/steps.ts";
import { MintedIds } from "./minted-ids.ts";

/** Makes a script's calls in order. `{ $result: "1.id" }` in an argument stands for part of an earlier result. */
export async function playCalls<Reply extends ToolReply>(
  calls: readonly Call[],
  make: (tool: string, args: Json, number: number) => Promise<Reply>,
): Promise<Reply[]> {
  const replies: Reply[] = [];
  for (const call of calls) replies.push(await make(call.tool, filledIn(call, replies), replies.length + 1));
  return replies;
}

/** Replaces each `{ $result }` inside a value. */
export function mapResults(value: Json, replace: (path: string) => Json): Json {
  if (isJsonObject(value) && value.$result !== undefined) return replace(String(value.$result));
  return mapParts(value, (part) => mapResults(part, replace));
}

/** The arguments of a script's call, ready to be sent. */
export function filledIn({ tool, args = {} }: Call, earlier: readonly ToolReply[]): Json {
  const filled = mapResults(args, ($result) => {
    const [number, ...path] = $result.split(".");
    // Left as it is when there is no such result, so that the tool rejects the call.
    const found = valueAt(earlier[Number(number) - 1]?.result, path);
    return found === undefined ? { $result } : (found as Json);
  });
  return isStep(tool) ? fromScript(filled) : filled;
}

/** Whether a call failed, by its outcome or by an error that the tool returned as an ordinary value. */
export function looksFailed({ outcome, result }: ToolReply): boolean {
  if (outcome !== "ok") return true;
  return typeof result === "string" ? /^error\b/i.test(result) : isJsonObject(result) && Boolean(result.error);
}

/** Calls as a script, in which a new row's id is a `{ $result }`. */
export function scriptOf(calls: readonly Called[]): Call[] {
  const minted = new MintedIds();
  return calls.map((made) => {
    const call = minted.refer(made);
    minted.add(made);
    return call;
  });
}
