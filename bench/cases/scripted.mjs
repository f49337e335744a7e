import assert from "node:assert";
import { atMost, measureEndstate, medianOf, NO_OFFICIAL, OFFICIAL } from "../support/measure.mjs";

async function solve(tasks, k, ...flags) {
  const measured = await measureEndstate([
    "run",
    OFFICIAL,
    "--agent",
    "scripted:solver",
    "-k",
    `${k}`,
    "--json",
    ...flags,
  ]);
  const { graded, passAllK } = JSON.parse(measured.stdout);
  assert.deepEqual({ graded, passAllK }, { graded: tasks * k, passAllK: 1 });
  return measured;
}

export default async function () {
  if (NO_OFFICIAL) return NO_OFFICIAL;
  const one = await medianOf(7, () => solve(1, 1, "--task", "test_csa_001"));
  const retail = await medianOf(3, () => solve(98, 20, "--world", "retail"));
  const all = await medianOf(3, () => solve(507, 20));
  const tenfold = await solve(507, 200);
  return [
    atMost("one task, start-up included", one.seconds, 1, " s"),
    atMost("98 retail tasks × 20, start-up included", retail.seconds, 3, " s"),
    atMost("507 tasks × 20, run folder included", all.seconds, 8, " s"),
    { name: "its CPU time, on all threads", value: `${all.cpuSeconds.toFixed(1)} s` },
    atMost("its peak memory", all.megabytes, 500, " MB"),
    atMost("ten times the trials, time", tenfold.seconds / all.seconds, 11, "×"),
    atMost("ten times the trials, memory", tenfold.megabytes / all.megabytes, 1.5, "×"),
  ];
}
