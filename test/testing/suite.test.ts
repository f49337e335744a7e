import { stat } from "node:fs/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { testSuite } from "../../src/testing/index.ts";
import { store } from "../support/store.ts";

function open() {
  const suite = testSuite(store);
  onTestFinished(() => suite.close());
  return suite;
}

const cancelled = [{ update: "orders", key: "O1", with: { status: "cancelled" } }];
const task = { id: "cancel", user: { says: "Cancel O1." }, expect: cancelled };
const setStatus = (call, status, id = "O1") => call("update_order", { id, status });
const thrownBy = (promise) => promise.catch((error) => error);

/** An agent that does the next of `deeds` each time it is called. */
const inTurn =
  (...deeds) =>
  async ({ call }) => {
    await deeds.shift()(call);
    return "That is all.";
  };
const right = (call) => setStatus(call, "cancelled");
const wrong = (call) => setStatus(call, "shipped");
const down = () => Promise.reject(Object.assign(new Error("overloaded"), { status: 529 }));

test("k passing trials come back with their changes", async () => {
  const trials = await open().assertPasses(task, { agent: inTurn(right, right), k: 2 });
  expect(trials).toMatchObject(Array(2).fill({ reply: "That is all.", changes: [{ table: "orders", key: "O1" }] }));
});

test("work after the reply is waited for while the test's timers are fake", async () => {
  const suite = open();
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const agent = inTurn((call) => void stat(".").then(() => right(call)));
  expect(await suite.assertPasses(task, { agent })).toMatchObject([{ changes: [{ key: "O1" }] }]);
});

test("failed trials are counted, and shown once for each way of failing", async () => {
  const error = await thrownBy(open().assertPasses(task, { agent: inTurn(right, wrong, right, wrong), k: 4 }));
  expect([error.name, error.message]).toEqual([
    "AssertionFailure",
    `Task "cancel" passed 2 of 4 trials.

Trial 2 failed, and 1 other like it:
  wrong value (state check) at call 1, update_order
    orders O1 status: expected "cancelled", actual "shipped"
  The agent said: That is all.`,
  ]);
});

test("an outage is tried again, and one that stays is neither a pass nor a failed assertion", async () => {
  expect(await open().assertPasses(task, { agent: inTurn(down, right) })).toHaveLength(1);
  const error = await thrownBy(open().assertPasses({ ...task, expect: [] }, { agent: inTurn(down, down) }));
  expect([error.name, error.message]).toEqual(["Error", expect.stringMatching(/could not be graded:\n.*overloaded/)]);
});

test("code that makes the expected changes gives its changeset, and the next sandbox is fresh", async () => {
  const suite = open();
  expect(await suite.assertChanges({ expect: cancelled }, ({ call }) => right(call))).toHaveLength(1);
  await suite.assertChanges({ given: { orders: [{ id: "O1", total: 7 }] }, expect: [] }, async ({ db }) => {
    expect(await db.orders.get("O1")).toMatchObject({ status: "placed", total: 7 });
  });
});

test("a change that nobody expected fails, with its row", async () => {
  const checked = open().assertChanges({ expect: cancelled }, async ({ call }) => {
    await right(call);
    await setStatus(call, "shipped", "O2");
  });
  await expect(checked).rejects.toThrow(/extra effect.*at call 2.*\n.*O2.*shipped/);
});

test.each([
  ["the code throws", () => Promise.reject(new Error("mine")), /^mine$/],
  ["a tool breaks, and the code hides it", ({ call }) => call("broken").catch(() => {}), /The tool broken broke/],
  ["there is no database to connect to", ({ databaseUrl }) => databaseUrl, /has no database.*\n {2}fix:/],
])("though nothing changed, as expected, it is no pass when %s", async (_, code, message) => {
  await expect(open().assertChanges({ expect: [] }, code)).rejects.toThrow(message);
});

test.each([
  [(suite) => suite.assertPasses(task, { agent: inTurn(), k: 0 }), /cannot take k: 0/],
  [(suite) => suite.assertPasses(task, { agent: inTurn(), K: 5 }), /has no option "K". Did you mean "k"/],
  [(suite) => suite.assertPasses(task), /was given no agent/],
  [(suite) => suite.assertPasses("nope", { agent: inTurn() }), /has no task "nope"/],
  [(suite) => suite.assertChanges({}, () => {}), /checks nothing/],
  [(suite) => suite.assertChanges({ expect: [{ insert: "ticket" }] }, () => {}), /Did you mean "tickets"/],
])("a mistake in the test itself is refused (%#)", async (use, message) => {
  await expect(use(open())).rejects.toThrow(message);
});
