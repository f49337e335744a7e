// What real servers and gateways send, and whose fault it is. The mock plays each.
import { describe, expect, test } from "vitest";
import { AgentFault, EndstateError, Outage } from "../../src/base/errors.ts";
import { classify } from "../../src/model/failure.ts";
import { HttpFailure } from "../../src/model/http.ts";
import { loadPrices } from "../../src/model/prices.ts";
import { withoutReasoning } from "../../src/model/reasoning.ts";
import { callScope } from "../support/mock-model.ts";
import { hello, mocked, seated } from "./support.ts";

const sent = (body) => ({ status: 200, body: JSON.stringify(body) });
const chat = (message, more) => sent({ choices: [{ message }], ...more });
const refund = (args, more) => ({ tool_calls: [{ id: "a", function: { name: "refund", arguments: args }, ...more }] });
const streamed = (delta) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\ndata: [DONE]\n\n`;

describe.each(["compatible", "openai"])("a call from a chat server, as %s", (provider) => {
  test.each([
    ["an object", chat(refund({ amount: 5 }))],
    ["encoded twice", chat(refund(JSON.stringify('{"amount":5}')))],
    ["a numeric id and an odd role", chat({ ...refund('{"amount":5}', { id: 0 }), role: "model" }, { created: "now" })],
    ["the old function_call", chat({ tool_calls: [], function_call: { name: "refund", arguments: '{"amount":5}' } })],
    ["flat", chat({ tool_calls: [{ name: "functions.refund<|channel|>json", parameters: { amount: 5 } }] })],
    ["streamed unasked", { status: 200, body: streamed(refund('{"amount":5}')) }],
    ["streamed as an object", { status: 200, body: streamed(refund({ amount: 5 })) }],
  ])("is run when it is %s", async (_, first) => {
    const { model } = await mocked(provider, ({ format, results }) =>
      format === "responses" ? { status: 404 } : results.length === 0 ? first : "Done.",
    );
    const agent = seated(model);
    expect([await agent.hear("Refund it."), agent.calls]).toEqual(["Done.", [{ tool: "refund", args: { amount: 5 } }]]);
  });
});

test.each(["", "null", null, undefined])("arguments of %j are none", async (args) => {
  const agent = seated((await mocked("compatible", [chat(refund(args)), "Done."])).model);
  await agent.hear("Refund it.");
  expect(agent.calls).toEqual([{ tool: "refund", args: {} }]);
});

describe("a call left in the text", () => {
  const JSON_CALL = '{"name": "refund", "arguments": {"amount": 5}}';

  test.each([
    `Sure.\n<tool_call>\n${JSON_CALL}\n</tool_call>`,
    `[TOOL_CALLS] [${JSON_CALL}]`,
    '[TOOL_CALLS]refund[ARGS]{"amount": 5}',
    `<|python_tag|>${JSON_CALL}`,
    "<function=refund><parameter=amount>5</parameter></function>",
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>refund<｜tool▁sep｜>{}",
    `\`\`\`json\n${JSON_CALL}\n\`\`\``,
    "[refund(amount=5)]",
    `[TOOL_REQUEST]${JSON_CALL}`,
    '<｜DSML｜function_calls><｜DSML｜invoke name="refund">',
    chat({ content: null, reasoning_content: `<tool_call>${JSON_CALL}</tool_call>` }),
  ])("is an outage, and the second stops the run: %j", async (written) => {
    const { model } = await mocked("compatible", [written]);
    await expect(seated(model).hear("Refund it.")).rejects.toThrow(Outage);
    await expect(seated(model).hear("Refund it.")).rejects.toMatchObject({ hint: expect.stringContaining("parser") });
  });

  test("is the model's own slip if no parser could read it", async () => {
    const agent = seated((await mocked("compatible", ['<tool_call>{"name": "refund", </tool_call>', "Sorry."])).model);
    expect([await agent.hear("Refund it."), agent.calls[0].parseError]).toEqual(["Sorry.", expect.any(String)]);
  });

  test.each(['{"name": "refund"}', "I can call refund(amount=5) for you."])("is not seen in %j", async (reply) => {
    expect(await seated((await mocked("compatible", [reply])).model).hear("Hello")).toBe(reply);
  });
});

describe("a strict chat template", () => {
  test("gets one system message and then turns, after empty replies and an unreadable call", async () => {
    const broken = { status: 500, message: "Failed to parse tool call arguments as JSON: quota, context size" };
    const { model, requests } = await mocked("compatible", ["", { calls: [{ tool: "find" }] }, broken, "", "Done."]);
    const agent = seated(model);
    for (const words of ["Hello?", "Find it.", "Well?"]) await agent.hear(words);
    const roles = requests.at(-1).body.messages.map(({ role }) => role);
    expect(roles).toEqual(["system", "user", "assistant", "tool", "assistant", "user"]);
  });

  test.each([
    ["System role not supported", (message) => message.role === "system"],
    ["This model only supports single tool-calls at once!", (message) => message.tool_calls?.length > 1],
    ["'messages.2': property 'reasoning' is unsupported", (message) => message.reasoning],
  ])("that says %j gets what it takes", async (message, isRefused) => {
    const { model, requests } = await mocked("compatible", ({ body, results }) => {
      if (body.messages.some(isRefused)) return { status: 400, message };
      return results.length === 0 ? { signature: "s", calls: [{ tool: "find" }, { tool: "refund" }] } : "Done.";
    });
    expect(await seated(model).hear("Go.")).toBe("Done.");
    expect([requests.length, JSON.stringify(requests[2].body).includes("The policy.")]).toEqual([3, true]);
  });
});

