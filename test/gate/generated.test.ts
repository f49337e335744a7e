// The gate and a test must agree on which times were generated.
import { expect, test } from "vitest";
import { matchChanges } from "../../src/grade/match.ts";
import { defineWorld, table, z } from "../../src/index.ts";
import { shapesOf } from "../../src/world/world.ts";
import { sandboxFor, tasksOn } from "../sandbox/contract.ts";
import { drafted, gateOn, looseTool, onBothDatabases, scratchSqlite, submitted, timePasses } from "./support.ts";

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

test("a link that a tool puts back is no change, in memory and at the gate", async () => {
  const row = z.object({ id: z.number(), post_id: z.number(), tag_id: z.number(), created_at: z.string() });
  const relink = looseTool(async ({ tag_id }, { db, now }) => {
    await db.links.delete(1);
    return db.links.insert({ post_id: 1, tag_id, created_at: now.toJSON() });
  });
  const seed = { links: [{ id: 1, post_id: 1, tag_id: 1, created_at: old }] };
  const blog = defineWorld({
    name: "blog",
    tables: { links: table({ row, newKey: (n) => n }) },
    tools: { relink },
    seed,
  });
  const { gate } = await gateOn(await scratchSqlite(), { world: blog });
  for (const [tag_id, passes] of [
    [2, false],
    [1, true],
  ]) {
    const sandbox = await sandboxFor((await tasksOn(blog, {}))[0]);
    await sandbox.call("relink", { tag_id });
    const findings = await matchChanges(await sandbox.changes(), { anyOf: [[]], allow: [] }, shapesOf(blog));
    const { done } = await submitted(gate, { key: `k${tag_id}`, expect: [] }, ["relink", { tag_id }]);
    expect([findings.length === 0, done]).toEqual([passes, passes]);
  }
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
