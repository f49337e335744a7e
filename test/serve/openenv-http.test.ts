import { setImmediate as nextTick } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { callTool, REFUND, SECRETS, serving } from "./support.ts";

test("all six checks of `openenv validate` hold", async () => {
  const { get, post } = await serving({ proxy: true });
  const openapi = await get("/openapi.json");
  expect(openapi).toMatchObject({ status: 200, body: { info: { version: "1.0.0" } } });
  expect(await get("/health")).toEqual({ status: 200, body: { status: "healthy" } });
  expect(await get("/metadata")).toEqual({
    status: 200,
    body: {
      name: "endstate",
      description: expect.stringContaining("2 tasks"),
      version: expect.any(String),
      readme_content: null,
      author: null,
      documentation_url: null,
    },
  });
  const schema = await get("/schema");
  const object = { type: "object" };
  expect(schema).toMatchObject({
    status: 200,
    body: { action: object, observation: object, state: object, reset_observation: object },
  });
  expect(JSON.stringify(schema.body)).not.toContain("_finish");
  expect(await post("/mcp", {}, { accept: "*/*" })).toMatchObject({
    status: 200,
    body: { jsonrpc: "2.0", id: null, error: { code: -32600 } },
  });
  expect(Object.keys(openapi.body.paths)).toContain("/mcp");
  for (const path of ["/reset", "/step", "/state"]) {
    expect(openapi.body.paths).not.toHaveProperty([path]);
    expect((await post(path)).status).toBe(404);
  }
  expect(await get("/ready")).toMatchObject({ status: 200, body: { ready: true } });
});

test.each([true, false])("a wrong method gets 405 and a bad body 422 (proxy: %s)", async (proxy) => {
  const { get, post } = await serving({ proxy });
  expect(await get("/mcp")).toEqual({ status: 405, body: { detail: "Use POST." } });
  expect((await post("/health")).status).toBe(405);
  expect(await post("/endstate/task", { split: "test", index: "one" })).toEqual({
    status: 422,
    body: { detail: [{ type: "value_error", loc: ["body", "index"], msg: expect.any(String), input: "one" }] },
  });
  expect((await post("/endstate/tasks", "{")).status).toBe(422);
});

test("task discovery lists ids and tags, and nothing of the answer", async () => {
  const { get, post } = await serving();
  const tasks = [
    { test_uid: "refund", scenario: "store", tags: ["money"] },
    { test_uid: "quiet", scenario: "store", tags: [] },
  ];
  const split = "test";
  expect((await get("/list_environments")).body).toEqual(["endstate"]);
  expect((await get("/EndState/splits")).body).toEqual([{ name: "test", type: "test" }]);
  expect((await post("/endstate/tasks", { split })).body).toEqual({ tasks, env_name: "endstate" });
  expect((await post("/endstate/num_tasks", { split })).body).toEqual({ num_tasks: 2 });
  expect((await post("/endstate/task", { split, index: 1 })).body).toEqual({ task: tasks[1] });
  expect((await post("/endstate/task_range", { split, start: -1, stop: null })).body).toEqual({ tasks: [tasks[1]] });
  expect((await post("/endstate/task", { split, index: 2 })).status).toBe(400);
  expect((await get("/other/splits")).status).toBe(404);
  expect(JSON.stringify((await get("/tasks")).body)).not.toMatch(SECRETS);
});

