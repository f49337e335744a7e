import type { AgentContext, AgentReply } from "endstate";
import OpenAI from "openai";
import pg from "pg";

const model = process.env.MODEL ?? "gpt-5";
const openai = new OpenAI();
// As in production. In a trial, DATABASE_URL is that trial's own copy of the database.
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 1 });

const runSql: OpenAI.ChatCompletionTool = {
  type: "function",
  function: {
    name: "execute_sql",
    description: "Run SQL on the table bookings (id, guest, day, seats, status).",
    parameters: { type: "object", properties: { sql: { type: "string" } }, required: ["sql"] },
  },
};

export default async function takeTurn({ instructions, messages }: AgentContext): Promise<AgentReply> {
  const history: OpenAI.ChatCompletionMessageParam[] = [{ role: "system", content: instructions }, ...messages];
  const usage = [];
  for (;;) {
    const completion = await openai.chat.completions.create({ model, messages: history, tools: [runSql] });
    usage.push({ model, ...completion.usage });
    const message = completion.choices[0]?.message;
    if (!message?.tool_calls?.length) return { text: message?.content ?? "", usage };

    history.push(message);
    for (const call of message.tool_calls) {
      if (call.type !== "function") continue;
      const { sql }: { sql: string } = JSON.parse(call.function.arguments);
      const content = await pool.query(sql).then(
        ({ rowCount, rows }) => JSON.stringify({ rowCount, rows }),
        (error: Error) => error.message,
      );
      history.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
}
