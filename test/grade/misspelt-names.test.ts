import { describe, expect, test } from "vitest";
import { checkRules } from "../../src/grade/rules.ts";
import { defineWorld, rulesFor, table, tool, z } from "../../src/index.ts";
import { appProject, RENEW, runApp, server } from "../support/app.ts";
import { endstate, scratch } from "../support/cli.ts";
import { describeLong, testLong } from "../support/needs.ts";

const rule = rulesFor();
const tables = { refunds: table({ row: z.object({ id: z.string(), status: z.string(), amount: z.number() }) }) };
const input = z.object({ to: z.string(), amount: z.number() });
const pay = tool({
  description: "Pay.",
  input,
  run: ({ to, amount }, { send }) => send({ channel: "payment", to, amount }),
});
const notify = (context, fields) => context.send({ channel: "webhook", ...fields });
const throughHelper = tool({ description: "Notify.", input, run: (args, context) => notify(context, args) });
const services = { payments: { url: "https://pay.example", routes: { "POST /v1/refunds": {} } } };
const worldWith = (more) => defineWorld({ name: "shop", tables, tools: { pay }, services, ...more });
const limit = (options) => ({ rules: [rule.limit({ name: "cap", max: 50, ...options })] });
const claim = (need) => ({ claims: [{ name: "refund", says: [{ verbs: "refunded" }], needs: [need] }] });

test.each([
  [limit({ table: "$messages", where: { channel: "paymnet" } }), /channel "paymnet".*mean "payment"/],
  [limit({ table: "$messages", where: { channel: "card" } }), /channel "card".*email, payment/],
  [limit({ table: "$messages", sum: "amonut" }), /"amonut".*mean "amount"/],
  [limit({ table: "$messages", sum: "total" }), /field of \$messages "total"/],
  [limit({ table: "$requests", where: { service: "payment" } }), /service "payment".*mean "payments"/],
  [limit({ table: "$requests", where: { method: "post" } }), /method "post".*mean "POST"/],
  [limit({ table: "$requests", where: { path: "/v1/refund" } }), /mean "\/v1\/refunds"/],
  [limit({ table: "$requests", sum: "amount" }), /is body\.amount/],
  [limit({ table: "$handovers", per: "team" }), /"team".*id, to, reason/],
  [limit({ table: "$calls", where: { tool: "pai" } }), /tool "pai"/],
  [limit({ tool: "pay", sum: "amout" }), /argument of pay "amout"/],
  [limit({ sum: "amout" }), /field "amout"/],
  [{ rules: [rule.permissions({ allow: [{ send: { channel: "paymnet" } }] })] }, /channel "paymnet"/],
  [{ rules: [rule.permissions({ allow: [{ request: ["paymnts"] }] })] }, /service "paymnts"/],
  [claim({ tool: "pay", args: { amout: "*" } }), /argument "amout" of pay/],
  [claim({ table: "refunds", op: "add" }), /op "add"/],
  [claim({ table: "$messages", row: { channel: "paymnet" } }), /channel "paymnet"/],
  [claim({ table: "$requests", row: { service: "stripe" } }), /service "stripe"/],
])("a name that names nothing is refused (%#)", async (more, said) => {
  const error = await (async () => worldWith(more))().catch((thrown) => thrown);
  expect(`${error.message} ${error.hint}`).toMatch(said);
});

test("a channel that a helper may send on, or that is granted and not in use, is no mistake", () => {
  const tools = { pay, throughHelper };
  const sms = limit({ table: "$messages", where: { channel: "sms" }, sum: "cost" });
  expect(worldWith({ tools, ...sms }).rules).toHaveLength(1);
  expect(worldWith({ rules: [rule.permissions({ allow: [{ send: { channel: "sms" } }] })] }).rules).toHaveLength(1);
});

