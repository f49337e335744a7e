// @module-tag long
// Work after the reply that is behind no timer, and that no database can see.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { defineWorld, tool, z } from "endstate";
import { testSuite } from "endstate/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { appProject, RENEW, runApp, server } from "../support/app.ts";

const JOB = `import { execFile, spawn } from "node:child_process";
import { pbkdf2, randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { get } from "node:http";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { gzip } from "node:zlib";
import Database from "libsql";
const renew = () => { const db = new Database(process.env.DATABASE_URL, { timeout: 5000 }); db.exec("${RENEW}"); db.close(); };
const ended = (one) => new Promise((resolve) => one.on("exit", resolve));
const PAUSE = "setTimeout(() => {}, 100)";`;

/** A server whose answers take as long as their paths say. */
async function slowServer() {
  const slow = createServer(({ url }, response) => {
    const [, kind, ms] = url.split("/");
    if (kind === "large") return void response.write(Buffer.alloc(1_000_000));
    if (kind === "events") return void response.setHeader("content-type", "text/event-stream").write(":\n\n");
    if (kind === "silent") return void response.writeHead(200, { "content-type": "text/event-stream" });
    if (kind === "body") response.write("…");
    setTimeout(() => response.end("Done."), Number(ms));
  }).listen(0, "127.0.0.1");
  slow.on("upgrade", (_, socket) => {
    socket
      .on("error", () => {})
      .write("HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: chat\r\n\r\n");
    socket.end();
  });
  onTestFinished(() => void slow.close().closeAllConnections());
  await once(slow, "listening");
  return `http://127.0.0.1:${slow.address().port}`;
}

/** How the agent fares as an app, a module and a function, if it replies once it has run `turn`. */
async function outcomes(turn) {
  const slow = await slowServer();
  const outcomeOf = async (kind) => {
    const folder = appProject({
      "agent.mjs": `${JOB} const SLOW = "${slow}"; export default async () => { ${turn}; return "Queued."; };`,
      "server.mjs": server("return { text: await agent() };", { top: 'import agent from "./agent.mjs";' }),
    });
    if (kind !== "function") {
      const { verdicts } = await runApp(folder, { agent: kind === "app" ? "app" : "./agent.mjs" });
      return verdicts.flatMap(({ status, unchecked = [] }) => [status, ...unchecked.map(({ check }) => check)]).join();
    }
    const { default: agent } = await import(pathToFileURL(join(folder, "agent.mjs")).href);
    const suite = testSuite(folder);
    onTestFinished(() => suite.close());
    return suite.assertPasses("renew", { agent }).then(
      () => "pass",
      ({ message }) => message,
    );
  };
  return Promise.all(["app", "module", "function"].map(outcomeOf));
}

const ALL_PASS = ["pass", "pass", "pass"];

test.each([
  ["hashing", `await promisify(pbkdf2)("a", "b", 200_000, 32, "sha256")`],
  [
    "hashing with Web Crypto",
    `const key = await crypto.subtle.importKey("raw", randomBytes(8), "PBKDF2", false, ["deriveBits"]);
    await crypto.subtle.deriveBits({ name: "PBKDF2", hash: "SHA-256", salt: randomBytes(8), iterations: 200_000 }, key, 256)`,
  ],
  ["compressing", "await promisify(gzip)(randomBytes(3_000_000))"],
  ["reading files", "for (let left = 30; left--; ) await readFile(new URL(import.meta.url))"],
  ["reading a fetched body", `await (await fetch(SLOW + "/body/500")).text()`],
  ["reading a body with node:http", `await text(await new Promise((resolve) => get(SLOW + "/body/500", resolve)))`],
  ["a child process", `await promisify(execFile)(process.execPath, ["-e", PAUSE])`],
  [
    "a child process that does not keep it alive",
    `const child = spawn(process.execPath, ["-e", PAUSE], { stdio: "ignore" }); child.unref(); await ended(child)`,
  ],
  ["a worker thread", "await ended(new Worker(PAUSE, { eval: true }))"],
])("a write that comes after %s counts", async (_, step) => {
  expect(await outcomes(`(async () => { ${step}; renew(); })()`)).toEqual(ALL_PASS);
});

