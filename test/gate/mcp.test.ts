// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { existingServer } from "../../src/gate/index.ts";
import { defineWorld, rulesFor } from "../../src/index.ts";
import { startGateServer } from "../../src/serve/gate/host.ts";
import { mcpClient } from "../serve/support.ts";
import { bin, endstate, scratch } from "../support/cli.ts";
import { MARKED_READS, MARKED_WRITES } from "./marked-tools.mjs";
import { gateProject, served } from "./project.ts";
import { drafted, gateOn, looseTool, scratchSqlite, shopWith, submitted } from "./support.ts";

const KEY = "host-key-0123456789";
const refund = (amount) => ({ name: "refund", arguments: { order: "ORD-1", amount } });

function hostOf(url, key = KEY) {
  return async (path, body, method = "POST") => {
    const headers = { authorization: `Bearer ${key}` };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    return { status: response.status, ...JSON.parse((await response.text()) || "{}") };
  };
}

async function serving(gateOptions = {}, serverOptions = {}) {
  const opened = await gateOn(await scratchSqlite(), gateOptions);
  const logged = [];
  const server = await startGateServer(opened.gate, { key: KEY, log: (line) => logged.push(line), ...serverOptions });
  onTestFinished(() => server.close());
  return { ...opened, logged, url: server.url, host: hostOf(server.url) };
}

test("an agent drafts over MCP, and nothing happens until the host submits", async () => {
  const { host, sql, sent } = await serving();
  const { id, mcpUrl } = await host("/sessions", { key: "chat/1", request: "Refund me" });
  await host(`/sessions/${id}/heard`, { text: "It was dented." });
  await (await mcpClient(mcpUrl)).callTool(refund(20));

  expect([await sql("SELECT * FROM refunds"), sent]).toEqual([[], []]);
  const reply = { text: "Your refund has been issued." };
  expect((await host(`/sessions/${id}/reply`, reply)).falseClaims).toHaveLength(1);
  expect((await host(`/sessions/${id}/submit`)).receipt).toMatchObject({ outcome: "committed", done: true });
  expect((await host(`/sessions/${id}/reply`, reply)).falseClaims).toEqual([]);

  expect((await host("/receipt?key=chat%2F1", undefined, "GET")).receipt.done).toBe(true);
  expect((await host("/sessions", { key: "chat/1", request: "Refund me" })).receipt.done).toBe(true);
  expect((await host("/sessions", { key: "chat/1", request: "Another" })).status).toBe(409);
  expect((await host("/sessions", { request: "No key" })).status).toBe(422);
  expect(sent).toHaveLength(1);
});

test("what an agent holds reaches no approval, no other draft and not the expected outcome", async () => {
  const { host, url, gate } = await serving();
  const other = await host("/sessions", { key: "other", request: "Refund me" });
  await (await mcpClient(other.mcpUrl)).callTool(refund(77));
  const expected = [{ insert: "refunds", with: { amount: 333.25 } }];
  const { id, draft, mcpUrl } = await host("/sessions", { key: "mine", request: "Refund me", expect: expected });
  const client = await mcpClient(mcpUrl);

  const answers = [await client.listTools(), client.getInstructions()];
  for (const name of ["submit", "approve", "receipt", "reviews", "resume", "constructor", "__proto__"]) {
    answers.push(await client.callTool({ name, arguments: { key: "mine" } }));
    expect(answers.at(-1).isError).toBe(true);
  }
  expect(JSON.stringify(answers)).not.toContain("333.25");
  expect((await client.callTool({ name: "list_refunds", arguments: { order: "ORD-1" } })).content[0].text).toBe("[]");

  const agent = hostOf(url, mcpUrl.split("/").at(-2));
  expect((await agent(`/sessions/${id}/submit`)).status).toBe(401);
  expect((await agent("/sessions/resume", { key: "other" })).status).toBe(401);
  expect((await agent("/receipt?key=other", undefined, "GET")).status).toBe(401);
  expect((await hostOf(mcpUrl)("/submit")).status).toBe(404);
  expect((await host(`/api/drafts/${draft}/approve`)).status).toBe(404);
  expect(await gate.receipts()).toEqual([]);
});

test("a repeat of a request ends the earlier attempt, for its agent and for its host", async () => {
  const { host, sql } = await serving();
  const first = await host("/sessions", { key: "chat-1", request: "Refund me" });
  const second = await host("/sessions", { key: "chat-1", request: "Refund me" });
  await (await mcpClient(second.mcpUrl)).callTool(refund(20));

  await expect((await mcpClient(first.mcpUrl)).callTool(refund(20))).rejects.toThrow("could not take this call");
  expect((await host(`/sessions/${first.id}/submit`)).status).toBe(409);
  await host(`/sessions/${second.id}/submit`);
  expect(await sql("SELECT amount FROM refunds")).toEqual([{ amount: 20 }]);
});

test("a session that has ended loses its URL, and its draft can be resumed", async () => {
  const { host } = await serving({}, { mostSessions: 1 });
  const first = await host("/sessions", { key: "chat-1", request: "Refund me" });
  await (await mcpClient(first.mcpUrl)).callTool(refund(20));
  await host("/sessions", { key: "chat-2", request: "Hello" });

  expect((await hostOf(first.mcpUrl)("")).status).toBe(404);
  const { id, mcpUrl } = await host("/sessions/resume", { key: "chat-1" });
  const { receipt } = await host(`/sessions/${id}/cancel`, { reason: "They hung up." });
  expect(receipt).toMatchObject({ outcome: "cancelled", effects: [{}, {}] });
  await host(`/sessions/${id}`, undefined, "DELETE");
  expect((await hostOf(mcpUrl)("")).status).toBe(404);
});

