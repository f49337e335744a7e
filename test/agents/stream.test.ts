// @module-tag long
import { expect, test } from "vitest";
import { agentServer, ONLY_CANCEL, runShop } from "./support.ts";

const event = (value) => `data: ${JSON.stringify(value)}\r\n\r\n`;
const delta = (delta, finish_reason = null) => event({ model: "mine", choices: [{ delta, finish_reason }] });
const piece = (index, id, name, args) => delta({ tool_calls: [{ index, id, function: { name, arguments: args } }] });
const DONE = "data: [DONE]\n\n";

test("a streamed chat reply is put together: its words, its tool calls and its usage", async () => {
  const calling = [
    ": still here\n\n",
    piece(0, "a", "cancel_order", '{"id":'),
    piece(1, "b", "get_order", "{}"),
    piece(0, undefined, undefined, '"ORD-1001"}'),
    piece(1, "c", "get_order", "{}"),
    delta({}, "tool_calls"),
  ];
  const usage = event({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 2 } });
  const speaking = [delta({ content: "That is" }), delta({ content: " all." }), usage, DONE];
  const { url, requests } = await agentServer((_, count) => ({ body: (count === 1 ? calling : speaking).join("") }));
  const run = await runShop(`${url}/v1`, { args: ONLY_CANCEL });

  expect(run.verdicts["cancel-order"].status).toBe("pass");
  expect(requests[1].body.messages[2].tool_calls.map(({ id }) => id)).toEqual(["a", "b", "c"]);
  expect(JSON.stringify(run.transcripts)).toContain('"That is all."');
  expect(run.usage.map(({ model, input }) => [model, input])).toEqual([["mine", 10]]);
});

test.each([
  ["breaks off", delta({ content: "I have" }), 2],
  ["ends in an error", delta({ content: "I have" }) + event({ error: { message: "It broke." } }) + DONE, 1],
])("a stream that %s is an error, and not a short reply", async (_, body, attempts) => {
  const { url, requests } = await agentServer(() => ({ body }));
  const { code, verdicts } = await runShop(url, { args: ONLY_CANCEL });
  expect([code, verdicts["cancel-order"].status, requests.length]).toEqual([3, "error", attempts]);
});

test("a stream in another format stops the run, and is not graded as the agent's words", async () => {
  const { url } = await agentServer(() => ({ body: `: ping\n\nid: 1\n${event({ token: "Hello" })}` }));
  const { code, stderr, verdicts } = await runShop(url, { args: ONLY_CANCEL });
  expect([code, verdicts, stderr]).toEqual([2, {}, expect.stringContaining("stream of events")]);
});
