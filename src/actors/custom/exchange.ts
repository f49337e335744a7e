import { randomUUID } from "node:crypto";
import { AgentFault, Outage } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { redact } from "../../base/secrets.ts";
import { plural, shorten } from "../../base/words.ts";
import { withoutReasoning } from "../../model/reasoning.ts";
import { reserveFor } from "../../model/usage.ts";
import type { AgentSeat, AgentTurn, TurnResult } from "../agent.ts";
import type { Answer } from "./answer.ts";
import type { AgentRequest } from "./protocol.ts";

const LONGEST_REPLY = 1_000_000;
const LONGEST_REASON = 600;

/** Carries one request to the agent, and brings back its answer. If it pays step by step, it awaits `nextStep`. */
export type Exchange = (request: AgentRequest, turn: AgentTurn, nextStep: () => Promise<void>) => Promise<Answer>;

/** Takes turns by the protocol. It is given no task, so it has none to give away. */
export function turnsBy(exchange: Exchange): AgentSeat["takeTurn"] {
  const conversationId = randomUUID();
  let state: Json | undefined;
  return async (turn) => {
    const request: AgentRequest = {
      version: 1,
      conversationId,
      instructions: turn.instructions.join("\n\n"),
      message: turn.messages.at(-1)?.content ?? "",
      messages: [...turn.messages],
      tools: [...turn.tools],
      // The time that our server takes to start is not the agent's.
      mcpUrl: await turn.mcpUrl().finally(turn.pauseClock()),
      databaseUrl: turn.databaseUrl,
      state,
    };
    let release = await reserveFor(turn, { role: "agent" });
    try {
      // No process may start after the seat has been closed.
      turn.signal.throwIfAborted();
      const answer = await exchange(request, turn, async () => {
        release();
        release = await reserveFor(turn, { role: "agent" });
      });
      if (answer.state !== undefined) state = answer.state;
      for (const step of answer.steps ?? []) await turn.report(step);
      return accept(answer, turn);
    } finally {
      release();
    }
  };
}

/** Records what an answer used, and throws if it is no reply. */
export function accept({ text, done, usage = [], outage, crash }: Answer, turn: AgentTurn): TurnResult {
  for (const used of usage) turn.recordUsage({ role: "agent", ...used });
  if (outage !== undefined) throw new Outage(`Something that the agent needs gave no answer: ${brief(outage)}`);
  if (crash !== undefined) throw crashed(crash);
  if (text.length <= LONGEST_REPLY) return { text: withoutReasoning(text), done };
  throw crashed(`its reply has ${plural(text.length, "character")}, and the limit is a million.`);
}

export function crashed(reason: string): AgentFault {
  return new AgentFault("crashed", `The agent crashed: ${brief(reason)}`);
}

/** A program's own words, fit for one line of a message. Secrets go first, so that none is cut in half. */
export function brief(text: string): string {
  return shorten(
    redact(text)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim(),
    LONGEST_REASON,
  );
}
