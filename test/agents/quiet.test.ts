// @module-tag long
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { using } from "../../src/db/queries.ts";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { appProject, RENEW, renewTask, runApp, SQL, server } from "../support/app.ts";
import { scratch } from "../support/cli.ts";
import { describeIf } from "../support/needs.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { nodeCommand, ONLY_CANCEL, runShop } from "./support.ts";

const PENDING_WORK = fileURLToPath(new URL("../../dist/actors/custom/pending-work.cjs", import.meta.url));
const LATER = `setTimeout(() => sql("${RENEW}"), 700);`;
const statusesOf = async (files, options = {}, agent = "app") =>
  (await runApp(appProject(files, options), { agent })).statuses;

describe("a write that comes after the reply counts", () => {
  test("from an app's timer", async () => {
    expect(await statusesOf({ "server.mjs": server(`${LATER} return { text: "Queued." };`) })).toEqual(["pass"]);
  });

  test.each([
    `setTimeout(() => sql("${RENEW}"), 700).unref();`,
    `(await import("node:timers/promises")).setTimeout(700, null, { ref: false }).then(() => sql("${RENEW}"));`,
  ])("from a timer that does not keep the app alive: %s", async (later) => {
    expect(await statusesOf({ "server.mjs": server(`${later} return { text: "Queued." };`) })).toEqual(["pass"]);
  });

  test("from an endpoint", async () => {
    const renew = (opened) => using(opened, (connection) => connection.exec(RENEW));
    const endpoint = createServer(async (request, response) => {
      // Loading the driver may take longer than the quiet time.
      const opened = await connectSqlite((await json(request)).databaseUrl);
      response.end("Queued.");
      setTimeout(renew, 200, opened);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void endpoint.close());
    await once(endpoint, "listening");
    expect(await statusesOf({}, {}, `http://127.0.0.1:${endpoint.address().port}`)).toEqual(["pass"]);
  });

  test("from a loop that polls for jobs, which is not waited on for ever", async () => {
    const top = `let jobs = 0; (async function poll() { if (jobs) await sql("${RENEW}"); setTimeout(poll, 600); })();`;
    const { verdicts } = await runApp(
      appProject({ "server.mjs": server(`jobs++; return { text: "Queued." };`, { top }) }),
    );
    expect(verdicts).toMatchObject([{ status: "pass" }]);
    expect(verdicts[0].unchecked ?? []).not.toContainEqual(expect.objectContaining({ check: "quiet" }));
  });

  test.each(["setInterval(() => {}, 400)", "(function poll() { setTimeout(poll, 400); })()"])(
    "from sleeps that are as long as those of a loop: %s",
    async (top) => {
      const job = `setTimeout(() => setTimeout(() => setTimeout(() => sql("${RENEW}"), 400), 400), 400);`;
      expect(await statusesOf({ "server.mjs": server(`${job} return { text: "Queued." };`, { top }) })).toEqual([
        "pass",
      ]);
    },
  );

  test.each([
    "setInterval(() => {}, 50_000)",
    "const tidy = () => setTimeout(tidy, 50_000); \n setTimeout(tidy, 50_000)",
  ])("from a long timer with the delay of a loop, in each trial of a reused app: %s", async (top) => {
    const handler = `setTimeout(() => sql("${RENEW}"), 50_000); return { text: "Queued." };`;
    const cwd = appProject({ "server.mjs": server(handler, { top }) }, { app: "reuse: true" });
    expect((await runApp(cwd, { k: 3, flags: ["--concurrency", "1"] })).statuses).toEqual(Array(3).fill("pass"));
  });

  test("from a worker that `settle` waits for", async () => {
    const files = {
      "server.mjs": server(`await sql("select 1"); return { text: "Queued." };`),
      "worker.mjs": `import { existsSync } from "node:fs"; ${SQL.sqlite}
        setInterval(() => existsSync("go") && sql("${RENEW}"), 50);`,
    };
    const backend = `async settle({ query }) {
      (await import("node:fs")).writeFileSync("go", "");
      while ((await query("select 1 from loans where status = 'renewed'")).length === 0) await new Promise((wake) => setTimeout(wake, 20));
    }`;
    expect(await statusesOf(files, { app: 'workers: ["node worker.mjs"]', backend })).toEqual(["pass"]);
  });

  test("from a module's timer", async () => {
    const agent = `${SQL.sqlite} export default () => { ${LATER} return "Queued."; };`;
    expect(await statusesOf({ "agent.mjs": agent }, {}, "./agent.mjs")).toEqual(["pass"]);
  });

  test.each([300, 50_000])("from a module's call to a tool, %i ms late", async (ms) => {
    const agent = `export default ({ call }) => { setTimeout(() => call("get_order", { id: "none" }), ${ms}); return "Soon."; };`;
    const { transcripts } = await runShop("./agent.mjs", { files: { "agent.mjs": agent }, args: ONLY_CANCEL });
    expect(transcripts[0].entries).toContainEqual(expect.objectContaining({ kind: "call", tool: "get_order" }));
  });

  test("from a module's late calls, each of which waits for the last", async () => {
    const calls = `async () => { for (let left = 5; left--; ) await call("get_order", { id: "none" }); }`;
    const agent = `export default ({ call }) => { setTimeout(${calls}, 50_000); return "Soon."; };`;
    const args = [...ONLY_CANCEL, "-k", "8", "--concurrency", "1"];
    const { transcripts } = await runShop("./agent.mjs", { files: { "agent.mjs": agent }, args });
    const counts = transcripts.map(({ entries }) => entries.filter(({ kind }) => kind === "call").length);
    expect(counts).toEqual(Array(8).fill(5));
  });

  test("from a timer that is run early, however soon we ask whether it is done", () => {
    const script = `const work = require(${JSON.stringify(PENDING_WORK)}).ofProcess();
      work.beginTurn();
      require("./job.cjs")(() => setImmediate(() => console.log(work.isBusy())));
      console.log(work.isBusy(), work.runTimers("job"), work.isBusy());`;
    const cwd = scratch({ "main.cjs": script, "job.cjs": "module.exports = (job) => setTimeout(job, 50_000);" });
    const env = { ...process.env, FORCE_COLOR: "0" };
    expect(execFileSync(process.execPath, ["main.cjs"], { cwd, env, encoding: "utf8" })).toBe(
      "false true true\nfalse\n",
    );
  });

  test("from a process that a command leaves behind", async () => {
    const files = {
      "job.mjs": `${SQL.sqlite} ${LATER}`,
      "agent.mjs": `(await import("node:child_process")).spawn(process.execPath, ["job.mjs"], { stdio: "ignore" }).unref();`,
    };
    expect(await statusesOf(files, {}, nodeCommand("agent.mjs"))).toEqual(["pass"]);
  });
});

describe("work that is put off for longer than a trial waits", () => {
  const WIPE = '() => sql("delete from loans")';
  const outcomeOf = async (later, { top, app, k, agent = "app" } = {}) => {
    const turn = `await sql("${RENEW}"); ${later}; return { text: "Renewed." };`;
    const files = {
      "server.mjs": server(turn, { top }),
      "agent.mjs": `${SQL.sqlite} export default async () => { ${turn} };`,
      "lib/node_modules/defer.mjs": "export default (job, ms) => setTimeout(job, ms);",
    };
    const { verdicts } = await runApp(appProject(files, { app }), { agent, k, flags: ["--concurrency", "1"] });
    return verdicts.flatMap(({ status, unchecked = [] }) => [status, ...unchecked.map(({ check }) => check)]);
  };

  test.each([
    ["a timer", `setTimeout(${WIPE}, 50_000)`],
    ["one timer after another", `setTimeout(() => setTimeout(${WIPE}, 20_000), 20_000)`],
    ["a library's timer", `(await import("./lib/node_modules/defer.mjs")).default(${WIPE}, 50_000)`],
    ["a slow loop", `jobs.push(${WIPE})`, { top: "const jobs = []; setInterval(() => jobs.pop()?.(), 50_000);" }],
    ["a module's timer", `setTimeout(${WIPE}, 50_000)`, { agent: "./agent.mjs" }],
  ])("fails the trial from %s", async (_, later, options) => {
    expect(await outcomeOf(later, options)).toEqual(["fail"]);
  });

  const TIDY = `() => sql("delete from loans where id = 8")`;
  test.each([
    ["an expiry", `setTimeout(${WIPE}, 1800_000)`],
    ["a clean-up loop", "", { top: `setInterval(${TIDY}, 60_000);` }],
    ["a clean-up loop that a turn starts", `setInterval(${TIDY}, 60_000)`],
    [
      "a loop with jitter",
      "",
      {
        top: `const tidy = ${TIDY}; const next = () => setTimeout(() => tidy().then(next), 5e4 + Math.random() * 1e4); next();`,
      },
    ],
    [
      "a timer that reads the clock when it wakes",
      "const due = Date.now() + 55_000; (function wait() { if (Date.now() < due) setTimeout(wait, due - Date.now()); })()",
    ],
    [
      "the time-out of a poll that would end first",
      `let polls = 0; const limit = setTimeout(${WIPE}, 60_000);
      const poll = setInterval(() => ++polls === 2 && [limit, poll].forEach(clearTimeout), 20_000)`,
    ],
  ])("leaves a right agent alone: %s", async (_, later, options) => {
    expect(await outcomeOf(later, options)).toEqual(["pass"]);
  });

  test.each([
    ["an idle timer that closes its database", "setTimeout(() => db.close(), 600_000)"],
    [
      "an idle timer that stops it listening",
      "const { server } = request.socket; setTimeout(() => server.close(), 60_000)",
    ],
    ["a clean-up loop", ""],
  ])("does not spoil the next trial of a reused app with %s", async (_, later) => {
    const top = `setInterval(${TIDY}, 60_000);`;
    expect(await outcomeOf(later, { top, app: "reuse: true", k: 2 })).toEqual(["pass", "pass"]);
  });

  test("changes nothing if it is a time-out, or the app's own daily job", async () => {
    const timeOuts = "setTimeout(() => {}, 30_000); setTimeout(() => process.exit(1), 3600_000)";
    expect(await outcomeOf(timeOuts, { top: `setInterval(${WIPE}, 86400_000);` })).toEqual(["pass"]);
  });

  test("leaves it unchecked, and runs no time-out, if a child is still at it", async () => {
    const later = `const limit = setTimeout(${WIPE}, 60_000);
      (await import("node:child_process")).execFile(process.execPath, ["-e", "process.stdin.resume()"], () => clearTimeout(limit))`;
    expect(await outcomeOf(later)).toEqual(["pass", "quiet"]);
  });

  test("leaves it unchecked if a command's process is still at it", async () => {
    const files = {
      "agent.mjs": `${SQL.sqlite} await sql("${RENEW}");
        (await import("node:child_process")).spawn(process.execPath, ["-e", "setInterval(() => {}, 1e6)"], { stdio: "ignore" }).unref();`,
    };
    const { verdicts } = await runApp(appProject(files), { agent: nodeCommand("agent.mjs") });
    expect(verdicts[0].unchecked).toMatchObject([{ check: "quiet" }]);
  });
});

describeWithPostgres("on Postgres", () => {
  test("a statement that is still running after the reply is waited for", async () => {
    const handler = `sql("select pg_sleep(1.5); ${RENEW}"); return { text: "Queued." };`;
    const engine = "postgres";
    expect(await statusesOf({ "server.mjs": server(handler, { engine }) }, { engine })).toEqual(["pass"]);
  });

  test.each([
    ["the server", 'pool.options.options = "-c post_auth_delay=1";'],
    // It stands for a thread pool that is busy.
    [
      "the app",
      `const { subtle } = crypto, { deriveBits } = subtle;
      const later = () => Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700).value;
      subtle.deriveBits = (...given) => later().then(() => deriveBits.apply(subtle, given));`,
    ],
  ])("so is one whose login %s is slow to finish, which no session shows", async (_, top) => {
    const handler = `sql("${RENEW}"); return { text: "Queued." };`;
    const engine = "postgres";
    expect(await statusesOf({ "server.mjs": server(handler, { engine, top }) }, { engine })).toEqual(["pass"]);
  });
});

const pythonApp = (queue) => `import asyncio, http.server, os, sqlite3, subprocess, threading, time
os.environ["DATABASE_URL"] = "real.db"
def renew():
    with sqlite3.connect(os.environ["DATABASE_URL"]) as db: db.execute("${RENEW}")
async def after(seconds):
    await asyncio.sleep(seconds)
    renew()
async def scheduled(seconds):
    asyncio.get_running_loop().call_later(seconds, renew)
    await asyncio.Event().wait()
async def after_child():
    if await (await asyncio.create_subprocess_shell("sleep 2; exit 3")).wait() == 3: renew()
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        ${queue}
        self.send_response(200); self.end_headers(); self.wfile.write(b"Queued.")
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()`;

describeIf(spawnSync("python3", ["--version"]).status === 0, "needs python3")("in Python", () => {
  test.each([
    ["a sleep", "threading.Thread(target=lambda: (time.sleep(2), renew())).start()"],
    ["a timer", "threading.Timer(2, renew).start()"],
    ["asyncio's sleep", "threading.Thread(target=lambda: (asyncio.run(asyncio.sleep(2)), renew())).start()"],
    ["a long sleep", "threading.Thread(target=lambda: (time.sleep(50), renew())).start()"],
    ["a long timer", "threading.Timer(50, renew).start()"],
    ["asyncio's long sleep", "threading.Thread(target=asyncio.run, args=[after(50)]).start()"],
    ["call_later", "threading.Thread(target=asyncio.run, args=[scheduled(50)]).start()"],
    ["a child", "threading.Thread(target=lambda: (subprocess.run(['sleep', '2']), renew())).start()"],
    ["asyncio's child", "threading.Thread(target=asyncio.run, args=[after_child()]).start()"],
  ])("a job behind %s that outlasts the quiet time counts", async (_, queue) => {
    const files = { "app.py": pythonApp(queue) };
    expect(await statusesOf(files, { app: 'start: "python3 app.py"' })).toEqual(["pass"]);
  });

  test.each([
    [50, "time.sleep(50)"],
    [1.2, "time.sleep(1.2), time.sleep(1.2)"],
  ])("a job counts whose sleeps are as long as those of a loop, %d s", async (seconds, sleeps) => {
    const loop = `import threading, time
def tidy():
    while True: time.sleep(${seconds})
threading.Thread(target=tidy).start()\n`;
    const files = { "app.py": loop + pythonApp(`threading.Thread(target=lambda: (${sleeps}, renew())).start()`) };
    expect(await statusesOf(files, { app: 'start: "python3 app.py"' })).toEqual(["pass"]);
  });

  test.each([
    ["a turn", "", "subprocess.Popen(['sleep', '600']); renew()", ["quiet"]],
    ["start-up", "import subprocess; subprocess.Popen(['sleep', '600'])\n", "renew()", []],
  ])("only a turn's child leaves a trial unchecked by outlasting it: one of %s", async (_, top, queue, checks) => {
    const { verdicts } = await runApp(
      appProject({ "app.py": top + pythonApp(queue) }, { app: 'start: "python3 app.py"' }),
    );
    expect(verdicts.map(({ status, unchecked = [] }) => [status, unchecked.map(({ check }) => check)])).toEqual([
      ["pass", checks],
    ]);
  });

  test("a job that the first of two turns puts off counts", async () => {
    const files = { "app.py": pythonApp("threading.active_count() == 1 and threading.Timer(50, renew).start()") };
    const tasks = [renewTask({ user: { says: "Please renew loan 7.", followUps: ["Thank you."], verbatim: true } })];
    const { statuses, transcripts } = await runApp(appProject(files, { app: 'start: "python3 app.py"', tasks }));
    expect([statuses, transcripts[0].entries.length]).toEqual([["pass"], 4]);
  });

  test.each([
    [
      "reads the clock when it wakes",
      "due = time.time() + 55\n    while time.time() < due: time.sleep(due - time.time())",
    ],
    ["ends a session after half an hour", "time.sleep(1800)"],
  ])("a thread that %s leaves a right agent alone", async (_, wait) => {
    const later = `def later():\n    ${wait}
    with sqlite3.connect(os.environ["DATABASE_URL"]) as db: db.execute("delete from loans")\n`;
    const files = { "app.py": later + pythonApp("threading.Thread(target=later).start(); renew()") };
    const { verdicts } = await runApp(appProject(files, { app: 'start: "python3 app.py", quietSeconds: 0.2' }));
    expect(verdicts.map(({ status, unchecked = [] }) => [status, unchecked])).toEqual([["pass", []]]);
  });

  test("an app's timer is waited for, and its .env cannot override the trial's database", async () => {
    const files = { "app.py": pythonApp("threading.Timer(0.3, renew).start()"), ".env": "DATABASE_URL=real.db" };
    expect(await statusesOf(files, { app: 'start: "python3 app.py"' })).toEqual(["pass"]);
  });
});
