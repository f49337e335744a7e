import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { mcp } from "../../src/sandbox/mcp/index.ts";
import { readListedServer } from "../../src/sandbox/mcp/servers-yaml.ts";
import { defineWorld, setUpWorld } from "../../src/task/authoring.ts";
import { WAYS_OUT } from "../serve/support.ts";
import { scratch } from "../support/cli.ts";
import { testLong } from "../support/needs.ts";
import { agentMaking, attempt, call } from "../support/store.ts";
import { SHOP_SQL, sandboxFor, shop, tasksOn } from "./contract.ts";
import { command, remoteServer, SHOP_SERVER, shopOn, withHooks } from "./mcp-support.ts";
import { shopTools } from "./shop-server.mjs";
import { brief, onSqlite } from "./sql-support.ts";

const taskOn = async (world, task = {}) => (await tasksOn(world, task))[0];
const refusal = (code, text, hint = "") => ({
  code,
  message: expect.stringContaining(text),
  hint: expect.stringContaining(hint),
});
const hold = call("set_order", { id: "A", status: "held" });

/** A world that declares nothing, on a server with these tools. */
async function undeclared(makeTools, options = {}) {
  const { server } = await remoteServer(makeTools, { properties: { session_id: {} } });
  return defineWorld({ name: "theirs", backend: mcp({ server, ...options }) });
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe("a dead server", () => {
  const script = (code) => ({ command: [process.execPath, "-e", code] });

  test.each([
    [{ command: ["no-such-program-here"] }, 'there is no program "no-such-program-here"', "by hand"],
    [script("throw new Error('no licence')"), "it exited with code 1. Error: no licence", "by hand"],
    [{ ...script("setInterval(() => {}, 1000)"), timeoutSeconds: 0.3 }, "no answer in 0.3 s", "timeoutSeconds"],
  ])("at the start gives the cause and the fix: %#", async (server, cause, fix) => {
    await expect(taskOn(shopOn({ server }))).rejects.toMatchObject(refusal("backend_unavailable", cause, fix));
  });

  test("never has its secrets quoted", async () => {
    const server = { ...script("throw new Error(process.env.API_KEY)"), env: { API_KEY: "hunter2-hunter2" } };
    await expect(taskOn(shopOn({ server }))).rejects.toThrow("Error: ***");
  });

  test("in the middle of a trial is an error to try again, though the state would pass", async () => {
    const task = await taskOn(shopOn({ server: withHooks() }));
    const { verdict, retry } = await attempt(task, agentMaking([call("crash")]));
    expect({ retry, verdict }).toMatchObject({
      retry: true,
      verdict: {
        status: "error",
        error: expect.stringMatching(/exited with code 7\. Error: out of cheese\. Run its command/),
      },
    });
  });

  test("that is remote is an error too, and says what to check", async () => {
    let isUp = true;
    const { server } = await remoteServer(shopTools, {}, () => isUp);
    const task = await taskOn(shopOn({ server }));
    const agent = agentMaking([hold]);
    const seat = (identity) => {
      isUp = false;
      return agent.seat(identity);
    };
    expect(await attempt(task, { ...agent, seat })).toMatchObject({
      retry: true,
      verdict: { status: "error", error: expect.stringContaining("Check that it is running") },
    });
    await expect(taskOn(shopOn({ server }))).rejects.toMatchObject(refusal("backend_unavailable", "cannot be reached"));
  });
});

testLong(
  "a server that speaks HTTP is started for each trial on its database, beside the world's own tools",
  async () => {
    const TRAIL = join(scratch(), "trail");
    const server = ({ port }) => ({ command, env: { PORT: `${port}`, TRAIL }, url: `http://127.0.0.1:${port}/mcp` });
    const backend = mcp({ server, database: onSqlite.backend(SHOP_SQL) });
    const world = setUpWorld({ ...shop, tools: { notify: shop.tools.notify } }, { backend });
    const solution = [hold, call("notify", { to: "ann" })];
    const { verdict, transcript } = await attempt(await taskOn(world, { solution }), agentMaking(solution));

    expect(verdict.status).toBe("pass");
    expect(transcript.changes.map(({ table, call }) => [table, call])).toEqual([
      ["orders", 1],
      ["$messages", 2],
    ]);
    const started = readFileSync(TRAIL, "utf8").trim().split("\n").map(Number);
    expect(started).toHaveLength(3);
    expect(started.filter(isRunning)).toEqual([]);
  },
);

test("a server that never connects to the trial's database leaves the trial unchecked", async () => {
  const task = await taskOn(await undeclared(shopTools, { database: onSqlite.backend(SHOP_SQL) }), { expect: [] });
  const { verdict } = await attempt(task, agentMaking([hold]));
  expect(verdict.unchecked).toEqual([{ check: "database", reason: expect.stringContaining("MCP server") }]);
});

describe("hooks", () => {
  test("are never offered and cannot be called, by name or through a wrapper", async () => {
    const wrapped = () => ({ ...shopTools(), __reserved__server_tool: () => ({ golden: 1 }) });
    const sandbox = await sandboxFor(await taskOn(shopOn({ server: (await remoteServer(wrapped)).server })));
    expect(sandbox.tools.map(({ name }) => name).join()).not.toContain("reserved");
    for (const { tool, args } of WAYS_OUT) expect((await sandbox.call(tool, args)).outcome).toBe("unknown_tool");
  });

  test("get the config, one session id and a teardown", async () => {
    const seen = [];
    const note = (name, answer) => (args) => seen.push([name, args]) && answer;
    const tools = () => ({
      ping: note("ping", "pong"),
      __reserved__init: note("init", { status: "ok" }),
      __reserved__geteffects: note("effects", {}),
      __reserved__teardown: note("teardown", ""),
    });
    await taskOn(await undeclared(tools, { config: { region: "north" } }));
    const { session_id } = seen[0][1];
    expect(session_id).toEqual(expect.any(String));
    expect(seen).toEqual([
      ["init", { config: { region: "north" }, session_id }],
      ["effects", { session_id }],
      ["teardown", { session_id }],
    ]);
  });

  test("show every change in a state that the world does not declare", async () => {
    const tools = () => {
      const state = { files: [{ id: 1, name: "a" }], log: [], quota: 5 };
      return {
        act({ line }) {
          state.files[0].name = "b";
          state.log.push({ line }, { line });
          state.quota--;
          state.trash = ["a"];
        },
        __reserved__geteffects: () => JSON.stringify(state).replace('"id":1', '"id":9007199254740993'),
      };
    };
    const act = (line) => [call("act", { line })];
    const task = await taskOn(await undeclared(tools), { solution: act("x") });
    const { verdict, transcript } = await attempt(task, agentMaking(act("x")));
    expect(verdict.status).toBe("pass");
    expect(brief(transcript.changes)).toEqual([
      'insert log {"line":"x"}',
      'insert log {"line":"x"} #2',
      'insert trash {"value":"a"}',
      "update files 9007199254740993",
      "update values quota",
    ]);
    expect((await attempt(task, agentMaking(act("y")))).verdict.findings[0]).toMatchObject({ table: "log", call: 1 });
  });

  test("a task's rows that the server ignores stop the run", async () => {
    const deaf = () => ({ ping() {}, __reserved__geteffects: () => ({ files: [{ id: 1, name: "a" }] }) });
    const task = await taskOn(await undeclared(deaf), { given: { files: [{ id: 1, name: "b" }] } });
    await expect(sandboxFor(task)).rejects.toMatchObject(refusal("bad_task", "given files 0: the server did not take"));
  });

  test.each([
    [{ ping() {} }, {}, "has no tool __reserved__geteffects"],
    [{ ...shopTools(), __reserved__init: () => ({ status: "error", message: "No index." }) }, {}, "No index."],
    [{ ...shopTools(), __reserved__geteffects: () => "[]" }, {}, "as a JSON object"],
    [{ ...shopTools(), reset() {} }, {}, 'reserved name "reset"'],
    [shopTools(), { tools: ["__reserved__init"] }, 'no tool "__reserved__init" for an agent'],
  ])("a server that cannot be graded is refused before any trial: %#", async (tools, options, problem) => {
    await expect(taskOn(await undeclared(() => tools, options))).rejects.toMatchObject({
      name: "EndstateError",
      message: expect.stringContaining(problem),
    });
  });
});

test("a protocol error is told to the agent, unless its words show a bug in the server", async () => {
  const failing =
    (code, message = "No good.") =>
    () => {
      throw Object.assign(new Error(message), { code });
    };
  const tools = () => ({
    ...shopTools(),
    picky: failing(-32602),
    buggy: failing(-32603, "Cannot read properties of undefined"),
    strict: failing(-32603, "There is no such order."),
    big: () => '{"id": 9007199254740993}',
  });
  const sandbox = await sandboxFor(
    await taskOn(await undeclared(tools, { tools: ["picky", "buggy", "strict", "big"] })),
  );
  expect((await sandbox.call("picky", {})).outcome).toBe("invalid_arguments");
  expect((await sandbox.call("get_order", { id: "A" })).outcome).toBe("unknown_tool");
  expect((await sandbox.call("big")).result).toBe('{"id": 9007199254740993}');
  await expect(sandbox.call("buggy", {})).rejects.toThrow("Cannot read properties");
  expect((await sandbox.call("strict", {})).outcome).toBe("refused");
});

test("a config that could not keep trials apart, or has a slip, is refused", async () => {
  const { url } = await remoteServer(shopTools);
  const shared = shopOn({ server: { url }, database: onSqlite.backend(SHOP_SQL) });
  await expect(taskOn(shared)).rejects.toMatchObject(refusal("bad_option", "one fixed `url`", "function"));
  await expect(taskOn(shopOn({ server: { command: "node server.js" } }))).rejects.toThrow("command is not right");
  expect(() => shopOn({ server: { command, args: [] } })).toThrow('has no option "args"');
  expect(() => mcp({ sever: {} })).toThrow('no option "sever"');
});

describe("servers.yaml", () => {
  const YAML = `use_internal_servers: false
servers:
  shop:
    type: mcp-process
    command: ["{env[TEST_NODE]}", "{env[TEST_SERVER]}", "{{x}}", "{python}"]
    env: {TRAIL: trail, DATABASE_URL: "", PORT: "", LEVEL: 2}
  billing: {type: mcp-remote, endpoint: "https://billing.test/sse", transport: sse, headers: {X-Team: qa}, timeout: 5}
  unset: {type: mcp-process, command: ["{env[NOT_SET_ANYWHERE]}"]}
  odd: {type: docker}
`;
  const folderWithFile = () => {
    for (const [name, value] of Object.entries({
      TEST_NODE: process.execPath,
      TEST_SERVER: SHOP_SERVER,
      PYTHON: "py",
    })) {
      vi.stubEnv(name, value);
    }
    onTestFinished(() => vi.unstubAllEnvs());
    return scratch({ "servers.yaml": YAML });
  };

  test("a listed process runs in the file's folder", async () => {
    const folder = folderWithFile();
    const world = shopOn({ server: { file: join(folder, "servers.yaml"), name: "shop" } });
    expect((await attempt(await taskOn(world, { solution: [hold] }), agentMaking([hold]))).verdict.status).toBe("pass");
    expect(readFileSync(join(folder, "trail"), "utf8")).toMatch(/^(\d+\nteardown\n){3}$/);
  });

  test("templates are filled in, and a mistake has its line", () => {
    const folder = folderWithFile();
    const read = (name) => readListedServer({ file: "servers.yaml", name }, folder);
    expect(read("shop")).toMatchObject({ command: [...command, "{x}", "py"], env: { LEVEL: "2" } });
    expect(read("billing")).toEqual({
      url: "https://billing.test/sse",
      transport: "sse",
      headers: { "X-Team": "qa" },
      timeoutSeconds: 5,
    });
    expect(() => read("unset")).toThrow("servers.yaml:8: {env[NOT_SET_ANYWHERE]} has no value");
    expect(() => read("odd")).toThrow("servers.yaml:9: odd.type");
    expect(() => read("shp")).toThrow('there is no server "shp"');
  });
});