test("so does one after a request that outlasts any timer", async () => {
  expect(await outcomes(`fetch(SLOW + "/head/7000").then(renew)`)).toEqual(ALL_PASS);
});

test("so do a function's late calls, each of which waits for the last", async () => {
  let done = 0;
  const run = async () => {
    await sleep(40);
    return ++done;
  };
  const tools = { count: tool({ description: "Counts.", input: z.object({}), run }) };
  const suite = testSuite(defineWorld({ name: "counter", tables: {}, tools }));
  onTestFinished(() => suite.close());
  const agent = ({ call }) => {
    call("count", {})
      .then(() => call("count", {}))
      .then(() => call("count", {}));
    return "Soon.";
  };
  await suite.assertPasses({ id: "count", user: { says: "Count." }, expect: [] }, { agent, k: 4 });
  expect(done).toBe(12);
});

test.each([
  ["process", `spawn(process.execPath, ["-e", "process.stdin.resume()"]).unref()`],
  ["thread", `new Worker("setInterval(() => {}, 3_600_000)", { eval: true }).unref()`],
])("a trial is not checked if a %s of the agent's own outlasts it", async (_, start) => {
  const [app, module, inTest] = await outcomes(`${start}; renew()`);
  expect([app, module]).toEqual(["pass,quiet", "pass,quiet"]);
  expect(inTest).toMatch(/has no verdict.*left a process or thread running/);
});

test("the time-out of a body that is being read is not run early", async () => {
  const turn = `const stop = new AbortController(), limit = setTimeout(() => stop.abort(), 60_000);
    const response = await fetch(SLOW + "/body/500", { signal: stop.signal });
    response.text().then(renew, () => {}).finally(() => clearTimeout(limit))`;
  expect(await outcomes(turn)).toEqual(ALL_PASS);
});

describe("a job is run early beside", () => {
  test.each([
    ["a body that nobody reads", `globalThis.kept = await fetch(SLOW + "/large")`],
    ["the same with node:http", `await new Promise((resolve) => get(SLOW + "/large", resolve).on("error", () => {}))`],
    [
      "one that is piped to a stream that nobody reads, as by node-fetch",
      `(await new Promise((resolve) => get(SLOW + "/large", resolve).on("error", () => {}))).pipe(new PassThrough())`,
    ],
    [
      "a request that was upgraded",
      `(await (await import("undici7")).upgrade(SLOW, { protocol: "chat" })).socket.destroy()`,
    ],
    ["a subscription to events", `(await fetch(SLOW + "/events")).text().catch(() => {})`],
    [
      "subscriptions whose headers wait for the first event",
      `const asking = { headers: { Accept: "text/event-stream" } };
      fetch(SLOW + "/silent", asking).catch(() => {}); get(SLOW + "/silent", asking).on("error", () => {})`,
    ],
  ])("%s", async (_, step) => {
    expect(await outcomes(`${step}; setTimeout(renew, 50_000)`)).toEqual(ALL_PASS);
  });
});

test("a helper that a library starts for a function, and leaves running, keeps no job from being run", async () => {
  // It is given up on by the real clock.
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const folder = appProject({
    "lib/node_modules/client.mjs": `import { spawn } from "node:child_process";
      export default () => spawn(process.execPath, ["-e", "process.stdin.resume()"]);`,
    "agent.mjs": `${JOB} import connect from "./lib/node_modules/client.mjs"; export let helper;
      export default async () => { helper = connect(); setTimeout(renew, 50_000); return "Queued."; };`,
  });
  const module = await import(pathToFileURL(join(folder, "agent.mjs")).href);
  const suite = testSuite(folder);
  onTestFinished(() => suite.close().finally(() => module.helper?.kill()));
  expect(await suite.assertPasses("renew", { agent: module.default })).toMatchObject([{ reply: "Queued." }]);
});
