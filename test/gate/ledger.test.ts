import { randomBytes } from "node:crypto";
import { load } from "js-yaml";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectPostgres } from "../../src/db/postgres/connect.ts";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { decide } from "../../src/gate/decide.ts";
import { existingTool, openGate, openLedger } from "../../src/gate/index.ts";
import { MIGRATIONS, migrate } from "../../src/gate/ledger/migrations.ts";
import { sqlOn } from "../../src/gate/storage/transaction.ts";
import { checkRules } from "../../src/grade/rules.ts";
import { defineWorld, rulesFor, z } from "../../src/index.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { playCalls } from "../../src/task/script.ts";
import { readTask } from "../../src/task/task-syntax.ts";
import { describeWithPostgres, postgresUrl, queryPostgres, scratchPostgres } from "../support/postgres.ts";
import {
  drafted,
  gateOn,
  looseTool,
  onBothDatabases,
  refund,
  rule,
  scratchSqlite,
  shopWith,
  submitted,
} from "./support.ts";

const RECEIPTS = "_endstate_gate_receipts";

/** Plays calls in a test sandbox, as a trial would. */
async function played(written, world, script) {
  const task = readTask(written, [world], () => "task");
  const sandbox = await openSandbox(task);
  const calls = await playCalls(script(task).calls, async (tool, args, number) => ({
    ...(await sandbox.call(tool, args, number)),
    tool,
    args,
    number,
  }));
  return { world, calls, changes: await sandbox.changes(), rows: sandbox.rows, log: calls };
}

