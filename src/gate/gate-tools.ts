import { z } from "zod";
import { isJsonObject, type Json, own } from "../base/json.ts";
import type { Entry } from "../task/transcript.ts";
import { type CallEnvironment, runTool, type ToolReply } from "../world/call.ts";
import { type Tools, tool } from "../world/tool.ts";
import type { World } from "../world/world.ts";

export const DISCARD = "discard_draft";

/** What the gate offers an agent beside the world's tools. Neither can make anything happen. */
export const GATE_TOOLS: Tools = {
  ask_for_review: tool({
    description:
      "Have a person check your changes before they take effect. Use it when you are unsure. Make the changes as usual.",
    input: z.object({ reason: z.string().min(1).describe("What you are unsure about") }),
    run: () => "Your changes will wait for a person. Do not tell the customer that they are done.",
  }),
  [DISCARD]: tool({
    description: "Throw away every change and message of yours that has not taken effect yet, and start again.",
    input: z.object({}),
    run: () => "Your pending changes are gone.",
  }),
};

export const isGateTool = (name: string) => own(GATE_TOOLS, name) !== undefined;

/** They use nothing of a tool's context. */
export async function runGateTool(world: World, name: string, args: Json): Promise<ToolReply> {
  return runTool({ ...world, tables: {}, tools: GATE_TOOLS }, name, args, {} as CallEnvironment);
}

/** Why the agent asked for a review, if it ever did. Starting over does not take the request back. */
export function reasonForReview(entries: readonly Entry[]): string | undefined {
  const asked = entries.findLast(
    (entry) => entry.kind === "call" && entry.tool === "ask_for_review" && entry.outcome === "ok",
  );
  return asked?.kind === "call" && isJsonObject(asked.args) ? String(asked.args.reason) : undefined;
}
