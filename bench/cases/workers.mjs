import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { HAS_REDIS, NO_REDIS, startRedis } from "../../test/support/redis.mjs";
import { growthRows } from "../support/growth.mjs";
import { passing, project } from "../support/library/project.mjs";
import { atLeast, atMost, BIN, measureEndstate, scratch } from "../support/measure.mjs";
import { startModel } from "../support/model.mjs";

const source = fileURLToPath(new URL("../../templates/shop", import.meta.url));
const CALLS = 2;

/** Trials a second, from the first call to the last, with workers that are already waiting. */
async function throughput(redis, count, trials, perSecond) {
  const model = await startModel({ source, delayMs: 500, callsPerTrial: CALLS, perSecond });
  const args = [BIN, "worker", source, "--queue", redis.url, ...model.flags, "--concurrency", "8"];
  const workers = Array.from({ length: count }, () => spawn(process.execPath, args));
  try {
    await Promise.all(workers.map(({ stderr }) => once(stderr, "data")));
    const { stdout } = await measureEndstate(model.run("-k", `${trials / 2}`, "--queue", redis.url));
    const { answered, seconds } = await model.stop();
    assert.deepEqual([JSON.parse(stdout).graded, answered], [trials, trials * CALLS]);
    return trials / seconds;
  } finally {
    for (const worker of workers) worker.kill();
    await Promise.all(workers.map((worker) => worker.exitCode ?? once(worker, "exit")));
  }
}

/** The CPU time of a run and of its one worker. */
async function queued(redis, k) {
  const [cwd, flags] = [project(), ["--agent", "scripted:solver", "--queue", redis.url]];
  let run;
  const meanwhile = async (worker) => {
    await once(worker.stderr, "data");
    run = await passing(cwd, k, flags).finally(() => worker.kill());
  };
  const worker = await measureEndstate(["worker", ".", ...flags], { cwd, meanwhile });
  return run.cpuMs + 1000 * worker.cpuSeconds;
}

export default async function () {
  if (!HAS_REDIS) return NO_REDIS;
  const redis = await startRedis(scratch());
  try {
    const [one, four] = [await throughput(redis, 1, 80), await throughput(redis, 4, 320)];
    const limited = await throughput(redis, 4, 320, 30);
    return [
      ...(await growthRows([
        { name: "run --queue and its worker", size: 100, unit: "trials", cost: (k) => queued(redis, k) },
      ])),
      { name: "trials a second, 8 at once on each worker", value: `${one.toFixed(1)} on 1, ${four.toFixed(1)} on 4` },
      atLeast("4 workers against 1", four / one, 3.5, "×"),
      atLeast("share that 4 workers use of one limit of 30 calls a second", (100 * limited * CALLS) / 30, 90, "%"),
      atMost("keys left in Redis", await redis.client().dbsize(), 0),
    ];
  } finally {
    await redis.kill();
  }
}