describe("JSON-RPC on /mcp", () => {
  test.each([
    ["text that is not JSON", "{", -32700],
    ["a batch", [], -32700],
    ["an extra key", { jsonrpc: "2.0", method: "tools/list", extra: 1 }, -32600],
    ["initialize", { jsonrpc: "2.0", method: "initialize" }, -32601],
    ["a call with no name", { jsonrpc: "2.0", method: "tools/call" }, -32602],
    ["a call with no session", { jsonrpc: "2.0", method: "tools/call", params: { name: "list_refunds" } }, -32602],
    ["a close with no session", { jsonrpc: "2.0", method: "openenv/session/close" }, -32602],
    ["an unknown session", { jsonrpc: "2.0", method: "tools/list", params: { session_id: "x" } }, -32602],
  ])("%s is an error with status 200", async (_, request, code) => {
    const { post } = await serving();
    expect(await post("/mcp", request)).toEqual({
      status: 200,
      body: { jsonrpc: "2.0", id: null, error: { code, message: expect.any(String), data: null } },
    });
  });

  test("a session lists and calls tools until it is closed", async () => {
    const { rpc } = await serving();
    expect((await rpc("tools/list")).result.tools[0]).toEqual({
      name: "get_order",
      description: "A tool.",
      inputSchema: expect.objectContaining({ type: "object" }),
    });
    const { session_id } = (await rpc("openenv/session/create")).result;
    const data = { id: "R1", ...REFUND.args };
    const content = [{ type: "text", text: JSON.stringify(data) }];
    expect(await rpc("tools/call", { session_id, name: "refund", arguments: REFUND.args })).toEqual({
      jsonrpc: "2.0",
      id: 1,
      result: { content, structured_content: data, data, meta: null, is_error: false },
    });
    expect((await rpc("tools/call", { session_id, name: "nope" })).error.code).toBe(-32603);
    expect((await rpc("tools/call", { session_id, name: "broken" })).error).toMatchObject({
      code: -32603,
      message: expect.stringContaining("The tool broken broke"),
    });
    expect((await rpc("openenv/session/close", { session_id })).result).toEqual({ session_id, closed: true });
    expect((await rpc("tools/list", { session_id })).error.code).toBe(-32602);
  });

  test("an attached socket and POST /mcp reach the same episode, which outlives the socket", async () => {
    const { rpc, socket } = await serving({ maxSessions: 1 });
    const { session_id } = (await rpc("openenv/session/create")).result;
    const first = await socket(`/ws?session_id=${session_id}`);
    await first.reset();
    await rpc("tools/call", { session_id, name: "refund", arguments: REFUND.args });

    for (const id of [session_id, "unknown"]) {
      const refused = await socket(`/ws?session_id=${id}`);
      expect((await refused.next()).data.code).toBe("SESSION_ERROR");
      await refused.closed;
    }
    first.tell({ type: "close" });
    await first.closed;

    await expect.poll(async () => (await (await socket(`/ws?session_id=${session_id}`)).state()).step_count).toBe(1);
    expect((await rpc("openenv/session/close", { session_id })).result).toEqual({
      session_id,
      closed: false,
      closing: true,
    });
  });

  test("a session that was closed while attached ends when its socket leaves", async () => {
    const { rpc, socket } = await serving();
    const { session_id } = (await rpc("openenv/session/create")).result;
    const attached = await socket(`/ws?session_id=${session_id}`);
    await attached.reset();
    await rpc("openenv/session/close", { session_id });
    await attached.step(callTool(REFUND));
    expect((await attached.step({ type: "_finish" })).reward).toBe(1);
    attached.raw.close();
    await expect.poll(async () => (await rpc("tools/list", { session_id })).error?.code).toBe(-32602);
  });

  test("a socket speaks it bare at /mcp and wrapped at /ws, for its own session alone", async () => {
    const { socket } = await serving();
    const [bare, wrapped] = [await socket("/mcp"), await socket()];
    const request = (method, params) => ({ jsonrpc: "2.0", id: "a", method, params });
    const { session_id } = (await bare.ask(request("openenv/session/create"))).result;
    expect((await bare.ask(request("openenv/session/close", { session_id }))).error.code).toBe(-32600);
    expect((await bare.ask("{")).error.code).toBe(-32700);
    await bare.ask(request("tools/call", { name: "refund", arguments: REFUND.args }));
    expect((await bare.ask(request("tools/call", { name: "list_refunds" }))).result.data).toHaveLength(1);

    expect(
      await wrapped.ask({ type: "mcp", data: request("tools/call", { name: "list_refunds", session_id }) }),
    ).toMatchObject({
      type: "mcp",
      data: { id: "a", result: { data: [] } },
    });
    const closing = await wrapped.ask({ type: "mcp", data: request("openenv/session/close", { session_id }) });
    expect(closing.data.error.code).toBe(-32602);
  });
});

describe("limits", () => {
  test("sessions of every kind share one cap, and a closed one frees its place", async () => {
    const { rpc, socket, post } = await serving({ maxSessions: 2, proxy: true });
    const first = await socket();
    await rpc("openenv/session/create");
    const counts = { active_sessions: 2, max_sessions: 2 };

    const refused = await socket();
    expect(await refused.next()).toEqual({
      type: "error",
      data: { code: "CAPACITY_REACHED", message: expect.stringContaining("--max-sessions"), ...counts },
    });
    expect(await refused.closed).toBe(1000);
    expect((await rpc("openenv/session/create")).error).toMatchObject({ code: -32000, data: counts });
    expect((await (await socket("/mcp")).next()).error).toMatchObject({ code: -32000, data: counts });
    expect((await post("/sessions", { task: "refund" })).status).toBe(429);
    expect((await post("/session_create", { session_id: "a", server_config: {}, available_tools: [] })).status).toBe(
      429,
    );

    first.tell({ type: "close" });
    expect(await first.closed).toBe(1000);
    expect((await post("/sessions", { task: "refund" })).status).toBe(201);
  });

  test("an idle session is swept and its socket closed, but not in the middle of a step", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    let answer = null;
    const user = { info: { name: "slow" }, seat: () => () => new Promise((resolve) => (answer = resolve)) };
    const { socket } = await serving({ idleSeconds: 1, user });
    const busy = await socket();
    busy.tell({ type: "reset", data: { test_uid: "refund" } });
    busy.tell({ type: "step", data: { type: "submit_message", content: "Which order?" } });
    await busy.next();
    while (!answer) await nextTick();

    const idle = await socket();
    vi.advanceTimersByTime(1000);
    expect(await idle.closed).toBe(1000);
    answer({ text: "O1" });
    expect((await busy.next()).data.observation.user_message).toBe("O1");
  });
});
