import { isRecord, isTooDeep, type Json, jsonIn } from "../../base/json.ts";
import type { ToolReply } from "../../world/call.ts";
import type { AgentSource, AgentTurn, RequestedCall } from "../agent.ts";
import { boundedCall } from "../agent.ts";
import { type Answer, readAnswer } from "./answer.ts";
import { turnsBy } from "./exchange.ts";
import type { AgentContext, AgentFunction } from "./protocol.ts";
import { answerForThrown } from "./thrown.ts";

/** A function in this process. It gets copies, so that what it changes stays out of the record and of other trials. */
export function functionAgent(agent: AgentFunction): AgentSource {
  return {
    info: { name: agent.name || "function", kind: "custom" },
    seat: () => ({
      takeTurn: turnsBy((request, turn) =>
        turn.inProcess(() =>
          answerOf(agent, {
            ...structuredClone(request),
            signal: turn.signal,
            call: async (tool, args) => structuredClone(await callOne(turn, requestedCall(tool, args))),
          }),
        ),
      ),
    }),
  };
}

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

export async function callOne(turn: Pick<AgentTurn, "call">, call: RequestedCall): Promise<ToolReply> {
  const [reply] = await turn.call([call]);
  if (!reply) throw new Error(`The call to ${call.tool} has no reply.`);
  return reply;
}
