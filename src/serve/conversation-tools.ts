import { type Conversation, ConversationOver } from "../trial/conversation.ts";
import { failedReply } from "../world/call.ts";
import type { ToolSet } from "./mcp-tools.ts";

/** A conversation as the agent may hold it: its tools, and no way to anything else. */
export function toolsOf(conversation: Conversation): ToolSet {
  return {
    tools: conversation.tools,
    async call(tool, args) {
      const wasOpen = !conversation.ending;
      try {
        const [reply] = await conversation.call([{ tool, args }]);
        if (reply) return reply;
      } catch (error) {
        if (!(error instanceof ConversationOver)) throw error;
      }
      const over = "The conversation is over.";
      const endedIt = wasOpen && conversation.ending === "ending_tool";
      return endedIt ? { outcome: "ok", result: over } : failedReply("refused", tool, over);
    },
  };
}
