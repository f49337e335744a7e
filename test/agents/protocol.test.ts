import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { testLong } from "../support/needs.ts";
import { agentServer, CALL_OVER_MCP, nodeCommand, ONLY_CANCEL, runArguments, runShop } from "./support.ts";

// Asks for the order's number, and cancels that order in its second turn.
const TAKE_TURN = `${CALL_OVER_MCP}
async function takeTurn(request) {
  const usage = { model: "mine", input: 7, output: 3 };
  if (!request.state) return { text: "What is your order number?", state: { first: request }, usage };
  await callOverMcp(request.mcpUrl, "cancel_order", { id: request.message.match(/ORD-\\d+/)[0] });
  return { text: JSON.stringify({ ...request, signal: undefined }), done: true, usage };
}`;
const files = {
  "agent.mjs": `${TAKE_TURN}\nexport default takeTurn;`,
  "program.mjs": `import { json } from "node:stream/consumers";${TAKE_TURN}
console.log("starting up");
console.log(JSON.stringify(await takeTurn(await json(process.stdin))));`,
  "tasks/cancel-order.yaml": `id: cancel-order
user: { says: Cancel my kettle., knows: { order number: ORD-1001, pet: hidden-fact }, brief: hidden-brief }
expect: [{ update: orders, key: ORD-1001, with: { status: cancelled } }]
reply: { never: [hidden-word] }`,
};

async function endpoint() {
  const takeTurn = new Function(`${TAKE_TURN}; return takeTurn;`)();
  return (await agentServer(async ({ body }) => ({ body: await takeTurn(body) }))).url;
}

test.each([
  ["a module", () => "./agent.mjs"],
  ["a command", () => nodeCommand("program.mjs")],
  ["an endpoint", endpoint],
])("%s gets the same turn, with nothing of the task in it", async (_, agent) => {
  const { code, verdicts, transcripts, usage } = await runShop(await agent(), { files, args: ONLY_CANCEL });
  expect([code, verdicts["cancel-order"].findings]).toEqual([0, []]);

  const said = transcripts[0].entries.at(-1).text;
  const request = JSON.parse(said);
  expect(request).toEqual({
    version: 1,
    conversationId: request.state.first.conversationId,
    instructions: expect.stringContaining("small online shop"),
    message: "order number: ORD-1001",
    messages: [
      { role: "user", content: "Cancel my kettle." },
      { role: "assistant", content: "What is your order number?" },
      { role: "user", content: "order number: ORD-1001" },
    ],
    tools: expect.arrayContaining([expect.objectContaining({ name: "cancel_order", inputSchema: expect.any(Object) })]),
    mcpUrl: expect.stringMatching(/^http:\/\/127\.0\.0\.1:/),
    state: { first: expect.objectContaining({ message: "Cancel my kettle." }) },
  });
  expect(said).not.toMatch(/hidden-|cancel-order/);
  expect(usage).toMatchObject([1, 2].map(() => ({ role: "agent", model: "mine", input: 7, output: 3 })));
});

testLong("a TypeScript module calls tools directly, starts afresh in each trial, and may log", async () => {
  const agent = `import type { AgentFunction } from "endstate";
let turns = 0;
export default (async ({ call }) => {
  process.stdout.write("thinking\\n");
  const calls = await Promise.all([call("cancel_order", { id: "ORD-1001" }), call("nope"), call("get_order", "{")]);
  return [++turns, ...calls.map(({ outcome }) => outcome)].join(" ");
}) satisfies AgentFunction;`;
  const run = await runShop("agent.ts", { files: { "agent.ts": agent }, args: [...ONLY_CANCEL, "-k", "2"] });
  expect(JSON.parse(run.stdout).passAllK).toBe(1);
  expect(run.stderr).toContain("agent: thinking");
  expect(run.transcripts.map(({ entries }) => entries.at(-1).text)).toEqual(
    Array(2).fill("1 ok unknown_tool invalid_arguments"),
  );
});

testLong("the tool calls of an endpoint in OpenAI's chat format are run, and their results sent back", async () => {
  const calls = [
    { id: "a", type: "function", function: { name: "cancel_order", arguments: '{"id":"ORD-1001"}' } },
    { id: "b", type: "function", function: { name: "get_order", arguments: "{" } },
  ];
  const { url, requests } = await agentServer((_, count) => ({
    body: {
      model: "gpt-5",
      choices: [{ message: count === 1 ? { content: null, tool_calls: calls } : { content: "That is all." } }],
      usage: { prompt_tokens: 10, completion_tokens: 2 },
    },
  }));
  const env = { ENDSTATE_AGENT_KEY: "key-of-the-agent" };
  const { verdicts, usage, cwd } = await runShop(`${url}/v1`, { args: ONLY_CANCEL, env });

  expect(verdicts["cancel-order"].status).toBe("pass");
  expect(usage.map(({ model, input }) => [model, input])).toEqual(Array(2).fill(["gpt-5", 10]));
  expect(requests[1]).toMatchObject({
    path: "/v1/chat/completions",
    headers: { authorization: "Bearer key-of-the-agent", "endstate-mcp-url": expect.stringContaining("/mcp") },
    body: {
      tools: expect.arrayContaining([{ type: "function", function: expect.objectContaining({ name: "get_order" }) }]),
      messages: [
        { role: "system" },
        { role: "user" },
        { role: "assistant", tool_calls: calls },
        { role: "tool", tool_call_id: "a", content: expect.stringContaining("cancelled") },
        { role: "tool", tool_call_id: "b", content: expect.stringContaining("error") },
      ],
    },
  });
  expect(readFileSync(join(cwd, "out", "manifest.json"), "utf8")).not.toContain("key-of-the-agent");
});

testLong("a run is not resumed with another version of the agent", async () => {
  const { cwd } = await runShop("./a.mjs", { files: { "a.mjs": "export default () => 'One.'" }, args: ONLY_CANCEL });
  writeFileSync(join(cwd, "a.mjs"), "export default () => 'Two.'");
  const { code, stderr } = await endstate(runArguments("./a.mjs", ...ONLY_CANCEL, "--resume"), { cwd });
  expect([code, stderr]).toEqual([2, expect.stringContaining("a.mjs has changed")]);
});
