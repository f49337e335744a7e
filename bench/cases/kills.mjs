import { seededRandom } from "../../dist/base/random.js";
import { killer } from "../../test/support/kills.mjs";
import { HAS_REDIS, NO_REDIS, startRedis } from "../../test/support/redis.mjs";
import { atLeast, scratch } from "../support/measure.mjs";

const RUNS = 100;
// Much of a round is spent waiting for a death to be noticed.
const AT_ONCE = 4;

async function survivors(victim) {
  let [begun, whole] = [0, 0];
  async function lane(number) {
    const kill = await killer(scratch(), seededRandom(`${victim} ${number}`).next);
    const redis = victim === "run" ? undefined : await startRedis(scratch());
    while (begun < RUNS) {
      begun++;
      try {
        // A kill that came after the last verdict shows nothing, and is made again.
        while (!(await kill[victim](redis)));
        whole++;
      } catch (error) {
        console.error(error);
      }
    }
    await redis?.kill();
  }
  await Promise.all(Array.from({ length: AT_ONCE }, (_, number) => lane(number)));
  return atLeast(`runs equal to an unbroken one, of ${RUNS} with kill -9 to the ${victim}`, whole, RUNS);
}

export default async function () {
  const rows = [await survivors("run")];
  if (!HAS_REDIS) return [...rows, { name: "kill -9 to a worker or Redis", value: `not measured: ${NO_REDIS}` }];
  return [...rows, await survivors("worker"), await survivors("redis")];
}
