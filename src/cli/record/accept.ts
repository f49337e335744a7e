import { wrongPasses } from "../../audit/scripts.ts";
import { EndstateError } from "../../base/errors.ts";
import { readText } from "../../base/files/text.ts";
import { isRecord, type Json, sameJson } from "../../base/json.ts";
import { hasMarker } from "../../base/secrets.ts";
import { plural, quotedPath } from "../../base/words.ts";
import { gradeTrial } from "../../episode/grade.ts";
import { type PreparedTask, prepareTask, solveTask, withSandbox } from "../../episode/prepare.ts";
import type { TranscriptRecord } from "../../episode/records.ts";
import { replayTrial } from "../../episode/replay.ts";
import { stateAfter } from "../../episode/stored-state.ts";
import { describeEffect } from "../../grade/describe.ts";
import { matchChanges } from "../../grade/match.ts";
import { scoredCondition } from "../../metrics/summary.ts";
import { describeSuite } from "../../run/describe.ts";
import { type Run, readRun } from "../../run/read.ts";
import { withSuite } from "../../suites/load.ts";
import { isDataFile, tasksInDocument } from "../../suites/task-files.ts";
import type { Expectation } from "../../task/effect.ts";
import type { Suite, Task } from "../../task/task.ts";
import { readTask } from "../../task/task-syntax.ts";
import { finished } from "../../task/transcript.ts";
import { taskYaml, writtenExpect } from "../../task/write.ts";
import { shapesOf } from "../../world/world.ts";
import { verdictOn } from "../actions/overrule.ts";
import type { Io } from "../io.ts";
import { textLines } from "../play/show.ts";
import { acceptDrafts, isDraft } from "./accept-drafts.ts";
import { withAlternative, withKey } from "./edit.ts";
import { type Expected, expectationOf, type Outcome } from "./expectation.ts";
import { fileOf, writeTask } from "./files.ts";
import { preparedOrDefect, problemsOf, scriptIn } from "./prove.ts";
import { loosen, type Noise, noiseNotes, startingValues } from "./variation.ts";

export interface AcceptOptions {
  readonly task?: string;
  readonly trial?: number;
  readonly add?: boolean;
  readonly replace?: boolean;
  readonly suite?: string;
}

export async function accept(paths: readonly string[], options: AcceptOptions, io: Io): Promise<number> {
  if (paths.every(isDraft)) return acceptDrafts(paths, options.suite, io);
  const [folder = "", another] = paths;
  if (options.task === undefined || options.trial === undefined || another !== undefined) {
    throw new EndstateError("bad_option", "accept takes one trial of one run, or files in a _drafts folder.", {
      hint: "Write it like `endstate accept RUN --task ID --trial N`.",
    });
  }
  const run = await readRun(folder);
  const {
    task: id,
    condition,
    trial,
  } = await verdictOn(run, options.task, options.trial, scoredCondition(run.manifest));
  const all = await run.transcriptsOf(
    Array.from({ length: run.manifest.k }, (_, at) => ({ task: id, condition, trial: at + 1 })),
  );
  const chosen = all.find((one) => one.trial === trial);
  if (!chosen || !finished(chosen)) {
    throw new EndstateError("bad_option", `Trial ${trial} of ${id} did not finish. ${chosen?.reason ?? ""}`.trimEnd(), {
      hint: "Accept a trial that came to its end.",
    });
  }
  const { draw, source } = run.manifest.suite;
  return withSuite({ ...draw, source: options.suite ?? source, seed: run.manifest.seed }, async (suite) => {
    const earlier = await taskAsRun(suite, run, id);
    const lines = await acceptTrial(
      earlier,
      outcomeOf(chosen),
      all.filter((one) => one !== chosen && finished(one)).map(outcomeOf),
      options,
    );
    const [first = "", ...rest] = [...lines, `To grade the run by it: npx endstate regrade ${quotedPath(folder)}`];
    io.print(
      `${[...textLines(first, io.screen), ...rest.flatMap((line) => textLines(line, io.screen, "  "))].join("\n")}\n`,
    );
    return 0;
  });
}

