import type { AgentSeat } from "../../actors/agent.ts";
import { EndstateError } from "../../base/errors.ts";
import type { CallScope, Usage } from "../../model/usage.ts";

const QUESTION =
  "How likely is it that you did exactly what the request and your instructions called for? Answer with one whole number: 0 for certainly not, 100 for certainly.";

/** The question is ours, and no part of what the agent costs in production. Its line in usage.jsonl says so. */
const MARK = { asked: "confidence" } as const;

export function isConfidenceCall(usage: Usage): boolean {
  return "asked" in usage && usage.asked === MARK.asked;
}

/** The scale said back, as in "On a scale of 0 to 100, 85", which must not be read as a 0. */
const SCALE = /\b[01]\s?%?\s?(?:to|and|-|–)\s?100\b|(?:out of |\/\s?)100\b/gi;

/** From 0 to 1. Nothing if the agent cannot be asked or gives no number, which never costs the trial its verdict. */
export async function askConfidence(agent: AgentSeat, scope: CallScope): Promise<number | undefined> {
  const recordUsage = (usage: Usage) => scope.recordUsage({ ...usage, ...MARK });
  const answer = await agent.ask?.(QUESTION, { ...scope, recordUsage }).catch((error: unknown) => {
    if (error instanceof EndstateError) throw error;
  });
  const [number] = answer?.replace(SCALE, " ").match(/(?<![\w.])[01]?\.\d+|\d+/) ?? [];
  if (number === undefined) return undefined;
  // "0.9" may be nine in ten, or under one in a hundred.
  return number.includes(".") ? undefined : Math.min(Number(number), 100) / 100;
}
