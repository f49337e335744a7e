// @module-tag long
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { appProject, server } from "../support/app.ts";
import { endstate } from "../support/cli.ts";
import { shopProject } from "../support/project.ts";
import { read, record, shop, statuses, taskIn } from "./support.ts";

const REFUND = ["--say", "Refund order 1.", "--id", "refund"];

describe("record", () => {
  test("ids become references, times relative, and noise is offered for ignore", async () => {
    const cwd = shop(`const id = "re_" + nanoid();
      sql("update orders set status = 'refunded', closed_at = ?, lock_version = 1 where id = 1", new Date().toISOString());
      sql("insert into refunds values (?, 1, 4000, ?, datetime('now', '+15 minutes'))", id, run % 2 ? "It came broken." : "Broken on arrival.");
      sql("insert into audit_log (subject) values (?)", id);`);
    const { code, stdout } = await record(cwd, REFUND);
    expect([code, stdout]).toEqual([0, expect.stringContaining('status "paid" → "refunded"')]);
    expect(stdout.replace(/\s+/g, "")).toContain(
      '{"refunds":["id","note"],"orders":["lock_version"],"audit_log":true}',
    );
    const { expect: effects } = taskIn(cwd, "tasks/refund.yaml");
    const { as } = effects.find(({ insert }) => insert === "refunds");
    expect(new Set(effects)).toEqual(
      new Set([
        { update: "orders", key: "1", with: { status: "refunded", closed_at: { now: "0s" }, lock_version: 1 } },
        {
          insert: "refunds",
          as,
          with: {
            id: { pattern: "^re_\\S{4,}$" },
            order_id: 1,
            amount: 4000,
            note: { pattern: "\\S" },
            due: { now: "15m" },
          },
        },
        { insert: "audit_log", with: { subject: { ref: `${as}.id` } } },
      ]),
    );
    expect(await statuses(cwd)).toEqual(["pass"]);
  });

  test("a reply that the application stores may be worded otherwise later, but a label may not", async () => {
    const cwd = shop(`const reply = run < 3 ? 'I have refunded "order 1".' : "Your money is on its way.";
      sql("update orders set status = ? where id = 1", run < 4 ? "refunded" : "lost");
      sql("insert into audit_log (subject) values (?), (?)", reply, JSON.stringify([said, reply]));
      return reply;`);
    expect((await record(cwd, REFUND)).stdout).toContain("audit_log.subject holds the agent's reply");
    expect(await statuses(cwd, { k: 2 })).toEqual(["pass", "fail"]);
  });

  test.each([
    ["amount", `sql("insert into refunds (id, order_id, amount) values ('r', 1, ?)", run * 100);`],
    ["status", `sql("update orders set status = ? where id = 1", run % 2 ? "on hold" : "sent back");`],
    ["order_id", `sql("insert into refunds (id, order_id, amount) values ('r', ?, 5)", 1 + (run % 2));`],
  ])("an agent whose %s varies gives only a draft", async (field, body) => {
    const cwd = shop(body);
    const { code, stdout } = await record(cwd, REFUND);
    expect([code, stdout]).toEqual([1, expect.stringMatching(new RegExp(`Not passed again.*${field}`, "s"))]);
    expect(readdirSync(join(cwd, "tasks"), { recursive: true })).toEqual(["_drafts", join("_drafts", "refund.yaml")]);
  });

  test("a starting row whose id the schema draws is not taken for a constant", async () => {
    const schema = `create table keys (id text primary key, used integer); insert into keys values (hex(randomblob(8)), 0);`;
    const cwd = shop(`sql("update keys set used = 1");`, { files: { "schema.sql": schema } });
    expect((await record(cwd, REFUND)).code).toBe(1);
  });

  test("the id that the database draws for a given row is written into the task", async () => {
    const schema = "create table keys (id text primary key default (hex(randomblob(8))), used integer)";
    const cwd = shop(`sql("update keys set used = 1");`, { files: { "schema.sql": schema } });
    expect((await record(cwd, [...REFUND, "--given", "keys: [{ used: 0 }]"])).code).toBe(0);
    const { given, expect: effects } = taskIn(cwd, "tasks/refund.yaml");
    expect(effects).toEqual([{ update: "keys", key: given.keys[0].id, with: { used: 1 } }]);
  });

  test("today's date inside a value is not expected tomorrow", async () => {
    const cwd = shop(`const day = new Date().toISOString().slice(0, 10);
      sql("insert into refunds values ('r', 1, 5, ?, ?)", "CN-" + day.replaceAll("-", "") + "-1", day);`);
    await record(cwd, REFUND);
    expect(taskIn(cwd, "tasks/refund.yaml").expect[0].with).toMatchObject({
      note: { pattern: "^CN-\\d{8}-1$" },
      due: { now: "0s" },
    });
  });

  test("a customer who declined in the chat declines in every run", async () => {
    const cwd = shop(`if (messages.length === 1) return "Shall I cancel the whole order?";
      sql("update orders set status = ? where id = 1", said.startsWith("No") ? "held" : "cancelled");`);
    expect((await record(cwd, ["--id", "hold"], { input: "Stop order 1.\r\nNo, only hold it.\n" })).code).toBe(0);
    expect(taskIn(cwd, "tasks/hold.yaml")).toEqual({
      id: "hold",
      user: { says: "Stop order 1.", followUps: ["No, only hold it."], verbatim: true },
      expect: [{ update: "orders", key: "1", with: { status: "held" } }],
    });
    expect(await statuses(cwd)).toEqual(["pass"]);
  });

  test("an app's mail is expected, and its request with the id of the row that it made", async () => {
    const cwd = appProject(
      {
        "schema.sql": "create table refunds (id text primary key, amount integer)",
        "server.mjs": server(`const id = crypto.randomUUID();
          await sql("insert into refunds values ('" + id + "', 40)");
          const sent = JSON.stringify({ amount: 40, refund: id, at: Math.floor(Date.now() / 1000) });
          await fetch(process.env.PAY + "/refunds", { method: "POST", headers: { "content-type": "application/json" }, body: sent });
          const smtp = (await import("node:net")).connect(process.env.SMTP_PORT, process.env.SMTP_HOST);
          const lines = ["HELO shop", "MAIL FROM:<shop@example.com>", "RCPT TO:<ada@example.com>", "DATA", "Subject: " + id + "\\r\\n\\r\\nHi.\\r\\n.", "QUIT"];
          for await (const _ of smtp) if (lines.length > 0) smtp.write(lines.shift() + "\\r\\n");
          return { reply: "Done." };`),
      },
      {
        tasks: [],
        world: `services: { pay: { url: "https://pay.example", env: "PAY", routes: { "POST /refunds": {} } } }`,
      },
    );
    expect(await endstate(["record", "--agent", "app", ...REFUND], { cwd })).toMatchObject({ code: 0 });
    const [row, request, mail] = taskIn(cwd, "tasks/refund.yaml").expect;
    const body = { amount: 40, refund: { ref: `${row.as}.id` }, at: { now: "0s", as: "seconds" } };
    expect(request).toEqual({ request: "pay", with: { method: "POST", path: "/refunds", body } });
    expect(mail).toMatchObject({ send: true, with: { channel: "email", to: "ada@example.com" } });
  });

  test("writes over a task only when told to", async () => {
    const mine = "{ id: refund, user: { says: Hi }, expect: [] }";
    const cwd = shop("", { files: { "tasks/refund.yaml": mine } });
    expect(await record(cwd, REFUND)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/already has a task "refund".*--force/s),
    });
    expect([read(cwd, "tasks/refund.yaml"), existsSync(join(cwd, "runs"))]).toEqual([mine, false]);
    expect((await record(cwd, [...REFUND, "--force"])).stdout).toContain("an idle agent passes");
    expect(taskIn(cwd, "tasks/refund.yaml").user.says).toBe("Refund order 1.");
  });

  test("play saves a now() and a nanoid so that they pass again", async () => {
    const cwd = shop("", { tasks: [{ id: "first", user: { says: "Close order 1." }, expect: [] }] });
    const input = `/sql update orders set closed_at = datetime('now') where id = 1
      /sql insert into refunds (id, order_id, amount) values ('a1' || hex(randomblob(9)), 1, 5)\n/save mine`;
    expect(await endstate(["play"], { cwd, input })).toMatchObject({ code: 0 });
    expect(taskIn(cwd, "tasks/mine.yaml").expect.map((effect) => effect.with)).toEqual([
      { closed_at: { now: "0s" } },
      { id: { pattern: "^\\S{4,}$" }, order_id: 1, amount: 5, note: null, due: null },
    ]);
  });
});

