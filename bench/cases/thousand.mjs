import assert from "node:assert";
import { atLeast, atMost, measureEndstate, NO_OFFICIAL, OFFICIAL } from "../support/measure.mjs";
import { startModel } from "../support/model.mjs";

// Every trial is as long as the others, so that all of them are under way until the end.
const CALLS = 20;

export default async function () {
  if (NO_OFFICIAL) return NO_OFFICIAL;
  const model = await startModel({ source: OFFICIAL, delayMs: 1000, callsPerTrial: CALLS });
  const { stdout, seconds, cpuSeconds, megabytes } = await measureEndstate(
    model.run("-k", "2", "--concurrency", "1014"),
  );
  const served = await model.stop();
  assert.deepEqual([JSON.parse(stdout).graded, served.answered], [1014, 1014 * CALLS]);
  return [
    atLeast("calls open at once", served.mostOpen, 1000),
    atMost(
      `1,014 trials of ${CALLS} calls of 1 s, first call to last, against ${CALLS} s`,
      served.seconds / CALLS,
      1.15,
      "×",
    ),
    { name: "with start-up and report", value: `${seconds.toFixed(1)} s, and ${cpuSeconds.toFixed(1)} s of CPU` },
    atMost("peak memory", megabytes, 1000, " MB"),
  ];
}
