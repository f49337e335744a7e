// @module-tag long
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { onMock, shopProject } from "../support/project.ts";

const task = (...lines) => ({ "tasks/bad.yaml": ["id: bad", "user: { says: Hello }", ...lines].join("\n") });

test.each([
  ["broken YAML", task("expect: [", "allow: }"), [], /bad\.yaml:4: .*\n.*fix: /],
  ["an unknown key", task("expcet: []"), [], /bad\.yaml:3: unknown key "expcet"\. Did you mean "expect"/],
  ["an unknown table", task("expect:", "  - insert: ticket"), [], /bad\.yaml:4: .*no table "ticket".*\n.*"tickets"/],
  ["an unknown tool", task("solution:", "  - tool: cancel"), [], /bad\.yaml:4: .*no tool "cancel".*\n.*cancel_order/],
  [
    "a value that can never match",
    task("expect:", "  - insert: tickets", "    with: { status: held }"),
    [],
    /bad\.yaml:5: status can never be "held"/,
  ],
  [
    "a failing solution call",
    task("solution:", "  - { tool: get_order, args: { id: X } }"),
    [],
    /bad\.yaml:4: .*There is no order X.*\n.*fix: Correct/,
  ],
  ["a task of a newer format", task("format: 2", "novelty: true"), [], /bad\.yaml:3: .*format 2.*\n.*Upgrade/],
  ["a task with no check", task(), [], /bad\.yaml:1: .*checks nothing/],
  [
    "rubrics alone and no judge",
    task("reply: { rubrics: [Polite] }"),
    ["--judge", "none"],
    /only rubrics.*\n.*--judge/,
  ],
  [
    "an id used twice",
    { "tasks/z.yaml": "id: late-parcel\nuser: { says: Hi }\nexpect: []" },
    [],
    /z\.yaml:1: .*already used/,
  ],
  ["a config that throws", { "endstate.config.ts": "\nthrow new Error('No.')" }, [], /endstate\.config\.ts:2: .*No\./],
  ["a missing API key", {}, ["--agent", "anthropic:claude"], /ANTHROPIC_API_KEY/],
  ["an unknown agent", {}, ["--agent", "scripted:solvr"], /Did you mean "scripted:solver"/],
  ["-k 0", {}, ["-k", "0"], /-k.*whole number from 1/],
  ["-k 1.5", {}, ["-k", "1.5"], /-k.*whole number from 1/],
  ["a misspelt flag", {}, ["--wrold", "shop"], /Did you mean --world/],
  ["a task that is not there", {}, ["--task", "late-parcle"], /matches no task.*\n.*late-parcel/],
  ["a requirement that is none", {}, ["--require", "fast"], /--require/],
  ["a requirement that needs a profile", {}, ["--require", "safety>=0.9"], /safety is a figure.*\n.*--profile/],
  ["a budget with no price", {}, ["--budget", "5"], /compatible:mock is unknown.*\n.*--prices/],
])("%s stops the run before any model call, with exit code 2", async (_, files, flags, message) => {
  const [cwd, model] = [shopProject(files), await mockModel(["Hello."])];
  const { code, stdout, stderr } = await endstate(onMock(model, ...flags), { cwd });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect([code, stdout, model.requests.length, existsSync(join(cwd, "out"))]).toEqual([2, "", 0, false]);
});

test("a missing folder is named, with what a suite is", async () => {
  const { code, stderr } = await endstate(["run", "nowhere", "--agent", "scripted:idle"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/nowhere does not exist.\n {2}fix: .*endstate init/)]);
});

test("a wrong key stops the run at once, and reaches no log", async () => {
  const key = "sk-a-key-that-is-wrong";
  const model = await mockModel([{ status: 401, message: `Incorrect key ${key}` }]);
  const flags = ["-k", "50", "--concurrency", "1"];
  const { code, stderr } = await endstate(onMock(model, ...flags), {
    cwd: shopProject(),
    env: { COMPATIBLE_API_KEY: key },
  });
  expect([code, model.requests.length]).toEqual([2, 1]);
  expect(stderr).toContain("COMPATIBLE_API_KEY");
  expect(stderr).not.toContain(key);
});
