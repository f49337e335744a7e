// The same calls give the same changeset and verdict however a task is run, on every backend.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { testSuite } from "endstate/testing";
import { expect, onTestFinished, test } from "vitest";
import { callTool, clientOf } from "../serve/support.ts";
import { endstate, startEndstate } from "../support/cli.ts";
import {
  agentFor,
  byId,
  call,
  callOverMcp,
  caseOf,
  generateCases,
  leftBy,
  onEachBackend,
  project,
  REPLY,
  recorded,
  runArgs,
} from "./library.ts";

const lose = call("set", { id: 1, status: "lost" });
const cases = [
  ...generateCases(12, 11),
  caseOf("right-write-after-the-end", [lose], [call("hang_up"), lose]),
  caseOf("wrong-write-after-the-end", [], [call("hang_up"), lose]),
  caseOf("right-state-and-broken-rule", [call("mail"), call("mail")], [call("mail"), call("mail")]),
];
const statuses = byId(cases, ({ status }) => status);
const results = (some = cases) => byId(some, ({ status, left }) => ({ status, left }));
const resultsIn = ({ verdictOf, transcriptOf }, some = cases) =>
  byId(some, ({ id }) => ({ status: verdictOf(id).status, left: leftBy(transcriptOf(id).changes) }));
const asLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

async function inTurn(statusOf) {
  const found = {};
  for (const one of cases) found[one.id] = await statusOf(one);
  return found;
}

test("the generated cases hold passes and failures", () => {
  const generated = Object.values(statuses).slice(0, 12);
  for (const status of ["pass", "fail"]) expect(generated.filter((one) => one === status).length).toBeGreaterThan(2);
});

onEachBackend((backend) => {
  test("run, and regrade", async () => {
    const cwd = project(backend, cases);
    expect(resultsIn(await recorded(cwd, runArgs(await agentFor(cases))))).toEqual(results());
    expect(resultsIn(await recorded(cwd, ["regrade", "out"]))).toEqual(results());
  });

  test("run --gate, which commits nothing of what breaks a rule", async () => {
    const run = await recorded(project(backend, cases), runArgs(await agentFor(cases), "--gate"));
    const lawful = cases.filter(({ left }) => left.mails <= 1);
    expect(resultsIn(run, lawful)).toEqual(results(lawful));
    expect(run.transcriptOf("right-state-and-broken-rule").changes).toEqual([]);
  });

  test("replay", async () => {
    const cwd = project(backend, cases);
    writeFileSync(
      join(cwd, "calls.jsonl"),
      asLines(cases.map(({ id, calls }) => ({ task: id, steps: calls, reply: REPLY }))),
    );
    const { stdout } = await endstate(["replay", ".", "calls.jsonl", "--json"], { cwd });
    const lines = stdout.trim().split("\n");
    expect(byId(cases, (_, at) => JSON.parse(lines[at]).status)).toEqual(statuses);
  });

  test("import", async () => {
    const cwd = project(backend, cases);
    const messagesOf = (calls) => [
      ...calls.map(({ tool, args }) => ({ T: "ToolCall", name: tool, arguments: args })),
      { T: "Text", role: "assistant", content: REPLY },
    ];
    const lines = cases.map(({ id, calls }) => ({
      uid: id,
      messages: messagesOf(calls),
      test_result: { result: true },
    }));
    writeFileSync(join(cwd, "results.jsonl"), asLines(lines));
    expect(resultsIn(await recorded(cwd, ["import", "results.jsonl", "--suite", ".", "--out", "out"]))).toEqual(
      results(),
    );
  });

  test("play", async () => {
    const lines = cases.flatMap(({ id, calls }) => {
      // A person is told that the conversation is over, and stops.
      const end = calls.findIndex(({ tool }) => tool === "hang_up");
      const made = calls
        .slice(0, end === -1 ? undefined : end + 1)
        .map(({ tool, args }) => `${tool} ${JSON.stringify(args)}`);
      return [`/task ${id}`, ...made, ...(end === -1 ? [`/say ${REPLY}`] : [])];
    });
    const { stdout, stderr } = await endstate(["play", "."], { cwd: project(backend, cases), input: lines.join("\n") });
    const shown = stdout.split("> /task ").slice(1);
    expect(
      byId(cases, (_, at) => /^[✓✗] (pass|fail)/m.exec(shown[at])?.[1]),
      stderr,
    ).toEqual(statuses);
  });

  test("serve, over REST with MCP, OpenEnv and the proxy", async () => {
    const { child, output, ended } = startEndstate(["serve", ".", "--port", "0", "--proxy"], {
      cwd: project(backend, cases),
    });
    await Promise.race([once(child.stdout, "data"), ended]);
    expect(output.stdout, output.stderr).toContain("Serving");
    const { post, socket } = clientOf(/http:\S+/.exec(output.stdout)[0]);

    const overRest = async ({ id, calls }) => {
      const session = (await post("/sessions", { task: id })).body;
      await callOverMcp(session.mcpUrl, calls);
      return (await post(`/sessions/${session.id}/reply`, { text: REPLY, done: true })).body.status;
    };
    expect(await inTurn(overRest)).toEqual(statuses);

    const environment = await socket();
    const overOpenEnv = async ({ id, calls }) => {
      await environment.reset({ test_uid: id });
      for (const one of calls) await environment.step(callTool(one));
      return (await environment.step({ type: "submit_message", content: `${REPLY} <DONE>` })).observation.reward_type;
    };
    expect(await inTurn(overOpenEnv)).toEqual(statuses);

    const overProxy = async ({ id: session_id, calls }) => {
      const available_tools = calls.map(({ tool }) => tool);
      await post("/session_create", { session_id, server_config: { library: { task: session_id } }, available_tools });
      for (const { tool, args } of calls) await post("/call_tool", { session_id, tool_name: tool, arguments: args });
      const { library } = (await post("/get_effects", { session_id })).body.content.value;
      await post("/session_destroy", { session_id });
      return library.result_db_hash === library.golden_db_hash ? "pass" : "fail";
    };
    expect(await inTurn(overProxy)).toEqual(statuses);
    child.kill();
    await ended;
  });

  test("assertPasses and assertChanges", async () => {
    const suite = testSuite(project(backend, cases));
    onTestFinished(() => suite.close());
    const making = (calls) => async (given) => {
      for (const { tool, args } of calls) await given.call(tool, args).catch(() => {});
      return { text: REPLY, done: true };
    };
    const statusOf = (assertion, left) =>
      assertion.then(
        (changes) => expect(leftBy(changes)).toEqual(left) && "pass",
        (error) => (error.name === "AssertionFailure" ? "fail" : error),
      );
    const passes = ({ id, calls, left }) =>
      statusOf(
        suite.assertPasses(id, { agent: making(calls) }).then(([{ changes }]) => changes),
        left,
      );
    const changes = ({ task, calls, left }) =>
      statusOf(suite.assertChanges({ expect: task.expect }, making(calls)), left);
    expect(await inTurn(passes)).toEqual(statuses);
    expect(await inTurn(changes)).toEqual(statuses);
  });
});