const outcomeOf = (transcript: TranscriptRecord): Outcome => ({ transcript, changes: transcript.changes });

async function taskAsRun(suite: Suite, run: Run, id: string): Promise<PreparedTask> {
  const task = suite.paths && suite.tasks.find((one) => one.id === id);
  if (!task) {
    throw new EndstateError("not_found", `${suite.name} has no task file with the task "${id}".`, {
      hint: "Name the project that holds it with --suite.",
    });
  }
  const prepared = await solveTask(task, { allowAmbiguous: true });
  const startIn = (tasks: Run["suite"]["tasks"]) => tasks.find((one) => one.id === id)?.start;
  if (startIn(describeSuite([prepared]).record.tasks) === startIn(run.suite.tasks)) return prepared;
  throw new EndstateError(
    "conflict",
    `${task.locate(["given"])}: "${id}" now starts from other rows than the agent met.`,
    {
      hint: "Run the task again, and accept a trial of that run.",
    },
  );
}

/** Rewrites the task's file, and returns what to say of it. */
async function acceptTrial(
  earlier: PreparedTask,
  outcome: Outcome,
  others: readonly Outcome[],
  options: AcceptOptions,
): Promise<string[]> {
  const { task } = earlier;
  const file = fileOf(task);
  const adds = options.add || (!options.replace && (task.expect?.length ?? 0) > 1);
  if (adds && (await meets(task, earlier.expected, outcome)))
    return [`${file} already expects this outcome, and is left as it is.`];

  const { expected, notes, repeats } = await generalised(earlier, outcome, others);
  const effects = writtenExpect([...expected.values()]);
  if (!isDataFile(file)) {
    throw new EndstateError(
      "bad_option",
      `"${task.id}" is written in code, at ${task.locate([])}, which accept does not edit.`,
      {
        hint: `This is the outcome to put there:\n${taskYaml({ expect: effects })}`,
      },
    );
  }
  const before = readText(file);
  const set = (text: string, key: string, value: unknown) => withKey(text, file, task.id, key, value);
  const implied = () => set(before, "expect", writtenExpect(earlier.expected.anyOf[0] ?? []));
  let text = adds
    ? withAlternative(task.expect ? before : implied(), file, task.id, effects)
    : set(before, "expect", effects);

  // A solution that leads to the old outcome would make the task refuse to load.
  const isSound = async (edited: string) =>
    !((await preparedOrDefect(() => reread(edited, before, task))) instanceof EndstateError);
  if (task.solution && !(await isSound(text))) {
    const scripted = (script: { solution?: unknown; answer?: unknown } = {}) =>
      set(set(text, "solution", script.solution), "answer", script.answer);
    const script = scriptIn(outcome.transcript, task.world);
    const isReplaced = script !== undefined && (await isSound(scripted(script)));
    text = scripted(isReplaced ? script : undefined);
    notes.push(
      `Its \`solution\` led to the old outcome, and is ${isReplaced ? "now this trial's calls" : "taken out"}.`,
    );
  }
  const saved = await prepareTask(reread(text, before, task));
  const remaining = await requirePassable(saved, outcome);
  await requirePitfallsFail(saved, earlier);
  writeTask(file, text, true);
  return [
    `${file}: "${task.id}" now ${adds ? "also accepts" : "expects"}${expected.size === 0 ? " no change." : ":"}`,
    ...(saved.expected.anyOf.at(-1) ?? []).map(describeEffect),
    repeats,
    ...notes,
    ...remaining.map((problem) => `The trial still fails: ${problem}`),
  ];
}

const meets = async ({ world }: Task, expectation: Expectation, { changes, transcript }: Outcome) =>
  (await matchChanges(changes, { ...expectation, period: transcript.period }, shapesOf(world))).length === 0;

