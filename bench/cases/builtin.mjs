import assert from "node:assert";
import { readFileSync } from "node:fs";
import { atMost, measureEndstate, measureNode, medianOf } from "../support/measure.mjs";

const LOADER = new URL("../../dist/suites/load.js", import.meta.url).href;
const { scripts } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));

// In a fresh process, and with the time to load the five worlds and to check each task.
const GENERATE = `
  const { openSuite } = await import(${JSON.stringify(LOADER)});
  const started = performance.now();
  const { tasks } = await openSuite({ source: "builtin", seed: 1, tasks: 507 });
  console.log(JSON.stringify({ count: tasks.length, seconds: (performance.now() - started) / 1000 }));
`;

async function generate() {
  const measured = JSON.parse((await measureNode(["--input-type=module", "--eval", GENERATE])).stdout);
  assert.equal(measured.count, 507);
  return measured;
}

export default async function () {
  const generated = await medianOf(3, generate);
  const [_node, _bin, ...args] = scripts.start.split(" ");
  const start = await measureEndstate(args);
  assert.match(start.stdout, /retail-stuck-appliance/);
  return [
    atMost("507 tasks generated and checked", generated.seconds, 1, " s"),
    atMost("the run of `npm start`", start.seconds, 20, " s"),
  ];
}
