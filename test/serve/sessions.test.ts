import { expect, test } from "vitest";
import { mcpClient, REFUND, rawRequest, serving } from "./support.ts";

test("a harness opens a session, relays the conversation and gets the verdict", async () => {
  const { post, send, log } = await serving();
  const { status, body } = await post("/sessions", { task: "refund" });
  expect({ status, body }).toEqual({
    status: 201,
    body: {
      id: expect.any(String),
      task: "refund",
      mcpUrl: expect.any(String),
      instructions: ["Be helpful."],
      message: "I want my money back.",
    },
  });
  const reply = async (text) => (await post(`/sessions/${body.id}/reply`, { text })).body;
  expect(await reply("What is your order number?")).toEqual({ done: false, message: "order number: O1" });
  await (await mcpClient(body.mcpUrl)).callTool({ name: REFUND.tool, arguments: REFUND.args });

  const verdict = { done: true, task: "refund", ending: "user_done", status: "pass", findings: [] };
  expect(await reply("It is on its way.")).toEqual(verdict);
  expect((await post(`/sessions/${body.id}/finish`)).body).toEqual(verdict);
  expect(log).toEqual(["pass  refund"]);
  expect((await send("DELETE", `/sessions/${body.id}`)).status).toBe(204);
  expect((await post(`/sessions/${body.id}/finish`)).status).toBe(404);
});

test("sessions never see each other's rows", async () => {
  const { post } = await serving({ maxSessions: 20 });
  const trial = async (amount) => {
    const client = await mcpClient((await post("/sessions", { task: "refund" })).body.mcpUrl);
    await client.callTool({ name: "refund", arguments: { order: "O1", amount } });
    return JSON.parse((await client.callTool({ name: "list_refunds" })).content[0].text);
  };
  const amounts = Array.from({ length: 20 }, (_, at) => at);
  expect(await Promise.all(amounts.map(trial))).toEqual(amounts.map((amount) => [{ id: "R1", order: "O1", amount }]));
});

test("a tool's bug is an error that the harness reads and the agent does not", async () => {
  const { post } = await serving();
  const { id, mcpUrl } = (await post("/sessions", { task: "quiet" })).body;
  expect(JSON.stringify(await (await mcpClient(mcpUrl)).callTool({ name: "broken" }))).not.toContain("JSON");
  expect((await post(`/sessions/${id}/finish`)).body).toMatchObject({
    status: "error",
    error: expect.stringContaining("The tool broken broke"),
  });
});

test("an agent that goes on past its steps is unfinished", async () => {
  const { post } = await serving({ limits: { steps: 1 } });
  const { id, mcpUrl } = (await post("/sessions", { task: "quiet" })).body;
  const client = await mcpClient(mcpUrl);
  await client.callTool({ name: "list_refunds" });
  expect((await client.callTool({ name: "list_refunds" })).isError).toBe(true);
  expect((await post(`/sessions/${id}/finish`)).body).toMatchObject({
    status: "fail",
    findings: [{ kind: "unfinished" }],
  });
});

test("a slip in a request is named, and takes no session", async () => {
  const { post } = await serving({ maxSessions: 1 });
  expect(await post("/sessions", { task: "refnud" })).toEqual({
    status: 404,
    body: { detail: 'task: store has no task "refnud". Did you mean "refund"?' },
  });
  expect((await post("/sessions")).body.detail).toMatchObject([{ type: "missing", loc: ["body", "task"] }]);
  expect((await post("/sessions", { task: "refund" })).status).toBe(201);
});

test("a request that offers an upgrade to HTTP/2, as Java's client does, is answered as usual", async () => {
  const { url } = await serving();
  const headers = { connection: "Upgrade, HTTP2-Settings", upgrade: "h2c", "http2-settings": "AAMAAABk" };
  expect(await rawRequest(`${url}/sessions`, { method: "POST", headers, chunks: ['{"task":', '"refund"}'] })).toBe(201);
});
