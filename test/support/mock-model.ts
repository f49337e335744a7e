import { once } from "node:events";
import { createServer } from "node:http";
import { text as readBody } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { formatAt, formats, readRequest } from "./mock-wire.ts";

export const PROVIDERS = ["openai", "azure", "anthropic", "google", "compatible"];

/** A different key for each provider. */
export const KEYS = {
  OPENAI_API_KEY: "mock-key-of-openai",
  AZURE_API_KEY: "mock-key-of-azure",
  ANTHROPIC_API_KEY: "mock-key-of-anthropic",
  GOOGLE_GENERATIVE_AI_API_KEY: "mock-key-of-google",
  COMPATIBLE_API_KEY: "mock-key-of-compatible",
};

/** A process remembers an address's pauses and outages, so a later test must not be given the same one. */
const usedPorts = new Set();

/**
 * A model on loopback that speaks every provider's wire format, until the test ends. Pass `url` as `--base-url`, with
 * `KEYS` in the environment; `compatible:anything` needs no key.
 *
 * `respond` may be async. It gets
 *   { role: "agent" | "user" | "judge", system: [text], messages: [{ role, text, calls }], results: [text],
 *     tools: [{ name, schema }], format, path, headers, body }
 * and returns one of
 *   "text"
 *   { text?, calls?: [{ tool, args } or { tool, raw: "broken JSON" }], signature?, usage?, finish? }
 *   { status, headers?, message?, code? }, or { status, body } for an exact body
 *   { drop: "before" | "midway" }, which breaks the connection
 *   { stall: "before" | "midway" }, which leaves it open and sends no more.
 * A list in place of `respond` is played in order, and its last item repeats.
 */
export async function mockModel(respond, { keepRequests = true } = {}) {
  const requests = [];
  let count = 0;
  const next = Array.isArray(respond) ? () => respond[Math.min(count, respond.length) - 1] : respond;

  async function answer(incoming) {
    const path = incoming.url;
    const format = formatAt(path.split("?")[0]);
    const body = JSON.parse(await readBody(incoming));
    if (!format) return { status: 404, message: "no such route" };
    const read = readRequest(format, body);
    const request = { ...read, role: roleOf(read), format, path, headers: incoming.headers, body };
    if (keepRequests) requests.push(request);
    const id = ++count;
    const given = await next(request);
    const reply = typeof given === "string" ? { text: given } : given;
    if (reply.status || reply.drop || reply.stall) return reply;
    const calls = (reply.calls ?? []).map((call, at) => ({ id: `call_${id}_${at}`, ...call }));
    const usage = { input: 100, cacheRead: 0, cacheWrite: 0, output: 10, reasoning: 0, ...reply.usage };
    return { status: 200, body: JSON.stringify(formats[format].write({ ...reply, calls, usage, id })) };
  }

  const server = createServer(async (incoming, outgoing) => {
    const reply = await answer(incoming).catch((error) => ({ status: 400, message: `mock: ${error.message}` }));
    if (reply.stall) return reply.stall === "midway" && outgoing.writeHead(200).write("{");
    if (reply.drop === "before") return outgoing.destroy();
    if (reply.drop) return outgoing.writeHead(200, { "content-length": 99 }).write("{", () => outgoing.destroy());
    outgoing.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    outgoing.end(reply.body ?? JSON.stringify({ error: { message: reply.message ?? "failed", code: reply.code } }));
  });
  do await once(server.close().listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  while (usedPorts.has(server.address().port));
  usedPorts.add(server.address().port);
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests };
}

function roleOf({ system: [prompt = ""] }) {
  if (prompt.startsWith("You are playing a customer")) return "user";
  return prompt.startsWith("You assess the work") ? "judge" : "agent";
}

/** What a model call needs from a trial, with a record of what it was told. */
export function callScope(signal = new AbortController().signal) {
  const scope = {
    signal,
    usage: [],
    pauses: 0,
    charged: [],
    recordUsage: (usage) => scope.usage.push(usage),
    pauseClock: () => () => scope.pauses++,
    chargeTime: (ms) => scope.charged.push(ms),
  };
  return scope;
}
