import { expect, test } from "vitest";
import { readAnswer, readPrinted } from "../../src/actors/custom/answer.ts";
import { parseCommandLine } from "../../src/actors/custom/command-line.ts";
import { functionAgent } from "../../src/actors/custom/function.ts";
import { readUsage } from "../../src/actors/custom/usage.ts";
import { attempt, storeTask } from "../support/store.ts";

test.each([
  ["plain text", "It is done.\n", "It is done."],
  ["several lines from Windows", "\uFEFFOne.\r\nTwo.\r\n", "One.\nTwo."],
  ["colours", "\u001b[32mDone.\u001b[0m", "Done."],
  ["a number", "42\n", "42"],
  ["nothing", "", ""],
  ["a JSON string", '"Done."', "Done."],
  ["a reply", '{"text":"Done."}', "Done."],
  ["a reply with no text", '{"text":null,"model":"m"}', ""],
  ["another name for the text", '{"reply":"Done."}', "Done."],
  ["a reply between log lines", 'loading\n{"text":"Done."}\n{"level":"info","message":"bye"}', "Done."],
  ["an indented reply after a log line", 'loading\n{\n  "text": "Done."\n}\n', "Done."],
  ["text that quotes a row", 'Here it is:\n{"id":1,"message":"hi"}', 'Here it is:\n{"id":1,"message":"hi"}'],
  ["JSON of its own", '{"refunded":true}', '{"refunded":true}'],
  ["a chat completion", '{"choices":[{"message":{"content":"Done."}}]}', "Done."],
  ["content parts", '{"content":[{"type":"thinking","text":"hm"},{"type":"text","text":"Done."}]}', "Done."],
  ["a graph's state", '{"messages":[{"content":"Hello."},{"content":"Done."}]}', "Done."],
])("a program may print %s", (_, printed, text) => {
  expect(readPrinted(printed).text).toBe(text);
});

test("a reply that holds only an error is a crash, and not something the customer reads", () => {
  expect(readAnswer({ error: { message: "no key" } }).crash).toBe("it reported an error: no key");
});

test.each([
  ["ours", { input: 70, cacheRead: 30, output: 5 }],
  ["OpenAI's", { prompt_tokens: 100, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 30 } }],
  ["Anthropic's", { input_tokens: 70, cache_read_input_tokens: 30, output_tokens: 5 }],
  ["LangChain's", { input_tokens: 100, output_tokens: 5, input_token_details: { cache_read: 30 } }],
  ["the AI SDK's", { inputTokens: 100, outputTokens: 5, cachedInputTokens: 30 }],
])("cached tokens count once in usage like %s", (_, usage) => {
  expect(readUsage(usage, "m")).toEqual([{ model: "m", input: 70, cacheRead: 30, cacheWrite: 0, output: 5 }]);
});

test("usage that holds no figure is left out", () => {
  expect(readUsage([{ input: -1, output: "many" }, null, 7])).toEqual([]);
});

test.each([
  [`python  "my agent.py" --name='a b' ""`, ["python", "my agent.py", "--name=a b", ""]],
  [String.raw`C:\Python\python.exe my\ agent.py`, [String.raw`C:\Python\python.exe`, "my agent.py"]],
  [String.raw`node -e "say(\"$HOME\") | x" *`, ["node", "-e", 'say("$HOME") | x', "*"]],
])("the command %s is split with no shell", (line, [program, ...args]) => {
  expect(parseCommandLine(line)).toEqual({ program, args, env: {} });
});

test("words before the program set its environment", () => {
  expect(parseCommandLine("MODE='a b' run x=1")).toEqual({ program: "run", args: ["x=1"], env: { MODE: "a b" } });
});

test.each([
  ["a | b", /uses \|, and no shell/],
  ["a 'b", /quote that is not closed/],
  [" ", /is empty/],
])("the command %j is refused", (line, message) => {
  expect(() => parseCommandLine(line)).toThrow(message);
});

const mcpHost = async () => ({ url: "unused", close: async () => {} });
const attemptWith = (agent) => attempt(storeTask({ expect: [] }), functionAgent(agent), { mcpHost });

test("a function cannot change the record, or the tools of other trials, through what it is given", async () => {
  const seen = [];
  const agent = async ({ tools, call }) => {
    seen.push(tools[0].name);
    tools[0].name = "changed";
    (await call("get_order", '{"id":"O1"}')).result.total = 0;
    return "Here you are.";
  };
  await attemptWith(agent);
  const { transcript, verdict } = await attemptWith(agent);
  expect([seen, transcript.entries[1].result.total, verdict.status]).toEqual([["get_order", "get_order"], 100, "pass"]);
});

test.each([
  ["its own bug", new TypeError("x is not a function"), "fail", false],
  ["a bad request of its own", Object.assign(new Error("too long"), { status: 400 }), "fail", false],
  ["its model's 429", Object.assign(new Error("slow down"), { status: 429 }), "error", true],
  ["a broken connection", new Error("fetch failed", { cause: { code: "ECONNRESET" } }), "error", true],
])("a function that throws %s", async (_, error, status, retry) => {
  const result = await attemptWith(() => Promise.reject(error));
  expect([result.verdict.status, result.retry]).toEqual([status, retry]);
});

test("a tool's bug is an error, even if the agent swallows it", async () => {
  const { verdict } = await attemptWith(({ call }) => call("broken").catch(() => "All is well."));
  expect(verdict).toMatchObject({ status: "error", error: expect.stringContaining("The tool broken broke") });
});
