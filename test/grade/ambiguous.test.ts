import { expect, test } from "vitest";
import { prepareTask } from "../../src/episode/prepare.ts";
import { openGate } from "../../src/gate/index.ts";
import { testSuite } from "../../src/testing/index.ts";
import { call, kindsIn, store, storeTask, verdictOn } from "../support/store.ts";

const ship = { update: "orders", where: { status: "placed" }, with: { status: "shipped" } };
const shipping = (...ids) => ids.map((id) => call("update_order", { id, status: "shipped" }));

test.each([
  ["an update", { expect: [ship] }],
  ["a delete", { expect: [{ delete: "orders", where: { total: { min: 50 } } }] }],
  ["an update that picks no row", { expect: [{ update: "orders", with: { status: "shipped" } }] }],
  ["one of several outcomes", { expect: { anyOf: [[], [ship]] } }],
])("%s that fits several rows is refused, with the line to add", async (_, fields) => {
  const refusal = { code: "bad_task", message: expect.stringContaining("fits 3 rows of orders") };
  const hint = expect.stringMatching(/`times: 3`.*`times: 1`/);
  await expect(prepareTask(storeTask(fields))).rejects.toMatchObject({ ...refusal, hint });
  await expect(testSuite(store).assertChanges(fields, () => {})).rejects.toMatchObject(refusal);
  await expect(prepareTask(storeTask(fields), { allowAmbiguous: true })).resolves.toBeDefined();
});

test("`times` says whether all the rows must change, or any one", async () => {
  const kinds = async (times, ...ids) => kindsIn(await verdictOn({ expect: [{ ...ship, times }] }, shipping(...ids)));
  expect(await kinds(3, "O1", "O2", "O3")).toEqual([]);
  expect(await kinds(3, "O1", "O3")).toEqual(["missing_effect"]);
  expect(await kinds(1, "O2")).toEqual([]);
});

test("rows that other effects name, or that have the values already, leave no doubt", async () => {
  const given = { orders: [{ id: "O2", status: "shipped" }] };
  const effects = [
    { ...ship, where: { total: 100 } },
    { delete: "orders", key: "O3" },
  ];
  const calls = [...shipping("O1"), call("delete_order", { id: "O3" })];
  expect((await verdictOn({ given, expect: effects }, calls)).status).toBe("pass");
});

test("the gate opens no draft for an ambiguous `expect`", async () => {
  const gate = await openGate({ world: store, database: ":memory:", sweepSeconds: false });
  try {
    await expect(gate.draft({ key: "k", request: "Ship.", expect: [ship] })).rejects.toThrow("fits 3 rows of orders");
    expect((await gate.draft({ key: "k", request: "Ship.", expect: [{ ...ship, times: 3 }] })).key).toBe("k");
  } finally {
    await gate.close();
  }
});
