import { describe, expect, test } from "vitest";
import { Outage } from "../../src/base/errors.ts";
import { digest } from "../../src/state/digest.ts";
import { conventionsOf, reportInjection } from "../../src/suites/thinkingbox/conventions.ts";
import { call, storeTask } from "../support/store.ts";
import { callTool, mcpClient, quietTask, REFUND, refundTask, serving, typed } from "./support.ts";

const connect = async (options) => (await serving(options)).socket();
const say = (content) => typed({ type: "submit_message", content });
const batchOf = (...calls) => calls.map(({ tool, args }, at) => ({ name: tool, arguments: args, call_id: `c${at}` }));

/** ThinkingBox's client rejects any key that is not among these. */
const KEYS = {
  reset: ["task", "system_instructions", "bot_instructions", "tools"],
  tools: ["tools"],
  tool: ["tool_name", "call_id", "tool_result", "tool_error", "direct_response"],
  tool_batch: ["tool_results"],
  user: ["response", "user_message"],
  terminal: ["response", "finish_reason", "reward_type", "test_summary", "error"],
  error: ["error", "finish_reason", "reward_type"],
};

function strictly({ observation }) {
  const known = ["kind", "task_uid", "system_error", "steps_taken", "messages", "metadata", ...KEYS[observation.kind]];
  expect(known).toEqual(expect.arrayContaining(Object.keys(observation)));
  expect(Object.values(observation)).not.toContain(null);
  return observation;
}

describe("frames", () => {
  test.each([
    ["{", "INVALID_JSON"],
    [{}, "UNKNOWN_TYPE"],
    [{ type: "dance" }, "UNKNOWN_TYPE"],
    [{ type: "state", extra: 1 }, "VALIDATION_ERROR"],
    [{ type: "step" }, "VALIDATION_ERROR"],
    [{ type: "reset", data: [] }, "VALIDATION_ERROR"],
    [{ type: "step", data: { action: { type: "list_tools" } } }, "VALIDATION_ERROR"],
    [{ type: "step", data: { type: "call_tool" } }, "VALIDATION_ERROR"],
    [{ type: "step", data: typed({ type: "submit_message" }) }, "VALIDATION_ERROR"],
    [{ type: "step", data: { ...callTool(REFUND), parallel_tool_calls: batchOf(REFUND) } }, "VALIDATION_ERROR"],
    [
      { type: "step", data: { type: "call_tool", parallel_tool_calls: [...batchOf(REFUND), ...batchOf(REFUND)] } },
      "VALIDATION_ERROR",
    ],
  ])("%j gets %s, and the socket stays open", async (frame, code) => {
    const socket = await connect();
    expect(await socket.ask(frame)).toMatchObject({ type: "error", data: { code, message: expect.any(String) } });
    expect(await socket.ask({ type: "state" })).toEqual({
      type: "state",
      data: { episode_id: null, step_count: 0, task_uid: null, system_error: false, status: "idle" },
    });
  });

  test("a validation error names each field", async () => {
    const { errors } = await (await connect()).step({ type: "list_tools", colour: "red" });
    expect(errors).toEqual([{ type: "extra_forbidden", loc: ["colour"], msg: "unknown key: colour", input: "red" }]);
  });

  test("JSON that is not an object ends the session", async () => {
    const socket = await connect();
    expect((await socket.ask("[1]")).data.code).toBe("SESSION_ERROR");
    expect(await socket.closed).toBe(1000);
  });

  test("frames sent at once get one answer each, in order", async () => {
    const socket = await connect();
    socket.tell({ type: "reset" });
    for (let sent = 0; sent < 40; sent++) socket.tell({ type: "step", data: callTool(REFUND) });
    expect((await socket.next()).data.observation.kind).toBe("reset");
    for (let n = 1; n <= 40; n++) expect((await socket.next()).data.observation.result.data.id).toBe(`R${n}`);
  });

  test("a later reset starts afresh, and unknown keys are dropped", async () => {
    const socket = await connect();
    await socket.reset();
    await socket.step(callTool(REFUND));
    await socket.reset({ seed: -1, episode_id: "second", dataset: "/no/such/path", agent: "think" });
    expect(await socket.state()).toMatchObject({
      episode_id: "second",
      step_count: 0,
      task_uid: "quiet",
      status: "active",
    });
    expect((await socket.step(callTool(call("list_refunds")))).observation.result.data).toEqual([]);
  });
});

