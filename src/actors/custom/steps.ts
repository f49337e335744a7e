import { isRecord, isTooDeep, type Json, jsonIn } from "../../base/json.ts";
import { shorten } from "../../base/words.ts";
import type { OwnStep } from "../agent.ts";

const MOST_STEPS = 1000;

/** Reads our own form of steps and the AI SDK's. Anything else of that name is the agent's own business. */
export function readSteps(reported: unknown): OwnStep[] {
  if (!Array.isArray(reported)) return [];
  return reported
    .flatMap((step) => (isRecord(step) && Array.isArray(step.toolResults) ? step.toolResults : [step]))
    .flatMap((step: unknown) => {
      if (!isRecord(step)) return [];
      const tool = step.tool ?? step.toolName;
      const [args, result] = [step.args ?? step.input, step.result ?? step.output].map(asJson);
      return typeof tool === "string" ? { tool: shorten(tool, 200), args, result } : [];
    })
    .slice(0, MOST_STEPS);
}

/** A step is only a note, so one that JSON cannot carry must not cost the turn. */
function asJson(value: unknown): Json | undefined {
  try {
    return value === undefined || isTooDeep(value) ? undefined : (jsonIn(JSON.stringify(value)) as Json);
  } catch {
    return undefined;
  }
}
