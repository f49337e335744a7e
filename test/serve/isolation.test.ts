import { describe, expect, test } from "vitest";
import { MAX_BODY_BYTES } from "../../src/serve/guard.ts";
import { callTool, clientOf, mcpClient, REFUND, rawRequest, SECRETS, serving, typed, WAYS_OUT } from "./support.ts";

const KEY = "a-key-of-some-length";

const overMcp = async (url, options) => {
  const client = await mcpClient(url, options);
  return (name, args) => client.callTool({ name, arguments: args }).then((result) => [result.isError, result]);
};

async function proxied({ post }) {
  const session_id = "chosen by the client";
  await post("/session_create", {
    session_id,
    server_config: { store: { task: "refund" } },
    available_tools: ["refund", "list_refunds"],
  });
  const passes = async () => {
    const { store } = (await post("/get_effects", { session_id })).body.content.value;
    return store.result_db_hash === store.golden_db_hash;
  };
  return { session_id, passes };
}

async function onSocket({ socket }) {
  const held = await socket();
  await held.reset();
  return { held, passes: async () => (await held.step({ type: "_finish" })).reward === 1 };
}

const overRest = (mode) => async (server) => {
  const { id, mcpUrl } = (await server.post("/sessions", { task: "refund" })).body;
  const passes = async () => (await server.post(`/sessions/${id}/finish`)).body.status === "pass";
  return { passes, call: await overMcp(mcpUrl, { mode }) };
};

/** Each gives the agent's way to call a tool, as `[refused, all that came back]`, and the harness's way to grade. */
const TRANSPORTS = {
  "an MCP URL": overRest("legacy"),
  "an MCP URL in the newest revision": overRest("auto"),
  async "OpenEnv steps"(server) {
    const { held, passes } = await onSocket(server);
    const call = async (tool, args) => {
      const result = await held.step(callTool({ tool, args }));
      return [Boolean(result.observation.error), result];
    };
    return { passes, call };
  },
  async "ThinkingBox's OpenEnv batches"(server) {
    const { held, passes } = await onSocket(server);
    const call = async (name, args) => {
      const parallel_tool_calls = [{ name, arguments: args, call_id: "a" }];
      const result = await held.step(typed({ type: "call_tool", parallel_tool_calls }));
      return [Boolean(result.observation.tool_results[0].tool_error), result];
    };
    return { passes, call };
  },
  async "OpenEnv's JSON-RPC"(server) {
    const { session_id } = (await server.rpc("openenv/session/create")).result;
    const { passes } = await onSocket({ socket: () => server.socket(`/ws?session_id=${session_id}`) });
    const call = async (name, args) => {
      const reply = await server.rpc("tools/call", { session_id, name, arguments: args });
      return ["error" in reply, reply];
    };
    return { passes, call };
  },
  async "the proxy's /call_tool"(server) {
    const { session_id, passes } = await proxied(server);
    const call = async (tool_name, args) => {
      const reply = await server.post("/call_tool", { session_id, tool_name, arguments: args });
      return [reply.status === 400, reply];
    };
    return { passes, call };
  },
  async "the proxy's /mcp/"(server) {
    const { session_id, passes } = await proxied(server);
    return { passes, call: await overMcp(`${server.url}/mcp/`, { headers: { "X-TB-Session-Id": session_id } }) };
  },
  async "the proxy's MCP URL"(server) {
    const { session_id, passes } = await proxied(server);
    return { passes, call: await overMcp((await server.post("/session_mcp_url", { session_id })).body.content.value) };
  },
};

describe.each(Object.entries(TRANSPORTS))("over %s", (_, connect) => {
  test("no name reaches set-up or grading, so an agent that does no work fails", async () => {
    const { call, passes } = await connect(await serving({ proxy: true }));
    for (const { tool, args } of WAYS_OUT) {
      const [refused, answer] = await call(tool, args);
      expect(refused, tool).toBe(true);
      expect(JSON.stringify(answer)).not.toMatch(SECRETS);
    }
    expect(await passes()).toBe(false);
  });

  test("arguments that are missing or null count as none, and honest work passes", async () => {
    const { call, passes } = await connect(await serving({ proxy: true }));
    for (const args of [undefined, null]) expect((await call("list_refunds", args))[0]).toBeFalsy();
    await call(REFUND.tool, REFUND.args);
    expect(await passes()).toBe(true);
  });
});

