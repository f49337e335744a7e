// Each command, from its start to its end. `serve`, `workers` and the gate have cases of their own.

import assert from "node:assert";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached } from "../../dist/base/maps.js";
import { freePort } from "../../dist/base/ports.js";
import { growthRows } from "../support/growth.mjs";
import { bookOf, effectsOf, endstate, project, upTo } from "../support/library/project.mjs";
import { measureEndstate, scratch } from "../support/measure.mjs";

const K = 5;
const SLOPPY = ["run", ".", "--agent", "scripted:sloppy", "-k", `${K}`, "--json"];
const AGENT = fileURLToPath(new URL("../support/library/agent.mjs", import.meta.url));
const jsonLines = (n, lineFor) =>
  `${upTo(n)
    .map((at) => JSON.stringify(lineFor(at)))
    .join("\n")}\n`;
const count = (text, part) => text.split(part).length - 1;
const read = (...path) => readFileSync(join(...path), "utf8");

const [projects, runs] = [new Map(), new Map()];
const withTasks = (n) => cached(projects, n, () => project({ tasks: n }));

/** The project of n tasks, with a finished run in its folder `run`. */
const withRun = (n) =>
  cached(runs, n, async () => {
    await endstate(withTasks(n), [...SLOPPY, "--out", "run"]);
    return withTasks(n);
  });

/** A copy of that run, for a command that changes it. */
async function copyOfRun(n) {
  const copy = scratch();
  cpSync(join(await withRun(n), "run"), copy, { recursive: true });
  return copy;
}

/** Gives the command's cost, once `isDone` has agreed to what it printed. */
async function cost(cwd, args, isDone, options) {
  const { stdout, cpuMs } = await endstate(await cwd, args, options);
  assert(isDone(stdout), `${args.join(" ").slice(0, 200)} left its work undone:\n${stdout.slice(0, 2000)}`);
  return cpuMs;
}

const graded = (trials) => (stdout) => JSON.parse(stdout).graded === trials;

const reportAs = (flag, isWhole) => async (n) => {
  const file = join(scratch(), "report");
  return cost(withRun(n), ["report", "run", flag, file], () => isWhole(read(file), n));
};

