// @module-tag long
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { appProject, RENEW, renewTask, runApp, server } from "../support/app.ts";
import { startEndstate } from "../support/cli.ts";
import { isRunning } from "./support.ts";

const renews = (reply = `{ text: "Done." }`) => `await sql("${RENEW}"); return ${reply};`;

test("an app is talked to in its own shapes, and each trial has a process of its own", async () => {
  const handler = `if (request.url === "/health") return {};
    ${renews("{ data: { said: [body.q, ++turns, process.env.MODE].join(' ') } }")}`;
  const cwd = appProject(
    { "server.mjs": server(handler, { top: "let turns = 0;" }) },
    {
      app: `ready: "/health", env: { MODE: "test" },
        request: ({ message }) => ({ q: message }), reply: (body) => body.data.said`,
    },
  );
  const { statuses, replies, code } = await runApp(cwd, { k: 3, flags: ["--concurrency", "1"] });
  expect({ code, statuses }).toEqual({ code: 0, statuses: ["pass", "pass", "pass"] });
  expect(replies).toEqual(Array(3).fill("Please renew loan 7. 1 test"));
  expect(existsSync(join(cwd, "out/logs"))).toBe(false);
});

test("it signs in as the task's customer, and cookies last for one trial", async () => {
  const handler = `if (request.url === "/login") {
      response.writeHead(303, { location: "/home", "set-cookie": "who=" + body.email + (request.headers.cookie ?? "") }).end();
      return;
    }
    if (request.url === "/home") return { token: "t1" };
    if (request.url === "/chat") return void response.writeHead(307, { location: "/chat/" }).end();
    ${renews("{ text: request.headers.cookie + ' ' + request.headers['x-csrf'] }")}`;
  const signIn = `async signIn({ fetch, customer }) {
    const home = await fetch("/login", { method: "POST", body: JSON.stringify({ email: customer.email }) });
    return { headers: { "x-csrf": (await home.json()).token } };
  }`;
  const tasks = [renewTask({ user: { says: "Renew 7.", knows: { email: "ann" } } })];
  const { replies } = await runApp(appProject({ "server.mjs": server(handler) }, { app: signIn, tasks }), { k: 2 });
  expect(replies).toEqual(["who=ann t1", "who=ann t1"]);
});

test("streamed replies are put together", async () => {
  const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  const streams = {
    plain: ["text/plain", "Loan 7 is due."],
    tokens: ["text/event-stream", "data: Loan\n\ndata:  \n\ndata: 7\n\ndata:  is due.\n\ndata: [DONE]\n\n"],
    named: [
      "text/event-stream",
      "event: status\ndata: thinking\n\nevent: token\ndata: Loan 7 is due.\n\nevent: done\ndata: ok\n\n",
    ],
    openai: [
      "text/event-stream",
      sse(...["Loan 7", " is due."].map((content) => ({ choices: [{ delta: { content } }] }))),
    ],
    ndjson: [
      "application/x-ndjson",
      '{"token":"Loan 7"}\n{"token":" is due."}\n{"type":"final","text":"Loan 7 is due."}\n',
    ],
    growing: ["application/x-ndjson", '{"text":"Loan 7"}\n{"text":"Loan 7 is due."}\n'],
    "ai-sdk": [
      "text/event-stream",
      sse(
        { type: "reasoning-delta", id: "r", delta: "Hm." },
        { type: "tool-input-available", toolCallId: "c", toolName: "find", input: { id: 7 } },
        { type: "tool-output-available", toolCallId: "c", output: "found" },
        { type: "text-delta", id: "t", delta: "Loan 7" },
        { type: "text-delta", id: "t", delta: " is due." },
        { type: "finish" },
      ),
    ],
    "ai-sdk-4": ["text/plain", 'f:{"messageId":"m"}\n0:"Loan 7"\n0:" is due."\nd:{"finishReason":"stop"}\n'],
  };
  const handler = `const [type, sent] = ${JSON.stringify(streams)}[body.message];
    await sql("select 1"); response.writeHead(200, { "content-type": type }).write(sent.slice(0, 9)); response.end(sent.slice(9));`;
  const tasks = Object.keys(streams).map((id) => ({ id, user: { says: id }, expect: [] }));
  const cwd = appProject({ "server.mjs": server(handler) }, { tasks, app: "reuse: true" });
  const { transcripts, replies } = await runApp(cwd, { flags: ["--concurrency", "1"] });
  expect(Object.fromEntries(transcripts.map(({ task }, at) => [task, replies[at]]))).toEqual(
    Object.fromEntries(Object.keys(streams).map((id) => [id, "Loan 7 is due."])),
  );
});

