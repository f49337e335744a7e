// A fixture is what a release really wrote, so it is never made again. A later release adds its own.
import { copyFileSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { existingTool } from "../../src/gate/index.ts";
import { defineWorld } from "../../src/index.ts";
import { releasedShop } from "./released-shop.ts";
import { gateOn, onBothDatabases, refund, scratchSqlite, submitted, timePasses } from "./support.ts";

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

const HEADS = {
  sqlite: { sequence: 9, hash: "ebc9016902df73b7121838b436c215a6b5ed42cccf0df05aaa40fac76cb30b19" },
  postgres: { sequence: 9, hash: "11a6d5c4c6db680e539ae2bb436b605fdf582b31b9bbf8b5b9e20d30ea21c8f6" },
};

onBothDatabases("an outbox of 0.1.0 with effects in every state", (newDatabase, dialect) => {
  const fixture = (name) => new URL(`../fixtures/0.1.0-outbox/${name}`, import.meta.url);

  test("what is unsent goes out once, what may have run is not run again, and the drafts carry on", async () => {
    const database = await newDatabase(dialect === "postgres" ? readFileSync(fixture("postgres.sql"), "utf8") : "");
    if (dialect === "sqlite") copyFileSync(fixture("sqlite.db"), database);
    const run = vi.fn();
    const { name, tables, tools, rules } = releasedShop;
    const credit = existingTool({ description: "Credit.", input: {}, run });
    const world = defineWorld({ name, tables, rules, tools: { ...tools, credit } });
    const { gate, sent, sql } = await gateOn(database, { world, createTables: false });
    const [{ at }] = await gate.receipts();
    timePasses((Date.parse(at) - Date.now()) / 1000 + 600);
    expect(await gate.verify(HEADS[dialect])).toEqual({ ok: true, head: HEADS[dialect], problems: [] });

    await gate.sweep();
    await gate.sweep();
    expect([sent, run.mock.calls]).toMatchObject([[{ amount: 20 }], [[{ amount: 1 }, {}]]]);
    const [refused, threw] = (await gate.outbox()).toSorted((a, b) => a.key.localeCompare(b.key));
    expect([refused, threw]).toMatchObject([
      { key: "refused", status: "refused", stuck: true },
      { key: "threw", status: "unknown", stuck: true, note: "It may or may not have taken effect: SMTP 421" },
    ]);

    const [{ receipt }] = await gate.reviews();
    expect((await gate.approve(receipt.draft, { reviewer: "lead", changeset: receipt.changeset })).done).toBe(true);
    expect((await (await gate.resume("open")).submit()).done).toBe(true);
    expect((await gate.revert("refused")).done).toBe(true);
    await gate.erase("failed");
    expect(sent.map(({ amount }) => amount)).toEqual([20, 300, 40]);
    expect((await sql("select amount from refunds order by 1")).map(({ amount }) => +amount)).toEqual([
      10, 20, 40, 300,
    ]);
    expect((await gate.verify(HEADS[dialect])).problems).toEqual([]);
  });
});
