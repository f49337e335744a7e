import { AIMessage } from "@langchain/core/messages";
import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { MultiServerMCPClient } from "@langchain/mcp-adapters";
import { ChatOpenAI } from "@langchain/openai";
import type { AgentContext, AgentReply } from "endstate";

process.env.LANGSMITH_TRACING ??= "false";
const model = process.env.MODEL ?? "gpt-5";
const checkpointer = new MemorySaver();

export default async function takeTurn(turn: AgentContext): Promise<AgentReply> {
  const mcp = new MultiServerMCPClient({ restaurant: { transport: "http", url: turn.mcpUrl } });
  try {
    const tools = await mcp.getTools();
    const chat = new ChatOpenAI({ model }).bindTools(tools);
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("model", async ({ messages }) => ({
        messages: [await chat.invoke([{ role: "system", content: turn.instructions }, ...messages])],
      }))
      .addNode("tools", new ToolNode(tools))
      .addEdge(START, "model")
      .addConditionalEdges("model", toolsCondition)
      .addEdge("tools", "model")
      .compile({ checkpointer });

    const { messages } = await graph.invoke(
      { messages: [{ role: "user", content: turn.message }] },
      { configurable: { thread_id: turn.conversationId }, signal: turn.signal },
    );
    const thisTurn = messages.slice(messages.findLastIndex(({ type }) => type === "human"));
    const usage = thisTurn.flatMap((one) => (AIMessage.isInstance(one) ? { model, ...one.usage_metadata } : []));
    return { text: messages.at(-1)?.text, usage };
  } finally {
    await mcp.close();
  }
}