test("a failed trial keeps the app's log, less its secrets", async () => {
  const handler = `console.log("looked up loan 7 with", process.env.CRM_TOKEN); await sql("select 1"); return { text: "No." };`;
  const cwd = appProject({ "server.mjs": server(handler) }, { app: `env: { CRM_TOKEN: "tok_12345678" }` });
  const { verdicts } = await runApp(cwd);
  expect(verdicts).toMatchObject([{ status: "fail", log: "logs/renew.1.log" }]);
  expect(readFileSync(join(cwd, "out/logs/renew.1.log"), "utf8")).toBe("looked up loan 7 with ***\n");
});

describe("a fault of set-up stops the run with its cause and fix, and is never scored", () => {
  test.each([
    [
      "it dies",
      'console.error("JWT_SECRET is not set"); process.exit(3);',
      "",
      /exited with code 3.*JWT_SECRET is not set.*app\.env/s,
    ],
    [
      "it runs the migrations of `from` again",
      server("", { top: 'await sql("create table loans (id integer)");' }),
      "",
      /table loans already exists.*in place of `from`.*migrate:/s,
    ],
    [
      "it dies of an error with many fields",
      'throw Object.assign(new Error("no " + "role"), Object.fromEntries([..."abcdefghijklmnop"].map((field) => [field])));',
      "",
      /Error: no role/,
    ],
    [
      "it never listens",
      'console.log("on 3000"); setInterval(() => {}, 9000);',
      "startSeconds: 2",
      /nothing listens on PORT.*\$PORT/s,
    ],
    [
      "a worker dies",
      "setInterval(() => {}, 9000);",
      'workers: ["no-such-worker"]',
      /worker `no-such-worker`.*Install or build/s,
    ],
    ["the path is wrong", server("response.writeHead(404).end();"), "", /POST \/chat \(HTTP 404.*app\.turn/s],
    ["the body is refused", server("response.writeHead(422).end('q is missing');"), "", /q is missing.*request:/s],
    ["the reply has another shape", server("return { data: { said: 'Hi' } };"), "", /"said":"Hi".*reply: \(body\)/s],
    [
      "`reply` finds nothing",
      server("return { said: 'Hi' };"),
      "reply: (body) => body.answer",
      /"said":"Hi".*`app\.reply` made/s,
    ],
    ["an option is misspelt", "", "raedy: '/'", /no option "raedy"/],
  ])("%s", async (_, code, app, message) => {
    const { verdicts, stderr, code: exit } = await runApp(appProject({ "server.mjs": code }, { app }), { k: 3 });
    expect({ exit, verdicts }).toEqual({ exit: 2, verdicts: [] });
    expect(stderr).toMatch(message);
  });
});

test("an app that dies in a turn fails that trial", async () => {
  const { transcripts, statuses } = await runApp(
    appProject({ "server.mjs": server("throw new TypeError('no loan');") }),
  );
  expect(statuses).toEqual(["fail"]);
  expect(transcripts[0].reason).toMatch(/exited with code 1\. TypeError: no loan/);
});

test("so does one that dies of a job after its reply", async () => {
  const handler = `setTimeout(() => { throw new RangeError("no job"); }, 200); return { text: "Queued." };`;
  const { transcripts } = await runApp(appProject({ "server.mjs": server(handler) }, { app: "quietSeconds: 2" }));
  expect(transcripts[0]).toMatchObject({ ending: "crashed", reason: expect.stringContaining("RangeError: no job") });
});

test.each(["SIGINT", "SIGKILL"])("%s leaves neither the app nor its worker running", async (signal) => {
  const notes = `(await import("node:fs")).appendFileSync("pids", process.pid + " ");`;
  const cwd = appProject(
    { "server.mjs": server(notes), "worker.mjs": `${notes} setInterval(() => {}, 9000);` },
    { app: 'workers: ["node worker.mjs"]' },
  );
  const pids = () => readFileSync(join(cwd, "pids"), "utf8").trim().split(" ").map(Number);
  const { child, ended } = startEndstate(["run", ".", "--agent", "app", "-k", "1"], { cwd });
  await expect.poll(pids).toHaveLength(2);
  child.kill(signal);
  await ended;
  await expect.poll(() => pids().filter(isRunning)).toEqual([]);
});
