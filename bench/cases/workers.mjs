import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { HAS_REDIS, NO_REDIS, startRedis } from "../../test/support/redis.mjs";
import { atLeast, atMost, BIN, measureEndstate, scratch } from "../support/measure.mjs";
import { startModel } from "../support/model.mjs";

const source = fileURLToPath(new URL("../../templates/shop", import.meta.url));
const [TRIALS, CALLS] = [320, 2];

/** Trials a second, from the first call to the last, with workers that are already waiting. */
async function throughput(redis, count, perSecond) {
  const model = await startModel({ source, delayMs: 500, callsPerTrial: CALLS, perSecond });
  const args = [BIN, "worker", source, "--queue", redis.url, ...model.flags, "--concurrency", "8"];
  const workers = Array.from({ length: count }, () => spawn(process.execPath, args));
  try {
    await Promise.all(workers.map(({ stderr }) => once(stderr, "data")));
    const { stdout } = await measureEndstate(model.run("-k", `${TRIALS / 2}`, "--queue", redis.url));
    const { answered, seconds } = await model.stop();
    assert.deepEqual([JSON.parse(stdout).graded, answered], [TRIALS, TRIALS * CALLS]);
    return TRIALS / seconds;
  } finally {
    for (const worker of workers) worker.kill();
    await Promise.all(workers.map((worker) => worker.exitCode ?? once(worker, "exit")));
  }
}

export default async function () {
  if (!HAS_REDIS) return NO_REDIS;
  const redis = await startRedis(scratch());
  try {
    const [one, four] = [await throughput(redis, 1), await throughput(redis, 4)];
    const limited = await throughput(redis, 4, 30);
    return [
      { name: "trials a second, 8 at once on each worker", value: `${one.toFixed(1)} on 1, ${four.toFixed(1)} on 4` },
      atLeast("4 workers against 1", four / one, 3.5, "×"),
      atLeast("share that 4 workers use of one limit of 30 calls a second", (100 * limited * CALLS) / 30, 90, "%"),
      atMost("keys left in Redis", await redis.client().dbsize(), 0),
    ];
  } finally {
    await redis.kill();
  }
}
