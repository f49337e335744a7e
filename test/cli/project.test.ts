// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { z } from "zod";
import { endstate, scratch } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { onMock, shopProject, solvesShop } from "../support/project.ts";

const figures = async (cwd, ...flags) => JSON.parse((await endstate(["run", ".", "--json", ...flags], { cwd })).stdout);

test("init writes a project that runs at once, and never writes over one", async () => {
  const cwd = scratch();
  expect((await endstate(["init"], { cwd })).code).toBe(0);
  expect(await figures(cwd, "--agent", "scripted:solver", "-k", "3")).toMatchObject({
    ...{ tasks: 2, k: 3, planned: 6, graded: 6, errors: 0 },
    ...{ passAt1: 1, passAtK: 1, passAllK: 1, passHat: [1, 1, 1] },
  });
  expect(await endstate(["init"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already exists"),
  });

  const schema = z.fromJSONSchema(JSON.parse(readFileSync(join(cwd, "tasks/task.schema.json"), "utf8")));
  const task = load(readFileSync(join(cwd, "tasks/late-parcel.yaml"), "utf8"));
  expect([task, { ...task, expcet: [] }].map((one) => schema.safeParse(one).success)).toEqual([true, false]);
});

test("the summary shows the wrong row beside what the agent said", async () => {
  const { code, stdout, stderr } = await endstate(["run", ".", "--agent", "scripted:sloppy", "-k", "20"], {
    cwd: shopProject(),
  });
  expect(code).toBe(0);
  expect(stdout).toContain("a script, not a model");
  expect(stdout).toMatch(/“All is well.*│ wrong value.*\n.*│ +tickets TKT-1 status: expected "hold"/);
  expect(stdout + stderr).not.toContain("\u001b");
});

test("a missed requirement exits with 1", async () => {
  const codeOf = async (agent) =>
    (await endstate(["run", ".", "--agent", agent, "--require", "passAllK>=1"], { cwd: shopProject() })).code;
  expect([await codeOf("scripted:solver"), await codeOf("scripted:idle")]).toEqual([0, 1]);
});

test("tasks in TypeScript, JSON and YAML make one suite, and what they log stays out of the JSON", async () => {
  const solution = [{ tool: "cancel_order", args: { id: "ORD-1001" } }];
  const cwd = shopProject({
    "tasks/typed.ts": `import { defineTask } from "endstate";
      import { shop } from "../endstate.config.ts";
      console.log("loading");
      export default defineTask(shop, { id: "typed", user: { says: "Cancel." }, solution: ${JSON.stringify(solution)},
        check: async ({ db }) => (await db.orders.get("ORD-1001"))?.status === "cancelled" });`,
    "tasks/more/plain.JSON": `\uFEFF${JSON.stringify([{ id: "plain", user: { says: "Cancel." }, solution }])}\r\n`,
  });
  const { tasks } = JSON.parse((await endstate(["list", "--json"], { cwd })).stdout);
  expect(tasks.map(({ id }) => id)).toEqual(["cancel-order", "late-parcel", "plain", "typed"]);
  expect(await figures(cwd, "--agent", "scripted:solver", "--task", "typ*", "--task", "plain")).toMatchObject({
    tasks: 2,
    passAllK: 1,
  });
  expect((await endstate(["list", "--task", "typed"], { cwd })).stdout).toMatch(/Expects +a change of orders ORD-1001/);
});

test("replay gives a line for each line, and checks a reply for false claims", async () => {
  const steps = [
    { tool: "cancel_order", args: { id: "ORD-1001" } },
    { tool: "get_order", args: { id: "X" } },
    { tool: "get_order" },
    { tool: "nothing" },
  ];
  const lines = [
    { task: "cancel-order", steps },
    { task: "cancel-order", steps: [], reply: "I have cancelled your order." },
  ];
  const cwd = shopProject({ "calls.jsonl": lines.map((line) => JSON.stringify(line)).join("\r\n\r\n") });
  const { code, stdout } = await endstate(["replay", ".", "calls.jsonl", "--json"], { cwd });
  const [right, lying] = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

  expect([code, right.pass, right.findings, lying.pass]).toEqual([0, true, [], false]);
  expect(right.steps.map(({ outcome }) => outcome)).toEqual(["ok", "refused", "invalid_arguments", "unknown_tool"]);
  expect(right.steps[0].changes).toEqual([
    { op: "update", table: "orders", key: "ORD-1001", set: { status: "cancelled" } },
  ]);
  expect(right.hash).not.toBe(lying.hash);
  expect(lying.findings.map(({ kind }) => kind)).toEqual(["missing_effect", "false_claim"]);
});

test.each([
  ["{", /calls\.jsonl:2: this line is not JSON/],
  ['{"task": "cancel-order"}', /calls\.jsonl:2: .*steps/],
  ['{"task": "cancel-ordre", "steps": []}', /calls\.jsonl:2: .*no task "cancel-ordre".*\n.*"cancel-order"/],
])("replay names the bad line %s before it prints anything", async (line, message) => {
  const cwd = shopProject({ "calls.jsonl": `{"task": "cancel-order", "steps": []}\n${line}\n` });
  expect(await endstate(["replay", ".", "calls.jsonl", "--json"], { cwd })).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test.each([
  [["--temperature", "0"], "--temperature, --reasoning-effort and --max-tokens have no effect"],
  [["--reasoning-effort", "low"], "since the agent is not a model"],
  [["--max-tokens", "9"], "since the agent is not a model"],
  [["--base-url", "http://127.0.0.1/v1"], "--base-url has no effect"],
])("a script runs with %j, and is told that it does nothing", async (flags, note) => {
  const { code, stderr } = await endstate(["run", ".", "--agent", "scripted:solver", ...flags], { cwd: shopProject() });
  expect([code, stderr]).toEqual([0, expect.stringContaining(note)]);
});

test("a model takes those options with no such note", async () => {
  const model = await mockModel(solvesShop);
  const { code, stderr } = await endstate(onMock(model, "--temperature", "0", "-k", "1"), { cwd: shopProject() });
  expect([code, stderr]).toEqual([0, expect.not.stringContaining("no effect")]);
});

test("a budget for an agent of your own comes with a warning", async () => {
  const cwd = shopProject({ "own.mjs": "export default () => 'Done.'" });
  const { stderr } = await endstate(["run", ".", "--agent", "./own.mjs", "-k", "1", "--budget", "1"], { cwd });
  expect(stderr).toContain("only as far as it reports its usage");
});
