import { describe, expect, test } from "vitest";
import { callScope, KEYS, PROVIDERS } from "../support/mock-model.ts";
import { hello, mocked, seated } from "./support.ts";

const FILTER = { openai: "$filter", azure: "$filter", compatible: "$filter", anthropic: "filter", google: "filter" };

describe.each(PROVIDERS)("%s", (provider) => {
  test("completes a conversation of several tool calls through a 429, a 500 and broken tool JSON", async () => {
    const { model, requests } = await mocked(provider, [
      { status: 429, headers: { "retry-after-ms": "5" } },
      { text: "Let me look.", calls: [{ tool: "find", args: { [FILTER[provider]]: "id eq 7" } }] },
      { status: 500 },
      { calls: [{ tool: "refund", raw: '{"amount": 3' }] },
      {
        calls: [
          { tool: "refund", args: { amount: 33 } },
          { tool: "find", args: { note: "" } },
        ],
      },
      "Refunded.",
      "You are welcome.",
    ]);
    const agent = seated(model);

    expect(await agent.hear("Refund order 7.")).toBe("Refunded.");
    expect(await agent.hear("Thanks.")).toBe("You are welcome.");

    expect(agent.calls).toEqual([
      { tool: "find", args: { $filter: "id eq 7" } },
      { tool: expect.any(String), args: expect.stringContaining("amount"), parseError: expect.any(String) },
      { tool: "refund", args: { amount: 33 } },
      { tool: "find", args: { note: "" } },
    ]);
    expect(requests[4].messages.at(-1).text).toContain("Not JSON");
    expect(requests[6].messages.slice(-2).map(({ text }) => text)).toEqual(["Refunded.", "Thanks."]);
    expect(requests[6].system.join("\n\n")).toBe("Be brief.\n\nThe policy.");
    expect(agent.interim).toEqual(["Let me look."]);
    expect({ steps: agent.steps, paid: agent.scope.usage.length, charged: agent.scope.charged.length }).toEqual({
      steps: 5,
      paid: 5,
      charged: 5,
    });
    expect(agent.scope.pauses).toBeGreaterThanOrEqual(2);
  });

  test.each(["[1]", '"text"'])("arguments of %j are told to the agent, which goes on", async (raw) => {
    const { model, requests } = await mocked(provider, [{ calls: [{ tool: "refund", raw }] }, "Sorry."]);
    expect(await seated(model).hear("Refund it.")).toBe("Sorry.");
    expect(requests[1].messages.at(-1).text).toContain("Not JSON");
  });

  test("a made-up tool name and an empty turn do not break the next request", async () => {
    const { model } = await mocked(provider, [{ calls: [{ tool: "multi tool.use" }] }, { signature: "s" }, "Here."]);
    const agent = seated(model);
    expect(await agent.hear("Hello?")).toBe("");
    expect(await agent.hear("Anyone?")).toBe("Here.");
    expect(agent.calls).toEqual([{ tool: "multi tool.use", args: {} }]);
  });

  test("gets back what it attached to a turn, and its reasoning is never visible text", async () => {
    const { model, requests } = await mocked(
      provider,
      [{ signature: "sig-one", calls: [{ tool: "find" }] }, { signature: "sig-two", text: "Found." }, "Bye."],
      { reasoningEffort: "low" },
    );
    const agent = seated(model);
    expect(await agent.hear("Find it.")).toBe("Found.");
    await agent.hear("Thanks.");
    expect(JSON.stringify(requests[2].body).match(/sig-\w+/g)).toEqual(["sig-one", "sig-two"]);
    expect(agent.interim).toEqual([]);
  });

  test("reports tokens in classes that do not overlap", async () => {
    const cacheWrite = provider === "anthropic" ? 40 : 0;
    const usage = { input: 3, cacheRead: 200, cacheWrite, output: 50, reasoning: 20 };
    const { model } = await mocked(provider, [{ text: "Hi.", usage }]);
    const scope = callScope();
    await hello(model, { scope, role: "judge" });
    expect(scope.usage).toMatchObject([
      { role: "judge", model: `${provider}:a-model`, input: 3, cacheRead: 200, cacheWrite, output: 50 },
    ]);
  });

  test("is sent its own key and no other", async () => {
    const { model, requests } = await mocked(provider, ["Hi."]);
    await hello(model);
    const sent = JSON.stringify(requests[0].headers);
    expect(Object.values(KEYS).filter((key) => sent.includes(key))).toEqual([`mock-key-of-${provider}`]);
  });

  test("answers a question about a conversation that was cut off in the middle of a call", async () => {
    const { model, requests } = await mocked(provider, [{ calls: [{ tool: "refund", args: { amount: 5 } }] }, "80"]);
    const agent = seated(model);
    agent.calls.push = () => {
      throw new Error("the conversation ended");
    };
    await expect(agent.hear("Refund it.")).rejects.toThrow("the conversation ended");
    expect(await agent.seat.ask("How sure are you?", agent.scope)).toBe("80");
    expect(requests[1].tools).toEqual([]);
    expect(requests[1].messages[0].text).toMatch(/You called refund: {"amount":5}[\s\S]*How sure are you\?$/);
  });
});