describe("past conversations", () => {
  const call = { function: { name: "cancel_order", arguments: '{"id":"ORD-1001"}' } };
  const past = JSON.stringify({
    id: "chat-7",
    messages: [
      { role: "system", content: "Be kind." },
      { role: "user", content: [{ type: "text", text: "Cancel ORD-1001." }] },
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "tool", content: "{}" },
      { role: "assistant", content: "That is all." },
    ],
  });
  const like = async (cwd) =>
    JSON.parse((await endstate(["list", "--json"], { cwd })).stdout).tasks.map(({ id }) => id);

  test("give drafts, which count once they are accepted", async () => {
    const cwd = shopProject({ "past.jsonl": `\ufeff${past}\r\n\r\n${past}` });
    const before = await like(cwd);
    const flags = ["--conversations", "past.jsonl", "--like", before.find((id) => id.includes("cancel"))];
    expect((await endstate(["record", ...flags], { cwd })).stdout).toContain(
      "2 drafts from 2 conversations, of which 2 passed again",
    );
    expect(await like(cwd)).toEqual(before);
    expect((await endstate(["accept", "tasks/_drafts/chat-7.yaml"], { cwd })).code).toBe(0);
    expect(taskIn(cwd, "tasks/chat-7.yaml").solution).toEqual([{ tool: "cancel_order", args: { id: "ORD-1001" } }]);
    expect(await statuses(cwd, { agent: "scripted:solver" })).toEqual([...before, "chat-7"].map(() => "pass"));
    expect(readdirSync(join(cwd, "tasks/_drafts"))).toEqual(["chat-7-2.yaml"]);
  });

  test("with --force, write over their earlier drafts", async () => {
    const cwd = shopProject({ "past.jsonl": past, "tasks/_drafts/chat-7.yaml": "# Earlier." });
    await endstate(["record", "--conversations", "past.jsonl", "--force"], { cwd });
    expect(readdirSync(join(cwd, "tasks/_drafts"))).toEqual(["chat-7.yaml"]);
    expect(taskIn(cwd, "tasks/_drafts/chat-7.yaml").id).toBe("chat-7");
  });

  test("lose their personal values, but for those that the starting rows hold", async () => {
    const messages = [
      { role: "user", content: "My name is Petra Novak, petra@mail.test, 12 Linden Road, card 4242 4242 4242 4242." },
      { role: "tool", content: JSON.stringify({ customer: { name: "Ivo Brandt" } }) },
      { role: "user", content: "Ivo Brandt bought it, as staff@shop.test knows. Thanks, Petra" },
    ];
    const cwd = shop("", { files: { "past.jsonl": JSON.stringify({ messages }) } });
    const given = ["--given", "audit_log: [{ id: 1, subject: staff@shop.test }]"];
    await record(cwd, ["--conversations", "past.jsonl", ...given]);
    const [name] = readdirSync(join(cwd, "tasks/_drafts"));
    const { user } = taskIn(cwd, `tasks/_drafts/${name}`);
    expect(name + JSON.stringify(user)).not.toMatch(/petra|novak|linden road|4242|ivo|brandt/i);
    expect(user.followUps[0]).toContain("as staff@shop.test knows");
  });

  test.each([
    ["{oops", /past.jsonl:2: this line is not JSON/],
    ['{"messages":[{"role":"customer"}]}', /past.jsonl:2: .*role.*Write one conversation/s],
    ['{"messages":[]}', /past.jsonl:2: no message of the user's/],
  ])("a bad line is named before any agent runs: %s", async (line, message) => {
    const cwd = shop("");
    writeFileSync(join(cwd, "past.jsonl"), `${past}\n${line}\n`);
    expect(await record(cwd, ["--conversations", "past.jsonl"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
    expect(existsSync(join(cwd, "runs"))).toBe(false);
  });
});

test("a serial id is followed by its field's name, whichever way the table's plural is made", async () => {
  const schema = `create table addresses (id integer primary key, line text not null);
create table parcels (id integer primary key, address_id integer not null);`;
  const body = `const { lastInsertRowid } = sql("insert into addresses (line) values ('1 High St')");
  sql("insert into parcels (address_id) values (?)", lastInsertRowid);`;
  const cwd = shop(body, { files: { "schema.sql": schema } });
  expect(await record(cwd, ["--say", "Send it to 1 High St.", "--id", "send"])).toMatchObject({ code: 0 });
  const [address, parcel] = taskIn(cwd, "tasks/send.yaml").expect;
  expect(parcel.with.address_id).toEqual({ ref: `${address.as}.id` });
});
