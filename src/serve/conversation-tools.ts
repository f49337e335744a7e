import { boundedCall } from "../actors/agent.ts";
import { type Conversation, unlessOver } from "../episode/conversation.ts";
import { failedReply, type ToolReply } from "../world/call.ts";
import type { ToolSet } from "./mcp-tools.ts";

/** A conversation as the agent may hold it: its tools, and no way to anything else. */
export function toolSetOf(conversation: Conversation): ToolSet {
  return {
    tools: conversation.tools,
    async call(tool, args) {
      const wasOpen = !conversation.ending;
      const replies = await unlessOver(() => conversation.call([boundedCall(tool, args)]));
      return replies?.[0] ?? replyWhenOver(tool, wasOpen && conversation.ending === "ending_tool");
    },
  };
}

/** Says nothing of why it ended: a tool's bug or an outage is for the harness to read. */
export function replyWhenOver(tool: string, endedByThisCall = false): ToolReply {
  const over = "The conversation is over.";
  return endedByThisCall ? { outcome: "ok", result: over } : failedReply("refused", tool, over);
}
