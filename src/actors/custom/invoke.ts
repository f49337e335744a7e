// Loaded by each trial's process, so it imports little.
import { isRecord, isTooDeep, type Json, jsonIn } from "../../base/json.ts";
import { boundedCall, type RequestedCall } from "../agent.ts";
import { type Answer, readAnswer } from "./answer.ts";
import type { AgentContext, AgentFunction } from "./protocol.ts";
import { answerForThrown } from "./thrown.ts";

export async function answerOf(agent: AgentFunction, context: AgentContext): Promise<Answer> {
  try {
    return readAnswer(await agent(context));
  } catch (error) {
    return answerForThrown(error);
  }
}

/** Arguments may be a value, or JSON text as a model wrote it. */
export function requestedCall(name: unknown, given: unknown): RequestedCall {
  const tool = String(name);
  if (isTooDeep(given)) return boundedCall(tool, given as Json);
  const text = typeof given === "string" ? given.trim() || "{}" : JSON.stringify(given ?? {});
  const args = jsonIn(text);
  return isRecord(args) ? boundedCall(tool, args as Json) : { tool, args: text, parseError: "expected a JSON object" };
}
