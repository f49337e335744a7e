import { expect, test } from "vitest";
import { prepareTask } from "../../src/episode/prepare.ts";
import { flattened } from "../../src/serve/proxy/schema.ts";
import { officialWorlds } from "../../src/suites/companies/official.ts";
import { checkoutRoot, findTests, readRelease } from "../../src/suites/thinkingbox/checkout.ts";
import { readScenario } from "../../src/suites/thinkingbox/scenario.ts";
import { mergeInit } from "../../src/suites/thinkingbox/task.ts";
import { testCaseOf } from "../../src/suites/thinkingbox/test-case.ts";
import { worldNamed } from "../../src/suites/thinkingbox/worlds.ts";
import { WholeFloat } from "../../src/suites/thinkingbox/yaml.ts";
import { describeWithShared, shared } from "../support/needs.ts";
import { storeTask } from "../support/store.ts";
import { loadThinkingBox } from "../support/thinkingbox.ts";
import { mcpClient, REFUND, serving } from "./support.ts";

const session_id = "s";
const store = { session_id, server_config: { store: { task: "refund" } }, available_tools: ["refund", "broken"] };
const ok = (value) => ({ status: 200, body: { success: true, content: { type: typeof value, value } } });
const refused = (value) => ({ status: 400, body: { success: false, content: { type: "string", value } } });
const valueIn = ({ body }) => body.content.value;

test("the routes that `tb infer` calls answer in its envelope", async () => {
  const { post } = await serving({ proxy: true });
  const refund = (amount) =>
    post("/call_tool", { session_id, tool_name: "refund", arguments: { order: "O1", amount } });
  expect(await post("/session_create", { ...store, timeout: 270 })).toEqual(ok({ store: {} }));
  const listing = { description: "A tool.", inputSchema: expect.objectContaining({ type: "object" }) };
  expect(await post("/list_tools", { session_id })).toEqual(ok({ tools: { refund: listing, broken: listing } }));
  expect(await refund(500)).toEqual(ok('{"error":"That is more than was paid.","tool":"refund"}'));
  expect(await refund(5)).toEqual(ok('{"id":"R1","order":"O1","amount":5}'));

  const effects = valueIn(await post("/get_effects", { session_id })).store;
  expect(effects.result_db_hash).not.toBe(effects.golden_db_hash);
  expect(effects.diff).toMatchObject([{ path: "refunds[R1].amount", type: "value mismatch", result: 5, golden: 37 }]);
  expect(await post("/session_destroy", { session_id })).toEqual(ok("Ok"));
  expect(await refund(5)).toEqual(refused("Session does not exist"));
});

test("each mistake has the proxy's own message, and a failed create leaves no session", async () => {
  const { post } = await serving({ proxy: true, maxSessions: 1 });
  const create = (fields) => post("/session_create", { ...store, ...fields });
  expect(await create({ available_tools: 1 })).toEqual(refused("Invalid input"));
  expect(await create({ server_config: { bank: {} } })).toEqual(refused("Server bank does not exist"));
  expect(await create({ available_tools: ["__reserved__init"] })).toEqual(
    refused("Tool __reserved__init does not exist"),
  );
  expect(await create({ server_config: { store: {} } })).toEqual(
    refused("Error calling store init: its config must name a `task`."),
  );
  expect((await post("/session_create", "{")).status).toBe(500);
  expect((await create()).status).toBe(200);
  expect(await create()).toEqual(refused("Session already exists"));
  expect(await post("/call_tool", { session_id, tool_name: "get_order", arguments: { id: "O1" } })).toEqual(
    refused("Tool get_order does not exist"),
  );
});

test("a tool's bug gets a status that tb does not retry, and the session is never graded", async () => {
  const { post } = await serving({ proxy: true });
  await post("/session_create", store);
  const broke = { status: 500, body: expect.stringContaining("The tool broken broke") };
  expect(await post("/call_tool", { session_id, tool_name: "broken", arguments: {} })).toEqual(broke);
  expect(await post("/get_effects", { session_id })).toEqual(broke);
  expect(await post("/session_destroy", { session_id })).toEqual(ok("Ok"));
});

