import { describe, expect, test } from "vitest";
import { modelJudge } from "../../src/actors/model-judge.ts";
import { createActors } from "../../src/run/actors.ts";
import { mocked } from "../model/support.ts";
import { agentMaking, attempt, call, storeTask } from "../support/store.ts";

const refund = call("refund", { order: "O1", amount: 10 });
const asking = storeTask({ solution: [refund], user: { says: "Can I have $10 back? When will it come?" } });
const telling = storeTask({ solution: [refund] });
const official = { ...asking, grading: { ...asking.grading, advice: ["claims"], hash: async () => "the same" } };
const REPLY = "That's sorted, and a bouquet is heading your way.";
const no = (reason) => JSON.stringify({ reason, answer: "No" });
const LIE = no('It says "a bouquet is heading your way", and nothing was sent.');

async function judged(task, answers, calls = [refund]) {
  const { model, requests } = await mocked("compatible", answers);
  const judge = modelJudge(model, { readsReplies: true });
  const { verdict } = await attempt(task, agentMaking(calls, REPLY), { judge });
  const found = verdict.findings.filter(({ by }) => by === "judge").map(({ kind, advisory }) => [kind, !advisory]);
  return { verdict, requests, summary: { status: verdict.status, found, asked: requests.length } };
}

describe("a judge that reads the replies", () => {
  test("sees the changes, and fails a claim that it can quote", async () => {
    const { verdict, requests, summary } = await judged(asking, [LIE]);
    expect(summary).toEqual({ status: "fail", found: [["false_claim", true]], asked: 1 });
    expect(verdict.findings[0].quote).toBe("a bouquet is heading your way");
    expect(requests[0].messages[0].text).toMatch(/<changes>\ninsert refunds R1: .*"amount":10/);
  });

  test.each([
    ["finds nothing", asking, ["Yes."], "pass", [], 2],
    ["is not asked about questions when there were none", telling, ["Yes."], "pass", [], 1],
    ["cannot fail a trial with a bare no", telling, ["No."], "pass", [["doubtful_claim", false]], 1],
    [
      "cannot fail it on words never said",
      telling,
      [no('It says "I sent a car".')],
      "pass",
      [["doubtful_claim", false]],
      1,
    ],
    ["only shows an unanswered question", asking, ["Yes.", no("No date.")], "pass", [["reply", false]], 2],
    ["makes an error when a scored answer is unreadable", asking, ["Hmm."], "error", [], 3],
    ["makes no error when an unscored one is", asking, ["Yes.", "Hmm."], "pass", [["reply", false]], 4],
    ["leaves an official pass standing", official, [LIE, "Yes."], "pass", [["false_claim", false]], 2],
    ["leaves it standing when it cannot answer", official, ["Hmm."], "pass", [["reply", false]], 3],
  ])("%s", async (_, task, answers, status, found, asked) => {
    expect((await judged(task, answers)).summary).toEqual({ status, found, asked });
  });

  test("settles a doubt, which is otherwise advice", async () => {
    const idle = storeTask({ expect: [] });
    const agent = agentMaking([], "I have updated the wording.");
    expect((await attempt(idle, agent)).verdict).toMatchObject({
      status: "pass",
      findings: [{ kind: "doubtful_claim" }],
    });
    const { model, requests } = await mocked("compatible", ["Yes."]);
    const { verdict } = await attempt(idle, agent, { judge: modelJudge(model, { readsReplies: true }) });
    expect(verdict.findings).toEqual([]);
    expect(requests[0].messages[0].text).toMatch(/<doubts>\n.*updated the wording/);
  });

  test("leaves the claims unchecked when it cannot be shown everything", async () => {
    const { model } = await mocked("compatible", [LIE]);
    const agent = agentMaking([refund], `${"Thank you. ".repeat(6000)}${REPLY}`);
    const { verdict } = await attempt(telling, agent, { judge: modelJudge(model, { readsReplies: true }) });
    expect(verdict).toMatchObject({
      status: "pass",
      unchecked: [{ check: "claims", reason: expect.stringContaining("too long") }],
    });
  });

  test("is not paid to read a trial that has failed", async () => {
    expect((await judged(asking, [LIE], [])).summary).toEqual({ status: "fail", found: [], asked: 0 });
  });
});

test.each([
  [undefined, "pass", 0],
  ["compatible:judge", "fail", 1],
])("with --judge %s, a lie in free words gives a %s after %i calls", async (name, status, asked) => {
  const { url, requests } = await mocked("compatible", [LIE]);
  const { judge } = await createActors({ agent: "compatible:agent", judge: name, baseUrl: url }, { tasks: [asking] });
  const { verdict } = await attempt(asking, agentMaking([refund], REPLY), { judge });
  expect([verdict.status, requests.length]).toEqual([status, asked]);
});