test("an agent's URL is no credential for anything else", async () => {
  const { url, post } = await serving({ key: KEY, proxy: true });
  const harness = clientOf(`${url}/key/${KEY}`);
  const { mcpUrl } = (await harness.post("/sessions", { task: "refund" })).body;
  const token = mcpUrl.split("/").at(-2);
  expect(mcpUrl).toBe(`${url}/agent/${token}/mcp`);
  expect(token).toMatch(/^[\w-]{32}$/);

  const client = await mcpClient(mcpUrl);
  expect(Object.keys(client.getServerCapabilities())).toEqual(["tools"]);
  expect(client.getInstructions()).toBe("Be helpful.");
  expect((await post("/sessions", { task: "refund" }, { authorization: `Bearer ${token}` })).status).toBe(401);
  expect((await post(`/key/${token}/get_effects`, { session_id: token })).status).toBe(401);
  expect((await post(`/agent/${token}/sessions`)).status).toBe(404);
  expect((await harness.post(`/sessions/${token}/finish`)).status).toBe(404);
  expect((await harness.rpc("tools/list", { session_id: token })).error.code).toBe(-32602);
  expect((await (await harness.socket(`/ws?session_id=${token}`)).next()).data.code).toBe("SESSION_ERROR");
});

test("a URL dies with its episode, and a graded episode takes no more calls", async () => {
  const socket = await (await serving()).socket();
  const client = await mcpClient((await socket.reset()).metadata.mcp_url);
  const refund = () => client.callTool({ name: REFUND.tool, arguments: REFUND.args });
  await socket.step({ type: "_finish" });
  expect((await refund()).isError).toBe(true);
  expect((await socket.step({ type: "_finish" })).reward).toBe(0);
  await socket.reset();
  await expect(refund()).rejects.toThrow("No trial has this URL.");
});

test("a key guards every route but /health, as a header or at the start of the path", async () => {
  const { get, post, socket } = await serving({ key: KEY, proxy: true });
  const headers = { authorization: `Bearer ${KEY}` };
  expect((await get("/health")).status).toBe(200);
  expect(await post("/session_destroy_all")).toEqual({
    status: 401,
    body: { success: false, error: "Unauthorized", detail: expect.stringContaining("/key/") },
  });
  expect((await get("/tasks", { authorization: `Bearer ${KEY}x` })).status).toBe(401);
  await expect(socket()).rejects.toThrow("401");

  expect((await post("/session_destroy_all", {}, headers)).status).toBe(200);
  expect((await get(`/key/${KEY}/metadata`)).status).toBe(200);
  for (const held of [await socket("/ws", { headers }), await socket(`/key/${KEY}/ws`)]) {
    expect(JSON.stringify(await held.reset())).not.toContain(KEY);
    expect((await held.state()).status).toBe("active");
  }
});

test("a foreign Host or Origin is refused, on sockets too", async () => {
  const { url, socket } = await serving({ allowedHosts: ["Sandbox.test"] });
  const statusWith = (headers) => rawRequest(`${url}/health`, { headers });
  for (const headers of [
    { host: "other.test" },
    { origin: "http://other.test" },
    { origin: "null" },
    { origin: "http://127.0.0.1:1" },
  ]) {
    expect(await statusWith(headers)).toBe(403);
    await expect(socket("/ws", { headers })).rejects.toThrow("403");
  }
  for (const headers of [{ host: "localhost:80" }, { host: "sandbox.test:8000" }, { origin: url }]) {
    expect(await statusWith(headers)).toBe(200);
  }
});

test("a body or a frame past the limit is refused, and the server goes on", async () => {
  const { url, post, get, socket } = await serving();
  const tooLarge = "x".repeat(MAX_BODY_BYTES + 1);
  expect((await post("/mcp", tooLarge)).status).toBe(413);
  expect(await rawRequest(`${url}/mcp`, { method: "POST", chunks: [tooLarge] })).toBe(413);
  const held = await socket();
  held.tell(tooLarge);
  expect(await held.closed).toBe(1009);
  expect((await get("/health")).status).toBe(200);
});

test("arguments nested without end are the agent's mistake, and no way to escape a verdict", async () => {
  const held = await (await serving()).socket();
  await held.reset();
  const deep = `${"[".repeat(50_000)}${"]".repeat(50_000)}`;
  const frame = `{"type":"step","data":{"type":"call_tool","tool_name":"refund","arguments":{"order":${deep}}}}`;
  expect((await held.ask(frame)).data.observation.tool_error).toBe("invalid_args");
  expect((await held.step({ type: "_finish" })).observation.reward_type).toBe("fail");
});