describe("the context", () => {
  const OVERFLOW = { status: 400, message: "the request exceeds the available context size" };

  test("is the set-up's fault at the first request, and the agent's after that", async () => {
    await expect(seated((await mocked("compatible", [OVERFLOW])).model).hear("Hi")).rejects.toThrow(EndstateError);
    const { model } = await mocked("compatible", [{ calls: [{ tool: "find" }] }, OVERFLOW]);
    await expect(seated(model).hear("Hi")).rejects.toThrow(AgentFault);
  });

  test("that all requests share is given fewer at once, and every call is answered", async () => {
    let open = 0;
    const { model, requests } = await mocked("compatible", async () => {
      if (open >= 2) return { status: 500, message: "Context size has been exceeded." };
      open++;
      await new Promise((resolve) => setTimeout(resolve, 10));
      open--;
      return "Hello.";
    });
    const replies = await Promise.all(Array.from({ length: 24 }, () => hello(model)));
    expect(replies.map(({ text }) => text)).toEqual(Array(24).fill("Hello."));
    expect(requests.length).toBeLessThan(24 * 4);
  });

  test("that a prompt is cut down to stops the run, and a mere doubt is a warning", async () => {
    const long = { instructions: ["word ".repeat(7000)], scope: callScope() };
    const counting = async (input) => (await mocked("compatible", [{ text: "Hi.", usage: { input } }])).model;
    await expect(hello(await counting(4096), long)).rejects.toThrow(/only part of the prompt/);
    await hello(await counting(3000), long);
    await hello(await counting(8192), long);
    expect(long.scope.usage.map(({ warnings }) => warnings?.length)).toEqual([1, 1, undefined]);
  });

  test("that lacks the tools, which a chat template left out, stops the run", async () => {
    const answer = chat({ content: "Hi." }, { system_fingerprint: "b9222-3c585b3", usage: { prompt_tokens: 20 } });
    await expect(seated((await mocked("compatible", [answer])).model).hear("Hi")).rejects.toThrow(/not set up to call/);
  });

  test("is full when Ollama counts no more tokens in a longer prompt", async () => {
    const ollama = (message, prompt_tokens) =>
      chat(message, { system_fingerprint: "fp_ollama", usage: { prompt_tokens } });
    const { model } = await mocked("compatible", [ollama(refund("{}"), 3900), ollama({ content: "Hm?" }, 3700)]);
    await expect(seated(model).hear("Hi")).rejects.toThrow(/only part of the prompt/);
  });
});

test.each([
  ["google", sent({ promptFeedback: { blockReason: "PROHIBITED_CONTENT" } })],
  ["google", sent({ candidates: [{ finishReason: "SAFETY" }] })],
  [
    "azure",
    sent({
      id: "r",
      output: [],
      incomplete_details: { reason: "content_filter" },
      usage: { input_tokens: 1, output_tokens: 0 },
    }),
  ],
  ["anthropic", { finish: "refusal" }],
  ["compatible", { text: "Half a", finish: "content_filter" }],
  ["compatible", sent({ choices: [{ message: { content: "" }, finish_reason: "SAFETY" }] })],
  ["compatible", { status: 200, body: 'data: {"choices":[{"delta":{},"finish_reason":"content_filter"}]}\n\n' }],
])("a content filter inside a 200 from %s is an outage", async (provider, blocked) => {
  await expect(hello((await mocked(provider, [blocked])).model)).rejects.toThrow(/content filter/);
});

test("a reply in parts, after a byte-order mark, is read without its reasoning", async () => {
  const content = [
    { type: "thinking", thinking: [{ type: "text", text: "Be polite." }] },
    { type: "text", text: "Grüß Gott." },
  ];
  const { model } = await mocked("compatible", [{ status: 200, body: `\ufeff${chat({ content }).body}` }]);
  expect((await hello(model)).text).toBe("Grüß Gott.");
});

test.each([
  ["no choice", sent({ choices: [] })],
  ["a number for its text", chat({ content: 5 })],
  ["words for its tokens", chat({ content: "Half." }, { usage: { prompt_tokens: "many" } })],
])("an answer with %s is asked for again", async (_, unreadable) => {
  const { model } = await mocked("compatible", [unreadable, "Whole."]);
  expect((await hello(model)).text).toBe("Whole.");
});

