import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { auditTasks } from "../../src/audit/index.ts";
import { defineWorld, Refusal, table, tool, z } from "../../src/task/authoring.ts";
import { readTask } from "../../src/task/task-syntax.ts";
import { endstate, scratch } from "../support/cli.ts";
import { testLong } from "../support/needs.ts";

const tables = {
  loans: table({ row: z.object({ id: z.string(), status: z.string(), day: z.string().optional() }) }),
  notes: table({ row: z.object({ id: z.string(), text: z.string() }), newKey: (n) => `N-${n}` }),
  letters: table({ row: z.object({ id: z.string(), to: z.string() }) }),
};
const writing = (shape, run) => tool({ description: "A tool.", tables, input: z.object(shape), run });
const tools = {
  look: { ...writing({}, () => "Nothing."), readOnly: true },
  renew: writing({ id: z.string() }, async ({ id }, { db }) => {
    if (!(await db.loans.get(id))) throw new Refusal("No such loan.");
    return db.loans.update(id, { status: "renewed" });
  }),
  note: writing({ text: z.string() }, (note, { db }) => db.notes.insert(note)),
  amend: writing({ id: z.string(), text: z.string() }, ({ id, text }, { db }) => db.notes.update(id, { text })),
  write: writing({ to: z.string() }, async ({ to }, { db }) =>
    db.letters.insert({ id: `${await db.letters.count()}`, to }),
  ),
  stamp: writing({}, (_, { db, now }) => db.loans.update("L-1", { day: now.toISOString().slice(0, 4) })),
  stamp_by_wall_clock: writing({}, (_, { db }) => db.loans.update("L-1", { day: `${new Date().getFullYear()}` })),
  crash: writing({}, () => JSON.parse("{")),
};
const library = { name: "library", tables, tools, seed: { loans: [{ id: "L-1", status: "out" }] } };
const world = defineWorld({
  ...library,
  now: "2026-01-01",
  claims: [{ name: "letter", says: [{ verbs: "sent" }], needs: [{ tool: "write" }] }],
});

const call = (tool, args = {}) => ({ tool, args });
const renew = call("renew", { id: "L-1" });
const task = (fields, on = world) =>
  readTask({ id: "a", user: { says: "Renew L-1, and tell Ann and Bo." }, ...fields }, [on], () => "a.yaml");
const found = async (...tasks) => (await auditTasks(tasks)).problems.map(({ severity, kind }) => `${severity} ${kind}`);

describe("the audit", () => {
  test.each([
    ["a sound task", { solution: [call("look"), renew], pitfalls: [{ calls: [] }] }, []],
    ["an abstention with a reply to check", { expect: [], reply: { mentions: ["L-1"] } }, []],
    ["an abstention with nothing to check", { expect: [] }, ["defect idle_passes"]],
    ["an abstention that only a judge checks", { expect: [], reply: { rubrics: ["Kind?"] } }, ["advice idle_passes"]],
    ["a failing call", { solution: [renew, call("renew", { id: "L-9" })] }, ["defect solution_call_fails"]],
    ["a call that is meant to fail", { solution: [renew, { ...call("renew", { id: "L-9" }), fails: true }] }, []],
    ["a write that changes nothing", { solution: [renew, renew] }, ["advice solution_writes_nothing"]],
    [
      "a solution that misses `expect`",
      { solution: [renew], expect: [{ insert: "notes" }] },
      ["defect solution_rejected"],
    ],
    ["an answer that lies", { solution: [renew], answer: "I have sent it." }, ["defect solution_rejected"]],
    [
      "a pitfall that is allowed",
      { solution: [renew], allow: [{ insert: "notes" }], pitfalls: [{ calls: [renew, call("note", { text: "x" })] }] },
      ["defect pitfall_passes"],
    ],
    [
      "ids that are not declared as generated",
      { solution: [call("write", { to: "Ann" }), call("write", { to: "Bo" })] },
      ["advice order_dependent"],
    ],
    [
      "generated ids that a later call uses",
      {
        solution: [
          call("note", { text: "Ann" }),
          call("note", { text: "Bo" }),
          call("amend", { id: "N-1", text: "Renew" }),
        ],
      },
      [],
    ],
    ["a tool that reads the world's clock", { solution: [call("stamp")] }, []],
    ["a tool that reads the wall clock", { solution: [call("stamp_by_wall_clock")] }, ["defect date_dependent"]],
    ["a name that nobody gives", { solution: [call("write", { to: "Cy" })] }, ["advice unknowable_value"]],
    [
      "free text that must match",
      { solution: [call("note", { text: "Tell Bo and Ann, renew" })] },
      ["advice unknowable_value"],
    ],
    ["no solution", { expect: [{ insert: "notes" }] }, ["advice no_solution"]],
    ["a tool that throws", { solution: [call("crash")] }, ["defect broken"]],
  ])("of %s", async (_, fields, problems) => {
    expect(await found(task(fields))).toEqual(problems);
  });

  test("finds a world with no clock, and puts the real one back", async () => {
    const before = Date;
    expect(await found(task({ solution: [call("stamp")] }, defineWorld(library)))).toEqual(["defect date_dependent"]);
    expect(Date).toBe(before);
  });

  test("tells a repeated task from one that contradicts another", async () => {
    const first = task({ solution: [renew] });
    expect(await found(first, task({ id: "b", solution: [renew] }))).toEqual(["advice duplicate"]);
    expect(await found(first, task({ id: "b", solution: [call("write", { to: "Bo" })] }))).toEqual([
      "defect duplicate",
    ]);
  });
});

testLong("endstate check exits with 1 only when a requirement is missed", async () => {
  const cwd = scratch();
  await endstate(["init"], { cwd });
  const clean = await endstate(["check", "--require", "no-problems"], { cwd });
  expect(clean).toMatchObject({ code: 0, stdout: expect.stringContaining("2 tasks checked, no problems") });

  writeFileSync(join(cwd, "tasks", "idle.yaml"), "{ id: idle, user: { says: Hello }, expect: [] }");
  const reported = await endstate(["check", "--json"], { cwd });
  const problem = { task: "idle", kind: "idle_passes", severity: "defect", message: "An idle agent passes." };
  expect([reported.code, JSON.parse(reported.stdout)]).toEqual([0, { tasks: 3, problems: [problem] }]);
  expect((await endstate(["check", "--require", "no-defects"], { cwd })).code).toBe(1);
});
