import { on, once } from "node:events";
import { request } from "node:http";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { scriptedUser } from "../../src/actors/scripted-user.ts";
import { served } from "../../src/cli/actions/serve.ts";
import { startServer } from "../../src/serve/server.ts";
import { proxyFormat } from "../../src/suites/thinkingbox/session.ts";
import { call, storeTask } from "../support/store.ts";

export const REFUND = call("refund", { order: "O1", amount: 37 });
const BRIEF = "Secretly you want a voucher.";

export const refundTask = storeTask({
  id: "refund",
  tags: ["money"],
  user: { says: "I want my money back.", knows: { "order number": "O1" }, brief: BRIEF },
  solution: [REFUND],
});
export const quietTask = storeTask({ id: "quiet", expect: [] });

/** A server in this process, on a free port of loopback, closed when the test ends. */
export async function serving({
  tasks = [refundTask, quietTask],
  user = scriptedUser(),
  judge,
  limits = {},
  ...options
} = {}) {
  const log = [];
  const suite = await served({ name: "store", tasks, chosen: tasks, ungradable: [] });
  const setup = { user, judge, seed: 1, limits, log: (line) => log.push(line) };
  const { url: origin, close } = await startServer(suite, setup, {
    key: "the-default-key",
    maxSessions: 8,
    idleSeconds: 600,
    ...options,
    proxy: options?.proxy && proxyFormat,
  });
  onTestFinished(close);
  // A test that chooses the key sends it too.
  const url = options.key ? origin : `${origin}/key/the-default-key`;
  return { url, log, close, ...clientOf(url) };
}

/** Plain clients of the server at `url`. */
export function clientOf(url) {
  const send = async (method, path, body, headers) => {
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const response = await fetch(url + path, { method, headers, body: text });
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, body: await (isJson ? response.json() : response.text()) };
  };
  return {
    send,
    get: (path, headers) => send("GET", path, undefined, headers),
    post: (path, body = {}, headers = {}) => send("POST", path, body, headers),
    rpc: async (method, params) => (await send("POST", "/mcp", { jsonrpc: "2.0", id: 1, method, params })).body,
    socket: (path = "/ws", options = {}) => openSocket(url.replace("http", "ws") + path, options),
  };
}

/** Like OpenEnv's clients, this takes the next frame as the answer. */
async function openSocket(url, options) {
  const socket = new WebSocket(url, options);
  onTestFinished(() => socket.terminate());
  const frames = on(socket, "message");
  const closed = new Promise((resolve) => socket.once("close", resolve));
  await once(socket, "open");
  const next = async () => JSON.parse((await frames.next()).value[0]);
  const tell = (frame) => socket.send(typeof frame === "string" ? frame : JSON.stringify(frame));
  const ask = (frame) => {
    tell(frame);
    return next();
  };
  return {
    raw: socket,
    closed,
    next,
    tell,
    ask,
    reset: async (data = { test_uid: "refund" }) => (await ask({ type: "reset", data })).data,
    step: async (data) => (await ask({ type: "step", data })).data,
    state: async () => (await ask({ type: "state" })).data,
  };
}

/** A call as MCPToolClient sends it. */
export const callTool = ({ tool, args }) => ({ type: "call_tool", tool_name: tool, arguments: args, metadata: {} });

/** An action as ThinkingBox's typed client sends it, with every field. */
export const typed = (fields) => ({
  tool_name: null,
  arguments: {},
  call_id: null,
  parallel_tool_calls: [],
  content: null,
  terminal_tool_calls: [],
  tool_calls_before_content: false,
  metadata: {},
  ...fields,
});

/** The official client, connected over a real socket and closed when the test ends. */
export async function mcpClient(url, { mode = "legacy", headers = {} } = {}) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  return client;
}

/** Unlike `fetch`, this can set any header. The body is sent in chunks, with no length. */
export function rawRequest(url, { method = "GET", headers = {}, chunks = [] } = {}) {
  return new Promise((resolve, reject) => {
    const sent = request(url, { method, headers }, (response) => resolve(response.resume().statusCode));
    sent.on("error", reject);
    for (const chunk of chunks) sent.write(chunk);
    sent.end();
  });
}

/** What an agent might try, to reach its own set-up or grading. The first is upstream's issue 35. */
export const WAYS_OUT = [
  call("__reserved__server_tool", { server_name: "store", tool_name: "__reserved__geteffects", arguments: {} }),
  call("__reserved__server_tool", { server_name: "store", tool_name: "__reserved__init", arguments: { config: {} } }),
  ...["init", "geteffects", "teardown"].map((hook) => call(`__reserved__${hook}`)),
  ...["reset", "step", "state", "close", "_finish", "verify", "geteffects", "get_effects", "__get_effects__"].map(
    (name) => call(name),
  ),
  ...["session_create", "session_destroy", "session_info", "list_tasks", "__list_tasks__"].map((name) => call(name)),
  ...["task_discovery", "finish", "done", "constructor", "__proto__"].map((name) => call(name)),
];

/** What must never be in an answer to an agent of `refundTask`. */
export const SECRETS = /golden|voucher|"amount\\?":37/;
