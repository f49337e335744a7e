// The least that any harness does: serialise each request, send it with fetch, and parse the reply.
import { readFileSync } from "node:fs";

const [file, url, times, concurrency] = process.argv.slice(2);
const recorded = JSON.parse(readFileSync(file, "utf8"));
const parts = recorded.parts.map((text) => JSON.parse(text));
const requests = recorded.requests.map((request) => ({
  ...request,
  tools: parts[request.tools],
  messages: request.messages.map((number) => parts[number]),
}));

let sent = 0;
async function loop() {
  while (sent < requests.length * Number(times)) {
    const body = JSON.stringify(requests[sent++ % requests.length]);
    const headers = { "content-type": "application/json" };
    const reply = await (await fetch(`${url}/chat/completions`, { method: "POST", headers, body })).json();
    if (!reply.choices) throw new Error("The mock gave no answer.");
  }
}

const before = process.cpuUsage();
await Promise.all(Array.from({ length: Number(concurrency) }, loop));
const { user, system } = process.cpuUsage(before);
console.log(JSON.stringify({ sent, cpuSeconds: (user + system) / 1e6 }));