test("a tool's bug goes to the log, and not to the agent", async () => {
  const broken = looseTool(() => Promise.reject(new Error("bad row: card 4242")));
  const { host, logged } = await serving({ world: shopWith({ tools: { broken } }) });
  const client = await mcpClient((await host("/sessions", { key: "chat-1", request: "Hello" })).mcpUrl);

  await expect(client.callTool({ name: "broken" })).rejects.toThrow(/Its log says why\.$/);
  expect(logged).toEqual([expect.stringContaining("card 4242")]);
});

test("gate serve needs the host's key, and serves the gate of this folder", async () => {
  const { cwd } = await gateProject();
  expect((await endstate(["gate", "serve"], { cwd })).stderr).toContain("ENDSTATE_GATE_KEY is not set");

  const { url } = await served(["serve"], { cwd, env: { ENDSTATE_GATE_KEY: KEY } });
  const client = await mcpClient((await hostOf(url)("/sessions", { key: "chat-1", request: "Hello" })).mcpUrl);

  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(["set_ticket_status", "issue_refund", "ask_for_review", "discard_draft"]);
});

test("over stdio, leaving commits nothing, and the host opens and submits on the command line", async () => {
  const { cwd, json, sql } = await gateProject({ "draft.yaml": "facts: { customer: C-1 }" });
  await json("open", "chat-1", "--request", "A plate was chipped.", "--with", "draft.yaml");
  const client = new Client({ name: "test", version: "1" });
  const args = [bin, "gate", "serve", "--stdio", "chat-1"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, stderr: "ignore" }));
  await client.callTool({ name: "issue_refund", arguments: { order: "ORD-1044", amount: 15 } });
  await client.close();

  expect(await sql("SELECT * FROM refunds")).toEqual([]);
  expect(await json("submit", "chat-1")).toMatchObject({ code: 0, receipt: { facts: { customer: "C-1" } } });
  const checked = await json("submit", "chat-1", "--reply", "Your refund of $50 has been issued.");
  expect(checked).toMatchObject({ code: 1, falseClaims: [{ kind: "false_claim" }] });
  expect(await sql("SELECT amount FROM refunds")).toEqual([{ amount: 15 }]);
});

async function inFrontOfBilling(options = {}) {
  const file = join(scratch({ refunds: "" }), "refunds");
  const command = [process.execPath, fileURLToPath(new URL("billing-server.mjs", import.meta.url)), file];
  const refunds = () => readFileSync(file, "utf8");
  const verify = { refund: (_args, { id }) => refunds().includes(id) };
  const { tools, close } = await existingServer({ command, idArgument: "request_id", verify, ...options });
  onTestFinished(close);
  const rules = [rulesFor().limit({ name: "large-refund", tool: "refund", sum: "amount", max: 200 })];
  return { refunds, ...(await serving({ world: defineWorld({ name: "billing", tools, rules }) })) };
}

test("in front of another MCP server, reads run at once and writes wait for the commit", async () => {
  const { host, refunds } = await inFrontOfBilling();
  const { id, mcpUrl } = await host("/sessions", { key: "chat-1", request: "Refund me" });
  const client = await mcpClient(mcpUrl);
  expect(JSON.stringify(await client.listTools())).not.toContain("request_id");

  await client.callTool({ name: "refund", arguments: { amount: 500 } });
  expect((await host(`/sessions/${id}/submit`)).receipt.outcome).toBe("rejected");
  await client.callTool({ name: "refund", arguments: { amount: 50, request_id: "the agent's own" } });
  expect(refunds()).toBe("");
  const { receipt } = await host(`/sessions/${id}/submit`);

  expect(receipt).toMatchObject({ done: true, effects: [{ result: "Refunded." }] });
  expect((await client.callTool({ name: "list_refunds" })).content[0].text).toBe(`50 as ${receipt.effects[0].id}\n`);
});

test("a write that is marked read-only by mistake is held, unless the host lists it", async () => {
  const ranAtOnce = async (options) => {
    const { agent } = await drafted((await inFrontOfBilling(options)).gate, "chat-1");
    const names = [...MARKED_WRITES, ...MARKED_READS];
    const replies = await Promise.all(names.map((name) => agent.call(name)));
    expect(new Set(replies.map(({ result }) => result.status ?? result))).toEqual(new Set(["held", "Ran."]));
    return names.filter((_, at) => replies[at].result === "Ran.");
  };
  expect(await ranAtOnce()).toEqual(MARKED_READS);
  expect(await ranAtOnce({ readOnly: ["voidInvoice"] })).toEqual(["voidInvoice"]);
});

test("a server that died is started again, and a write that it refuses is not done", async () => {
  const { gate } = await inFrontOfBilling();
  await expect(drafted(gate, "chat-1", ["crash"])).rejects.toThrow("stopped answering");

  const receipt = await submitted(gate, "chat-2", ["refund", { amount: 13 }]);

  expect(receipt).toMatchObject({
    done: false,
    unconfirmed: [expect.stringContaining("refused it: The card is closed")],
  });
});

test("a name that the server does not know is refused at the start", async () => {
  await expect(inFrontOfBilling({ readOnly: ["list_refund"] })).rejects.toThrow('has no tool "list_refund"');
  await expect(inFrontOfBilling({ idArgument: "requestId" })).rejects.toThrow('takes "requestId"');
});
