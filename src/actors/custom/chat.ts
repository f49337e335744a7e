import { z } from "zod";
import { jsonIn } from "../../base/json.ts";
import type { CallsInText } from "../../model/calls-in-text.ts";
import { failureIn } from "../../model/failure.ts";
import { replyText } from "../../world/call.ts";
import { readPrinted, textIn } from "./answer.ts";
import type { AgentEndpoint } from "./endpoint.ts";
import { accept, type Exchange } from "./exchange.ts";
import { requestedCall } from "./invoke.ts";
import type { AgentRequest } from "./protocol.ts";
import { readUsage } from "./usage.ts";

const toolCall = z.looseObject({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) });
const choice = z.object({
  message: z.looseObject({ tool_calls: z.array(toolCall).optional() }),
  finish_reason: z.string().optional(),
});
const completion = z.looseObject({ choices: z.tuple([choice], z.unknown()) });

/** One trial in OpenAI's chat format. The tool calls that come back are run here, until a message has none. */
export function chatExchange(endpoint: AgentEndpoint, callsInText: CallsInText): Exchange {
  const messages: object[] = [];
  return async (request, turn, nextStep) => {
    if (messages.length === 0 && request.instructions) messages.push({ role: "system", content: request.instructions });
    messages.push({ role: "user", content: request.message });
    const tools = request.tools.map(({ name, description, inputSchema: parameters }) => ({
      type: "function",
      function: { name, description, parameters, strict: false },
    }));

    for (;;) {
      turn.step();
      const body = { model: "agent", messages, stream: false, ...(tools.length > 0 && { tools }) };
      const sent = await endpoint.post(body, headersFor(request), turn);
      const { data } = completion.safeParse(jsonIn(sent));
      const message = data?.choices[0].message;
      const answer = data
        ? { text: textIn(message?.content ?? message?.refusal) ?? "", usage: readUsage(data.usage, data.model) }
        : readPrinted(sent);
      const calls = message?.tool_calls ?? [];
      const failure = failureIn({ raw: data?.choices[0].finish_reason });
      if (failure && failure.kind !== "context") return { ...answer, outage: failure.detail };
      callsInText.check(answer.text, calls.length, request.tools);
      if (calls.length === 0) {
        messages.push({ role: "assistant", content: answer.text });
        return answer;
      }

      turn.say(accept(answer, turn).text.trim());
      const replies = await turn.call(calls.map((call) => requestedCall(call.function.name, call.function.arguments)));
      messages.push({ ...message });
      for (const [at, reply] of replies.entries()) {
        messages.push({ role: "tool", tool_call_id: calls[at]?.id, content: replyText(reply) });
      }
      await nextStep();
    }
  };
}

/** The format has no field for these, and a strict server refuses one that it does not know. */
function headersFor({ conversationId, mcpUrl, databaseUrl }: AgentRequest): Record<string, string> {
  return {
    "endstate-conversation-id": conversationId,
    "endstate-mcp-url": mcpUrl,
    ...(databaseUrl && { "endstate-database-url": databaseUrl.replace(/[^ -~]+/g, encodeURI) }),
  };
}