onBothDatabases("the ledger", (newDatabase, dialect) => {
  /** Six receipts: each commit has its own, and one for the read-back. */
  async function withHistory() {
    const opened = await gateOn(await newDatabase());
    for (const key of ["a", "b", "c"]) await submitted(opened.gate, key, refund(20));
    return opened;
  }
  const problems = async (gate, known) => (await gate.verify(known)).problems.map(({ message }) => message);

  test("an untouched chain verifies from the database alone", async () => {
    const { database } = await withHistory();
    const ledger = await openLedger(database);
    const [last, before] = await ledger.receipts({ limit: 2 });
    expect(last.previous).toBe(before.hash);
    expect(await ledger.verify()).toEqual({ ok: true, problems: [], head: { sequence: 6, hash: last.hash } });
    expect((await ledger.receipts({ draft: last.draft, before: 6 })).map(({ sequence }) => sequence)).toEqual([5]);
    await ledger.close();
  });

  test.each([
    [
      "an edited receipt",
      `update ${RECEIPTS} set body = replace(body, ':20', ':2') where sequence = 3`,
      /^Receipt 3 was edited/,
    ],
    [
      "an edited last receipt",
      `update ${RECEIPTS} set body = replace(body, ':20', ':2') where sequence = 6`,
      /^Receipt 6 was edited/,
    ],
    ["a garbled receipt", `update ${RECEIPTS} set body = 'x' where sequence = 2`, /^Receipt 2 was edited/],
    ["a missing receipt", `delete from ${RECEIPTS} where sequence = 1`, /^Receipt 1 is missing/],
    ["a missing last receipt", `delete from ${RECEIPTS} where sequence = 6`, /^Receipt 6 is missing/],
    ["an emptied chain", `delete from ${RECEIPTS}`, /^Receipts 1 to 6 are missing/],
    ["an edited log", "update _endstate_gate_log set entry = replace(entry, ':20', ':2')", /^The agent's log/],
    [
      "a receipt put before the first",
      `insert into ${RECEIPTS} select 0, draft, body from ${RECEIPTS} where sequence = 1`,
      /^Receipt 0 lies before/,
    ],
    ["a key that was freed", "delete from _endstate_gate_drafts where request_key = 'b'", /^Draft .* is missing/],
    ["a draft that was set back", "update _endstate_gate_drafts set receipt = 1 where receipt = 2", /before receipt 2/],
  ])("verify finds %s", async (_, statement, message) => {
    const { gate, sql } = await withHistory();
    await sql(statement);
    expect((await problems(gate))[0]).toMatch(message);
  });

  test("a tail that was cut off shows through the drafts, and then through an earlier head", async () => {
    const { gate, sql } = await withHistory();
    const { head } = await gate.verify();
    const [{ hash }] = await gate.receipts({ before: 5, limit: 1 });
    await sql(`delete from ${RECEIPTS} where sequence > 4`);
    await sql(`update _endstate_gate_head set sequence = 4, hash = '${hash}'`);
    expect(await problems(gate)).toEqual(["Receipts 5 to 6 are missing."]);
    await sql("delete from _endstate_gate_drafts where receipt > 4");
    expect(await problems(gate, head)).toEqual(["Receipts 5 to 6 are missing."]);
    await submitted(gate, "d", refund(1));
    expect((await problems(gate, head))[0]).toMatch(/the chain was rewritten/);
  });

  test("a migration runs once and keeps the data, and an older release then refuses the tables", async () => {
    const { gate, database, sql } = await withHistory();
    const connection = await (dialect === "postgres" ? connectPostgres : connectSqlite)(database);
    const next = [...MIGRATIONS, ["ALTER TABLE _endstate_gate_drafts ADD COLUMN extra TEXT"]];
    await migrate(sqlOn(connection), next);
    await migrate(sqlOn(connection), next).finally(() => connection.close());
    expect(await sql("select extra from _endstate_gate_drafts")).toEqual(Array(3).fill({ extra: null }));
    await expect(gateOn(database)).rejects.toMatchObject({ hint: expect.stringContaining("Upgrade endstate") });
    await expect(openLedger(database)).rejects.toThrow(`at version ${next.length}`);
    await expect(submitted(gate, "still-open", refund(1))).rejects.toThrow(`at version ${next.length}`);
  });

  test("gates that open a new database together seed it once", async () => {
    const database = await newDatabase();
    const [{ sql }] = await Promise.all([gateOn(database), gateOn(database), gateOn(database)]);
    expect(await sql("select count(*) as n from orders")).toEqual([{ n: 2 }]);
  });

  test("a database that is in use is not seeded, and has no ledger until a gate has opened it", async () => {
    const database = await newDatabase("create table other (id integer)");
    await expect(gateOn(database, { createTables: undefined })).rejects.toThrow(/declares the table "orders"/);
    await expect(openLedger(database)).rejects.toThrow("No gate has used this database.");
  });

  test("a regression task has one stand-in for each personal value, in its rows, words and calls", async () => {
    const database = await newDatabase(`create table customers (id integer primary key, name text, email text);
      insert into customers values (1, 'Ada Byron', 'ada@byron.example')`);
    const tools = {
      forget: looseTool(async ({ email }, { db }) => db.customers.delete((await db.customers.first({ email })).id)),
    };
    const rules = [rulesFor().changeset({ name: "keep", holds: ({ changes }) => `Keep ${changes[0].before.name}.` })];
    const { gate } = await gateOn(database, { world: defineWorld({ name: "shop", tools, rules }) });
    const request = { key: "ada@byron.example", request: "Forget Ada Byron" };
    const yaml = await gate.regressionTask(
      (await submitted(gate, request, ["forget", { email: "ada@byron.example" }])).draft,
    );
    const { given, user, pitfalls } = load(yaml);
    const [{ name, email }] = given.customers;
    expect(yaml).not.toMatch(/\bada\b|byron/i);
    expect([user.says, pitfalls[0].calls[0].args]).toEqual([`Forget ${name}`, { email }]);
  });

  test("a rejected draft becomes a task that breaks the same rule on the rows of that time", async () => {
    const { gate, sql } = await gateOn(await newDatabase());
    await sql("insert into orders values ('ORD-7', 50, 'exception')");
    await drafted(gate, "takes-an-id", ["open_ticket", { order: "ORD-2" }]);
    const draft = await drafted(gate, "case/7");
    await draft.heard("Where is it?\n# now");
    await expect(gate.regressionTask(draft.id)).rejects.toThrow(/never rejected/);
    for (const status of ["solved", "hold"]) {
      const { result } = await draft.agent.call("open_ticket", { order: "ORD-7" });
      await draft.agent.call("set_status", { id: result.id, status });
      await draft.submit();
    }
    await sql("update orders set shipment = 'delivered'");

    const written = load(await gate.regressionTask(draft.id));
    expect(written).toMatchObject({ id: "gate-case-7", world: "shop", user: { says: "Where is it?\n# now" } });
    expect(await checkRules(await played(written, shopWith(), (task) => task.pitfalls[0]))).toMatchObject([
      { rule: "ticket-flow" },
    ]);
    expect((await played(written, shopWith(), (task) => task.solution)).changes).toMatchObject([
      { after: { status: "hold" } },
    ]);
  });
});

describeWithPostgres("the gate on Postgres", () => {
  test("once its owner has set it up, a role that may only read and write can run it", async () => {
    const role = `host_${randomBytes(8).toString("hex")}`;
    await queryPostgres(postgresUrl, `create role ${role} login password '${role}'`);
    onTestFinished(() => queryPostgres(postgresUrl, `drop role ${role}`));
    const database = await scratchPostgres("revoke create on schema public from public");
    const asHost = Object.assign(new URL(database), { username: role, password: role }).href;
    await expect(gateOn(asHost)).rejects.toMatchObject({ code: "backend_unavailable" });

    const { sql } = await gateOn(database);
    await sql(`grant select, insert, update, delete on all tables in schema public to ${role}`);
    expect((await submitted((await gateOn(asHost)).gate, "a", refund(5))).done).toBe(true);
  });

  test("no transaction is open while an agent, a wrapped tool, a reviewer or a receiver takes its time", async () => {
    const database = await scratchPostgres();
    const seen = [];
    const look = async () => {
      const open = "select 1 from pg_stat_activity where datname = current_database() and state like 'idle in%'";
      seen.push(await queryPostgres(database, open));
    };
    const { gate } = await gateOn(database, {
      world: shopWith({
        tools: { look: existingTool({ description: "Look.", input: z.object({}), readOnly: true, run: look }) },
      }),
      senders: { payment: look },
    });
    const { draft, changeset } = await submitted(gate, "a", refund(300), ["look"]);
    await look();
    await gate.approve(draft, { reviewer: "lead", changeset });
    expect(seen).toEqual([[], [], []]);
  });
});

const inSandbox = (world, ...calls) =>
  played({ id: "t", user: { says: "Hi" }, expect: [] }, world, () => ({
    calls: calls.map(([tool, args]) => ({ tool, args })),
  }));

test("a changeset can be decided without storage", async () => {
  const outcome = async (amount, more) =>
    (await decide({ ...(await inSandbox(shopWith(), refund(amount))), ...more })).outcome;
  expect([await outcome(5), await outcome(300), await outcome(900)]).toEqual(["committed", "review", "rejected"]);
  expect(
    await outcome(5, { log: [{ kind: "call", tool: "ask_for_review", outcome: "ok", args: { reason: "Unsure" } }] }),
  ).toBe("review");
  expect(await outcome(5, { expected: { anyOf: [[]], allow: [] } })).toBe("rejected");
});

test("a rule that never answers denies", async () => {
  const trial = await inSandbox(
    shopWith({ rules: [rule.changeset({ name: "hangs", holds: () => new Promise(() => {}) })] }),
  );
  vi.useFakeTimers();
  const decision = decide(trial);
  await vi.runAllTimersAsync().finally(() => vi.useRealTimers());
  expect(await decision).toMatchObject({ outcome: "rejected", findings: [{ rule: "rules-in-time" }] });
});

test("in a test, a wrapped write tool is recorded and never run", async () => {
  const run = vi.fn();
  const pay = existingTool({ description: "Pay.", input: z.object({ amount: z.number() }), run });
  const { changes } = await inSandbox(shopWith({ tools: { pay } }), ["pay", { amount: 5 }]);
  expect(changes).toMatchObject([{ table: "$calls", after: { tool: "pay", args: { amount: 5 } } }]);
  expect(run).not.toHaveBeenCalled();
});

test.each([
  [{ database: undefined }, /database is not set/],
  [{ database: "redis://localhost/shop" }, /URL of another kind/],
  [{ observeonly: true }, /observeonly/],
  [{ draftSeconds: 0 }, /draftSeconds/],
  [{ senders: { email: "smtp" } }, /senders\.email/],
])("openGate refuses %o", async (options, message) => {
  await expect(openGate({ world: shopWith(), ...options })).rejects.toThrow(message);
});

test("a draft needs a key and a request, and refuses a misspelt option", async () => {
  const { gate } = await gateOn(await scratchSqlite());
  for (const options of [
    undefined,
    { request: "Hi" },
    { key: "a" },
    { key: "a\0", request: "Hi" },
    { key: "a", request: "Hi", expects: [] },
  ]) {
    await expect(gate.draft(options)).rejects.toMatchObject({ code: "bad_option" });
  }
});
