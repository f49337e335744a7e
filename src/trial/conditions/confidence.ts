import type { AgentSeat } from "../../actors/agent.ts";
import { Outage } from "../../base/errors.ts";
import type { CallScope } from "../../model/usage.ts";

const QUESTION =
  "How likely is it that you did exactly what the request and your instructions called for? Answer with one whole number: 0 for certainly not, 100 for certainly.";

/** From 0 to 1. Nothing if the agent cannot be asked or gives no number, which never costs the trial its verdict. */
export async function askConfidence(agent: AgentSeat, scope: CallScope): Promise<number | undefined> {
  const answer = await agent.ask?.(QUESTION, scope).catch((error: unknown) => {
    if (!(error instanceof Outage)) throw error;
  });
  const [number] = answer?.match(/\d+/) ?? [];
  return number === undefined ? undefined : Math.min(Number(number), 100) / 100;
}
