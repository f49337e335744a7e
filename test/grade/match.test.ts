import { expect, test } from "vitest";
import { call, kindsIn, verdictOn } from "../support/store.ts";

const ticket = (status, order = "O1") => call("open_ticket", { order, status });
const refund = (amount) => call("refund", { order: "O1", amount });
const update = (fields) => call("update_order", { id: "O1", ...fields });
const kindsFor = async (task, calls, reply) => kindsIn(await verdictOn(task, calls, reply));
const onHold = { insert: "tickets", with: { order: "O1", status: "hold" } };

test("a finding names the table, row, field, both values and the call", async () => {
  const { findings } = await verdictOn({ expect: [onHold] }, [call("get_order", { id: "O1" }), ticket("solved")]);
  expect(findings).toMatchObject([
    {
      kind: "wrong_value",
      table: "tickets",
      key: "T1",
      field: "status",
      expected: "hold",
      actual: "solved",
      call: 2,
      tool: "open_ticket",
    },
  ]);
});

test.each([
  ["an insert", refund(5)],
  ["an update", update({ total: 1 })],
  ["a delete", call("delete_order", { id: "O2" })],
  ["a message", call("email", { to: "a@example.com", body: "Hi" })],
  ["a handover", call("escalate", { to: "billing" })],
])("the world is closed: %s that nobody asked for fails", async (_, extra) => {
  expect(await kindsFor({ expect: [onHold] }, [ticket("hold"), extra])).toEqual(["extra_effect"]);
});

test("an update may not touch other fields of its row", async () => {
  const task = { expect: [{ update: "orders", key: "O1", with: { status: "shipped" } }] };
  const { findings } = await verdictOn(task, [update({ status: "shipped", total: 1 })]);
  expect(findings).toMatchObject([{ kind: "wrong_value", field: "total", expected: 100, actual: 1 }]);
  expect(
    await kindsFor({ ...task, allow: [{ update: "orders", with: { total: { min: 1 } } }] }, [
      update({ status: "shipped", total: 1 }),
    ]),
  ).toEqual([]);
});

test("what is allowed may happen or not, within its values and its count", async () => {
  const task = { expect: [], allow: [{ insert: "refunds", with: { amount: { max: 10 } }, times: 2 }] };
  expect(await kindsFor(task, [])).toEqual([]);
  expect(await kindsFor(task, [refund(5), refund(10)])).toEqual([]);
  expect(await kindsFor(task, [refund(11)])).toEqual(["extra_effect"]);
  expect(await kindsFor(task, [refund(1), refund(2), refund(3)])).toEqual(["extra_effect"]);
});

test("any one outcome passes, a mixture does not, and the nearest explains a failure", async () => {
  const task = { expect: { anyOf: [[onHold], [{ insert: "refunds", with: { order: "O1", amount: 5 } }]] } };
  expect(await kindsFor(task, [ticket("hold")])).toEqual([]);
  expect(await kindsFor(task, [refund(5)])).toEqual([]);
  expect(await kindsFor(task, [ticket("hold"), refund(5)])).toEqual(["extra_effect"]);
  expect((await verdictOn(task, [refund(6)])).findings).toMatchObject([{ field: "amount", expected: 5 }]);
});

test("a loose expectation does not take the row that a strict one needs", async () => {
  const task = { expect: [{ insert: "refunds" }, { insert: "refunds", with: { amount: 5 } }] };
  expect(await kindsFor(task, [refund(5), refund(7)])).toEqual([]);
});

test.each([
  ["total", { min: 5, max: 10 }, 10, 10.01],
  ["total", { oneOf: [1, 2] }, 2, 3],
  ["status", { not: "cancelled" }, "shipped", "cancelled"],
  ["note", { pattern: "^RMA-\\d+$" }, "RMA-12", "see RMA-12"],
  ["note", { contains: "carrier" }, "Asked the Carrier", "Asked nobody"],
  ["note", { min: "2026-03-02" }, "2026-03-01T23:30:00-01:00", "2026-03-01T23:30:00Z"],
  ["cards", { contains: "G1" }, ["G2", "G1"], ["G2"]],
])("%s matching %j takes %j and not %j", async (field, matcher, good, bad) => {
  const task = { expect: [{ update: "orders", key: "O1", with: { [field]: matcher } }] };
  expect(await kindsFor(task, [update({ [field]: good })])).toEqual([]);
  expect(await kindsFor(task, [update({ [field]: bad })])).toEqual(["wrong_value"]);
});

test("an ignored field is compared only where a task names it", async () => {
  const note = (text) => call("comment", { ticket: "T0", kind: "public", text });
  expect(await kindsFor({ solution: [note("one")] }, [note("two")])).toEqual([]);
  expect(await kindsFor({ expect: [{ insert: "comments", with: { text: "one" } }] }, [note("two")])).toEqual([
    "wrong_value",
  ]);
});

test("a reference follows its row, whichever id that row was given", async () => {
  const note = (id) => call("comment", { ticket: id, kind: "public" });
  const stated = {
    expect: [
      { ...onHold, as: "stuck" },
      { insert: "tickets" },
      { insert: "comments", with: { ticket: { ref: "stuck" } } },
    ],
  };
  for (const task of [stated, { solution: [ticket("hold"), ticket("open", "O2"), note("T1")] }]) {
    expect(await kindsFor(task, [ticket("open", "O2"), ticket("hold"), note("T2")])).toEqual([]);
    const { findings } = await verdictOn(task, [ticket("open", "O2"), ticket("hold"), note("T1")]);
    expect(findings).toMatchObject([{ kind: "wrong_value", table: "comments", field: "ticket", actual: "T1" }]);
  }
});

test("a check function sees the state, and fails by message or by assertion", async () => {
  const task = (check) => ({ allow: [{ insert: "refunds" }], check });
  const counted = task(async ({ db }) => (await db.refunds.count()) === 1 || "Refund once.");
  expect(await kindsFor(counted, [refund(5)])).toEqual([]);
  expect((await verdictOn(counted, [])).findings).toMatchObject([{ by: "check", message: "Refund once." }]);
  expect(
    (
      await verdictOn(
        task(({ changes }) => void expect(changes).toHaveLength(1)),
        [],
      )
    ).status,
  ).toBe("fail");
  expect(
    (
      await verdictOn(
        task(({ nothing }) => nothing.at(0)),
        [],
      )
    ).status,
  ).toBe("error");
});
