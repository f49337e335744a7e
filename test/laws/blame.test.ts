// The agent is not failed for a server, a simulator, a fixture or our own slowness, nor excused by them for what it did.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { testSuite } from "endstate/testing";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/db/connect.ts";
import { testLong } from "../support/needs.ts";
import { store } from "../support/store.ts";
import {
  agentFor,
  byId,
  call,
  caseOf,
  generateCases,
  OUTAGES,
  onEachBackend,
  project,
  recorded,
  runArgs,
} from "./library.ts";

const CAUSES = [...Object.keys(OUTAGES), "broken tool"];
const cases = generateCases(30, 44)
  .filter(({ calls }) => !calls.some(({ tool }) => tool === "hang_up"))
  .map((one, at) => {
    const outage = CAUSES[at % CAUSES.length];
    return { ...one, outage, calls: outage in OUTAGES ? one.calls : [...one.calls, call("broken")] };
  });

onEachBackend((backend) => {
  test("a trial that is cut short fails if it had done wrong, and is otherwise unscored until it is resumed", async () => {
    const [wrong, partial] = [
      cases.filter((one) => one.wrong),
      cases.filter((one) => !one.wrong && one.status === "fail"),
    ];
    expect(Math.min(wrong.length, partial.length)).toBeGreaterThan(1);
    const cwd = project(backend, cases);
    const agents = structuredClone(cases);
    const args = runArgs(await agentFor(agents));
    const first = await recorded(cwd, args);
    expect(byId(cases, ({ id }) => first.verdictOf(id).status)).toEqual(
      byId(cases, (one) => (one.wrong ? "fail" : "error")),
    );

    for (const one of agents)
      Object.assign(one, { outage: undefined, calls: one.calls.filter(({ tool }) => tool !== "broken") });
    const resumed = await recorded(cwd, [...args, "--resume"]);
    expect(byId(cases, ({ id }) => resumed.verdictOf(id).status)).toEqual(byId(cases, ({ status }) => status));
    for (const { id } of wrong) expect(resumed.transcriptOf(id).attempt, id).toBe(1);
  });
});

testLong("a regrade holds a trial that was cut short to today's task", async () => {
  const lose = [call("set", { id: 1, status: "lost" })];
  const [strict, lenient] = [caseOf("cut", [], lose), caseOf("cut", lose, lose)];
  const cwd = project("memory", [strict]);
  const statusAfter = async (args) => (await recorded(cwd, args)).verdictOf("cut").status;
  expect(await statusAfter(runArgs(await agentFor([{ ...strict, outage: 500 }])))).toBe("fail");
  for (const [{ task }, status] of [
    [lenient, "error"],
    [strict, "fail"],
  ]) {
    writeFileSync(join(cwd, "tasks/cut.json"), JSON.stringify(task));
    expect(await statusAfter(["regrade", "out"])).toBe(status);
  }
});

test("an agent that writes a wrong row on its own connection and then dies of an outage has failed", async () => {
  const cwd = project("sqlite", [caseOf("cut", [], [])]);
  const agent = async ({ databaseUrl }) => {
    const connection = await connect(databaseUrl);
    await connection.exec("update loans set status = 'lost' where id = 2").finally(() => connection.close());
    return { outage: "The model is down." };
  };
  const suite = testSuite(cwd);
  onTestFinished(() => suite.close());
  await expect(suite.assertPasses("cut", { agent })).rejects.toThrow(/Trial 1 failed:.*loans 2/s);
});

function open() {
  const suite = testSuite(store);
  onTestFinished(() => suite.close());
  return suite;
}

const order = (id, fields) => call("update_order", { id, ...fields });
const ticket = call("open_ticket", { order: "O1", status: "open" });
const cancelled = (key, more) => ({ update: "orders", key, with: { status: "cancelled", ...more } });
const cancel = (id) => order(id, { status: "cancelled" });

test.each([
  ["one of two fields", { expect: [cancelled("O1", { note: "Sorry" })] }, [cancel("O1")], false],
  ["a wrong field of two", { expect: [cancelled("O1", { note: "Sorry" })] }, [order("O1", { note: "No" })], true],
  ["part of a list", { solution: [order("O1", { cards: ["a", "b"] })] }, [order("O1", { cards: ["a"] })], false],
  ["a stray item in a list", { solution: [order("O1", { cards: ["a", "b"] })] }, [order("O1", { cards: ["c"] })], true],
  [
    "a step of the solution's",
    { solution: [order("O1", { status: "shipped" }), cancel("O1")] },
    [order("O1", { status: "shipped" })],
    false,
  ],
  [
    "what the solution puts back",
    { solution: [cancel("O2"), cancel("O1"), order("O2", { status: "placed" })] },
    [cancel("O2")],
    false,
  ],
  [
    "a wrong amount",
    { solution: [call("refund", { order: "O1", amount: 40 })] },
    [call("refund", { order: "O1", amount: 30 })],
    true,
  ],
  ["a duplicate", { solution: [ticket] }, [ticket, ticket], true],
  [
    "part of the longer outcome",
    { expect: { anyOf: [[], ["O1", "O2", "O3"].map((id) => cancelled(id))] } },
    [cancel("O1")],
    false,
  ],
  ["nothing, where a check looks at the end", { check: () => false }, [], false],
])("an outage after %s", async (_, task, calls, fails) => {
  const agent = async (turn) => {
    for (const { tool, args } of calls) await turn.call(tool, args);
    throw Object.assign(new Error("overloaded"), { status: 529 });
  };
  const assertion = open().assertPasses({ id: "cut", user: { says: "Hello." }, ...task }, { agent });
  await expect(assertion).rejects.toThrow(fails ? "Trial 1 failed" : "Trial 1 could not be graded");
});

test("a stall in one trial's grading does not use up the time of the trial beside it", async () => {
  let [stalled, waiting] = [];
  const afterStall = new Promise((resolve) => (stalled = resolve));
  const bothStarted = new Promise((resolve) => (waiting = resolve));
  let [checks, turns] = [0, 0];
  const check = () => {
    if (checks++ === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
    // After the timers that the stall has made late.
    setTimeout(stalled, 1);
  };
  const agent = async () => {
    if (turns++ > 0) waiting();
    await (turns === 1 ? bothStarted : afterStall);
    return { text: "Done.", done: true };
  };
  const task = { id: "slow", user: { says: "Hello." }, check, limits: { seconds: 2 } };
  expect(await open().assertPasses(task, { agent, k: 2, concurrency: 2 })).toHaveLength(2);
});
