import { expect, onTestFinished, test, vi } from "vitest";
import * as reading from "../../src/gate/read-back.ts";
import { drafted, gateOn, looseTool, onBothDatabases, refund, rulesOf, shopWith, submitted } from "./support.ts";

const tools = {
  raise: looseTool(async ({ id }, { db }) => db.orders.update(id, { total: (await db.orders.get(id)).total + 1 })),
  count_refunds: looseTool((_, { db }) => db.refunds.count({ order: "ORD-1" })),
};

/** Lets something happen between the next commit and its read-back. */
function beforeReadBack(meanwhile) {
  const { readBack } = reading;
  const spy = vi.spyOn(reading, "readBack").mockImplementationOnce(async (...given) => {
    await meanwhile();
    return readBack(...given);
  });
  onTestFinished(() => spy.mockRestore());
}

onBothDatabases("drafts at the same time", (newDatabase) => {
  const open = async () => gateOn(await newDatabase(), { world: shopWith({ tools }) });

  test("no update is lost: two drafts that each add one add two", async () => {
    const { gate, sql } = await open();
    const drafts = [
      await drafted(gate, "a", ["raise", { id: "ORD-2" }]),
      await drafted(gate, "b", ["raise", { id: "ORD-2" }]),
    ];
    expect(await Promise.all(drafts.map((draft) => draft.submit()))).toMatchObject([{ done: true }, { done: true }]);
    expect(Number((await sql("select total from orders where id = 'ORD-2'"))[0].total)).toBe(102);
  });

  test("a column that has changed since is a conflict, and the row's other columns are not", async () => {
    const { gate, sql } = await open();
    const hold = ["set_status", { id: "TKT-1", status: "hold" }];
    const draft = await drafted(gate, "a", hold);
    await sql("update tickets set status = 'solved'");
    expect(await draft.submit()).toMatchObject({
      outcome: "conflict",
      message: expect.stringContaining("tickets TKT-1 has changed since it was read (status)"),
    });
    await draft.agent.call(...hold);
    await sql(`update tickets set "order" = 'ORD-2'`);
    expect((await draft.submit()).effects).toMatchObject([
      { stage: "verified", change: { after: { status: "hold" } } },
    ]);
  });

  test.each([
    ["a row that it only read", ["get_order", { id: "ORD-2" }], "update orders set total = 1 where id = 'ORD-2'"],
    ["a row that it found missing", ["get_order", { id: "ORD-3" }], "insert into orders values ('ORD-3', 1, 'x')"],
    ["a list that it read", ["list_refunds", { order: "ORD-1" }], "insert into refunds values ('X', 'ORD-1', 1)"],
    ["a count that it took", ["count_refunds"], "insert into refunds values ('X', 'ORD-1', 1)"],
  ])("a write from outside to %s is a conflict", async (_, read, statement) => {
    const { gate, sql, sent } = await open();
    const draft = await drafted(gate, "a", read, ["email", { to: "x" }]);
    await sql(statement);
    expect([(await draft.submit()).outcome, sent]).toEqual(["conflict", []]);
  });

  test("a write to other rows is no conflict", async () => {
    const { gate, sql } = await open();
    const draft = await drafted(gate, "a", ["list_refunds", { order: "ORD-1" }], refund(5));
    await sql("insert into refunds values ('X', 'ORD-2', 1)");
    expect((await draft.submit()).done).toBe(true);
  });

  test("a guard sees what changed after the draft was made, though the agent never read it", async () => {
    const { gate, sql } = await open();
    await sql("update orders set shipment = 'delivered'");
    const draft = await drafted(gate, "a", ["set_status", { id: "TKT-1", status: "solved" }]);
    await sql("update orders set shipment = 'exception'");
    expect(rulesOf(await draft.submit())).toEqual(["ticket-flow"]);
  });

  test("drafts that each keep a limit cannot break it together", async () => {
    const first = await open();
    const gates = [first.gate, (await gateOn(first.database)).gate, (await gateOn(first.database)).gate];
    const drafts = await Promise.all(
      Array.from({ length: 9 }, (_, at) => drafted(gates[at % 3], `k${at}`, refund(30, "ORD-2"))),
    );
    const outcomes = (await Promise.all(drafts.map((draft) => draft.submit()))).map(({ outcome }) => outcome);
    expect(outcomes.sort()).toEqual([...Array(3).fill("committed"), ...Array(6).fill("rejected")]);
    expect(await first.sql("select count(*) as n from refunds")).toEqual([{ n: 3 }]);
    expect((await first.gate.verify()).problems).toEqual([]);
  });

  test("a row that a later commit has changed is still verified", async () => {
    const { gate } = await open();
    beforeReadBack(() => submitted(gate, "b", ["raise", { id: "ORD-2" }]));
    expect((await submitted(gate, "a", ["raise", { id: "ORD-2" }], refund(1))).unconfirmed).toEqual([]);
    expect((await gate.receipt("b")).done).toBe(true);
  });

  test("a row that the host updates when its message arrives is verified", async () => {
    const payment = { send: () => sql("update refunds set amount = 2"), verify: () => true };
    const { gate, sql } = await gateOn(await newDatabase(), { senders: { payment } });
    expect((await submitted(gate, "a", refund(1))).done).toBe(true);
  });

  test("a row that was changed from outside before the read-back is not verified", async () => {
    const { gate, sql } = await open();
    beforeReadBack(() => sql("delete from refunds"));
    expect(await submitted(gate, "a", refund(1))).toMatchObject({
      done: false,
      unconfirmed: [expect.stringMatching(/^The insert of refunds REF-1 is only accepted/)],
    });
  });

  test("after a lost reply, the key gives the first receipt, and there is one refund", async () => {
    const { gate, sql, sent } = await open();
    const receipt = await submitted(gate, "a", refund(20));
    const again = await drafted(gate, "a");
    expect(again.receipt).toEqual(receipt);
    expect((await again.agent.call(...refund(20))).outcome).toBe("refused");
    expect((await again.agent.call("list_refunds", { order: "ORD-1" })).result).toHaveLength(1);
    expect([await again.submit(), await gate.receipt("a")]).toEqual([receipt, receipt]);
    expect([(await sql("select * from refunds")).length, sent.length]).toEqual([1, 1]);
  });

  test("the same key with another request is an error", async () => {
    const { gate } = await open();
    await drafted(gate, "a");
    for (const other of [{ request: "Something else" }, { actor: "admin" }, { expect: [] }]) {
      await expect(drafted(gate, { key: "a", ...other })).rejects.toThrow(/already used for another request/);
    }
  });

  test("a repeat that comes before the commit starts over, and ends the first attempt", async () => {
    const { gate, sent } = await open();
    const first = await drafted(gate, "a", refund(20));
    const second = await drafted(gate, "a", refund(20));
    await expect(first.agent.call(...refund(20))).rejects.toThrow(/started again/);
    await expect(first.submit()).rejects.toThrow(/started again/);
    const receipt = await second.submit();
    expect([await first.submit(), sent.length]).toEqual([receipt, 1]);
  });

  test.each([20, 300])("an attempt that was overtaken cannot cancel the repeat's refund of %d", async (amount) => {
    const { gate } = await open();
    const [first, second] = [await drafted(gate, "a"), await drafted(gate, "a", refund(amount))];
    if (amount > 200) await second.submit();
    await expect(first.cancel()).rejects.toThrow(/started again/);
    expect((await second.cancel()).outcome).toBe("cancelled");
  });

  test("calls and submits from two handles on one draft lose nothing and commit once", async () => {
    const { gate, database, sql } = await open();
    const other = await gateOn(database, { world: shopWith({ tools }) });
    const handles = [await drafted(gate, "a"), await other.gate.resume("a")];
    await Promise.all([...handles, ...handles, ...handles].map(({ agent }) => agent.call("raise", { id: "ORD-2" })));
    const receipts = await Promise.all(handles.map((draft) => draft.submit()));
    expect(receipts).toMatchObject(Array(2).fill({ decision: 1, done: true }));
    expect(Number((await sql("select total from orders where id = 'ORD-2'"))[0].total)).toBe(106);
  });
});
