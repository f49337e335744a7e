import { afterAll, expect, test } from "vitest";
import { existingServer, existingTool, openGate } from "../src/gate/index.ts";
import { csvRows, defineSuite, defineTask, defineWorld, rulesFor, setUpWorld, table, tool, z } from "../src/index.ts";
import { mcp } from "../src/sandbox/mcp/index.ts";
import { postgres } from "../src/sandbox/postgres/index.ts";
import { sqlite } from "../src/sandbox/sqlite/index.ts";
import { defineFamily, generateTasks } from "../src/suites/builtin/generate/index.ts";
import { testSuite } from "../src/testing/index.ts";

const row = z.object({ id: z.string() });
const world = defineWorld({ name: "w", tables: { rows: table({ row }) } });
const claiming = (claim) =>
  defineWorld({ name: "w", claims: [{ name: "c", says: [{ verbs: "sent" }], needs: [], ...claim }] });
const settings = { world, database: ":memory:", sweepSeconds: false };
const gate = await openGate(settings);
const draft = (options) => gate.draft({ key: "k", request: "r", ...options });
afterAll(() => gate.close());

test.each([
  ["tasks", () => defineSuite({ worlds: [world], task: [] })],
  ["rules", () => defineWorld({ name: "w", rule: [] })],
  ["backend", () => setUpWorld(world, { backends: undefined })],
  ["expect", () => defineTask(world, { id: "t", expects: [] })],
  ["generated", () => table({ row, generate: ["id"] })],
  ["readOnly", () => tool({ input: row, readonly: true })],
  ["amount", () => claiming({ amounts: ["total"] })],
  ["things", () => claiming({ says: [{ verbs: "sent", thing: "refund" }] })],
  ["changed", () => claiming({ needs: [{ changes: ["total"] }] })],
  ["where", () => rulesFor().limit({ name: "r", max: 1, were: {} })],
  ["fields", () => rulesFor().permissions({ allow: [{ write: { rows: { field: ["id"] } } }] })],
  ["skip", () => csvRows(world.tables.rows, "rows.csv", { skips: [] })],
  ["agentRole", () => postgres({ from: "a.sql", agentRol: "app" })],
  ["settle", () => sqlite({ from: "a.sql", setle() {} })],
  ["maxServers", () => mcp({ server: { command: ["a"] }, maxServer: 1 })],
  ["timeoutSeconds", () => mcp({ server: { command: ["a"], timeoutSecond: 1 } })],
  ["observeOnly", () => openGate({ ...settings, observOnly: true })],
  ["policy", () => openGate({ ...settings, versions: { polcy: "1" } })],
  ["verify", () => openGate({ ...settings, senders: { email: { send() {}, verfy() {} } } })],
  ["facts", () => draft({ fact: {} })],
  ["times", () => draft({ expect: [{ insert: "rows", time: 2 }] })],
  ["reason", () => gate.approve("d", { reviewer: "a", changeset: "c", reasons: "" })],
  ["before", () => gate.receipts({ befor: 1 })],
  ["limit", () => gate.reviews({ limits: 1 })],
  ["limit", () => gate.outbox({ limits: 1 })],
  ["sequence", () => gate.verify({ sequenc: 1, hash: "" })],
  ["verify", () => existingTool({ input: row, run() {}, verfy() {} })],
  ["idArgument", () => existingServer({ command: ["a"], idArguments: "id" })],
  ["restraint", () => defineFamily(world, "f", { b: { restrain: "decline" } })],
  ["seed", () => generateTasks([], { count: 0, sed: 2 })],
  ["concurrency", () => testSuite(world).assertPasses("t", { agent() {}, concurency: 2 })],
  ["allow", () => testSuite(world).assertChanges({ expect: [], allows: [] }, () => {})],
])("a misspelling of %s is refused, and the right name offered (%#)", async (meant, call) => {
  await expect((async () => call())()).rejects.toThrow(new RegExp(`id you mean "${meant}"\\?`));
});
