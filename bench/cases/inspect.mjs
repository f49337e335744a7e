// The same tool-calling trials, against the same mock model, through endstate and through Inspect AI.
// `inspect:small` offers 7 tools in place of 32. Inspect's cost grows faster with them, so our lead is smaller there.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { z } from "../../dist/index.js";
import suite from "../inspect/endstate.config.mjs";
import { isChosen } from "../support/growth.mjs";
import { atLeast, measureEndstate, scratch } from "../support/measure.mjs";
import { startModel } from "../support/model.mjs";

const PYTHON = process.env.ENDSTATE_BENCH_INSPECT;
const source = fileURLToPath(new URL("../inspect", import.meta.url));
const [CONCURRENCY, CALLS] = [16, 8];
/** Trials of each task, so that Inspect takes a little over a minute. */
const K = { large: 14, small: 28 };
const tasksOf = ({ name }) => suite.tasks.filter(({ world }) => world === name);

async function endstate(model, { name }, k) {
  const { stdout, ...cost } = await measureEndstate(
    model.run("--world", name, "-k", `${k}`, "--concurrency", `${CONCURRENCY}`),
  );
  return { ...JSON.parse(stdout), ...cost };
}

async function inspect({ url }, world, k) {
  const tools = Object.entries(world.tools).map(([name, { description, input }]) => {
    const { $schema: _dialect, ...parameters } = z.toJSONSchema(input);
    return { name, description, parameters };
  });
  const seed = Object.fromEntries(Object.keys(world.tables).map((table) => [table, world.seed[table] ?? []]));
  const cwd = scratch();
  const job = { url, k, concurrency: CONCURRENCY, policy: world.policy, tools, seed, tasks: tasksOf(world) };
  writeFileSync(join(cwd, "job.json"), JSON.stringify(job));
  const started = performance.now();
  // With none of our variables, it has no telemetry hook, proxy or key.
  const env = { HOME: cwd, PATH: process.env.PATH };
  const { stdout } = await promisify(execFile)(PYTHON, [join(source, "shop.py"), "job.json"], { cwd, env });
  return { ...JSON.parse(stdout), seconds: (performance.now() - started) / 1000 };
}

async function measure(harness, world, k, recordTo) {
  const model = await startModel({ source, recordTo });
  const measured = await harness(model, world, k);
  const { answered } = await model.stop();
  const trials = k * tasksOf(world).length;
  assert.deepEqual([measured.graded, measured.passAt1, answered], [trials, 1, trials * CALLS]);
  return measured;
}

/** What the model was shown, but for the order of requests and the spelling of JSON and of what is empty. */
function promptsIn(file) {
  const { parts, requests } = JSON.parse(readFileSync(file, "utf8"));
  const plain = (key, value) => {
    if (key === "arguments") return JSON.parse(value);
    return value === null || value.length === 0 || (key === "strict" && !value) ? undefined : value;
  };
  const read = (at) => JSON.parse(parts[at], plain);
  const place = ({ messages }) => `${messages[1].content} ${messages.length}`;
  return requests
    .map(({ tools, messages }) => ({ tools: read(tools), messages: messages.map(read) }))
    .sort((a, b) => place(a).localeCompare(place(b)));
}

export default async function () {
  if (!PYTHON)
    return "needs ENDSTATE_BENCH_INSPECT, a Python with bench/inspect/requirements.txt, as `.ci/run bench` sets up";
  const world = suite.worlds.find(({ name }) => isChosen(name));
  const sides = [];
  for (const harness of [endstate, inspect]) {
    const requests = join(scratch(), "requests.json");
    sides.push({ harness, few: await measure(harness, world, 1, requests), prompts: promptsIn(requests) });
  }
  const [ours, theirs] = sides;
  assert.deepEqual(ours.prompts, theirs.prompts);
  for (const side of sides) side.many = await measure(side.harness, world, K[world.name]);

  const whole = ({ many }) => (1000 * many.cpuSeconds) / many.graded;
  const marginal = ({ few, many }) => (1000 * (many.cpuSeconds - few.cpuSeconds)) / (many.graded - few.graded);
  const both = (name, figure, unit) => ({
    name,
    value: sides.map((side) => `${Number(figure(side).toPrecision(3))} ${unit}`).join(" against "),
  });
  return [
    {
      name: `${world.name} world, endstate against Inspect AI ${theirs.many.version}`,
      value: `${ours.many.graded} trials of ${CALLS} model calls, ${Object.keys(world.tools).length} tools, ${CONCURRENCY} at once, all passed`,
    },
    both("wall time", ({ many }) => many.seconds, "s"),
    both("peak memory", ({ many }) => many.megabytes, "MB"),
    both("CPU a trial, start-up included", whole, "ms"),
    both(`CPU for each trial after the first ${ours.few.graded}`, marginal, "ms"),
    atLeast("times less CPU a trial, start-up included", whole(theirs) / whole(ours), 20, "×"),
    atLeast("times less CPU for each further trial", marginal(theirs) / marginal(ours), 20, "×"),
  ];
}
