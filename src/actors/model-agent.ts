import { AgentFault, Outage } from "../base/errors.ts";
import { type Model, type ModelMessage, textMessage } from "../model/model.ts";
import { replyText } from "../world/call.ts";
import { toolsOf } from "../world/world.ts";
import type { AgentSeat, AgentSource } from "./agent.ts";
import { enclose } from "./material.ts";

/** A model in a plain tool loop: ask, run the calls, and ask again until it answers in words alone. */
export function modelAgent(model: Model): AgentSource {
  return {
    info: { name: model.name, kind: "model", settings: model.settings },
    preflight(tasks) {
      for (const world of new Set(tasks.map((task) => task.world))) model.checkTools(toolsOf(world));
    },
    seat: ({ task }) => seat(model, task.protocol.strictCalls),
  };
}

function seat(model: Model, official: boolean): AgentSeat {
  const history: ModelMessage[] = [];
  let instructions: readonly string[] = [];

  return {
    async takeTurn(turn) {
      instructions = turn.instructions;
      // Its own earlier turns are already here, with all that the provider attached to them.
      const unseen = history.length === 0 ? turn.messages : turn.messages.slice(-1);
      for (const { role, content } of unseen) history.push(textMessage(role, content));

      for (;;) {
        turn.step();
        const request = { role: "agent", instructions, messages: history, tools: turn.tools, official } as const;
        const { text, calls, message, answer } = await model.generate(request, turn);
        if (message) history.push(message);
        if (calls.length === 0) return { text };

        if (text.trim()) turn.say(text);
        history.push(answer((await turn.call(calls)).map(replyText)));
      }
    },

    // The conversation goes as text, because it may end on an unanswered call, which no provider takes.
    async ask(question, scope) {
      const record = enclose("your_conversation", history.flatMap(describe).join("\n\n"));
      const messages = [textMessage("user", `${record}\n\nThat conversation is over.\n\n${question}`)];
      try {
        return (await model.generate({ role: "agent", instructions, messages }, scope)).text;
      } catch (cause) {
        // Our question made it too long, not the agent.
        throw cause instanceof AgentFault ? new Outage(cause.message, { cause }) : cause;
      }
    },
  };
}

function describe({ role, content }: ModelMessage): string[] {
  if (typeof content === "string") return [];
  return content.flatMap((part) => {
    if (part.type === "text") return `${role === "user" ? "User" : "You"}: ${part.text}`;
    if (part.type === "tool-result" && part.output.type === "text") return `Result: ${part.output.value}`;
    if (part.type !== "tool-call") return [];
    return `You called ${part.toolName}: ${JSON.stringify(part.input)}`;
  });
}
