import { expect, test } from "vitest";
import { auditTasks } from "../../src/audit/index.ts";
import { defineWorld, rulesFor } from "../../src/index.ts";
import { readTask } from "../../src/task/task-syntax.ts";

const services = { pay: { url: "https://pay.example", routes: { "POST /refunds": {} } } };
const refund = (body) => ({ request: "pay", method: "POST", path: "/refunds", body });
const solved = { solution: [refund({ money: { amount: 40 } })] };

async function idle(measure, ...tasks) {
  const rules = [rulesFor({}).limit({ name: "cap", table: "$requests", max: 100, ...measure })];
  const world = defineWorld({ name: "shop", services, rules });
  const read = (task, at) =>
    readTask({ id: `t${at}`, user: { says: `Refund ${at}.` }, ...task }, [world], () => "a.yaml");
  const { problems } = await auditTasks(tasks.map(read));
  return problems.filter(({ kind }) => kind === "idle_rule").map(({ severity, message }) => `${severity}: ${message}`);
}

test.each([
  ["body.total", { sum: "body.total" }],
  ["body.amount", { sum: "body.amount" }],
  ["body.money.currency", { where: { body: { money: { currency: "USD" } } } }],
  ["query.customer", { per: "query.customer" }],
])("`check` names a rule on %s, which no task's request has, once", async (field, measure) => {
  expect(await idle(measure, solved, solved)).toEqual([
    `advice: The rule "cap" looks for ${field}, but the requests of these tasks have only body.money.amount.`,
  ]);
});

test.each([
  ["a solution", { solution: [refund({ tip: 5 })] }],
  ["a pitfall", { ...solved, pitfalls: [{ calls: [refund({ tip: 500 })] }] }],
  ["an expectation", { expect: [{ request: "pay", with: { body: { tip: { max: 5 } } } }] }],
  ["a choice of bodies", { expect: [{ request: "pay", with: { body: { oneOf: [{ tip: 5 }, { tip: 6 }] } } }] }],
])("a field that %s shows is real", async (_, task) => {
  expect(await idle({ sum: "body.tip" }, solved, task)).toEqual([]);
});

test("tasks with no request say nothing of a rule", async () => {
  expect(await idle({ sum: "body.tip" }, { expect: [] })).toEqual([]);
});