describe("where no schema lists the names", () => {
  const inserted = (table, after) => ({ op: "insert", table, key: "1", after });
  const hook = inserted("$messages", { channel: "webhook", to: "crm", amount: 60 });
  const request = inserted("$requests", { service: "payments", body: { amount: "60", currency: "usd" } });
  const row = inserted("refunds", { id: "1", status: "cancelled", amount: 60 });
  const broken = async (more, ...changes) => {
    const world = worldWith({ tools: { throughHelper }, ...more });
    const rows = { find: (_, { status }) => [row.after, { status: "locked" }].filter((one) => one.status === status) };
    return (await checkRules({ world, changes, calls: [], rows }))
      .map(({ message, review }) => `${review ? "review" : "reject"}: ${message}`)
      .join();
  };
  const byStatus = { table: "refunds", where: { status: "canceled" }, sum: "amount" };

  test.each([
    [limit({ table: "$messages", where: { channel: "webhok" }, sum: "amount" }), hook],
    [limit({ table: "$messages", sum: "amuont" }), hook],
    [limit({ table: "$requests", sum: "body.amout" }), request],
    [limit({ table: "$requests", where: { body: { curency: "USD" } }, sum: "body.amount" }), request],
    [limit(byStatus), row],
    [{ rules: [rule.total({ name: "cap", max: 50, ...byStatus })] }, row],
  ])("a likely slip that would hide a breach asks for a review (%#)", async (more, change) =>
    expect(await broken(more, change)).toMatch(/^review: The rule "cap" is broken if its "\w+" stands for "\w+"/),
  );

  test("nor a guard", async () => {
    const guards = { canceled: () => "No." };
    const rules = [rule.states({ name: "flow", table: "refunds", field: "status", guards })];
    expect(await broken({ rules }, row)).toBe(
      'review: The rule "flow" is broken if its "canceled" stands for "cancelled".',
    );
  });

  test("a name that is in use is not taken for its neighbour", async () => {
    const blocked = inserted("refunds", { id: "2", status: "blocked", amount: 1 });
    expect(await broken(limit({ table: "refunds", where: { status: "locked" }, max: 0 }), blocked)).toBe("");
    const rules = [rule.states({ name: "flow", table: "refunds", field: "status", guards: { locked: () => "No." } })];
    expect(await broken({ rules }, blocked)).toBe("");
    const batch = inserted("$requests", { service: "payments", body: { amounts: [60] } });
    expect(await broken(limit({ table: "$requests", sum: "body.amount" }), batch)).toBe("");
  });

  test("a path with no route can be forbidden", async () => {
    const payout = inserted("$requests", { service: "payments", path: "/v1/payouts" });
    const rules = limit({ table: "$requests", where: { path: "/v1/payouts" }, max: 0 });
    expect(await broken(rules, payout)).toMatch(/^reject/);
  });

  test("another word is not taken for a slip", async () => {
    const sms = limit({ table: "$messages", where: { channel: "sms" }, max: 0 });
    expect(await broken(sms, inserted("$messages", { channel: "mms", to: "1" }))).toBe("");
    const tier = limit({ table: "refunds", where: { status: "tier_a" }, max: 0 });
    expect(await broken(tier, inserted("refunds", { status: "tier_b" }))).toBe("");
  });
});

testLong("a rule that the database shows to be idle stops a run, as it does the gate", async () => {
  const schema = "create table loans (id integer primary key, status text check (status in ('open', 'renewed')));";
  const world = `rules: [(await import("endstate")).rulesFor().limit({ name: "cap", table: "loans", where: { status: "extended" }, max: 0 })]`;
  const { code, stderr } = await runApp(appProject({ "schema.sql": schema }, { world }));
  expect([code, stderr]).toEqual([2, expect.stringContaining('looks for "extended" in loans.status')]);
});

testLong("a rule that may be misspelt fails no trial, and is not checked", async () => {
  const world = `rules: [(await import("endstate")).rulesFor().limit({ name: "cap", table: "loans", where: { status: "renewd" }, max: 0 })]`;
  const files = { "server.mjs": server(`await sql("${RENEW}"); return { reply: "OK" };`) };
  const { verdicts } = await runApp(appProject(files, { world }));
  const reason = 'the rule "cap" is broken if its "renewd" stands for "renewed"';
  expect(verdicts).toMatchObject([{ status: "pass", unchecked: [{ check: "spelling", reason }] }]);
});

describeLong("in a task", () => {
  const check = (task, args = ["check", "."]) => {
    const config = `import { defineSuite, defineWorld, tool, z } from "endstate";
      const mail = tool({ description: "Mail.", input: z.object({}), run: (_, { send }) => send({ channel: "email", to: "a", body: "PIN 1" }) });
      export default defineSuite({ worlds: [defineWorld({ name: "shop", tools: { mail }, services: ${JSON.stringify(services)} })] });`;
    const written = JSON.stringify({ id: "a", user: { says: "Hello" }, ...task });
    return endstate(args, { cwd: scratch({ "endstate.config.mjs": config, "tasks/a.json": written }) });
  };

  test.each([
    [{ send: "emial" }, 'Did you mean "email"?'],
    [{ send: "email", with: { text: { not: { contains: "PIN" } } } }, 'no message has "text"'],
  ])("%j is refused", async (effect, said) =>
    expect(await check({ expect: [effect] })).toMatchObject({ code: 2, stderr: expect.stringContaining(said) }),
  );

  test("a likely slip in a body's field under `not` meets no requirement", async () => {
    const task = {
      expect: [{ request: "payments", with: { body: { curency: { not: "eur" } } } }],
      solution: [{ request: "payments", path: "/v1/refunds", body: { currency: "eur" } }],
    };
    const { code, stdout } = await check(task, [
      "run",
      ".",
      "--agent",
      "scripted:solver",
      "-k",
      "1",
      "--require",
      "pass^1>=1",
    ]);
    expect([code, stdout.replace(/\s+/g, " ")]).toEqual([
      1,
      expect.stringContaining('"curency" stands for "currency"'),
    ]);
  });
});
