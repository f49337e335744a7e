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