test("a task's own check counts, and one that checks only the reply is refused", async () => {
  const tasks = [
    storeTask({ id: "refund", check: () => "Not good enough." }),
    storeTask({ id: "talk", reply: { mentions: ["O1"] } }),
  ];
  const { post } = await serving({ proxy: true, tasks });
  const talk = await post("/session_create", { ...store, server_config: { store: { task: "talk" } } });
  expect(talk).toEqual(refused(expect.stringContaining("checks only the reply")));
  await post("/session_create", store);
  const effects = valueIn(await post("/get_effects", { session_id })).store;
  expect(effects.result_db_hash).not.toBe(effects.golden_db_hash);
});

test("notes, the record of calls, and sweeping", async () => {
  const { post, url } = await serving({ proxy: true });
  await post("/session_create", { ...store, geteffects_proxy_info: true });
  await post("/session_info", { session_id, update: { a: 1, b: 1 } });
  expect(await post("/session_info", { session_id, update: { b: 2 } })).toEqual(ok({ a: 1, b: 2 }));

  const client = await mcpClient(`${url}/mcp`, { headers: { "X-TB-Session-Id": session_id } });
  const { structuredContent } = await client.callTool({ name: "refund", arguments: REFUND.args });
  expect(valueIn(await post("/get_effects", { session_id })).__reserved__proxy_info).toEqual({
    tool_calls: [{ tool_name: "refund", arguments: REFUND.args, response: JSON.stringify(structuredContent) }],
  });

  expect(await post("/garbage_collect", { inactivity_minutes: 15 })).toEqual(ok({ count: 0, session_ids: [] }));
  expect(await post("/garbage_collect", { inactivity_minutes: 0 })).toEqual(
    ok({ count: 1, session_ids: [session_id] }),
  );
  await expect(client.listTools()).rejects.toThrow("Session does not exist");
  expect((await client.callTool({ name: "refund" })).isError).toBe(true);
});

test("without --proxy its routes are not there", async () => {
  expect((await (await serving()).post("/session_create", store)).status).toBe(404);
});

test("listed schemas have their references inlined and lose their top titles", () => {
  const $defs = { Item: { title: "Item", type: "object", properties: { title: { title: "Deep" } } } };
  expect(
    flattened({ title: "Input", $defs, properties: { title: { $ref: "#/$defs/Item", description: "Lost" } } }),
  ).toEqual({
    properties: { title: { type: "object", properties: { title: { title: "Deep" } } } },
  });
  expect(() => flattened({ properties: { self: { $ref: "#" } } })).toThrow("cannot be inlined");
});

/** JSON as Python writes it: 450.0 keeps its point, and all is ASCII. */
function pythonJson(value) {
  const marked = JSON.stringify(value, function (key, inner) {
    return this[key] instanceof WholeFloat ? `float:${inner}` : inner;
  });
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return marked.replace(/"float:(-?\d+)"/g, "$1.0").replace(/[^ -~]/g, escaped);
}

describeWithShared("the benchmark's servers", () => {
  const EVERY = 20;

  test.each(officialWorlds)("$scenario gives the official hashes", async (official) => {
    const root = checkoutRoot(shared("thinkingbox-data"));
    const { scenario: server, world } = official;
    const { tasks } = await loadThinkingBox(root, { world: [world.name] });
    const { post } = await serving({ proxy: true, tasks: tasks.slice(0, 1) });
    const { config: base } = await readScenario(worldNamed(world.name), root);
    const tests = findTests(root, readRelease(root), (file) => file.startsWith(server)).filter(
      (_, at) => at % EVERY === 0,
    );
    expect(tests.length).toBeGreaterThan(3);

    for (const { id, read } of tests) {
      const config = mergeInit(base, testCaseOf(read()).init[server]);
      const request = {
        session_id: id,
        server_config: { [server]: config },
        available_tools: Object.keys(world.tools),
      };
      expect(await post("/session_create", pythonJson(request))).toEqual(ok({ [server]: {} }));
      const { task, solved } = await prepareTask(tasks.find((one) => one.id === id));
      const effects = async () => valueIn(await post("/get_effects", { session_id: id }))[server];
      expect((await effects()).result_db_hash === solved.hash).toBe(solved.changes.length === 0);

      for (const { tool, args } of task.solution.calls) {
        await post("/call_tool", { session_id: id, tool_name: tool, arguments: args });
      }
      expect(await effects()).toEqual({
        result_db_hash: solved.hash,
        golden_db_hash: solved.hash,
        diff: [],
        rubrics_yesno: config.rubrics_yesno ?? undefined,
      });
      await post("/session_destroy", { session_id: id });
    }
  });
});