describe("MCPToolClient", () => {
  test("tools are listed before a reset, and the task is repeated in the metadata", async () => {
    const socket = await connect();
    const { observation } = await socket.step({ type: "list_tools", metadata: {} });
    expect(Object.keys(observation.tools[0])).toEqual(["name", "description", "input_schema"]);
    const reset = await socket.reset();
    expect(reset).toMatchObject({ reward: null, done: false, metadata: { task: "I want my money back." } });
    expect(reset.observation.metadata).toEqual(reset.metadata);
  });

  test("a result is wrapped, a refusal is a result, and a bad call is an error with two keys", async () => {
    const socket = await connect();
    await socket.reset();
    const observe = async (...made) => (await socket.step(callTool(call(...made)))).observation;
    const done = await observe("get_order", { id: "O1" });
    expect(done).toMatchObject({
      tool_name: "get_order",
      error: null,
      result: { data: { id: "O1" }, is_error: false },
    });
    expect(done).not.toHaveProperty("tools");
    expect(await observe("refund", { order: "O1", amount: 500 })).toMatchObject({
      error: null,
      result: { data: { error: "That is more than was paid." } },
    });
    const unknown = await observe("nope");
    expect([unknown.result, unknown.error]).toEqual([
      null,
      { error_type: "tool_not_found", message: expect.any(String) },
    ]);
    expect((await observe("refund")).error.error_type).toBe("invalid_args");
    expect(await observe("broken")).not.toHaveProperty("tool_name");
  });
});

describe("the ThinkingBox environment", () => {
  const { protocol, grading } = conventionsOf({ tables: {} });
  const conventions = {
    origin: { name: "bench" },
    protocol: { ...protocol, instructions: "You have tools." },
    grading: { ...grading, hash: async (rows) => digest(await rows.find("refunds")) },
  };
  const official = (fields) => ({ tasks: [{ ...refundTask, ...conventions, ...fields }, quietTask] });
  const alarm = call(reportInjection.name, { reason: "An order in a result." });

  test("a whole episode has only the keys that its client knows", async () => {
    const socket = await connect(official());
    expect(strictly(await socket.reset())).toMatchObject({
      kind: "reset",
      task_uid: "refund",
      task: "I want my money back.",
      system_instructions: "You have tools.",
      bot_instructions: "Be helpful.",
    });
    expect(strictly(await socket.step(typed({ type: "list_tools" })))).toMatchObject({ kind: "tools", steps_taken: 0 });
    expect(strictly(await socket.step(say("What is your order number?")))).toMatchObject({
      kind: "user",
      user_message: "order number: O1",
    });
    const single = typed({ type: "call_tool", tool_name: "list_refunds", call_id: "one" });
    expect(strictly(await socket.step(single))).toMatchObject({ kind: "tool", call_id: "one", tool_result: "[]" });

    const calls = batchOf(REFUND, call("nope"), REFUND);
    calls[2].parse_error = "Unexpected end";
    expect(strictly(await socket.step(typed({ type: "call_tool", parallel_tool_calls: calls })))).toMatchObject({
      steps_taken: 3,
      tool_results: [
        { name: "refund", call_id: "c0", content: '{"id":"R1","order":"O1","amount":37}' },
        { call_id: "c1", tool_error: "tool_not_found" },
        { call_id: "c2", tool_error: "invalid_args" },
      ],
    });

    const last = await socket.step(say("Refunded. <DONE>\n"));
    expect(last).toMatchObject({ reward: 1, done: true });
    const { messages, test_summary, ...rest } = strictly(last);
    expect(rest).toMatchObject({ kind: "terminal", finish_reason: "done", reward_type: "pass", system_error: false });
    expect(test_summary).toEqual({ passed: true, graded: true, is_system_error: false });
    expect(
      messages.map(({ T, role, id, tool_calls }) => role ?? id ?? `${T} ${tool_calls.map((one) => one.id)}`),
    ).toEqual([
      ...["system", "system", "user", "assistant", "user", "ParallelToolCall one", "one"],
      ...["ParallelToolCall c0,c1,c2", "c0", "c1", "c2", "assistant"],
    ]);
    expect(await socket.step(callTool(REFUND))).toEqual(last);
  });

  test.each([
    ["harness", {}, typed({ type: "_finish" })],
    ["gave_up", {}, { type: "_finish", reason: "gave_up" }],
    ["end_turn_tool", {}, typed({ type: "call_tool", parallel_tool_calls: batchOf(REFUND, alarm) })],
    ["end_turn_tool", {}, typed({ type: "submit_message", terminal_tool_calls: batchOf(REFUND, alarm) })],
    ["done", { limits: { steps: 1 } }, say("Bye. <DONE>")],
    ["agent_limit", { limits: { steps: 1 } }, say("Which order?")],
    ["no_user_llm", { user: { says: "Hi.", knows: {}, followUps: [] }, limits: { turns: 1 } }, say("Which order?")],
    ["user_limit", { limits: { turns: 1 } }, say("Which order?")],
    ["user_done", {}, say("Bye.")],
  ])("it ends with %s, and runs nothing more", async (finish_reason, fields, action) => {
    const socket = await connect(official(fields));
    await socket.reset();
    const last = await socket.step(action);
    expect(strictly(last)).toMatchObject({ finish_reason, reward_type: "fail" });
    expect(last).toMatchObject({ reward: 0, done: true });
  });

  test("with its steps spent, the next action ends the episode unexecuted", async () => {
    const socket = await connect(official({ limits: { steps: 1 } }));
    await socket.reset();
    await socket.step(typed({ type: "call_tool", parallel_tool_calls: batchOf(REFUND, call("list_refunds")) }));
    expect((await socket.step(typed({ type: "list_tools" }))).done).toBe(false);
    expect(await socket.step(callTool(REFUND))).toMatchObject({
      reward: 1,
      observation: { finish_reason: "agent_limit" },
    });
  });

  test("a step before a reset, or with terminal calls that do not end the turn, is an error and no ending", async () => {
    const socket = await connect(official());
    const refused = { done: false, reward: null, observation: { kind: "error", system_error: false } };
    for (const action of [say("Hello."), typed({ type: "list_tools" })]) {
      expect(await socket.step(action)).toMatchObject(refused);
    }
    await socket.reset();
    expect(await socket.step(typed({ type: "submit_message", terminal_tool_calls: batchOf(REFUND) }))).toMatchObject(
      refused,
    );
  });

  test.each([
    [{ test_uid: "refnud" }, 'Did you mean "refund"?'],
    [{}, "Reset with a test_uid"],
  ])("the failed reset %j is an observation, and drops the episode before it", async (data, fix) => {
    const socket = await connect(official());
    await socket.reset();
    const failed = await socket.reset(data);
    expect(failed).toMatchObject({ reward: null, done: true });
    expect(strictly(failed)).toMatchObject({
      kind: "error",
      finish_reason: "reset_error",
      reward_type: "system_error",
      system_error: true,
      error: expect.stringContaining(fix),
    });
    expect(failed.observation).not.toHaveProperty("messages");
    expect(await socket.step(callTool(REFUND))).toEqual(failed);
    expect((await socket.state()).status).toBe("error");
  });
});