test("a call that is abandoned takes no other with it", async () => {
  const stop = new AbortController();
  const { model } = await mocked("compatible", ({ body }) => {
    if (body.messages[0].role !== "system") return "Hello.";
    stop.abort(new Error("Stopped."));
    return new Promise(() => {});
  });
  await hello(model);
  const abandoned = hello(model, { instructions: ["Wait."], scope: { ...callScope(), signal: stop.signal } });
  const other = hello(model);
  await expect(abandoned).rejects.toThrow("Stopped.");
  expect([(await other).text, (await hello(model)).text]).toEqual(["Hello.", "Hello."]);
});

test("a model's own refusal is its reply", async () => {
  const { model } = await mocked("compatible", [
    sent({ choices: [{ message: { refusal: "No." }, finish_reason: "stop" }] }),
  ]);
  expect((await hello(model)).text).toBe("No.");
});

test.each([
  [429, { message: "You have reached your monthly spend limit." }, "quota"],
  [429, { message: "Your prepayment credits are depleted." }, "quota"],
  [500, { message: "Failed to parse input at pos 18: <tool_call>" }, "broken_call"],
  [403, { message: "Refused", metadata: { flagged_input: "my credit balance" } }, "content_filter"],
  [400, { message: '"auto" tool choice requires --enable-auto-tool-choice' }, "no_tools"],
  [500, { message: "tools param requires --jinja flag" }, "no_tools"],
  [400, { message: "gemma3:1b does not support tools" }, "no_tools"],
  [200, { code: 429, message: "Slow down" }, "rate_limit"],
])("a %i with %j is taken for %s", (status, error, kind) => {
  expect(classify(new HttpFailure(JSON.stringify({ error }), status)).kind).toBe(kind);
});

test("a gateway's error gives its provider's cause", async () => {
  const raw = JSON.stringify({ error: { message: "temperature: out of range" } });
  const body = JSON.stringify({ error: { message: "Provider returned error", metadata: { raw } } });
  await expect(hello((await mocked("compatible", [{ status: 400, body }])).model)).rejects.toThrow("out of range");
});

test.each([
  ["anthropic/claude-sonnet-4.5", 2],
  ["an-alias", 3],
])("Claude behind a gateway, as %s, gets legal names", async (name, count) => {
  const { model, requests } = await mocked(`compatible:${name}`, ({ tools, results }) => {
    if (tools[0].schema.properties.$filter) return { status: 400, message: "Property keys should match pattern" };
    return results.length === 0 ? { calls: [{ tool: "find", args: { filter: "x" } }] } : "Done.";
  });
  const agent = seated(model);
  await agent.hear("Find it.");
  expect([agent.calls, requests.length]).toEqual([[{ tool: "find", args: { $filter: "x" } }], count]);
});

test("Gemini gets nothing beside anyOf", async () => {
  const union = [{ type: "string" }, { type: "number" }];
  const properties = {
    a: { description: "A.", anyOf: [...union, { type: "null" }] },
    b: { description: "B.", type: ["string", "array"], items: { type: "string" } },
    c: { description: "C.", anyOf: [{ oneOf: union }, { type: "null" }] },
    d: { description: "D.", $ref: "#/$defs/either" },
  };
  const tools = [{ name: "t", description: "", inputSchema: { properties, $defs: { either: { anyOf: union } } } }];
  const { model, requests } = await mocked("google", ["Hi."]);
  await hello(model, { tools });
  const got = requests[0].tools[0].schema.properties;
  expect(Object.values(got).map(Object.keys)).toEqual(Array(4).fill(["anyOf"]));
  expect(got.a.anyOf[1]).toEqual({ description: "A.", type: "number", nullable: true });
});

test.each([
  ["<think>They want X.</think>\nHello.", "Hello."],
  ["They want X.</think>Hello.", "Hello."],
  ["<think>Cut off in mid-thought", ""],
  ["It is $4. <thinking>Or $9?</thinking> Anything else?", "It is $4. Anything else?"],
  ["[THINK]Hm.[/THINK]Hello.", "Hello."],
  ["<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Hello.", "Hello."],
  ["Write <think> to begin.", "Write <think> to begin."],
])("of %j, the reader sees %j", (written, visible) => {
  expect(withoutReasoning(written)).toBe(visible);
});

test("an open model that may run at home has no price, and a hosted one has", async () => {
  const prices = loadPrices();
  const isPriced = (model) => prices({ model, input: 1000, cacheRead: 0, cacheWrite: 0, output: 0 }) > 0;
  const local = ["compatible:deepseek-r1:8b", "compatible:openai/gpt-oss-20b", "deepseek-r1:8b"];
  const hosted = ["compatible:anthropic/claude-sonnet-4.5", "compatible:gpt-5", "openrouter:deepseek/deepseek-r1"];
  hosted.push("bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0", "vertex:gemini-2.5-pro");
  expect([...local, ...hosted].filter(isPriced)).toEqual(hosted);
});

test("a proxy's limit on bodies is not the agent's overflow", () => {
  expect(classify(new HttpFailure("<html>413 Request Entity Too Large</html>", 413)).kind).toBe("bad_request");
});

test("reasoning in Cohere's marks is not said", () => {
  expect(withoutReasoning("<|START_THINKING|>It is $5.<|END_THINKING|>Hello.")).toBe("Hello.");
});
