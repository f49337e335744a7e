import assert from "node:assert";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { atMost, measureEndstate, measureNode, NO_OFFICIAL, OFFICIAL, scratch } from "../support/measure.mjs";
import { startModel } from "../support/model.mjs";

const BARE_LOOP = fileURLToPath(new URL("../support/bare-loop.mjs", import.meta.url));
const [K, CONCURRENCY] = ["4", "64"];

export default async function () {
  if (NO_OFFICIAL) return NO_OFFICIAL;
  const recordTo = join(scratch(), "requests.json");
  const recorder = await startModel({ source: OFFICIAL, recordTo });
  await measureEndstate(recorder.run("-k", "1"));
  await recorder.stop();

  const model = await startModel({ source: OFFICIAL });
  const bare = JSON.parse((await measureNode([BARE_LOOP, recordTo, model.url, K, CONCURRENCY])).stdout);
  const ours = await measureEndstate(model.run("-k", K, "--concurrency", CONCURRENCY));
  const { graded, planned, passAt1 } = JSON.parse(ours.stdout);
  assert.deepEqual([graded, (await model.stop()).answered], [planned, 2 * bare.sent]);

  const perTrial = ({ cpuSeconds }) => `${((1000 * cpuSeconds) / graded).toFixed(1)} ms`;
  return [
    {
      name: "trials",
      value: `${graded}, of ${(bare.sent / graded).toFixed(1)} calls, ${Math.round(100 * passAt1)}% passed`,
    },
    { name: "CPU a trial, bare fetch loop", value: perTrial(bare) },
    { name: "CPU a trial, start-up, grading and report included", value: perTrial(ours) },
    atMost("against the bare loop", ours.cpuSeconds / bare.cpuSeconds, 2, "×"),
  ];
}