test.each(["openai", "azure", "compatible"])("%s is told that tools are not strict", async (provider) => {
  const { model, requests } = await mocked(provider, [
    { calls: [{ tool: "find", raw: '{ "note":  null }' }] },
    "Done.",
  ]);
  const agent = seated(model);
  await agent.hear("Find it.");
  expect(requests[0].body.tools.map((tool) => (tool.function ?? tool).strict)).toEqual([false, false]);
  expect(agent.calls).toEqual([{ tool: "find", args: { note: null } }]);
  expect(JSON.stringify(requests[1].body)).toContain(JSON.stringify('{"note":null}'));
});

test.each([
  ["openai", { parallel_tool_calls: false, store: false }],
  ["azure", { parallel_tool_calls: false, store: false }],
  ["compatible", { parallel_tool_calls: false }],
  ["anthropic", { tool_choice: { type: "auto", disable_parallel_tool_use: true } }],
])("on an official task, %s is asked for one call at a time", async (provider, expected) => {
  const { model, requests } = await mocked(provider, ["Hi."]);
  await seated(model, { protocol: { strictCalls: true } }).hear("Hello.");
  await seated(model).hear("Hello.");
  expect(requests[0].body).toMatchObject(expected);
  expect(JSON.stringify(requests[1].body)).not.toContain("parallel");
});

test.each([
  ["openai:gpt-5", { reasoning: { effort: "high" }, max_output_tokens: 900 }],
  ["azure:prod", { reasoning: { effort: "high" }, include: ["reasoning.encrypted_content"] }],
  ["anthropic:claude-sonnet-4-5", { thinking: { type: "enabled", budget_tokens: 16_384 } }],
  ["anthropic:claude-opus-4-6", { thinking: { type: "adaptive" }, output_config: { effort: "high" } }],
  ["google:gemini-2.5-pro", { generationConfig: { thinkingConfig: { thinkingBudget: 16_384 } } }],
  ["google:gemini-3-pro", { generationConfig: { thinkingConfig: { thinkingLevel: "high" }, maxOutputTokens: 900 } }],
  ["compatible:org/qwen3:8b", { model: "org/qwen3:8b", reasoning_effort: "high", max_tokens: 900 }],
])("%s gets the reasoning effort in its own terms", async (spec, expected) => {
  const { model, requests } = await mocked(spec, ["Hi."], { reasoningEffort: "high", maxTokens: 900 });
  await hello(model);
  expect(requests[0].body).toMatchObject(expected);
});

test("a setting that a model drops is recorded as dropped", async () => {
  expect((await mocked("openai:gpt-4.1", [], { temperature: 0 })).model.settings.temperature).toBe(0);
  const { model } = await mocked("openai:gpt-5", ["Hi."], { temperature: 0 });
  const scope = callScope();
  await hello(model, { scope });
  expect(model.settings).not.toHaveProperty("temperature");
  expect(scope.usage[0].warnings).toEqual([expect.stringContaining("temperature")]);
});

test("Anthropic's cache is marked after the instructions and at the end, and old marks do not pile up", async () => {
  const call = { calls: [{ tool: "find" }] };
  const { model, requests } = await mocked("anthropic:claude-sonnet-4-5", [call, call, call, call, "Done."]);
  await seated(model).hear("Find it.");
  const { body } = requests[4];
  expect(JSON.stringify(body).match(/cache_control/g)).toHaveLength(2);
  expect(body.system.at(-1).cache_control).toEqual({ type: "ephemeral" });
  expect(body.messages.at(-1).content.at(-1).cache_control).toEqual({ type: "ephemeral" });
});

test.each(["openai", "azure"])("%s falls back to chat completions on a gateway that has no more", async (provider) => {
  const { model, requests } = await mocked(provider, ({ format, results }) => {
    if (format === "responses") return { status: 404 };
    return results.length === 0 ? { calls: [{ tool: "find" }] } : "Found.";
  });
  expect(await seated(model, { protocol: { strictCalls: true } }).hear("Find it.")).toBe("Found.");
  expect(requests.map(({ format }) => format)).toEqual(["responses", "chat", "chat"]);
  expect(requests[2].body).toMatchObject({
    parallel_tool_calls: false,
    tools: [{ function: { strict: false, parameters: { additionalProperties: false } } }, {}],
  });
});
