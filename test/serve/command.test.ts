// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import { bin, endstate, startEndstate } from "../support/cli.ts";
import { shopProject } from "../support/project.ts";
import { clientOf, mcpClient, WAYS_OUT } from "./support.ts";

const STDIO = ["serve", ".", "--stdio", "--task", "cancel-order", "--verdict", "verdict.json"];
const CANCEL = { name: "cancel_order", arguments: { id: "ORD-1001" } };
const verdictIn = (folder) => JSON.parse(readFileSync(join(folder, "verdict.json"), "utf8"));

async function overStdio(cwd, mode) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [bin, ...STDIO], cwd, stderr: "ignore" }),
  );
  return client;
}

test("it serves a project until it is interrupted, and never prints the key", async () => {
  const key = "a-key-of-some-length";
  const cwd = shopProject();
  const { child, output, ended } = startEndstate(["serve", ".", "--port", "0"], {
    cwd,
    env: { ENDSTATE_SERVE_KEY: key },
  });
  await expect.poll(() => output.stdout).toContain("Serving 2 tasks");
  const [url, port] = /http:\/\/127\.0\.0\.1:(\d+)/.exec(output.stdout);

  const harness = clientOf(`${url}/key/${key}`);
  const { id, mcpUrl } = (await harness.post("/sessions", { task: "cancel-order" })).body;
  await (await mcpClient(mcpUrl)).callTool(CANCEL);
  expect((await harness.post(`/sessions/${id}/reply`, { text: "ORD-1001 is cancelled." })).body.status).toBe("pass");

  const second = await endstate(["serve", ".", "--port", port], { cwd });
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("another program is using it") });
  const socket = await harness.socket();
  child.kill("SIGTERM");
  await socket.closed;
  const { code, stdout, stderr } = await ended;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "pass  cancel-order\n" });
  expect(stdout).not.toContain(key);
});

test("with no key set, only the printed URL leads to the harness's routes, and the agent is never shown it", async () => {
  const { output } = startEndstate(["serve", ".", "--port", "0", "--proxy"], { cwd: shopProject() });
  await expect.poll(() => output.stdout).toContain("Serving 2 tasks");
  const [url, origin, key] = /(http:\S+)\/key\/([\w-]{32})$/m.exec(output.stdout);

  const keyless = clientOf(origin);
  for (const path of ["/sessions", "/mcp", "/endstate/tasks", "/session_create", "/get_effects"]) {
    expect((await keyless.post(path, { task: "cancel-order" })).status, path).toBe(401);
  }
  expect((await keyless.get("/tasks")).status).toBe(401);
  await expect(keyless.socket()).rejects.toThrow("401");

  const { post, socket } = clientOf(url);
  const session = (await post("/sessions", { task: "cancel-order" })).body;
  const agent = await mcpClient(session.mcpUrl);
  const episode = await socket();
  const proxied = { session_id: "s", server_config: { shop: { task: "cancel-order" } }, available_tools: [] };
  expect((await post("/session_create", proxied)).status).toBe(200);
  const shown = [
    session,
    await agent.callTool(CANCEL),
    await episode.reset({ test_uid: "cancel-order" }),
    await episode.state(),
    await post("/session_mcp_url", proxied),
  ];
  expect(JSON.stringify(shown)).not.toContain(key);
  expect((await post(`/sessions/${session.id}/reply`, { text: "ORD-1001 is cancelled." })).body.status).toBe("pass");
});

test.each([
  [["no-suite", "--host", "0.0.0.0"], {}, "needs a key"],
  [["no-suite"], { ENDSTATE_SERVE_KEY: "short" }, "too short"],
  [[".", "--stdio"], {}, "--task cancel-order"],
  [[".", "--verdict", "v.json"], {}, "goes with --stdio"],
])("serve %j is refused before it listens", async (flags, env, fix) => {
  const { code, stderr } = await endstate(["serve", ...flags], { cwd: shopProject(), env });
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(fix) });
});

test("over stdio the official client's work is graded when it leaves", async () => {
  const cwd = shopProject();
  const client = await overStdio(cwd, "auto");
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("cancel_order");
  await client.callTool(CANCEL);
  await client.close();
  expect(verdictIn(cwd)).toEqual({ version: 1, task: "cancel-order", status: "pass", findings: [], stateOnly: true });
});

test("over stdio no name reaches set-up or grading", async () => {
  const cwd = shopProject();
  const client = await overStdio(cwd, "legacy");
  for (const { tool, args } of WAYS_OUT) {
    const { content } = await client.callTool({ name: tool, arguments: args });
    expect(content[0].text).toContain("There is no tool named");
  }
  await client.close();
  expect(verdictIn(cwd)).toMatchObject({ status: "fail", findings: [{ kind: "missing_effect" }] });
});

test("over stdio piped requests are all answered, with missing or null arguments as none", async () => {
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "pipe", version: "1" } };
  const calls = [{ name: "cancel_order" }, { name: "cancel_order", arguments: null }, CANCEL];
  const requests = [
    { method: "initialize", params: hello },
    ...calls.map((params) => ({ method: "tools/call", params })),
  ];
  const input = requests.map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`).join("");
  const { code, stdout, stderr } = await endstate(STDIO, { cwd: shopProject(), input });

  const replies = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .sort((a, b) => a.id - b.id);
  expect(replies.slice(1).map(({ result }) => result.content[0].text)).toEqual([
    expect.stringContaining("id is required"),
    expect.stringContaining("id is required"),
    expect.stringContaining("cancelled"),
  ]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("pass  cancel-order") });
});