/** The agent is not called, so noise is told from the run's other trials, and from making this one's calls again. */
async function generalised(prepared: PreparedTask, outcome: Outcome, others: readonly Outcome[]) {
  const { task } = prepared;
  const first = expectationOf(task, outcome);
  const hasCalls = outcome.transcript.entries.some(
    (entry) => entry.kind === "call" && !entry.own && entry.changes.length > 0,
  );
  const entries = outcome.transcript.entries.filter((entry) => entry.kind !== "call" || !entry.own);
  const replay = hasCalls
    ? await replayTrial(prepared, { entries, ending: "user_done", maxSteps: Infinity })
    : undefined;
  const known = await startingValues(task);
  const noise: Noise[] = [];
  const alike = new Set<Outcome>();
  let expected: Expected = first.expected;
  for (const other of replay ? [replay, ...others] : others) {
    const looser = new Map(expected);
    const found = loosen(task, looser, outcome, other, known);
    // A trial that did something else says nothing of this one.
    if (!(await meets(task, { anyOf: [[...looser.values()]], allow: task.allow }, other))) continue;
    expected = looser;
    noise.push(...found);
    alike.add(other);
  }
  const trials = others.filter((other) => alike.has(other)).length;
  const repeats =
    trials > 0
      ? `${trials} of the run's ${plural(others.length, "other trial")} left the same state.`
      : replay && alike.has(replay)
        ? "The same calls leave the same state on a fresh sandbox."
        : "No other trial left this state, so it has not been seen twice. Run the task to be sure that it can be passed.";
  return { expected, repeats, notes: [...first.notes, ...noiseNotes(expected, noise)] };
}

/** The task in the edited text. Anchors and merges can carry an edit further than was meant, which is refused. */
function reread(text: string, before: string, task: Task): Task {
  const file = fileOf(task);
  const isOurs = (input: unknown) => isRecord(input) && String(input.id) === task.id;
  const rest = (written: string) =>
    tasksInDocument(file, written).map(({ input }) =>
      isOurs(input) ? { ...(input as object), expect: 0, solution: 0, answer: 0 } : input,
    ) as Json;
  const ours = tasksInDocument(file, text).find(({ input }) => isOurs(input));
  if (ours && sameJson(rest(text), rest(before))) return readTask(ours.input, [task.world], ours.locate);
  throw new EndstateError("conflict", `${file}: "${task.id}" cannot be changed without changing more of the file.`, {
    hint: "Write the task out without anchors, or edit it by hand.",
  });
}

async function requirePitfallsFail(saved: PreparedTask, earlier: PreparedTask): Promise<void> {
  if (saved.task.pitfalls.length === 0) return;
  const passing = async (one: PreparedTask) =>
    (await wrongPasses(one)).flatMap(({ kind, message }) => (kind === "pitfall_passes" ? message : []));
  const before = await passing(earlier);
  const opened = (await passing(saved)).find((message) => !before.includes(message));
  if (opened === undefined) return;
  throw new EndstateError(
    "conflict",
    `${earlier.task.locate(["pitfalls"])}: not accepted, since the task lists that outcome as wrong. ${opened}`,
    {
      hint: "Accept another trial or, if the outcome is right, delete that pitfall first.",
    },
  );
}

/** Throws if the outcome can never pass. Returns what else is wrong with the trial, such as its reply. */
async function requirePassable(saved: PreparedTask, { changes, transcript }: Outcome): Promise<string[]> {
  const { task } = saved;
  const grade = ({ rows }: { rows: Parameters<typeof stateAfter>[0] }) =>
    gradeTrial(saved, { transcript, changes, rows: stateAfter(rows, changes, shapesOf(task.world)) });
  const verdict = await withSandbox(task, grade, transcript.period?.from);
  const [problem] = problemsOf({
    ...verdict,
    findings: verdict.findings.filter(({ by }) => by === "state" || by === "rules"),
  });
  if (problem === undefined && !hasMarker(JSON.stringify(changes))) return problemsOf(verdict);
  throw new EndstateError(
    "conflict",
    `Not accepted, since that outcome would still fail: ${problem ?? "it holds a credential."}`,
    {
      hint: "Accept another trial, or change the rule or the task by hand.",
    },
  );
}
