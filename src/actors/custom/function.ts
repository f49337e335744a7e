import type { ToolReply } from "../../world/call.ts";
import type { AgentSource, AgentTurn, RequestedCall } from "../agent.ts";
import { turnsBy } from "./exchange.ts";
import { answerOf, requestedCall } from "./invoke.ts";
import type { AgentFunction } from "./protocol.ts";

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

export async function callOne(turn: Pick<AgentTurn, "call">, call: RequestedCall): Promise<ToolReply> {
  const [reply] = await turn.call([call]);
  if (!reply) throw new Error(`The call to ${call.tool} has no reply.`);
  return reply;
}
