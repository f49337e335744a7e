import { createHash, randomBytes } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { sqlTool } from "../../src/gate/index.ts";
import { defineWorld, rulesFor, z } from "../../src/index.ts";
import { describeWithPostgres, postgresUrl, queryPostgres, scratchPostgres } from "../support/postgres.ts";
import { drafted, gateOn, looseTool, onBothDatabases, rulesOf, submitted } from "./support.ts";

const SCHEMA = `create table customers (id integer primary key, phone text check (phone like '+%'), city text,
    password_hash text, "apiKey" text, fraud_note text, reset_token text);
  insert into customers values (1, '+1', 'Oslo', 'HASH-OF-ADA', 'KEY-OF-ADA', 'NOTE-ON-ADA', null), (2, '+2', 'Rome', 'HASH-OF-BO', null, null, null);`;
const rule = rulesFor();
const tools = {
  whoami: looseTool((_, { actor, facts }) => ({ actor, facts })),
  update: looseTool(({ id = 1, ...fields }, { db }) => db.customers.update(id, fields)),
  new_token: looseTool(
    async (_, { db }) =>
      void (await db.customers.update(1, { reset_token: `TOKEN-${randomBytes(16).toString("hex")}` })),
  ),
  remove: looseTool((_, { db }) => db.customers.delete(1)),
};

onBothDatabases("identity and secrecy", (newDatabase) => {
  const open = async (world = {}, options = {}) =>
    gateOn(await newDatabase(SCHEMA), {
      world: defineWorld({ name: "shop", tools, backend: { prepare() {} }, ...world }),
      ...options,
    });

  test("a call rule refuses a read before it runs, also once the draft is decided", async () => {
    const run = vi.fn(({ id }, { db }) => db.customers.get(id));
    const own = rule.call({
      name: "own",
      tool: "look",
      holds: ({ id }, { facts }) => id === facts.customer || "Not yours.",
    });
    const { gate } = await open({ tools: { ...tools, look: looseTool(run) }, rules: [own] });
    const draft = await drafted(gate, { key: "a", actor: "bot", facts: { customer: 1 } });
    expect((await draft.agent.call("whoami")).result).toEqual({ actor: "bot", facts: { customer: 1 } });
    for (let round = 0; round < 2; round++) {
      expect(await draft.agent.call("look", { id: 2 })).toMatchObject({
        outcome: "refused",
        result: { error: "look: Not yours." },
      });
      expect((await draft.submit()).outcome).toBe("committed");
    }
    expect(run).not.toHaveBeenCalled();
    expect((await draft.agent.call("look", { id: 1 })).result.city).toBe("Oslo");
  });

  test("a call rule that a later write may meet waits for the whole request", async () => {
    const holds = (_, { changes }) => changes.some(({ after }) => after.reset_token);
    const { gate } = await open({ rules: [rule.call({ name: "with-a-reset", tool: "update", holds })] });
    expect(rulesOf(await submitted(gate, "a", ["update", { phone: "+3" }]))).toEqual(["with-a-reset"]);
    expect((await submitted(gate, "a", ["update", { phone: "+3" }], ["new_token"])).done).toBe(true);
  });

  test("the gate's tables keep what changed, and no secret column", async () => {
    const quoting = rule.invariant({
      name: "quotes",
      table: "customers",
      holds: (row) => row.city !== "Nice" || JSON.stringify(row),
    });
    const { gate, sql } = await open({ rules: [quoting] }, { secret: { customers: ["fraud_note"] } });
    const draft = await drafted(gate, "a");
    const refusal = await draft.agent.call("update", { phone: "555" });
    await draft.agent.call("update", { city: "Nice" });
    await draft.submit();
    const { effects, done } = await submitted(gate, "b", ["update", { phone: "+3" }], ["new_token"]);
    expect([done, effects.map(({ change }) => [change.before, change.after])]).toEqual([
      true,
      [
        [
          { id: 1, phone: "+1", reset_token: null },
          { id: 1, phone: "+3", reset_token: "*** (new)" },
        ],
      ],
    ]);
    await submitted(gate, "c", ["remove"]);

    const stored = await Promise.all(
      ["receipts", "log", "scenes"].map((name) => sql(`select * from _endstate_gate_${name}`)),
    );
    expect(JSON.stringify([refusal, stored])).not.toMatch(/-ADA|TOKEN-/);
    expect([refusal.outcome, JSON.stringify(stored).includes("Oslo")]).toEqual(["refused", true]);
  });

  test.each([
    ["that the agent has read", "1", [["note"], ["update", { city: "Bonn" }]]],
    ["that a call replaces", "1", [["update", { fraud_note: "NOTE-ON-ADA, and more" }]]],
    ["of another row", "2", [["note"], ["update", { fraud_note: "NOTE-ON-ADA, and more" }], ["note"]]],
  ])("a change to a secret column %s counts as any other does", async (_, id, calls) => {
    const note = looseTool(async (_args, { db }) => ({ fraudNote: (await db.customers.get(1)).fraud_note }));
    const { gate, sql } = await open({ tools: { ...tools, note } }, { secret: { customers: ["fraud_note"] } });
    const draft = await drafted(gate, "a", ...calls);
    await sql(`update customers set fraud_note = 'NOTE-OF-THE-HOST' where id = ${id}`);
    expect((await draft.submit()).outcome).toBe(id === "1" ? "conflict" : "committed");
    expect(JSON.stringify(await sql("select * from _endstate_gate_log"))).not.toContain("NOTE-");
  });

  test.each(["hex", "base64"])("a token that was handed out fits the %s hash that commits", async (encoding) => {
    const hashOf = (token) => createHash("sha256").update(token).digest(encoding);
    const forgot = looseTool(async ({ password }, { db, send }) => {
      const token = `T1${randomBytes(16).toString("hex")}`;
      await db.customers.update(1, { reset_token: hashOf(token), password_hash: [...password].reverse().join("") });
      await send({ channel: "email", to: "ada", token });
    });
    const world = defineWorld({ name: "shop", tools: { forgot }, backend: { prepare() {} } });
    const first = await gateOn(await newDatabase(SCHEMA), { world });
    const calls = [
      ["forgot", { password: "open sesame" }],
      ["ask_for_review", { reason: "Unsure" }],
    ];
    const { draft, changeset } = await submitted(first.gate, "a", ...calls);
    expect((await first.gate.conversation(draft))[0].args).toEqual({ password: "***" });

    const { gate, sent, sql } = await gateOn(first.database, { world });
    expect((await gate.approve(draft, { reviewer: "lead", changeset })).done).toBe(true);
    const [row] = await sql("select reset_token, password_hash from customers where id = 1");
    expect(row).toEqual({ reset_token: hashOf(sent[0].token), password_hash: "emases nepo" });
    const log = JSON.stringify(await sql("select * from _endstate_gate_log"));
    expect([log.includes(row.reset_token), log.includes("sesame"), (await gate.verify()).ok]).toEqual([
      false,
      false,
      true,
    ]);
  });

  test("a misspelt secret column keeps the gate shut", async () => {
    await expect(open({}, { secret: { customers: ["fraud_notes"] } })).rejects.toMatchObject({
      hint: expect.stringContaining("customers.fraud_note"),
    });
  });
});

