import assert from "node:assert";
import { once } from "node:events";
import { WebSocket } from "ws";
import { atMost, measureEndstate, NO_OFFICIAL, OFFICIAL } from "../support/measure.mjs";

const SESSIONS = 1000;

async function ask(socket, frame) {
  socket.send(JSON.stringify(frame));
  const [text] = await once(socket, "message");
  return JSON.parse(text).data;
}

/** An episode on its own socket, in which the agent has called a tool over MCP and spoken to the customer. */
async function openEpisode(url, task) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/ws`);
  await once(socket, "open");
  const { observation, metadata } = await ask(socket, { type: "reset", data: { test_uid: task } });
  const response = await fetch(metadata.mcp_url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: observation.tools.at(-1).name },
    }),
  });
  assert.match(await response.text(), /"content"/);
  await ask(socket, { type: "step", data: { type: "submit_message", content: "What is your email address?" } });
  return socket;
}

async function holdSessions(server) {
  const [banner] = await once(server.stdout, "data");
  const [url] = /http:\S+/.exec(banner);
  const { tasks } = await (await fetch(`${url}/tasks`)).json();
  const sockets = [];
  for (let at = 0; at < SESSIONS; at++) sockets.push(await openEpisode(url, tasks[at % tasks.length].id));
  // All are open at once, and each is still its own when it is graded.
  for (const [at, socket] of sockets.entries()) {
    const { observation } = await ask(socket, { type: "step", data: { type: "_finish" } });
    assert.deepEqual([observation.task_uid, observation.test_summary.graded], [tasks[at % tasks.length].id, true]);
  }
}

async function peakMemory(name, suite) {
  const meanwhile = (server) => holdSessions(server).finally(() => server.kill());
  const { megabytes } = await measureEndstate(["serve", suite, "--port", "0"], { meanwhile });
  return atMost(`1,000 open sessions on ${name}, peak memory`, megabytes, 500, " MB");
}

export default async function () {
  const builtin = await peakMemory("the built-in tasks", "builtin");
  return NO_OFFICIAL ? [builtin] : [builtin, await peakMemory("the 507 official tasks", OFFICIAL)];
}
