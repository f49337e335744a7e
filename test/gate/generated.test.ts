// The gate and a test must agree on which times were generated.
import { expect, test } from "vitest";
import { defineWorld, table, z } from "../../src/index.ts";
import { sandboxFor, tasksOn } from "../sandbox/contract.ts";
import { drafted, gateOn, looseTool, onBothDatabases, timePasses } from "./support.ts";

const old = "2020-01-01T00:00:00Z";
const world = defineWorld({
  name: "shop",
  tables: { orders: table({ row: z.object({ id: z.string(), created_at: z.string(), updated_at: z.string() }) }) },
  tools: {
    date: looseTool(({ field, time }, { db, now }) => db.orders.update("A", { [field]: time ?? now.toJSON() })),
  },
  seed: { orders: [{ id: "A", created_at: old, updated_at: old }] },
});

const WRITES = [
  [{ field: "created_at", time: "2031-01-01T00:00:00Z" }, "rejected"],
  [{ field: "created_at" }, "rejected"],
  [{ field: "updated_at", time: "2031-01-01T00:00:00Z" }, "rejected"],
  [{ field: "updated_at" }, "committed"],
];

test.each(WRITES)("in memory, %j is generated only if the gate has it %s", async (args, outcome) => {
  const sandbox = await sandboxFor((await tasksOn(world, {}))[0]);
  await sandbox.call("date", args);
  expect((await sandbox.changes())[0].generated).toEqual(outcome === "committed" ? [args.field] : undefined);
});

onBothDatabases("where nothing may change", (scratch) => {
  test("only a time stamp that was the time of its call is committed, however late the draft is submitted", async () => {
    const { gate } = await gateOn(await scratch(), { world });
    const drafts = [];
    for (const [at, [args]] of WRITES.entries())
      drafts.push(await drafted(gate, { key: `k${at}`, expect: [] }, ["date", args]));
    timePasses(100);
    const outcomes = [];
    for (const draft of drafts) outcomes.push((await draft.submit()).outcome);
    expect(outcomes).toEqual(WRITES.map(([, outcome]) => outcome));
  });
});
