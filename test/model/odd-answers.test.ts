// Answers that are not as OpenAI spells them. Misread, each blames the agent or lowers the cost.
import { once } from "node:events";
import { createServer } from "node:http";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { readUsage } from "../../src/actors/custom/usage.ts";
import { Outage } from "../../src/base/errors.ts";
import { postTo } from "../../src/model/http.ts";
import { callScope, mockModel } from "../support/mock-model.ts";
import { hello, mocked, seated } from "./support.ts";

const sent = (body) => ({ status: 200, body: JSON.stringify(body) });
const ended = (finish_reason, content, more) => sent({ choices: [{ message: { content }, finish_reason }], ...more });
const stream = (...events) => ({
  status: 200,
  body: `${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")}data: [DONE]\n\n`,
});
const piece = (delta) => ({ choices: [{ delta }] });

describe.each(["compatible", "openai"])("a chat server, as %s", (provider) => {
  async function serving(...answers) {
    const next = () => (answers.length > 1 ? answers.shift() : answers[0]);
    return (await mocked(provider, ({ format }) => (format === "responses" ? { status: 404 } : next()))).model;
  }

  test.each([
    ["beside an empty reply", ended("stop", "", { error: { code: 502, message: "Upstream failed" } })],
    ["beside half a reply", ended(null, "I have", { error: "Upstream failed" })],
    ["as text in the choice", sent({ choices: [{ message: { content: "" }, error: "Upstream failed" }] })],
  ])("is asked again after an error %s", async (_, failed) => {
    expect((await hello(await serving(failed, "Whole."))).text).toBe("Whole.");
  });

  test("is believed when a whole reply has a field for errors", async () => {
    const model = await serving(ended("stop", "Whole.", { error: { code: 0, message: "success" } }));
    expect((await hello(model)).text).toBe("Whole.");
  });

  test.each([
    [null, "neither a reply nor"],
    ["ERROR", "ended in"],
    ["tool_use", "held none"],
    ["content_filter: PROHIBITED_CONTENT", "content filter"],
    ["RECITATION", "content filter"],
  ])("is at fault for an empty reply that ends in %j", async (reason, words) => {
    const failure = await hello(await serving(ended(reason, ""))).catch((error) => error);
    expect([failure instanceof Outage, failure.message]).toEqual([true, expect.stringContaining(words)]);
  });

  test("is not at fault when the model chose to say nothing", async () => {
    expect((await hello(await serving(ended("STOP", "")))).text).toBe("");
  });

  test("may say in its provider's word that a reply was cut off", async () => {
    expect(await hello(await serving(ended("MAX_TOKENS", "Yes, but")))).toMatchObject({ cutOff: true });
  });

  test("lets Gemini try a malformed call again", async () => {
    const agent = seated(await serving(ended("function_call_filter: MALFORMED_FUNCTION_CALL"), "Sorry."));
    expect([await agent.hear("Refund it."), agent.calls[0]?.parseError]).toEqual(["Sorry.", expect.any(String)]);
  });

  const counts = { prompt_tokens: 100, completion_tokens: 10 };
  const reasoned = (reasoning_tokens) => ({ ...counts, completion_tokens_details: { reasoning_tokens } });
  test.each([
    ["grok-4", 310, { ...reasoned(300), total_tokens: 410 }],
    ["gemini-2.5-pro", 310, { ...counts, total_tokens: 410 }],
    ["gpt-5", 10, { ...reasoned(6), total_tokens: 110 }],
    ["claude-sonnet-4-5", 10, { ...counts, cache_read_input_tokens: 300, total_tokens: 410 }],
  ])("bills %s for %i tokens of output, as does an agent that reports them", async (model, output, usage) => {
    const scope = callScope();
    await hello(await serving(ended("stop", "Hi.", { model, usage })), { scope });
    expect([scope.usage[0].output, readUsage(usage, model)[0].output]).toEqual([output, output]);
  });

  test("bills what it wrote to its cache apart, as does an agent that reports it", async () => {
    const [scope, details] = [callScope(), { cached_tokens: 30, cache_write_tokens: 50 }];
    const usage = { ...counts, prompt_tokens_details: details };
    await hello(await serving(ended("stop", "Hi.", { usage })), { scope });
    const reported = readUsage([usage, { input_tokens: 100, input_tokens_details: details }]);
    expect([...scope.usage, ...reported]).toMatchObject(Array(3).fill({ input: 20, cacheRead: 30, cacheWrite: 50 }));
  });
});

test("text in the Responses API's parts is a reply", async () => {
  const { model } = await mocked("compatible", [ended("stop", [{ type: "output_text", text: "Hi." }])]);
  expect((await hello(model)).text).toBe("Hi.");
});

test("usage with no figures counts as none reported", async () => {
  const scope = callScope();
  await hello((await mocked("compatible", [ended("stop", "Hi.", { usage: {} })])).model, { scope });
  expect(scope.usage[0].warnings).toEqual(["The provider reported no usage."]);
});

test("a stream loses no text in parts, no call with a numeric id, no signature and no usage", async () => {
  const extra_content = { google: { thought_signature: "signed" } };
  const first = stream(
    piece({ role: "assistant", reasoning_content: "Five" }),
    piece({ reasoning_content: " it is.", content: [{ type: "text", text: "At once." }] }),
    piece({ tool_calls: [{ index: 0, id: 7, extra_content, function: { name: "refund", arguments: '{"amount"' } }] }),
    piece({ tool_calls: [{ index: 0, function: { arguments: ":5}" } }] }),
    { usage: { prompt_tokens: 100, completion_tokens: 10 } },
  );
  const { model, requests } = await mocked("compatible", [first, "Done."]);
  const agent = seated(model);
  await agent.hear("Refund it.");
  expect([agent.interim, agent.calls]).toEqual([["At once."], [{ tool: "refund", args: { amount: 5 } }]]);
  expect(agent.scope.usage[0]).toMatchObject({ input: 100, output: 10 });
  expect(requests[1].body.messages[2]).toMatchObject({
    reasoning_content: "Five it is.",
    tool_calls: [{ extra_content }],
  });
});

describe("an answer that was compressed unasked", () => {
  async function post(status, encoding, body) {
    const mock = await mockModel([{ status, headers: { "content-encoding": encoding }, body }]);
    const url = new URL(`${mock.url}/chat/completions`);
    return postTo(url)(url, { body: '{"messages":[]}' });
  }

  test.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["br", brotliCompressSync],
  ])("is read from %s, and so is an error", async (encoding, compress) => {
    expect(await post(200, encoding, compress("Grüß Gott."))).toBe("Grüß Gott.");
    await expect(post(401, encoding, compress("No key."))).rejects.toMatchObject({ status: 401, message: "No key." });
  });

  test("keeps its status if it is empty, and the limit on its size", async () => {
    await expect(post(429, "gzip", "")).rejects.toMatchObject({ status: 429 });
    const megabyte = gzipSync(Buffer.alloc(2 ** 20));
    await expect(post(200, "gzip", Buffer.concat(Array(65).fill(megabyte)))).rejects.toThrow("larger than 64 MB");
  });
});

test("an answer is read whole after 102 and 103, each time", async () => {
  const interim = "HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n";
  const server = createServer((request, response) => {
    request.socket.write(interim);
    response.end(interim);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = new URL(`http://127.0.0.1:${server.address().port}`);
  for (const body of ["a", "b", "c"]) expect(await postTo(url)(url, { body })).toBe(interim);
});
