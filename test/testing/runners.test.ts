// @module-tag long
import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { describeWithPartners, inExamples } from "../support/partners.ts";
import { shopProject } from "../support/project.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));

// Two tests that must pass and three that must not, in words that every runner understands.
const TESTS = `
process.env.SCHEMA = "schema.sql";
const shop = testSuite(".");
const notes = testSuite("notes.config.mjs");
afterAll(() => Promise.all([shop.close(), notes.close()]));
const cancelling = (id) => async ({ call }) => void (await call("cancel_order", { id }));
const addNote = (text) => ({ call, databaseUrl }) => process.env.DATABASE_URL === databaseUrl && call("add_note", { text });
const oneNote = { expect: [{ insert: "notes", with: { text: "right" } }] };

test("right agent", () => shop.assertPasses("cancel-order", { agent: cancelling("ORD-1001"), k: 3 }), LIMIT);
test("right code", () => notes.assertChanges(oneNote, addNote("right")), LIMIT);
test("wrong agent", () => shop.assertPasses("late-parcel", { agent: cancelling("ORD-2210"), k: 2 }), LIMIT);
test("wrong code", () => notes.assertChanges(oneNote, addNote("wrong")), LIMIT);
test("outage", () => shop.assertPasses("cancel-order", { agent: () => ({ outage: "it is down" }) }), LIMIT);`;

const NOTES = `import { defineSuite, defineWorld, tool, z } from "endstate";
import { sqlite } from "endstate/sqlite";
const add_note = tool({ description: "Add.", input: z.object({ text: z.string() }), run: (row, { db }) => db.notes.insert(row) });
const world = defineWorld({ name: "notes", tools: { add_note }, backend: sqlite({ from: process.env.SCHEMA }) });
export default defineSuite({ worlds: [world], tasks: [] });`;

const IMPORT = `import { testSuite } from "endstate/testing"; const LIMIT = 120_000;`;
const REQUIRE = `const { testSuite } = require("endstate/testing"); const LIMIT = 120_000;`;

/** Runs a test file in a project that has endstate installed, and checks what the runner prints. */
async function expectRunner(args, file, head, counts) {
  const cwd = shopProject({
    [file]: head + TESTS,
    "notes.config.mjs": NOTES,
    "schema.sql": "create table notes (id integer primary key, text text not null);",
    "package.json": "{}",
    // The link below leads out of node_modules, which is how runners tell a package from the project's own code.
    "vitest.config.mjs": "export default { test: { globals: true, server: { deps: { external: [/dist/] } } } };",
    "jest.config.json": JSON.stringify({ transformIgnorePatterns: ["dist", "node_modules"] }),
  });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(root, join(cwd, "node_modules", "endstate"), "junction");
  const env = { ...process.env, NO_COLOR: "1", FORCE_COLOR: "0" };
  const { code, output } = await new Promise((resolve) => {
    execFile(process.execPath, [...args, file], { cwd, env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    );
  });

  expect(output).toMatch(counts);
  expect(output).toContain('Task "late-parcel" passed 0 of 2 trials.');
  expect(output).toMatch(/ORD-2210.*status.*shipped.*cancelled/);
  expect(output).toContain('notes 1 text: expected "right", actual "wrong"');
  expect(output).toContain("it is down");
  expect(code).toBe(1);
}

test("Vitest shows the rows that are wrong", async () => {
  const vitest = join(root, "node_modules", "vitest", "vitest.mjs");
  await expectRunner([vitest, "run"], "a.test.mjs", IMPORT, /Tests +3 failed \| 2 passed/);
});

test.each([
  ["a.test.mjs", `${IMPORT} import { after as afterAll, test } from "node:test";`],
  ["a.test.cjs", `${REQUIRE} const { after: afterAll, test } = require("node:test");`],
])("node:test shows the rows that are wrong, in %s", async (file, head) => {
  await expectRunner(["--test", "--test-reporter=spec"], file, head, /pass 2\n.*fail 3/);
});

test("node:test does so while its timers are mocked", async () => {
  const head = `${IMPORT} import { after as afterAll, mock, test } from "node:test"; mock.timers.enable();`;
  await expectRunner(["--test", "--test-reporter=spec"], "a.test.mjs", head, /pass 2\n.*fail 3/);
});

describeWithPartners("Jest", () => {
  const jest = inExamples("node_modules/jest/bin/jest.js");
  const counts = /Tests: +3 failed, 2 passed/;

  test("shows the rows that are wrong in its default mode, CommonJS", async () => {
    await expectRunner([jest, "--no-watchman"], "a.test.js", REQUIRE, counts);
  });

  test("shows the rows that are wrong in its ES module mode", async () => {
    await expectRunner(["--experimental-vm-modules", jest, "--no-watchman"], "a.test.mjs", IMPORT, counts);
  });
});
