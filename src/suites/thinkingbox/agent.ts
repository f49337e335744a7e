import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readDocument } from "../../base/files/document.ts";
import type { Protocol } from "../../task/task.ts";
import { readAs } from "../../world/issues.ts";
import { RESTORE } from "./test-case.ts";

export type AgentWords = Pick<Protocol, "instructions" | "endingTools">;

const agentFile = z.object({
  system_instructions: z.string(),
  builtin_tools: z.array(
    z.object({
      name: z.string(),
      description: z.string(),
      input_schema: z.record(z.string(), z.json()),
      // Such a tool has no code, so it can do nothing else.
      is_end_turn: z.literal(true),
    }),
  ),
});

/** The system prompt and the extra tools of the agent that the release runs, if the checkout has them. */
export function readAgent(root: string): AgentWords | undefined {
  const file = join(root, "dataset", "agent", "think.yaml");
  if (!existsSync(file)) return undefined;
  const { value, locate } = readDocument(file);
  const agent = readAs(agentFile, value, { locate, what: "a ThinkingBox agent", hint: RESTORE });
  return {
    instructions: agent.system_instructions,
    endingTools: agent.builtin_tools.map(({ name, description, input_schema }) => ({
      name,
      description,
      inputSchema: input_schema,
    })),
  };
}
