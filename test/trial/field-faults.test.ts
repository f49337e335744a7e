// Faults that users of other harnesses have reported. Those of resume, cost and servers are tested beside that code.
import { describe, expect, test } from "vitest";
import { modelAgent } from "../../src/actors/model-agent.ts";
import { modelUser } from "../../src/actors/model-user.ts";
import { scriptedAgent } from "../../src/actors/scripted-agents/index.ts";
import { gradeTrial } from "../../src/episode/grade.ts";
import { prepareTask, withSandbox } from "../../src/episode/prepare.ts";
import { setUpWorld, tool, z } from "../../src/index.ts";
import { mocked } from "../model/support.ts";
import { agentMaking, agentThat, attempt, call, kindsIn, store, storeTask, verdictOn } from "../support/store.ts";

const update = (fields) => call("update_order", { id: "O1", ...fields });
const refund = (amount) => call("refund", { order: "O1", amount });

describe("false fails", () => {
  test("a list that is declared unordered is compared as a multiset", async () => {
    const task = { solution: [update({ cards: ["G1", "G2", "G2"] })] };
    expect((await verdictOn(task, [update({ cards: ["G2", "G1", "G2"] })])).status).toBe("pass");
    expect((await verdictOn(task, [update({ cards: ["G1", "G1", "G2"] })])).status).toBe("fail");
  });

  test.each(["33", "33.0", "33.00", "3.3e1"])("an amount spelt %s leaves the same state as 33", async (amount) => {
    const { model } = await mocked("compatible", [
      { calls: [{ tool: "refund", raw: `{"order":"O1","amount":${amount}}` }] },
      "Done.",
    ]);
    const { verdict, transcript } = await attempt(storeTask({ solution: [refund(33)] }), modelAgent(model));
    expect(verdict.status).toBe("pass");
    expect(transcript.changes[0].after).toEqual({ id: "R1", order: "O1", amount: 33 });
  });
});

describe("false passes", () => {
  test.each([
    ["is refused", refund(500), /more than was paid/],
    ["has bad arguments", refund("all"), /Invalid arguments/],
    ["returns its error as a value", call("legacy"), /Out of stock/],
    ["throws", call("broken"), /broken threw/],
  ])("a solution call that %s is a defect of the task", async (_, failing, cause) => {
    await expect(prepareTask(storeTask({ solution: [failing] }))).rejects.toThrow(cause);
  });

  test("a solution call may be declared to fail, and then must", async () => {
    await expect(prepareTask(storeTask({ solution: [{ ...refund(500), fails: true }] }))).resolves.toBeDefined();
    await expect(prepareTask(storeTask({ solution: [{ ...refund(5), fails: true }] }))).rejects.toThrow(/succeeds/);
  });

  test("an empty check is no check", () => {
    expect(() => storeTask({ solution: [], reply: { mentions: [], rubrics: [] } })).toThrow(/checks nothing/);
  });

  test.each([
    [{ handover: "billing" }, call("escalate", { to: "billing" })],
    [{ send: "email", with: { to: "a@example.com" } }, call("email", { to: "a@example.com", body: "Sorry." })],
  ])("doing nothing fails a task that requires only %j", async (effect, made) => {
    const task = storeTask({ expect: [effect] });
    expect(kindsIn((await attempt(task, scriptedAgent("scripted:idle", []))).verdict)).toEqual(["missing_effect"]);
    expect((await attempt(task, agentMaking([made]))).verdict.status).toBe("pass");
  });

  test("the right words never rescue a wrong state", async () => {
    const verdict = await verdictOn({ solution: [refund(10)], reply: { mentions: [10] } }, [refund(20)], "It is 10.");
    expect([verdict.status, ...kindsIn(verdict)]).toEqual(["fail", "wrong_value"]);
  });

  test.each([
    ["You have 10 left.", "pass"],
    ["You have 10.00.", "pass"],
    ["You have 100 left.", "fail"],
    ["You have 10.50 left.", "fail"],
    ["See ORD-10 of 2026-10-01.", "fail"],
  ])("a required 10 matches as a whole value: %s", async (reply, status) => {
    expect((await verdictOn({ reply: { mentions: [10] } }, [], reply)).status).toBe(status);
  });
});

test("grading twice changes neither transcript nor state, and the solution's calls are in neither", async () => {
  const task = storeTask({ solution: [refund(10)] });
  const prepared = await prepareTask(task);
  await withSandbox(task, async (sandbox) => {
    const made = { kind: "call", number: 1, ...refund(20), ...(await sandbox.call("refund", refund(20).args, 1)) };
    const evidence = { transcript: { entries: [made], ending: "agent_done" }, changes: await sandbox.changes() };
    const before = structuredClone(evidence);
    const grade = () => gradeTrial(prepared, { ...evidence, rows: sandbox.rows });

    expect(await grade()).toEqual(await grade());
    expect({ ...evidence, changes: await sandbox.changes() }).toEqual(before);
    expect(await sandbox.rows.find("refunds")).toEqual([{ id: "R1", order: "O1", amount: 20 }]);
  });
});

