import type { AgentSource } from "../agent.ts";
import { callOne } from "../agent.ts";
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
