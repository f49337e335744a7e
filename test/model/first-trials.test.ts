// @module-tag long
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { onMock, shopProject, solvesShop } from "../support/project.ts";

test.each([
  ["key", { status: 401 }, /COMPATIBLE_API_KEY/],
  ["context", { status: 400, message: "maximum context length is 4096 tokens" }, /OLLAMA_CONTEXT_LENGTH/],
  ["schema", { status: 400, message: "Invalid schema for function 'cancel_order'" }, /rejected the tools/],
  ["tool parser", '<tool_call>{"name": "cancel_order", "arguments": {}}</tool_call>', /--tool-call-parser/],
])("a wrong %s stops a large run after a few requests, with the fix", async (_, answer, fix) => {
  const model = await mockModel([answer]);
  const { code, stderr } = await endstate(onMock(model, "-k", "500"), { cwd: shopProject() });
  expect([code, stderr]).toEqual([2, expect.stringMatching(fix)]);
  expect(model.requests.length).toBeLessThanOrEqual(5);
});

test("the first trials give the likely cost, and a warning is shown at once and counted in the report", async () => {
  const model = await mockModel((request) => {
    const reply = solvesShop(request);
    return reply.calls ? reply : { text: reply, finish: "length" };
  });
  const cwd = shopProject({ "prices.json": '{ "mock": { "input": 1000, "output": 0 } }' });
  const { stdout, stderr } = await endstate(onMock(model, "-k", "10", "--prices", "prices.json"), { cwd });
  expect(stderr).toMatch(/Warning from compatible:mock: A reply was cut off[\s\S]*20 trials will cost about \$4\.00/);
  expect(JSON.parse(stdout).notices).toEqual([
    expect.stringMatching(/^In 20 calls to compatible:mock, as agent: A reply was cut/),
  ]);
});

test("the customer and the judge each have a temperature of their own", async () => {
  const model = await mockModel(({ role }) => ({ agent: "Hello.", user: "<DONE>", judge: "Yes" })[role]);
  const task = {
    id: "polite",
    user: { says: "Hi", brief: "Say hello." },
    expect: [],
    reply: { rubrics: ["Is it polite?"] },
  };
  const flags = [
    "--task",
    "polite",
    "-k",
    "1",
    "--user",
    "compatible:mock",
    "--user-temperature",
    "0.3",
    "--judge-temperature",
    "0",
  ];
  const { stdout, stderr } = await endstate(onMock(model, ...flags), {
    cwd: shopProject({ "tasks/polite.json": JSON.stringify(task) }),
  });
  const sent = Object.fromEntries(model.requests.map(({ role, body }) => [role, body.temperature]));
  expect(sent, stderr).toEqual({ agent: undefined, user: 0.3, judge: 0 });
  expect(JSON.parse(stdout).user.settings.temperature).toBe(0.3);
});

test.each([
  ["a module", () => "./agent.mjs"],
  ["a chat endpoint", ({ url }) => `${url}/chat/completions`],
])("the reasoning of %s is no part of its reply", async (_, agent) => {
  const reply = "<think>The fee is $4.</think>Hello.";
  const cwd = shopProject({
    "agent.mjs": `export default () => ${JSON.stringify(reply)};`,
    "tasks/fee.json": JSON.stringify({
      id: "fee",
      user: { says: "The fee?" },
      expect: [],
      reply: { mentions: ["$4"] },
    }),
  });
  const flags = ["--task", "fee", "-k", "1", "--json", "--agent", agent(await mockModel([reply]))];
  expect(JSON.parse((await endstate(["run", ".", ...flags], { cwd })).stdout)).toMatchObject({ graded: 1, passed: 0 });
});
