import type { Draft } from "../../gate/draft.ts";
import type { ToolSet } from "../mcp-tools.ts";
import { explain } from "../service.ts";

export interface AgentSetup {
  /** Given to the agent when it connects. */
  readonly policy?: string;
  log(line: string): void;
}

/** A draft's tools for an MCP client. What a tool or the database throws may quote live rows, so only the log gets it. */
export function agentTools({ id, agent }: Draft, { policy, log }: AgentSetup): ToolSet {
  return {
    tools: agent.tools,
    instructions: policy,
    call: (tool, args) =>
      agent.call(tool, args).catch((error: unknown) => {
        log(`A call on draft ${id} failed: ${explain(error)}`);
        throw new Error("The gate could not take this call. Its log says why.");
      }),
  };
}
