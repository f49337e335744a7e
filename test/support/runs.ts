import { summarize } from "../../src/metrics/summary.ts";
import { readRun } from "../../src/run/read.ts";
import { scratch } from "./cli.ts";

export const wrongStatus = {
  kind: "wrong_value",
  by: "state",
  message: 'tickets T-1: status is "solved", should be "hold".',
  op: "update",
  table: "tickets",
  key: "T-1",
  field: "status",
  expected: "hold",
  actual: "solved",
  call: 1,
};

const plainFacts = {
  ending: "user_done",
  endedClean: true,
  actions: ["update_ticket"],
  failedCalls: 0,
  changedRows: 1,
  handedOver: false,
  turns: 1,
  ms: 10,
};

const LETTERS = {
  P: { status: "pass" },
  F: { status: "fail", findings: [wrongStatus] },
  E: { status: "error", error: "The provider answered 500." },
};

/** Trials that pass `passed` times in `k`, as `writeRun` takes them. */
export const passing = (passed, k) => "P".repeat(passed) + "F".repeat(k - passed);

/** A task for each count of passes in `k` trials. */
export const tasksPassing = (counts, k) =>
  Object.fromEntries(counts.map((passed, at) => [`t${at}`, passing(passed, k)]));

/**
 * Writes a run folder. A task is its trials, or `{ trials, ...what suite.json says of it }`. A trial is P, F or E
 * (pass, fail, error), or the fields of a verdict, with `asked` and `said` for its transcript.
 */
export function writeRun(tasks, { manifest = {}, tables = {}, benchmark = undefined, usage = [], later = [] } = {}) {
  const described = Object.entries(tasks).map(([id, task]) => ({
    id,
    world: "shop",
    tags: [],
    digest: id,
    expected: { anyOf: [[{ op: "update", table: "tickets" }]], allow: [] },
    reply: { mentions: [], never: [], rubrics: [] },
    ...(task.trials ? task : { trials: task }),
  }));
  const trial = (fields) => ({ condition: "baseline", trial: 1, attempt: 1, ...fields });
  const verdict = (fields) => trial({ findings: [], ...fields, facts: { ...plainFacts, ...fields.facts } });
  const verdicts = described.flatMap(({ id, trials }) =>
    [...trials].map((given, at) => verdict({ task: id, trial: at + 1, ...(LETTERS[given] ?? given) })),
  );
  const transcripts = verdicts.map(
    ({ task, condition, trial, attempt, asked = "Where is it?", said = "All done." }) => {
      const call = { kind: "call", number: 1, tool: "update_ticket", args: {}, outcome: "ok", result: {}, changes: [] };
      const entries = [{ kind: "user", text: asked }, call, { kind: "agent", text: said }];
      return { task, condition, trial, attempt, entries, ending: "user_done", changes: [] };
    },
  );
  const call = { role: "agent", model: "mine", input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
  const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
  const worlds = [...new Set(described.map(({ world }) => world))];
  return scratch({
    "manifest.json": JSON.stringify({
      format: 2,
      suite: { source: "tasks", name: "tasks", digest: "d" },
      agent: { name: "scripted:sloppy", kind: "script" },
      user: { name: "scripted", kind: "script" },
      judge: null,
      k: Math.max(1, ...verdicts.map(({ trial }) => trial)),
      conditions: ["baseline"],
      options: {},
      ...manifest,
    }),
    "suite.json": JSON.stringify({
      worlds: worlds.map((name) => ({ name, instructions: [], tools: [], tables, benchmark })),
      tasks: described.map(({ trials: _, ...task }) => task),
    }),
    "verdicts.jsonl": lines([...verdicts, ...later.map(verdict)]),
    "transcripts.jsonl": lines(transcripts),
    "usage.jsonl": lines(usage.map((fields) => trial({ task: described[0].id, ...call, ...fields }))),
  });
}

export async function summaryOf(tasks, options = {}) {
  return summarize(await readRun(writeRun(tasks, options)), options);
}
