import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { airline } from "../../src/suites/companies/airline/index.ts";
import { readSuite } from "../../src/suites/tau-bench/index.ts";
import { replyText } from "../../src/world/call.ts";
import { listTools } from "../../src/world/tool.ts";
import { scratch } from "../support/cli.ts";
import { describeWithData, shared } from "../support/needs.ts";
import { bareTask } from "../support/tasks.ts";

const world = airline(1);

describe("the calculator", () => {
  const calculate = async (expression) =>
    (await (await openSandbox(bareTask(world))).call("calculate", { expression }, 1)).result;

  test.each([
    ["2 + 5 * 2", "12.0"],
    ["10 - 4 - 3", "3.0"],
    ["-(1.5 + .5) / 3", "-0.67"],
    ["1 / 8", "0.12"],
    ["-3 / 8", "-0.38"],
    ["2.675", "2.67"],
    ["-2 ** 2", "-4.0"],
    ["2 ** 3 ** 2", "512.0"],
    ["-7 // 2", "-4.0"],
  ])("gives %s as Python prints it", async (expression, value) => {
    expect(await calculate(expression)).toBe(value);
  });

  test.each(["", "1 +", "(1", "1 2", "1.2.3", "1 / 0", "9 ** 9 ** 9", "Math.PI", "(".repeat(999), "1+".repeat(1e5)])(
    "refuses bad expression %#",
    async (expression) => {
      expect(await calculate(expression)).toMatch(/^Error: /);
    },
  );

  test("answers any text with a number or a refusal", async () => {
    const text = fc.string({ unit: fc.constantFrom(..."0129+-*/(). "), maxLength: 12 });
    const property = fc.asyncProperty(text, async (expression) => {
      expect(await calculate(expression)).toMatch(/^(-?\d+(\.\d+)?(e\+\d+)?$|Error: )/);
    });
    await fc.assert(property, { numRuns: 2000 });
  });
});

describeWithData("tau-bench")("τ-bench airline", () => {
  const file = (name) => shared(`tau-bench/airline/${name}`);
  const readJson = (name) => JSON.parse(readFileSync(file(name), "utf8"));
  let tasks = [];
  beforeAll(async () => {
    ({ tasks } = await readSuite({ source: shared("tau-bench") }));
  });

  async function hashAfter(task, calls) {
    const sandbox = await openSandbox(task);
    for (const { tool, args } of calls) await sandbox.call(tool, args, 1);
    return task.grading.hash(sandbox.rows);
  }

  test("gives every recorded tool result", async () => {
    const comparable = (text) => (/^[[{]/.test(text) ? JSON.parse(text.replace('"province":', '"state":')) : text);
    let compared = 0;
    for (const { task_id, traj } of readJson("gpt-4o-airline.json")) {
      const sandbox = await openSandbox(tasks[task_id]);
      for (const [at, { tool_calls }] of traj.entries()) {
        if (!tool_calls) continue;
        const { name, arguments: args } = tool_calls[0].function;
        const reply = await sandbox.call(name, JSON.parse(args), ++compared);
        expect(comparable(replyText(reply)), `task ${task_id}: ${name} ${args}`).toEqual(
          comparable(traj[at + 1].content),
        );
      }
    }
    expect(compared).toBe(1164);
  });

  describeWithData("tau-bench/airline/tools.json")("beside the recorded tool shapes", () => {
    test("offers the benchmark's tools and arguments", () => {
      const shapeOf = (schema) =>
        JSON.parse(JSON.stringify(schema), (key, value) =>
          ["description", "additionalProperties"].includes(key) || value.length === 0 ? undefined : value,
        );
      const ours = Object.fromEntries(listTools(world.tools).map(({ name, inputSchema }) => [name, inputSchema]));
      expect(shapeOf(ours)).toEqual(shapeOf(readJson("tools.json")));
    });
  });

  test("has 19 tasks that need no change and no figure", async () => {
    let idle = 0;
    for (const task of tasks) {
      const unchanged = (await hashAfter(task, [])) === (await hashAfter(task, task.solution.calls));
      if (unchanged && task.grading.checkTranscript({ entries: [] }, task).length === 0) idle++;
    }
    expect(idle).toBe(19);
  });

  test.each([
    ["update_reservation_passengers", { passengers: ["Ann Lee"] }],
    ["update_reservation_baggages", { total_baggages: "two", nonfree_baggages: 0 }],
  ])("%s stores a value of the wrong type, as the benchmark does", async (tool, args) => {
    const { reservation_id, payment_history } = tasks[0].world.seed.reservations.find(
      (row) => row.passengers.length === 1 && row.payment_history[0].payment_id.startsWith("credit"),
    );
    const paying = tool.endsWith("baggages") && { payment_id: payment_history[0].payment_id };
    const reply = await (await openSandbox(tasks[0])).call(tool, { reservation_id, ...args, ...paying }, 1);
    expect(reply).toMatchObject({ outcome: "ok", changes: [{ table: "reservations", after: args }] });
  });

  test("counts the order of payments", async () => {
    const [{ tool, args }] = tasks[0].solution.calls;
    const swapped = { ...args, payment_methods: args.payment_methods.toReversed() };
    expect(await hashAfter(tasks[0], [{ tool, args: swapped }])).not.toBe(await hashAfter(tasks[0], [{ tool, args }]));
  });

  test("finds a figure written with a comma, but not beside a tool call", () => {
    const said = { kind: "agent", text: "You save $23,553." };
    const problems = (entry) => tasks[2].grading.checkTranscript({ entries: [entry] }, tasks[2]);
    expect(problems(said)).toEqual([]);
    expect(problems({ ...said, interim: true })).toEqual(['The agent never told the customer "23553".']);
  });

  test("loads from a checkout's layout", async () => {
    const root = scratch();
    const places = {
      "tau_bench/envs/airline/data": ["flights.json", "reservations.json", "users.json"],
      "tau_bench/envs/airline": ["wiki.md"],
      historical_trajectories: ["gpt-4o-airline.json"],
    };
    for (const [folder, names] of Object.entries(places)) {
      mkdirSync(join(root, folder), { recursive: true });
      for (const name of names) copyFileSync(file(name), join(root, folder, name));
    }
    const [suite, ...others] = await Promise.all(
      [root, dirname(file("wiki.md")), scratch()].map((source) => readSuite({ source })),
    );
    expect(others.map(Boolean)).toEqual([true, false]);
    expect(suite.tasks.map(({ id }) => id)).toEqual(Array.from({ length: 50 }, (_, number) => String(number)));
    expect(suite.tasks[0].world.policy).toBe(readFileSync(file("wiki.md"), "utf8"));
  });
});