const ON_A_RUN = {
  report: (n) => cost(withRun(n), ["report", "run"], (stdout) => stdout.includes(`${n.toLocaleString("en-US")} task`)),
  "report --html": reportAs("--html", (text, n) => text.length > 50 * n && text.includes("</html>")),
  "report --junit": reportAs("--junit", (text, n) => count(text, "<testcase") >= n),
  "report --markdown": reportAs("--markdown", (text, n) => text.includes(`${n.toLocaleString("en-US")} task`)),
  "report --csv": reportAs("--csv", (text, n) => count(text, "\nlend-") + count(text, ",lend-") >= n * K),
  show: (n) => cost(withRun(n), ["show", "run", `lend-${n}`, "1"], (stdout) => stdout.includes(`C-${n}.`)),
  compare: async (n) =>
    cost(withRun(n), ["compare", "run", await copyOfRun(n), "--json"], (stdout) => JSON.parse(stdout).tasks === n),
  regrade: async (n) => cost(withRun(n), ["regrade", await copyOfRun(n), "--json"], graded(n * K)),
  async "run --resume, with one trial left"(n) {
    const copy = await copyOfRun(n);
    writeFileSync(join(copy, "verdicts.jsonl"), read(copy, "verdicts.jsonl").replace(/.*\n$/, ""));
    return cost(withRun(n), [...SLOPPY, "--out", copy, "--resume"], graded(n * K));
  },
  async accept(n) {
    const cwd = await withRun(n);
    const verdicts = read(cwd, "run", "verdicts.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const { task, trial } = verdicts.findLast(({ status }) => status === "pass");
    const suite = project({ tasks: n, task: { expect: [] } });
    const args = ["accept", "run", "--task", task, "--trial", `${trial}`, "--suite", suite];
    return cost(cwd, args, () => read(suite, "tasks", `${task}.yaml`).includes("loans"));
  },
};

const run =
  (isDone, ...more) =>
  (n) =>
    cost(withTasks(n), [...SLOPPY, "--out", scratch(), ...more], isDone(n * K));
const profiled = (trials) => (stdout) => "profile" in JSON.parse(stdout) && JSON.parse(stdout).graded >= trials;
const onTasks = (args, isDone) => (n) => cost(withTasks(n), [...args, "--json"], (out) => isDone(JSON.parse(out), n));

const OTHERS = [
  ["run", 100, `tasks × ${K}`, run(graded)],
  ["run --profile", 15, `tasks × ${K}`, run(profiled, "--profile")],
  ["list", 300, "task files", onTasks(["list"], ({ tasks }, n) => tasks.length === n)],
  ["check", 50, "tasks", onTasks(["check"], ({ tasks }, n) => tasks === n)],
  ["check --mutate", 40, "tasks", onTasks(["check", "--mutate"], ({ mutation }, n) => mutation.caught >= n)],
  ["check --mutate, one task", 100, "pairs of effects", mutateOne],
  ["replay", 300, "trials", replay],
  ["import", 250, "trials", importResults],
  ["record --conversations", 2, "conversations", record],
  ["play", 100, "calls", play],
  ["play, a message in Japanese", 20_000, "characters", longMessage],
  ["init --from", 100, "tables", init],
  ["up", 300, "tables", up],
];

function mutateOne(n) {
  const task = { expect: upTo(n).flatMap(effectsOf), solution: [{ tool: "lend", args: { book: 1, count: n } }] };
  const isDone = (stdout) => JSON.parse(stdout).mutation.caught >= n;
  return cost(project({ books: n, task }), ["check", "--mutate", "--json"], isDone);
}

function replay(n) {
  const calls = jsonLines(n, () => ({ task: "lend-1", steps: [{ tool: "lend", args: { book: 1 } }], reply: "Done." }));
  const cwd = project({ files: { "calls.jsonl": calls } });
  return cost(cwd, ["replay", ".", "calls.jsonl", "--json"], (stdout) => count(stdout, '"status":"pass"') === n);
}

function importResults(n) {
  const messages = [
    { T: "Text", role: "user", content: "Please lend me book 1." },
    { T: "ToolCall", id: "1", name: "lend", arguments: { book: 1 } },
    { T: "ToolResponse", id: "1", content: '{"lent":1}' },
    { T: "Text", role: "assistant", content: "I have lent you book 1." },
  ];
  const results = jsonLines(n, () => ({ uid: "lend-1", messages, test_result: { result: true } }));
  const cwd = project({ files: { "results.jsonl": results } });
  return cost(cwd, ["import", "results.jsonl", "--suite", ".", "--json"], (stdout) => JSON.parse(stdout).agreed === n);
}

function record(n) {
  const chats = jsonLines(n, (at) => ({ messages: [{ role: "user", content: `Lend me book ${bookOf(at)}.` }] }));
  const cwd = project({ files: { "chats.jsonl": chats } });
  const args = ["record", "--agent", AGENT, "--conversations", "chats.jsonl"];
  return cost(
    cwd,
    args,
    () => readdirSync(join(cwd, "tasks", "_drafts")).filter((name) => name.endsWith(".yaml")).length === n,
  );
}

function play(n) {
  const input = upTo(n).map((book) => `lend book=${book}\n`);
  const cwd = project({ books: 1000, task: { limits: { steps: n + 1 } } });
  return cost(cwd, ["play"], (stdout) => count(stdout, '{"lent":1}') === n, { input: input.join("") });
}

function longMessage(n) {
  const cwd = project({ task: { user: { says: "本".repeat(n) } } });
  return cost(cwd, ["play"], (stdout) => count(stdout, "本") === n, { input: "" });
}

function init(n) {
  const cwd = project({ shelves: n });
  return cost(cwd, ["init", "new", "--from", "schema.sql"], () => existsSync(join(cwd, "new", "endstate.config.ts")));
}

async function up(n) {
  const app = await freePort();
  const cwd = project({ backend: "SQLite", shelves: n, app: { url: `http://127.0.0.1:${app.port}` } });
  const meanwhile = (child) => void child.stdout.once("data", () => child.kill("SIGINT"));
  const { stdout, cpuSeconds } = await measureEndstate(["up"], { cwd, meanwhile });
  assert.match(stdout, /^DATABASE_URL=/m);
  return 1000 * cpuSeconds;
}

export default () =>
  growthRows([
    ...OTHERS.map(([name, size, unit, cost]) => ({ name, size, unit, cost })),
    ...Object.entries(ON_A_RUN).map(([name, cost]) => ({ name, size: 300, unit: `tasks × ${K}`, cost })),
  ]);
