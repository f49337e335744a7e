// @module-tag long
import { expect, test } from "vitest";
import { loopbackServer, project, REFUND, replyOf, run } from "./support.ts";

const events = (...all) => all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const ARGS = '{"cents":4040}';
const chatCall = { id: "c1", type: "function", function: { name: "issue_refund", arguments: ARGS } };
const chatUsage = { prompt_tokens: 100, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 40 } };
const chatResult = { messages: [{ role: "tool", tool_call_id: "c1", content: '{"ok":true}' }] };
const item = { type: "function_call", call_id: "c1", name: "issue_refund", arguments: ARGS };
const response = {
  output: [item],
  usage: { input_tokens: 100, output_tokens: 7, input_tokens_details: { cached_tokens: 40 } },
};
const responsesResult = { input: [item, { type: "function_call_output", call_id: "c1", output: '{"ok":true}' }] };
const block = { type: "tool_use", id: "c1", name: "issue_refund" };
const claudeUsage = { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 7 };
const claudeResult = {
  messages: [
    {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: "c1", content: [{ type: "text", text: '{"ok":true}' }] }],
    },
  ],
};
const candidate = {
  candidates: [{ content: { parts: [{ functionCall: { name: "issue_refund", args: { cents: 4040 } } }] } }],
};
const usageMetadata = {
  promptTokenCount: 100,
  cachedContentTokenCount: 40,
  candidatesTokenCount: 4,
  thoughtsTokenCount: 3,
};
const geminiResult = {
  contents: [{ role: "user", parts: [{ functionResponse: { name: "issue_refund", response: { ok: true } } }] }],
};
const piece = (call) => ({ choices: [{ delta: { tool_calls: [{ index: 0, ...call }] } }] });

/** By task: the path, the scripted answer to the first call, and the second call's body. */
const WIRES = {
  chat: ["/v1/chat/completions", { choices: [{ message: { tool_calls: [chatCall] } }], usage: chatUsage }, chatResult],
  chatStream: [
    "/v1/chat/completions",
    ({ stream_options }) =>
      `${events(
        piece({ id: "c1", function: { name: "issue_refund", arguments: '{"cents"' } }),
        piece({ function: { arguments: ":4040}" } }),
        ...(stream_options?.include_usage ? [{ choices: [], usage: chatUsage }] : []),
      )}data: [DONE]\n\n`,
    chatResult,
  ],
  responses: ["/v1/responses", response, responsesResult],
  responsesStream: [
    "/v1/responses",
    events({ response: { usage: null, output: [] } }, { item: { ...item, arguments: "" } }, { item }, { response }),
    responsesResult,
  ],
  anthropic: ["/v1/messages", { content: [{ ...block, input: { cents: 4040 } }], usage: claudeUsage }, claudeResult],
  anthropicStream: [
    "/v1/messages",
    events(
      { message: { content: [], usage: { ...claudeUsage, output_tokens: 1 } } },
      { index: 1, content_block: { ...block, input: {} } },
      ...['{"cents"', ":4040}"].map((partial_json) => ({ index: 1, delta: { partial_json } })),
      { usage: { output_tokens: 7, input_tokens: null } },
    ),
    claudeResult,
  ],
  gemini: ["/v1beta/models/m:generateContent", { ...candidate, usageMetadata }, geminiResult],
  geminiStream: ["/v1beta/models/m:streamGenerateContent", events(candidate, { usageMetadata }), geminiResult],
};

test("usage and the agent's own steps are read from each provider's calls, and a failure names its step", async () => {
  const model = await loopbackServer(({ body }, reply) => {
    const { first, ...asked } = JSON.parse(body);
    const scripted = first ? WIRES[first][1] : { usage: { input_tokens: 1, output_tokens: 1 } };
    const answer = typeof scripted === "function" ? scripted(asked) : scripted;
    reply.end(typeof answer === "string" ? answer : JSON.stringify(answer));
  });
  const cwd = project({
    tasks: Object.fromEntries(Object.keys(WIRES).map((id) => [id, { expect: [REFUND] }])),
    files: {
      "agent.mjs": `const wires = ${JSON.stringify(WIRES)};
        export default async ({ message }) => {
          const [path, , result] = wires[message];
          const ask = async (body) => (await fetch(process.env.LLM_BASE_URL + path, { method: "POST", body: JSON.stringify({ model: "m", ...body }) })).text();
          const first = await ask({ first: message, stream: message.endsWith("Stream") });
          await fetch("https://api.payments.example/v1/refunds", { method: "POST", body: '{"amount":4040}' });
          await ask(result);
          return { text: String(first.includes("prompt_tokens")), usage: { input: 101, output: 8 } };
        };`,
    },
  });
  const { lines, transcripts, verdicts } = await run(cwd, "./agent.mjs", { env: { LLM_BASE_URL: model.url } });

  for (const task of Object.keys(WIRES)) {
    expect(
      lines("usage.jsonl").filter((usage) => usage.task === task),
      task,
    ).toMatchObject([
      { role: "agent", model: expect.stringMatching(/:m$/), input: 60, cacheRead: 40, output: 7 },
      { input: 1, output: 1 },
    ]);
    expect(
      transcripts[task].entries.filter(({ kind }) => kind === "call"),
      task,
    ).toMatchObject([
      { tool: "issue_refund", args: { cents: 4040 }, result: { ok: true }, own: true },
      { tool: "request:payments" },
    ]);
    expect(verdicts[task].findings[0].message).toContain("own call 1, issue_refund");
  }
  // It did not ask for its stream's usage, so it is not sent that event.
  expect(replyOf(transcripts.chatStream)).toBe("false");
});

const CALLING = `export default async () => {
  for (let call = 0; call < 50; call++) {
    const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body: '{"model":"m"}' });
    if (!response.ok) return "Sorry, something went wrong.";
  }
  return "Done.";
};`;

test("--budget is a ceiling within one turn of a black box, in a world with no services too", async () => {
  const model = await loopbackServer((_, reply) =>
    reply.end('{"usage":{"prompt_tokens":1000000,"completion_tokens":0}}'),
  );
  const files = { "agent.mjs": CALLING, "prices.json": '{"m":{"input":1,"output":1}}' };
  const cwd = project({ world: "", tasks: { a: { expect: [] }, b: { expect: [] } }, files });
  const args = ["--budget", "5.5", "--prices", "prices.json"];
  const { lines, verdicts } = await run(cwd, "./agent.mjs", { args, env: { OPENAI_BASE_URL: `${model.url}/v1` } });

  expect(model.requests).toHaveLength(5);
  expect(lines("usage.jsonl")).toHaveLength(5);
  expect(verdicts).toEqual({});
});

test.each([
  [503, "overloaded"],
  [400, "Your credit balance is too low"],
])("an agent is not failed for its provider's %i: %s", async (status, said) => {
  const model = await loopbackServer((_, reply) => reply.writeHead(status).end(said));
  const cwd = project({ tasks: { refund: { expect: [REFUND] } }, files: { "agent.mjs": CALLING } });
  const { verdicts } = await run(cwd, "./agent.mjs", { env: { OPENAI_BASE_URL: `${model.url}/v1` } });

  expect(verdicts.refund).toMatchObject({ status: "error", error: expect.stringMatching(`${status} .*${said}`) });
});
