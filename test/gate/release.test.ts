// A fixture is what a release really wrote, so it is never made again. A later release adds its own.
import { copyFileSync } from "node:fs";
import { expect, test } from "vitest";
import { releasedShop } from "./released-shop.ts";
import { gateOn, refund, scratchSqlite, submitted, timePasses } from "./support.ts";

const HEAD = { sequence: 3, hash: "86374b9fd6fd9590eafa248f358f841889cd84a5edb9137bd84fe96f4675bffd" };

test("a gate database of 0.1.0 opens whole, verifies, and carries on", async () => {
  const database = await scratchSqlite();
  copyFileSync(new URL("../fixtures/0.1.0/gate.db", import.meta.url), database);
  const { gate, sent, sql } = await gateOn(database, { world: releasedShop, createTables: false });
  const receipts = await gate.receipts();
  // A review expires, so today becomes the day after it was asked for.
  timePasses((Date.parse(receipts[0].at) - Date.now()) / 1000 + 86_400);

  expect(await gate.verify(HEAD)).toEqual({ ok: true, head: HEAD, problems: [] });
  expect(receipts.map(({ key, outcome, versions }) => [key, outcome, versions.endstate])).toEqual([
    ["large", "review", "0.1.0"],
    ["small", "committed", "0.1.0"],
    ["small", "committed", "0.1.0"],
  ]);
  const unsent = await gate.outbox();
  expect(unsent).toMatchObject([{ stage: "attempted", tries: 1, change: { after: { amount: 20 } } }]);
  const [{ receipt, conversation }] = await gate.reviews();
  expect(conversation).toMatchObject([{ text: "The mixer never came." }, { tool: "refund", outcome: "ok" }]);

  await gate.sweep();
  expect((await gate.approve(receipt.draft, { reviewer: "lead", changeset: receipt.changeset })).done).toBe(true);
  expect((await submitted(gate, "small")).done).toBe(true);
  await submitted(gate, "new", refund(5));
  expect(sent).toMatchObject([{ amount: 20, id: unsent[0].id }, { amount: 300 }, { amount: 5 }]);
  expect(await sql("select id, amount from refunds order by id")).toEqual([
    { id: "REF-1", amount: 20 },
    { id: "REF-2", amount: 300 },
    { id: "REF-3", amount: 5 },
  ]);
  expect((await gate.verify(HEAD)).problems).toEqual([]);
});
