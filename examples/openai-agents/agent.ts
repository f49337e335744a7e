import {
  Agent,
  type AgentInputItem,
  MCPServerStreamableHttp,
  Runner,
  setOpenAIAPI,
  setTracingDisabled,
} from "@openai/agents";
import type { AgentContext, AgentReply } from "endstate";

const model = process.env.MODEL ?? "gpt-5";
setOpenAIAPI("chat_completions");
setTracingDisabled(true);

// Each trial loads this module afresh, so this is one conversation's history.
let history: AgentInputItem[] = [];

export default async function takeTurn({ instructions, message, mcpUrl, signal }: AgentContext): Promise<AgentReply> {
  const tools = new MCPServerStreamableHttp({ url: mcpUrl });
  await tools.connect();
  try {
    const agent = new Agent({ name: "Host", model, instructions, mcpServers: [tools] });
    const result = await new Runner().run(agent, [...history, { role: "user", content: message }], { signal });
    history = result.history;
    const usage = result.rawResponses.map(({ usage }) => ({
      model,
      input: usage.inputTokens,
      output: usage.outputTokens,
    }));
    return { text: result.finalOutput, usage };
  } finally {
    await tools.close();
  }
}