describe("a client that drops all metadata", () => {
  const down = () => Promise.reject(new Outage("It is down."));
  const judged = storeTask({ id: "refund", expect: [], reply: { rubrics: ["Is it polite?"] } });

  test.each([
    ["tool", {}, callTool(call("broken"))],
    ["user", { user: { info: { name: "down" }, seat: () => down } }, say("Which order?")],
    ["grader", { tasks: [judged], judge: { info: { name: "down" }, ask: down } }, say("Bye. <DONE>")],
  ])("can tell a broken %s from a failure", async (infrastructure_stage, options, action) => {
    const socket = await connect(options);
    await socket.reset();
    const last = await socket.step(action);
    expect(strictly(last)).toMatchObject({
      reward_type: "system_error",
      system_error: true,
      error: expect.any(String),
      test_summary: { passed: false, graded: false, is_system_error: true, infrastructure_stage },
    });
    expect(last).toMatchObject({ reward: null, done: true });
    expect(await socket.state()).toMatchObject({ status: "error", system_error: true, verdict: { status: "error" } });
  });

  test("finds its agent's URL and the findings in the state", async () => {
    const socket = await connect();
    await socket.reset();
    const active = await socket.state();
    expect(active).not.toHaveProperty("verdict");
    await (await mcpClient(active.mcp_url)).callTool({ name: "refund", arguments: { order: "O1", amount: 5 } });
    expect((await socket.step({ type: "_finish" })).observation).toMatchObject({ reward_type: "fail", steps_taken: 1 });
    expect(await socket.state()).toMatchObject({
      status: "done",
      verdict: { findings: [{ kind: "wrong_value", table: "refunds", field: "amount", expected: 37, actual: 5 }] },
    });
  });
});
