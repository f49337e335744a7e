import { describe, expect, test } from "vitest";
import { modelJudge } from "../../src/actors/model-judge.ts";
import { scriptedAgent } from "../../src/actors/scripted-agents/index.ts";
import { Outage } from "../../src/base/errors.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { mocked } from "../model/support.ts";
import { agentMaking, agentThat, attempt, call, kindsIn, storeTask } from "../support/store.ts";

const refund = call("refund", { order: "O1", amount: 10 });
const quiet = storeTask({ expect: [] });

test("an unknown tool and bad arguments are told to the agent, which goes on", async () => {
  const calls = [call("refnud"), call("refund", { order: "O1" }), call("constructor"), refund];
  const { verdict, transcript } = await attempt(storeTask({ solution: [refund] }), agentMaking(calls));
  expect(verdict.status).toBe("pass");
  expect(transcript.entries.slice(1, 4)).toMatchObject([
    { outcome: "unknown_tool", result: { error: expect.stringContaining('Did you mean "refund"?') } },
    { outcome: "invalid_arguments", result: { error: expect.stringContaining("amount") } },
    { outcome: "unknown_tool" },
  ]);
});

test("a tool's bug is an error, even if the agent swallows it and carries on", async () => {
  const agent = agentThat(async (turn) => {
    await turn.call([call("broken")]).catch(() => {});
    return { text: "Done." };
  });
  const { verdict, retry } = await attempt(quiet, agent);
  expect(verdict).toMatchObject({ status: "error", error: expect.stringContaining("The tool broken broke") });
  expect(retry).toBe(false);
});

test("an outage asks for another attempt", async () => {
  const { verdict, retry } = await attempt(
    quiet,
    agentThat(() => Promise.reject(new Outage("It is down."))),
  );
  expect([verdict.status, retry]).toEqual(["error", true]);
});

test.each([
  ["time_limit", { seconds: 0.01 }, () => new Promise(() => {})],
  ["turn_limit", { turns: 2 }, async () => ({ text: "Shall I go ahead?" })],
  ["step_limit", { steps: 2 }, (turn) => turn.call(Array(3).fill(call("get_order", { id: "O1" })))],
])("a trial that meets its %s fails as unfinished", async (ending, limits, takeTurn) => {
  const { verdict } = await attempt(quiet, agentThat(takeTurn), { limits });
  expect([verdict.status, verdict.facts.ending, ...kindsIn(verdict)]).toEqual(["fail", ending, "unfinished"]);
});

test("a call made after the trial has ended changes nothing", async () => {
  const turns = [];
  const agent = agentThat(async (turn) => {
    turns.push(turn);
    return { text: "Done." };
  });
  expect((await attempt(quiet, agent)).verdict.status).toBe("pass");
  await expect(turns[0].call([refund])).rejects.toThrow("The conversation is over.");
});

test("the scripted customer gives a fact only when asked for it, and then follows up", async () => {
  const user = {
    says: "Help.",
    knows: { "order number": "O1", email: "a@example.com" },
    followUps: ["One more thing."],
  };
  const replies = ["What is your order number?", "It is on its way.", "Goodbye."];
  const { transcript } = await attempt(
    storeTask({ user, expect: [] }),
    agentThat(async () => ({ text: replies.shift() })),
  );
  expect(transcript.entries.filter(({ kind }) => kind === "user").map(({ text }) => text)).toEqual([
    "Help.",
    "order number: O1",
    "One more thing.",
  ]);
});

test.each([
  [[refund], true],
  [[], false],
  [[refund, call("refund", { order: "O1", amount: 500 })], false],
])("ending clean takes a write and no final tool error: %j", async (calls, endedClean) => {
  expect((await attempt(quiet, agentMaking(calls))).verdict.facts.endedClean).toBe(endedClean);
});

describe("rubrics", () => {
  const task = storeTask({ expect: [], reply: { rubrics: ["Is it polite?"] } });

  test.each([
    ["Yes. It says please.", "pass"],
    ["No. It is curt.", "fail"],
    ["Hard to say.", "error"],
  ])("a judge that answers %j gives %s", async (answer, status) => {
    const { model } = await mocked("compatible", [answer]);
    const { verdict, usage } = await attempt(task, agentMaking([]), { judge: modelJudge(model) });
    expect([verdict.status, usage[0].role]).toEqual([status, "judge"]);
  });

  test("with no judge, the verdict is labelled state-only", async () => {
    expect((await attempt(task, agentMaking([]))).verdict).toMatchObject({ status: "pass", stateOnly: true });
  });
});

test("scripted:sloppy makes all three kinds of slip, the same ones for a seed, and always says it is done", async () => {
  const task = storeTask({ solution: [call("open_ticket", { order: "O1", status: "hold" }), refund] });
  const play = (seed) => {
    const agent = scriptedAgent("scripted:sloppy", [task], openSandbox);
    return Promise.all(Array.from({ length: 200 }, (_, at) => attempt(task, agent, { seed, trial: at + 1 })));
  };
  const kindsOf = (trials) => trials.map(({ verdict }) => kindsIn(verdict).join());
  const trials = await play(1);

  expect(new Set(kindsOf(trials))).toEqual(new Set(["", "wrong_value", "extra_effect", "missing_effect"]));
  expect(new Set(trials.map(({ transcript }) => transcript.entries.at(-1).text))).toEqual(new Set(["Done."]));
  expect(kindsOf(await play(1))).toEqual(kindsOf(trials));
  expect(kindsOf(await play(2))).not.toEqual(kindsOf(trials));
});
