// @module-tag long
import { expect, test } from "vitest";
import { appProject, runApp, server } from "../support/app.ts";
import { record, shop, taskIn } from "./support.ts";

test("JSON and a time with a zone are compared by meaning in a column of plain text", async () => {
  const cases = [
    ['{"a":1,"b":[2]}', '{ "b": [2], "a": 1 }', "pass"],
    ['{"a":1,"b":[2]}', '{"a":"1","b":[2]}', "fail"],
    ['{"id":9007199254740993}', '{"id":9007199254740992}', "fail"],
    ["2027-03-01T15:00:00+01:00", "2027-03-01T14:00:00.000Z", "pass"],
    ["2027-03-01T15:00:00+01:00", "2027-03-01T15:00:00Z", "fail"],
    ["2027-03-01T15:00:00Z", "2027-03-01T15:00:00", "fail"],
    ["2027-03-02T15:00:00Z", "2027-02-30T15:00:00Z", "fail"],
    ['{"a":2}', '{"a":1,"a":2}', "fail"],
    ["[null]", "[1e400]", "fail"],
  ];
  const tasks = cases.map(([expected, says], at) => ({
    id: `t${at}`,
    user: { says },
    expect: [{ update: "loans", key: 7, with: { status: expected } }],
  }));
  const app = server(`await sql("update loans set status = '" + body.messages.at(-1).content + "' where id = 7");
    return { reply: "OK" };`);
  const { statuses } = await runApp(appProject({ "server.mjs": app }, { tasks }), { flags: ["--concurrency", "1"] });
  expect(statuses).toEqual(cases.map(([, , status]) => status));
});

test("a recorded document number still fits next year", async () => {
  const files = { "schema.sql": "create table invoices (id integer primary key, number text);" };
  const cwd = shop(`sql("insert into invoices (number) values (?)", "INV-" + new Date().getUTCFullYear() + "-0001");`, {
    files,
  });
  await record(cwd, ["--say", "Bill me.", "--id", "bill"]);
  expect(taskIn(cwd, "tasks/bill.yaml").expect[0].with.number).toEqual({ pattern: "^INV-\\d{4}-0001$" });
});

test("a recording keeps a serial number and another row's number, and asks for no `updated_at` and no one null", async () => {
  const files = {
    "schema.sql": `create table invoices (id integer primary key, number text, order_number text, meta json);
      create table orders (id integer primary key, status text, updated_at text);
      insert into orders values (1, 'open', '2020-01-01T00:00:00Z');`,
  };
  const year = new Date().getUTCFullYear();
  const cwd = shop(
    `sql("insert into invoices values (1, 'INV-${year}-01', 'O-${year}-0042', 'null')");
    sql("update orders set status = 'billed', updated_at = ?", new Date().toISOString());`,
    { files },
  );
  await record(cwd, ["--say", "Bill me.", "--id", "bill"]);
  expect(taskIn(cwd, "tasks/bill.yaml").expect.map((effect) => effect.with)).toEqual([
    expect.objectContaining({ number: { pattern: "^INV-\\d{4}-01$" }, order_number: `O-${year}-0042`, meta: null }),
    { status: "billed" },
  ]);
});
