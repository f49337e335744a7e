// @module-tag long

import { spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { appProject, RENEW, renewTask, runApp, server } from "../support/app.ts";
import { endstate, startEndstate } from "../support/cli.ts";
import { ownPort } from "../support/ports.ts";
import { describeWithPostgres, scratchPostgres } from "../support/postgres.ts";
import { describeWithRedis, ownRedis, says, startWorker, until } from "../support/queue.ts";

const MAIL = `services: { post: { url: "https://post.example", env: "POST_URL", routes: { "POST /letters": ({ requests }) => ({ earlier: requests.length }) } } }`;
/** It says how many renewed loans and letters there were before its own. */
const COUNTS = `const rows = await sql("select id from loans where status = 'renewed'");
  await sql("${RENEW}");
  const { earlier } = await (await fetch(process.env.POST_URL + "/letters", { method: "POST" })).json();
  return { text: rows.length + " " + earlier + " " + process.pid };`;
const tasks = [renewTask({ expect: [...renewTask().expect, { request: "post", with: { path: "/letters" } }] })];
const tally = ({ replies }) => ({
  seen: [...new Set(replies.map((reply) => reply.replace(/ \d+$/, "")))],
  processes: new Set(replies.map((reply) => reply.split(" ")[2])).size,
});

describeWithPostgres("with `reuse`", () => {
  test("fifty trials share a few processes, and see none of each other's rows or requests", async () => {
    const engine = "postgres";
    const cwd = appProject(
      { "server.mjs": server(COUNTS, { engine }) },
      { engine, tasks, world: MAIL, app: "reuse: true" },
    );
    const ran = await runApp(cwd, { k: 50, flags: ["--concurrency", "3"] });
    expect(ran.statuses).toEqual(Array(50).fill("pass"));
    expect(tally(ran).seen).toEqual(["0 0"]);
    expect(tally(ran).processes).toBeLessThanOrEqual(3);
  });

  test("an app whose open transaction had to be ended is not failed for that in the next trial", async () => {
    // As Python's drivers do after any read, unless they are told to commit.
    const top = `const only = await pool.connect(); only.on("error", () => {});`;
    const handler = `await only.query("${RENEW}"); await only.query("begin; select 1"); return { text: "Renewed." };`;
    const engine = "postgres";
    const cwd = appProject({ "server.mjs": server(handler, { engine, top }) }, { engine, app: "reuse: true" });
    expect((await runApp(cwd, { k: 2, flags: ["--concurrency", "1"] })).statuses).toEqual(["pass", "pass"]);
  });
});

test("an app sees its task's rows as it starts, and what it writes then is not the agent's", async () => {
  const top = `const cached = await sql("select id from loans where id > 8"); await sql("insert into loans values (1, 'boot')");`;
  const given = [9, 10].map((id) => renewTask({ id: `loan-${id}`, given: { loans: [{ id, status: "open" }] } }));
  const handler = `await sql("${RENEW}"); return { text: JSON.stringify(cached), steps: [{ tool: "renew", args: { id: 7 } }] };`;
  const cwd = appProject({ "server.mjs": server(handler, { top }) }, { tasks: given });
  const { statuses, replies, transcripts } = await runApp(cwd, { k: 2, flags: ["--concurrency", "1"] });
  expect(statuses).toEqual(Array(4).fill("pass"));
  expect(replies).toEqual(transcripts.map(({ task }) => `[{"id":${task.slice(5)}}]`));
  expect(transcripts[0].entries).toContainEqual(expect.objectContaining({ tool: "renew", args: { id: 7 }, own: true }));
});

test.each([
  ["node worker.cjs", []],
  ["touch started; sleep 600", ["requests"]],
])("a run is guarded only if its workers are: %s", async (worker, unchecked) => {
  const top = `while (!(await import("node:fs")).existsSync("started")) await new Promise((wake) => setTimeout(wake, 20));`;
  const files = {
    "server.mjs": server("return 'Hi';", { top }),
    "worker.cjs": 'require("node:fs").writeFileSync("started", ""); setInterval(() => {}, 9000);',
  };
  const cwd = appProject(files, { app: `workers: ["${worker}"]` });
  const { verdicts } = await runApp(cwd);
  expect(verdicts[0].unchecked.map(({ check }) => check).filter((check) => check === "requests")).toEqual(unchecked);
});

test("trials take turns on a service that was started with what `up` prints", () => takesTurns("sqlite"));

describeWithPostgres("on Postgres", () => {
  test("trials take turns on a running service, whose pool survives", () => takesTurns("postgres"));

  test("a running service that is still on its usual database gets one trial, and no more", async () => {
    const port = await ownPort();
    const engine = "postgres";
    const files = {
      "server.mjs": server(`await sql("select 1"); return "Done.";`, { engine, top: 'console.log("up");' }),
    };
    const cwd = appProject(files, { engine, app: `url: "http://127.0.0.1:${port}"` });
    const up = await startUp(cwd);
    await startService(cwd, { PORT: port, DATABASE_URL: await scratchPostgres() });

    const { code, stderr, verdicts } = await runApp(cwd, { k: 4 });
    expect([code, verdicts.length]).toEqual([2, 1]);
    expect(stderr).toMatch(/without connecting.*Restart it with the variables/s);
    up.child.kill("SIGINT");
    await up.ended;
  });
});

async function startUp(cwd) {
  // It takes several in a row. These lie above our own ports, and below those that the system gives out.
  const up = startEndstate(["up", "--port", String(5000 + (await ownPort()))], { cwd });
  await says(up, "Ctrl-C");
  return up;
}

async function startService(cwd, env) {
  const service = spawn(process.execPath, ["server.mjs"], { cwd, env });
  onTestFinished(() => void service.kill());
  await until(() => service.stdout.read());
}

async function takesTurns(engine) {
  const port = await ownPort();
  const options = { engine, tasks, world: MAIL, app: `url: "http://127.0.0.1:${port}"` };
  const cwd = appProject({ "server.mjs": server(COUNTS, { engine, top: 'console.log("up");' }) }, options);
  expect((await runApp(cwd)).stderr).toContain("`endstate up` is not running");
  rmSync(join(cwd, "out"), { recursive: true });

  const up = await startUp(cwd);
  const variables = parseEnv(readFileSync(join(cwd, "endstate-runs/app.env"), "utf8"));
  expect(parseEnv(up.output.stdout.replaceAll("***", variables.PGPASSWORD))).toEqual(variables);
  expect(readFileSync(join(cwd, "endstate-runs/.gitignore"), "utf8")).toBe("*\n");
  await startService(cwd, variables);

  const ran = await runApp(cwd, { k: 4 });
  expect(ran.statuses).toEqual(Array(4).fill("pass"));
  expect(ran.verdicts[0].unchecked ?? []).not.toContainEqual(expect.objectContaining({ check: "requests" }));
  expect(tally(ran)).toEqual({ seen: ["0 0"], processes: 1 });
  up.child.kill("SIGINT");
  expect((await up.ended).code).toBe(0);
  expect([variables.DATABASE_URL, join(cwd, "endstate-runs/app.env")].filter(existsSync)).toEqual([]);
}

test("the test-runner API runs the app", async () => {
  const { testSuite } = await import("../../dist/testing/index.js");
  const suite = testSuite(appProject({ "server.mjs": server(COUNTS) }, { tasks, world: MAIL }));
  onTestFinished(() => suite.close());
  expect(await suite.assertPasses("renew", { agent: "app" })).toMatchObject([{ reply: expect.stringMatching(/^0 0/) }]);
});

describeWithRedis("under --queue", () => {
  test("a worker starts the app, and the run keeps its log and points to it", async () => {
    const redis = await ownRedis();
    const cwd = appProject({
      "server.mjs": server(`console.log("no loan"); await sql("select 1"); return { text: "No." };`),
    });
    startWorker(redis, ["--agent", "app", "--once"], { cwd });
    const { statuses, stdout } = await runApp(cwd, { flags: ["--queue", redis.url] });
    expect(statuses).toEqual(["fail"]);
    expect(stdout).toContain(join("out", "logs", "renew.1.log"));
    expect(readFileSync(join(cwd, "out/logs/renew.1.log"), "utf8")).toBe("no loan\n");
  });
});

test("`init` finds the service in its folder, and the next command gives a verdict", async () => {
  const handler = `if (request.url === "/api/assistant") { const text = body.question; await sql("select 1"); return { data: { answer: text } }; }`;
  const cwd = appProject({ "server.mjs": server(handler), "package.json": "{}" }, { tasks: [] });
  rmSync(join(cwd, "endstate.config.mjs"));
  writeFileSync(join(cwd, ".env"), "DATABASE_URL=real.db");
  const init = await endstate(["init", "evals", "--from", "schema.sql"], { cwd });
  expect(init.stdout).toContain("npx endstate run evals --agent app");
  const { stdout } = await endstate(["run", "evals", "--agent", "app", "-k", "1"], { cwd });
  expect(stdout).toMatch(/Agent +“In loans, set/);
});