describeWithPostgres("a key that a tool only passes to a query", () => {
  test("is not in the log", async () => {
    const sign = ({ city }, { client }) =>
      client.query("update customers set city = md5($1 || $2)", [city, "KEY-0123456789-OF-THE-APP"]).then(() => {});
    const tool = sqlTool({ description: "A tool.", input: z.looseObject({}), run: sign });
    const { gate, sql } = await gateOn(await scratchPostgres(SCHEMA), {
      world: defineWorld({ name: "shop", tools: { tool } }),
    });
    const draft = await drafted(gate, "a", ["tool", { city: "Bonn" }]);
    expect(JSON.stringify(await sql("select * from _endstate_gate_log"))).not.toContain("KEY-");
    expect((await draft.submit()).done).toBe(true);
  });
});

describeWithPostgres("a database error", () => {
  test("reaches the agent without row values, from a trigger or through a tool that passes it on", async () => {
    const database = await scratchPostgres(`${SCHEMA}
      create function veto() returns trigger language plpgsql as $$ begin
        raise exception 'This customer''s account is frozen (%).', old.fraud_note; end $$;
      create trigger veto before delete on customers for each row execute function veto();
      create function wipe() returns void language sql as 'truncate customers'`);
    const run = ({ text }, { client }) => client.query(text).catch(({ message, detail }) => detail ?? message);
    const sql = sqlTool({ description: "SQL.", input: z.object({ text: z.string() }), run });
    const { gate } = await gateOn(database, { world: defineWorld({ name: "shop", tools: { sql, ...tools } }) });
    const { agent } = await drafted(gate, "a");
    expect((await agent.call("remove")).result.error).toBe("This customer's account is frozen (…).");
    expect((await agent.call("sql", { text: "update customers set phone = '5'" })).result).toBe(
      "Failing row contains (…).",
    );
    expect((await agent.call("sql", { text: "select wipe()" })).result).toContain("cannot be truncated");
  });
});

describeWithPostgres("row security", () => {
  test("holds a request's tools to its session, while rules see every row", async () => {
    const role = `customer_${randomBytes(8).toString("hex")}`;
    await queryPostgres(postgresUrl, `create role ${role}`);
    onTestFinished(() => queryPostgres(postgresUrl, `drop role ${role}`));
    const database =
      await scratchPostgres(`${SCHEMA} grant all on customers to ${role}; alter table customers enable row level security;
      create policy own on customers using (id = current_setting('app.customer')::int)`);
    const run = async ({ text }, { client }) => (await client.query(text)).rows;
    const sql = sqlTool({ description: "SQL.", input: z.object({ text: z.string() }), run });
    const rules = [rule.changeset({ name: "sees-all", holds: async ({ db }) => (await db.customers.count()) === 2 })];
    const { gate, sql: outside } = await gateOn(database, {
      world: defineWorld({ name: "shop", tools: { sql, ...tools }, rules }),
      session: ({ facts }) => ({ role, settings: { "app.customer": facts.customer } }),
    });
    const draft = await drafted(gate, { key: "a", facts: { customer: 2 } }, [
      "sql",
      { text: "update customers set city = 'Bern'" },
    ]);
    expect((await draft.agent.call("sql", { text: "select city from customers" })).result).toEqual([{ city: "Bern" }]);
    expect((await draft.agent.call("update", { id: 1, city: "Bern" })).outcome).toBe("refused");
    expect((await draft.agent.call("sql", { text: "insert into customers (id) values (3)" })).outcome).toBe("refused");
    expect((await draft.submit()).done).toBe(true);
    expect(await outside("select city from customers order by id")).toEqual([{ city: "Oslo" }, { city: "Bern" }]);
  });
});
