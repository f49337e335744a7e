import assert from "node:assert";
import { atMost, measureEndstate, NO_OFFICIAL, OFFICIAL } from "../support/measure.mjs";

export default async function () {
  if (NO_OFFICIAL) return NO_OFFICIAL;
  const plain = await measureEndstate(["check", OFFICIAL, "--json"]);
  const mutated = await measureEndstate(["check", OFFICIAL, "--json", "--mutate"]);
  const { tasks, mutation } = JSON.parse(mutated.stdout);
  assert.deepEqual({ tasks, skipped: mutation.skipped }, { tasks: 507, skipped: 0 });
  return [
    atMost("check --mutate on 507 tasks, start-up included", mutated.seconds, 30, " s"),
    { name: "wrong outcomes graded", value: mutation.mutants },
    { name: "its time against a plain check", value: `${(mutated.seconds / plain.seconds).toFixed(1)}×` },
  ];
}
