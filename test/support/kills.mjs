// Kills parts of a run at seeded moments. The tests do it a few times, and the bench a hundred.
import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const SUITE = fileURLToPath(new URL("../../templates/shop", import.meta.url));
const [TASKS, K] = [2, 150];

/** `random` gives numbers from 0 to 1. Each way to kill throws unless the run ends as an unbroken one does. */
export async function killer(cwd, random) {
  const out = join(cwd, "out");
  const children = new Set();
  function start(...args) {
    const child = spawn(process.execPath, [BIN, ...args], { cwd, stdio: ["ignore", "ignore", "pipe"] });
    const started = { over: false, stderr: "", kill: () => child.kill("SIGKILL") };
    child.stderr.on("data", (text) => {
      started.stderr += text;
    });
    started.ended = once(child, "close").then(([code]) => {
      started.over = children.delete(started);
      return code;
    });
    children.add(started);
    return started;
  }
  const startRun = (...more) =>
    start("run", SUITE, "--agent", "scripted:sloppy", "-k", `${K}`, "--out", out, "--resume", ...more);
  const startWorker = (redis) => start("worker", SUITE, "--queue", redis.url);
  const written = () => statSync(join(out, "verdicts.jsonl"), { throwIfNoEntry: false })?.size ?? 0;
  const finish = async (run) => assert.equal(await run.ended, 0, run.stderr);

  await finish(startRun());
  const [unbroken, size] = [contentOf(out), written()];
  assert.equal(unbroken.length, TASKS * K);

  /** By progress and not by the clock, so that it falls inside the run on any machine. One in ten is as it starts. */
  async function randomMoment(run) {
    const [atStart, bytes] = [random() < 0.1, random() * 0.9 * size];
    while (!run.over && !(atStart ? existsSync(out) : written() > bytes)) await sleep(1);
  }

  /** Gives whether the kill came before the last verdict. */
  async function round(breakRun) {
    rmSync(out, { recursive: true });
    try {
      const writtenAtKill = await breakRun();
      assert.deepEqual(contentOf(out), unbroken);
      return writtenAtKill < TASKS * K;
    } finally {
      for (const child of children) child.kill();
    }
  }

  async function killWhen(run, kill) {
    await randomMoment(run);
    await kill();
    return written() && readFileSync(join(out, "verdicts.jsonl"), "utf8").split("\n").length - 1;
  }

  return {
    run: () =>
      round(async () => {
        const run = startRun();
        const done = await killWhen(run, () => run.kill() && run.ended);
        await finish(startRun());
        return done;
      }),
    worker: (redis) =>
      round(async () => {
        const [run, worker] = [startRun("--queue", redis.url), startWorker(redis)];
        const done = await killWhen(run, worker.kill);
        startWorker(redis);
        await finish(run);
        return done;
      }),
    redis: (redis) =>
      round(async () => {
        // A worker that cannot reach Redis as it starts gives up.
        const worker = startWorker(redis);
        while (!worker.over && !worker.stderr.includes("waiting")) await sleep(5);
        const run = startRun("--queue", redis.url);
        const done = await killWhen(run, redis.kill);
        await redis.start();
        await finish(run);
        return done;
      }),
  };
}

/** Every verdict line, with the transcript that it is about, less what differs between any two runs. */
function contentOf(folder) {
  const lines = (name) => readFileSync(join(folder, name), "utf8").trimEnd().split("\n").map(JSON.parse);
  const key = ({ task, trial, attempt }) => `${task} ${trial} ${attempt}`;
  const transcripts = new Map(lines("transcripts.jsonl").map((transcript) => [key(transcript), transcript]));
  const steady = (name, value) => (name === "ms" || name === "attempt" ? undefined : value);
  const verdicts = lines("verdicts.jsonl").map((verdict) =>
    JSON.stringify([verdict, transcripts.get(key(verdict))], steady),
  );
  return verdicts.sort();
}
