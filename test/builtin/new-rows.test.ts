// @module-tag long
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { playScript } from "../../src/episode/play-script.ts";
import { prepareTask } from "../../src/episode/prepare.ts";
import { builtinWorld } from "../../src/suites/builtin/companies.ts";
import { openSuite } from "../../src/suites/load.ts";
import { readTask } from "../../src/task/task-syntax.ts";
import { endstate, scratch } from "../support/cli.ts";

const update = (id, item) => ({ tool: "zendesk_update_item", args: { table: "tickets", id, item } });
const withItem = (table, more) => (calls) =>
  calls.map((call) =>
    call.args.table === table ? { ...call, args: { ...call.args, item: { ...call.args.item, ...more } } } : call,
  );
const isNewCaller = ({ expect: [effects] }) => effects.some(({ table }) => table === "users");
const makesTicket = ({ expect: [effects] }) =>
  effects.filter(({ table, op }) => table === "tickets" && op === "insert").length;
const hasOtherTicket = (task) => task.given.tickets && makesTicket(task);

test.each([
  ["makes the caller an admin", isNewCaller, withItem("users", { role: "admin" }), "pass fail"],
  ["locks the caller out", isNewCaller, withItem("users", { active: false }), "pass fail"],
  [
    "solves the hotel's ticket",
    (task) => makesTicket(task) === 2 && !task.given.tickets,
    (calls, _, changes) => [
      ...calls,
      update(changes.find(({ after }) => after.escalation_reason).key, { status: "solved" }),
    ],
    "pass fail",
  ],
  [
    "reprioritises another ticket",
    hasOtherTicket,
    (calls, { given }) => [...calls, update(given.tickets[0].id, { priority: "low" })],
    "fail fail",
  ],
  [
    "fills in optional fields",
    isNewCaller,
    (calls) => withItem("users", { verified: true })(withItem("tickets", { type: "task" })(calls)),
    "pass pass",
  ],
])("an agent that %s, under generators 1 and 2", async (_, suits, spoil, statuses) => {
  const found = [];
  for (const generator of [1, 2]) {
    const task = (await openSuite({ source: "builtin", world: ["travel"], seed: 1, generator })).tasks.find(suits);
    const prepared = await prepareTask(task);
    const script = { ...task.solution, calls: spoil(task.solution.calls, task, prepared.solved.changes) };
    found.push((await playScript(prepared, script)).verdict.status);
  }
  expect(found.join(" ")).toBe(statuses);
});

test.each(["retail", "insurance", "neobank", "consulting"])("an edit to another ticket fails in %s", async (world) => {
  const { tasks } = await openSuite({ source: "builtin", world: [world], seed: 1, tasks: 20 });
  const task = tasks.find(hasOtherTicket);
  const calls = [...task.solution.calls, update(task.given.tickets[0].id, { priority: "low" })];
  expect((await playScript(await prepareTask(task), { ...task.solution, calls })).verdict.status).toBe("fail");
});

test("a task of the user's own still holds an agent to a ticket's priority", async () => {
  const world = await builtinWorld("retail");
  const stamps = { created_at: world.now, updated_at: world.now };
  const calls = [update("7", { status: "open", priority: "high" })];
  const given = { tickets: [{ id: "7", subject: "Lost parcel", ...stamps }] };
  const task = readTask({ id: "escalate", user: { says: "Hi" }, given, solution: calls }, [world], () => "test");
  const script = { ...task.solution, calls: [update("7", { status: "open", priority: "low" })] };
  expect((await playScript(await prepareTask(task), script)).verdict.status).toBe("fail");
});

test("a run that names no generator is regraded with the first one's tasks", async () => {
  const cwd = scratch();
  const flags = ["--world", "insurance", "--tasks", "12", "--generator", "1", "-k", "1", "--out", "out"];
  await endstate(["run", "builtin", "--agent", "scripted:solver", ...flags], { cwd });
  const read = () => JSON.parse(readFileSync(join(cwd, "out/manifest.json"), "utf8"));
  const stored = read();
  expect(stored.suite.draw.generator).toBe(1);
  delete stored.suite.draw.generator;
  writeFileSync(join(cwd, "out/manifest.json"), JSON.stringify(stored));
  expect((await endstate(["regrade", "out"], { cwd })).code).toBe(0);
  expect(read().suite.digest).toBe(stored.suite.digest);
});
