import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { endstate } from "../support/cli.ts";
import { jsonLines, shopProject } from "../support/project.ts";

/** The command line's name for a script that this Node runs. */
export const nodeCommand = (script) => `cmd:"${process.execPath}" ${script}`;

export const runArguments = (agent, ...more) => [
  "run",
  ".",
  "--agent",
  agent,
  "-k",
  "1",
  "--out",
  "out",
  "--json",
  ...more,
];

/** Runs the shop's tasks, `cancel-order` and `late-parcel`, and gives what became of each. */
export async function runShop(agent, { files = {}, args = [], env = {} } = {}) {
  const cwd = shopProject(files);
  const ended = await endstate(runArguments(agent, ...args), { cwd, env });
  return { ...ended, cwd, ...resultsIn(cwd) };
}

function resultsIn(cwd) {
  const lines = (file) => (existsSync(join(cwd, "out", file)) ? jsonLines(cwd, "out", file) : []);
  const verdicts = Object.fromEntries(lines("verdicts.jsonl").map((verdict) => [verdict.task, verdict]));
  return { verdicts, transcripts: lines("transcripts.jsonl"), usage: lines("usage.jsonl") };
}

export const ONLY_CANCEL = ["--task", "cancel-order"];

/** Source of `callOverMcp(url, name, args)`, for the agents that tests write. */
export const CALL_OVER_MCP = `
const callOverMcp = (url, name, args) => fetch(url, {
  method: "POST",
  headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
  body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
}).then((response) => response.text());`;

/** A server on loopback. `respond` gets the JSON body and the headers, and returns `{ status?, headers?, body }`. */
export async function agentServer(respond) {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const request = { body: await json(incoming), headers: incoming.headers, path: incoming.url };
    requests.push(request);
    const { status = 200, headers, body } = await respond(request, requests.length);
    outgoing.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // In a container with no init, a dead orphan stays listed.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
