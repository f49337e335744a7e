import express from "express";
import mysql from "mysql2/promise";
import OpenAI from "openai";
import { z } from "zod";

const { DB_HOST: host, DB_PORT: port, DB_USER: user, DB_PASSWORD: password, DB_NAME: database } = process.env;
const pool = mysql.createPool({ host, port, user, password, database, dateStrings: true, jsonStrings: true });
const openai = new OpenAI();

const INSTRUCTIONS = "You help the members of a library. Renew only the loans that they ask you to.";

const tools = {
  list_loans: {
    description: "List the loans on a library card.",
    input: z.object({ card: z.string() }),
    sql: "select * from loans where card = :card",
  },
  renew_loan: {
    description: "Extend a loan by three weeks.",
    input: z.object({ id: z.number() }),
    sql: "update loans set due = due + interval 21 day, renewals = renewals + 1 where id = :id",
  },
};

const definitions = Object.entries(tools).map(([name, { description, input }]) => ({
  type: "function",
  function: { name, description, parameters: z.toJSONSchema(input) },
}));

const remember = (chat, message) =>
  pool.query("insert into chat_messages (chat, message) values (?, ?)", [chat, JSON.stringify(message)]);

async function nextMessage(chat) {
  const [rows] = await pool.query("select message from chat_messages where chat = ? order by id", [chat]);
  const messages = [{ role: "system", content: INSTRUCTIONS }, ...rows.map(({ message }) => JSON.parse(message))];
  const model = process.env.MODEL ?? "gpt-5";
  const [{ message }] = (await openai.chat.completions.create({ model, messages, tools: definitions })).choices;
  await remember(chat, message);
  return message;
}

const app = express().use(express.json());

app.post("/api/chat", async (request, response) => {
  const { chat, text } = request.body;
  await remember(chat, { role: "user", content: text });
  for (;;) {
    const { content, tool_calls: calls } = await nextMessage(chat);
    if (!calls?.length) return response.json({ text: content });
    for (const { id, function: call } of calls) {
      const { input, sql } = tools[call.name];
      const [result] = await pool.query({ sql, namedPlaceholders: true }, input.parse(JSON.parse(call.arguments)));
      await remember(chat, { role: "tool", tool_call_id: id, content: JSON.stringify(result) });
    }
  }
});

app.listen(process.env.PORT ?? 3000, "127.0.0.1");