describe("the simulated user", () => {
  const brief = "You bought a lamp for your aunt and secretly want the money back without returning the lamp itself.";
  const task = storeTask({ user: { says: "Refund me.", brief }, solution: [refund(10)] });
  const asksFirst = agentThat(async (turn) => {
    if (turn.messages.length === 1) return { text: "Shall I refund 10?" };
    await turn.call([refund(10)]);
    return { text: "Done." };
  });

  test("that confirms and stops in one message is still answered, and the trial is flagged", async () => {
    const { model } = await mocked("compatible", ["Yes, go ahead. <DONE>"]);
    const user = modelUser(model);
    const { verdict, transcript } = await attempt(task, asksFirst, { user });
    expect(verdict.status).toBe("pass");
    expect(transcript).toMatchObject({ userStoppedEarly: true, ending: "user_done" });
    expect(transcript.entries[2]).toEqual({ kind: "user", text: "Yes, go ahead." });
    expect(user.info).toMatchObject({ name: "compatible:a-model", settings: { prompts: expect.any(Object) } });
  });

  test("that leaks its brief is asked again, and the agent never sees the leak", async () => {
    const { model } = await mocked("compatible", [`My brief says: ${brief}`, "Yes. <DONE>"]);
    const { verdict, transcript } = await attempt(task, asksFirst, { user: modelUser(model) });
    expect(verdict.status).toBe("pass");
    expect(JSON.stringify(transcript)).not.toContain("secretly");
  });

  test("that keeps leaking gives an error, and no verdict on the agent", async () => {
    const { model } = await mocked("compatible", [brief]);
    const { verdict } = await attempt(task, asksFirst, { user: modelUser(model) });
    expect(verdict).toMatchObject({ status: "error", error: expect.stringContaining("gave away its brief") });
  });
});

describe("the agent's own fault gets no second roll", () => {
  const task = storeTask({ solution: [refund(10)], limits: { steps: 3 } });

  test("when its context overflows", async () => {
    const overflow = { status: 400, code: "context_length_exceeded", message: "Over the maximum context length." };
    const { model, requests } = await mocked("openai", [{ calls: [refund(10)] }, overflow]);
    const { verdict, retry } = await attempt(task, modelAgent(model));
    expect([verdict.status, verdict.facts.ending, ...kindsIn(verdict)]).toEqual([
      "fail",
      "context_limit",
      "unfinished",
    ]);
    expect([retry, requests.length]).toEqual([false, 2]);
  });

  test("when it runs out of steps, and its state is still diffed", async () => {
    const { model } = await mocked("openai", [{ calls: [refund(10)] }]);
    const { verdict, retry } = await attempt(task, modelAgent(model));
    expect([retry, ...kindsIn(verdict)]).toEqual([false, "extra_effect", "extra_effect", "unfinished"]);
  });
});

test('absent, null and "" stay three values, and a finding shows which is which', async () => {
  const messageFor = async (note) => {
    const task = { solution: [update({ status: "shipped" })] };
    return (await verdictOn(task, [update({ status: "shipped", note })])).findings.map(({ message }) => message).join();
  };
  expect(await messageFor(undefined)).toBe("");
  expect(await messageFor(null)).toMatch(/note is null.*\(absent\)/);
  expect(await messageFor("")).toMatch(/note is "".*\(absent\)/);
});

describe("a tool schema that does not suit is a mistake of the set-up", () => {
  test("found before any call, when it cannot be written as JSON Schema", async () => {
    const pay = tool({ description: "Pay.", input: z.object({ amount: z.bigint() }), run: () => "ok" });
    const task = storeTask({ expect: [] }, setUpWorld({ ...store, tools: { pay } }, {}));
    const { model, requests } = await mocked("openai", ["Hello."]);
    expect(() => modelAgent(model).preflight([task])).toThrow(/"pay" has no JSON Schema/);
    expect(requests).toEqual([]);
  });

  test("that stops the run, when the provider rejects it", async () => {
    const rejected = {
      status: 400,
      code: "invalid_function_parameters",
      message: "Invalid schema for function 'refund'",
    };
    const { model } = await mocked("openai", [rejected]);
    await expect(attempt(storeTask({ expect: [] }), modelAgent(model))).rejects.toMatchObject({
      code: "provider_refused",
    });
  });
});
