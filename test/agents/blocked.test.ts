// @module-tag long
// A process whose thread is blocked cannot say whether it has work left.
import { expect, test } from "vitest";
import { appProject, RENEW, runApp, SQL, server } from "../support/app.ts";

const block = (ms) => `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms})`;
const SHORTLY = (job) => `setTimeout(() => { ${job} }, 500)`;

async function outcomeOf(later, { agent = "app", app, top } = {}) {
  const turn = `await sql("${RENEW}"); ${later}; return { text: "Renewed." };`;
  const files = {
    "server.mjs": server(turn, { top }),
    "agent.mjs": `${SQL.sqlite} export default async () => { ${turn} };`,
    "launch.mjs": `import { execFileSync } from "node:child_process";
      await new Promise((wake) => setTimeout(wake, 100));
      execFileSync(process.execPath, ["server.mjs"], { stdio: "inherit" });`,
    "thread.mjs": `import { parentPort } from "node:worker_threads";
      parentPort.on("message", () => ${block("Infinity")});`,
  };
  const { verdicts } = await runApp(appProject(files, { app }), { agent });
  return verdicts.flatMap(({ status, unchecked = [] }) => [status, ...unchecked.map(({ check }) => check)]);
}

const ofAppAndModule = (later) => Promise.all(["app", "./agent.mjs"].map((agent) => outcomeOf(later, { agent })));

test("a write after a long computation counts", async () => {
  expect(await ofAppAndModule(SHORTLY(`${block(8000)}; sql("delete from loans")`))).toEqual([["fail"], ["fail"]]);
});

test("a computation that never ends leaves the trial unchecked", async () => {
  expect(await ofAppAndModule(SHORTLY(block("Infinity")))).toEqual(Array(2).fill(["pass", "quiet"]));
});

test("a launcher that waits for its server is not at work", async () => {
  expect(await outcomeOf("", { app: 'start: "node launch.mjs"' })).toEqual(["pass"]);
});

test("nor is a pool's thread that waits for its next job", async () => {
  const top = `const thread = new (await import("node:worker_threads")).Worker("./thread.mjs");
    await (await import("node:events")).once(thread, "online");`;
  expect(await outcomeOf('thread.postMessage("job")', { top })).toEqual(["pass"]);
});
