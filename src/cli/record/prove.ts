// A task is said to be passable only once its text, loaded as a suite would load it, has been passed on a fresh
// sandbox by a run that had no part in writing it.

import { solutionOf } from "../../actors/scripted-agents/index.ts";
import { EndstateError, messageWithHint } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { sleep } from "../../base/timers.ts";
import type { EpisodeResult } from "../../episode/episode.ts";
import { playScript } from "../../episode/play-script.ts";
import { type PreparedTask, prepareTask } from "../../episode/prepare.ts";
import { bindingFindings, type Verdict } from "../../grade/finding.ts";
import { matchChanges } from "../../grade/match.ts";
import { bearsOnPasses, uncheckedText } from "../../metrics/unchecked.ts";
import { parseTaskText } from "../../suites/task-files.ts";
import { looksFailed, scriptOf } from "../../task/script.ts";
import type { Task } from "../../task/task.ts";
import { readTask } from "../../task/task-syntax.ts";
import { agentTexts, callsOf, type Transcript } from "../../task/transcript.ts";
import { taskYaml, writtenExpect } from "../../task/write.ts";
import { shapesOf, toolNamesOf, type World } from "../../world/world.ts";
import { drawnValueIn } from "./drawn-values.ts";
import { expectationOf, type Outcome } from "./expectation.ts";
import { loosen, type Noise, noiseNotes, startingValues } from "./variation.ts";

export interface Recorded {
  /** The task as it was run. */
  readonly task: Task;
  readonly outcome: Outcome;
  readonly file: string;
  /** The config file of the task's project, if it has one. */
  readonly config?: string;
  /** What the file says before `expect`, and after it. */
  readonly head: object;
  readonly tail?: object;
  /** `solution` and `answer`. They are kept if they pass. */
  readonly script?: object;
}

export interface Proof {
  readonly yaml: string;
  /** Why the task was not passed again. Empty if it was. */
  readonly problems: readonly string[];
  readonly notes: readonly string[];
}

const MOST_RUNS = 3;
/** A time in whole seconds would pass for a constant if two runs fell in the same second. */
const GAP_MS = 1100;

export const UNPROVEN = "This draft was not passed again:";

function loadTask(yaml: string, file: string, world: World): Task {
  const { value, locate } = parseTaskText(yaml, file);
  return readTask(value, [world], locate);
}

export function problemsOf({ error, findings }: Verdict): string[] {
  return error === undefined ? bindingFindings(findings).map(({ message }) => message) : [error];
}

/** Writes the task that expects an outcome, and has `again` try it. */
export async function proveTask(
  recorded: Recorded,
  again: (task: PreparedTask) => Promise<EpisodeResult>,
): Promise<Proof> {
  const { task, outcome, file, config, head, tail, script } = recorded;
  const { world } = task;
  const { period } = outcome.transcript;
  const { expected, notes } = expectationOf(task, outcome);
  const noise: Noise[] = [];
  const written = () => ({ ...head, expect: writtenExpect([...expected.values()]), ...tail });
  const unproven = (problems: readonly string[]) => ({
    yaml: taskYaml(written(), { notes: [UNPROVEN, ...problems] }),
    problems,
    notes: [],
  });

  if (expected.size > 0) await sleep(Math.min(GAP_MS, Math.max(0, (period?.to ?? 0) + GAP_MS - Date.now())));
  let known: ReadonlySet<string> | undefined;
  for (let run = 1; ; run++) {
    const yaml = taskYaml(written());
    const saved = await prepared(yaml, file, world);
    if (saved instanceof EndstateError) return unproven([messageWithHint(saved)]);
    const [missed] = await matchChanges(outcome.changes, { ...saved.expected, period }, shapesOf(world));
    if (missed) return unproven([`A task cannot state this outcome: ${missed.message}`]);

    const result = await again(saved);
    const { verdict } = result;
    if (verdict.status === "pass") {
      const drawn = config && (await drawnValueIn(written().expect as Json, task, config));
      if (drawn)
        return unproven([`It expects ${drawn}, which the seed draws afresh in each run. Give that row a fixed id.`]);
      const solved = script && taskYaml({ ...written(), ...script });
      const hasSolution = solved !== undefined && (await solves(solved, file, world));
      if (!hasSolution && script)
        notes.push("It has no `solution`, since the tool calls alone do not leave this state.");
      if (expected.size === 0 && saved.task.reply.mentions.length + saved.task.reply.rubrics.length === 0) {
        notes.push("It expects no change. Unless `reply` checks something, an idle agent passes.");
      }
      const unchecked = (verdict.unchecked ?? []).filter(bearsOnPasses).map(uncheckedText);
      return {
        yaml: hasSolution ? solved : yaml,
        problems: [],
        notes: [...unchecked, ...notes, ...noiseNotes(expected, noise)],
      };
    }
    if (verdict.status === "error" || run === MOST_RUNS) return unproven(problemsOf(verdict));

    known ??= await startingValues(saved.task);
    noise.push(...loosen(task, expected, outcome, result, known));
    const { expect: anyOf = [], allow } = loadTask(taskYaml(written()), file, world);
    const left = await matchChanges(
      result.changes,
      { anyOf, allow, period: result.transcript.period },
      shapesOf(world),
    );
    const problems = problemsOf({
      ...verdict,
      findings: [...left, ...verdict.findings.filter(({ by }) => by !== "state")],
    });
    if (problems.length > 0) return unproven(problems);
  }
}

const prepared = (yaml: string, file: string, world: World) => preparedOrDefect(() => loadTask(yaml, file, world));

/** Returns what is wrong with the task itself, and throws any other failure. */
export async function preparedOrDefect(load: () => Task): Promise<PreparedTask | EndstateError> {
  try {
    return await prepareTask(load());
  } catch (error) {
    if (error instanceof EndstateError && error.code === "bad_task") return error;
    throw error;
  }
}

async function solves(yaml: string, file: string, world: World): Promise<boolean> {
  const saved = await prepared(yaml, file, world);
  return (
    !(saved instanceof EndstateError) && (await playScript(saved, solutionOf(saved.task))).verdict.status === "pass"
  );
}

/** The calls to the world's tools that worked, and all that was said. Nothing if the agent has only tools of its own. */
export function scriptIn(transcript: Transcript, world: World): object | undefined {
  const calls = callsOf(transcript).filter((call) => !call.own && (!looksFailed(call) || call.changes.length > 0));
  if (toolNamesOf(world).length === 0) return undefined;
  const solution = scriptOf(calls).map((call, at) => ({
    ...call,
    fails: (calls[at] && looksFailed(calls[at])) || undefined,
  }));
  return { solution, answer: agentTexts(transcript).join("\n") || undefined };
}
