// @module-tag long
// Whatever stops a trial, a wrong write that it had made is not rolled again.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate, scratch, startEndstate } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { jsonLines, onMock, shopProject } from "../support/project.ts";
import { describeWithRedis, ownRedis, servingMock, startWorker, until } from "../support/queue.ts";

const RIGHT = { tool: "cancel_order", args: { id: "ORD-1001" } };
const WRONG = { tool: "create_ticket", args: { order_id: "ORD-1001", status: "hold" } };
const ONE = ["--task", "cancel-order", "-k", "1"];
const OUTCOMES = [
  ["a wrong write fails", WRONG, { failed: 1, discardedAttempts: 0 }, ["tickets"]],
  ["a right one resumes", RIGHT, { passed: 1, discardedAttempts: 1 }, ["orders"]],
];

/** Makes one call, and answers its result with `then`. In any later trial it does right. */
function firstCalling(call, then) {
  let count = 0;
  return mockModel(({ results }) => {
    if (++count <= 2) return count === 1 ? { calls: [call] } : then();
    return results.length === 0 ? { calls: [RIGHT] } : "That is all.";
  });
}
const hang = () => new Promise(() => {});

async function expectKept(cwd, resume, figures, tables) {
  expect(jsonLines(cwd, "out/transcripts.jsonl")[0].changes.map(({ table }) => table)).toEqual(
    expect.arrayContaining(tables),
  );
  for (const args of [resume, ["regrade", "out", "--judge", "none", "--json"]])
    expect(JSON.parse((await endstate(args, { cwd })).stdout)).toMatchObject(figures);
}

test.each(OUTCOMES)("at Ctrl-C, %s", async (_, call, figures, tables) => {
  const [cwd, model] = [shopProject(), await firstCalling(call, hang)];
  const { child, ended } = startEndstate(onMock(model, ...ONE), { cwd });
  await until(() => model.requests.length === 2);
  child.kill("SIGINT");
  await ended;
  await expectKept(cwd, onMock(model, ...ONE, "--resume"), figures, tables);
});

test("at the end of the budget, a wrong write fails", async () => {
  const cwd = shopProject({ "prices.yaml": "mock: { input: 1000, output: 0 }" });
  const model = await mockModel([{ calls: [WRONG], usage: { input: 1000 } }]);
  const { stdout } = await endstate(onMock(model, ...ONE, "--prices", "prices.yaml", "--budget", "1.5"), { cwd });
  expect([model.requests.length, JSON.parse(stdout).failed]).toEqual([1, 1]);
});

test("when a spent quota stops the run, the write before it is kept", async () => {
  const [cwd, model] = [shopProject(), await firstCalling(RIGHT, () => ({ status: 402 }))];
  expect((await endstate(onMock(model, ...ONE), { cwd })).code).toBe(2);
  await expectKept(cwd, onMock(model, ...ONE, "--resume"), { passed: 1, discardedAttempts: 1 }, ["orders"]);
});

describeWithRedis("on a queue", () => {
  test.each(["run", "worker"])("a wrong write fails though the %s is interrupted", async (stopped) => {
    const [cwd, redis, model] = [shopProject(), await ownRedis(), await firstCalling(WRONG, hang)];
    const run = startEndstate(onMock(model, ...ONE, "--queue", redis.url), { cwd });
    const worker = startWorker(redis, servingMock(model), { cwd });
    await until(() => model.requests.length === 2);
    ({ run, worker })[stopped].child.kill("SIGINT");
    expect(JSON.parse((await run.ended).stdout).failed).toBe(1);
  });
});

/** A table of notes on SQLite. The task wants one that is sent, and `more` is added to it. */
const notes = (more, turn) =>
  scratch({
    "schema.sql": `create table notes (id integer primary key, state text default 'draft', rank integer default 0,
      shown boolean default FALSE)`,
    "endstate.config.mjs": `import { writeFileSync } from "node:fs";
      import { defineSuite, defineWorld, tool, z } from "endstate";
      import { sqlite } from "endstate/sqlite";
      const add = tool({ description: "Add a note.", input: z.object({ state: z.string().optional() }),
        run: (note, { db }) => db.notes.insert(note) });
      export default defineSuite({
        worlds: [defineWorld({ name: "notes", backend: sqlite({ from: "schema.sql" }), tools: { add } })],
        tasks: [{ id: "note", user: { says: "Send a note." }, ${more} }],
      });`,
    "agent.mjs": `export default async ({ call }) => { ${turn}; return { text: "Bye.", done: true }; };`,
    "calls.jsonl": JSON.stringify({
      task: "note",
      steps: [{ tool: "none" }, { tool: "add", args: { state: "sent" } }],
    }),
  });
const SENT = 'expect: [{ insert: "notes", with: { state: "sent" } }]';
const RUN = ["run", ".", "--agent", "./agent.mjs", "-k", "1", "--out", "out", "--json"];
const figures = async (cwd, args = RUN) => JSON.parse((await endstate(args, { cwd })).stdout);

test.each([
  ['{ state: "sent" }', { errors: 1 }],
  ['{ state: "lost" }', { failed: 1 }],
])("a column's default is no wrong value before an outage: %s", async (note, outcome) => {
  const task = 'expect: [{ insert: "notes", with: { state: "sent", rank: 2, shown: true } }]';
  const turn = `await call("add", ${note}); throw Object.assign(new Error("down"), { status: 503 })`;
  expect(await figures(notes(task, turn))).toMatchObject(outcome);
});

test("a check that breaks on the missing row does not excuse the agent, in a run or a regrade", async () => {
  const cwd = notes(`${SENT}, check: async ({ db }) => (await db.notes.find({}))[0].rank === 0`, "");
  for (const args of [RUN, ["regrade", "out", "--judge", "none", "--json"]])
    expect(await figures(cwd, args)).toMatchObject({ failed: 1, errors: 0, notRegraded: 0 });
});

test("Ctrl-C ends a grading that would take for ever, and the trial's changes are kept", async () => {
  const check = 'check: () => new Promise(() => { writeFileSync("grading", ""); setInterval(() => {}, 1000); })';
  const cwd = notes(`${SENT}, ${check}`, 'await call("add", { state: "sent" })');
  const { child, ended } = startEndstate(RUN, { cwd });
  await until(() => existsSync(join(cwd, "grading")));
  child.kill("SIGINT");
  expect((await ended).code).toBe(3);
  expect(jsonLines(cwd, "out/transcripts.jsonl")).toMatchObject([{ changes: [{ table: "notes" }] }]);
});

test("a task's own limit on steps gives one verdict in a run and a replay", async () => {
  const cwd = notes(`${SENT}, limits: { steps: 1 }`, 'await call("none", {}); await call("add", { state: "sent" })');
  const replayed = await figures(cwd, ["replay", ".", "calls.jsonl", "--json"]);
  expect([(await figures(cwd)).failed, replayed.status]).toEqual([1, "fail"]);
});
