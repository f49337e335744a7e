import "dotenv/config";
import { randomUUID } from "node:crypto";
import { eq } from "drizzle-orm";
import express from "express";
import { answer } from "./agent.js";
import { customers, db } from "./db.js";

const sessions = new Map();
const app = express().use(express.json(), express.urlencoded());

app.get("/health", (_request, response) => response.send("ok"));

// A real shop would ask for a password too.
app.post("/login", async (request, response) => {
  const [customer] = await db.select().from(customers).where(eq(customers.email, request.body.email));
  if (!customer) return response.sendStatus(401);
  const id = randomUUID();
  sessions.set(id, { customer, history: [] });
  response.cookie("session", id, { httpOnly: true }).sendStatus(204);
});

app.post("/chat", async (request, response) => {
  const session = sessions.get(/\bsession=([\w-]+)/.exec(request.headers.cookie)?.[1]);
  if (!session) return response.sendStatus(401);
  response.json({ answer: await answer(session, request.body.question) });
});

app.listen(process.env.PORT ?? 3000, "127.0.0.1");
