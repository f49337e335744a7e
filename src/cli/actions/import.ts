import { parse } from "node:path";
import type { ActorInfo } from "../../actors/agent.ts";
import { EndstateError } from "../../base/errors.ts";
import { groupBy } from "../../base/maps.ts";
import { plural } from "../../base/words.ts";
import { type PreparedTask, prepareTasks } from "../../episode/prepare.ts";
import { BASELINE } from "../../episode/records.ts";
import { count } from "../../metrics/display.ts";
import { isModelName } from "../../model/connect.ts";
import { paint, paragraphs, printable, type Screen, wrap } from "../../report/text.ts";
import { describeSuite } from "../../run/describe.ts";
import { newFolder } from "../../run/folders.ts";
import { startRun } from "../../run/start.ts";
import type { RunWriter } from "../../run/write.ts";
import { withSuite } from "../../suites/load.ts";
import { resultsHint } from "../../suites/registry.ts";
import { embeddedIn, saveEmbedded } from "../../suites/results/embedded.ts";
import type { TrialHeading } from "../../suites/results/recorded.ts";
import { type Disagreement, reenact, whyDifferent } from "../../suites/results/reenact.ts";
import { readResults } from "../../suites/results/results.ts";
import { taskFinder } from "../../suites/select.ts";
import type { Suite, Task } from "../../task/task.ts";
import type { Io } from "../io.ts";
import { planReport, type ReportOptions } from "./plan-report.ts";
import { noteSaved, printReport } from "./report.ts";

export interface ImportOptions extends ReportOptions {
  readonly suite: string;
  readonly out?: string;
  readonly agent?: string;
  readonly skipUnknown?: boolean;
  readonly maxSteps?: number;
}

/** Where a trial of the file goes in the run. */
interface Slot {
  readonly task: string;
  readonly trial: number;
}

/** What `import --json` adds to the summary. Trials that the other harness did not grade are in neither. */
interface VerdictsCompared {
  agreed: number;
  readonly disagreements: Disagreement[];
}

export async function importResults(file: string, options: ImportOptions, io: Io): Promise<number> {
  const headings = await survey(file, io);
  const { suite: source, agent: name = headings[0]?.agent ?? parse(file).name } = options;
  const embedded = embeddedIn(headings);
  const { folder, comparison, reportPlan } = await withSuite({ source, embedded }, async (suite) => {
    const { slots, tasks, k } = place(file, headings, suite, options, io);
    const reportPlan = await planReport(options, { k });
    const prepared = await prepareTasks(tasks);
    const agent: ActorInfo = { name, kind: isModelName(name) ? "model" : "custom" };
    const folder = options.out ?? newFolder(name);
    const writer = startRun(folder, {
      source,
      name: suite.name,
      suite: describeSuite(prepared),
      agent,
      user: { name: "recorded", kind: "custom" },
      judge: null,
      seed: 1,
      limits: { steps: options.maxSteps },
      options: { imported: true },
      conditions: [BASELINE],
      k,
    });
    try {
      if (embedded) saveEmbedded(folder, embedded);
      return {
        folder,
        reportPlan,
        comparison: await replayInto(writer, file, { slots, prepared, model: name }, options.maxSteps),
      };
    } finally {
      writer.close();
    }
  });
  const exitCode = await printReport([folder], reportPlan, io, { moreJson: comparison });
  const text = renderComparison(comparison, io.screen);
  if (options.json) io.note(text.trimEnd());
  else io.print(`\n${text}`);
  noteSaved(folder, io);
  return exitCode;
}

/** Reads the whole file once, so that a bad line is named before anything is written. */
async function survey(file: string, io: Io): Promise<TrialHeading[]> {
  const onTornLine = (line: string) => io.note(printable(`${line} is only half written, and is left out.`));
  const headings: TrialHeading[] = [];
  for await (const { trial, locate } of readResults(file, onTornLine)) {
    const { task, embedded, agent, repetition } = trial;
    headings.push({ task, embedded, agent, repetition, locate });
  }
  if (headings.length > 0) return headings;
  throw new EndstateError("bad_file", `${file} holds no trial.`, { hint: resultsHint() });
}

/** Finds each trial's task, and its place among the trials of that task. */
function place(file: string, headings: readonly TrialHeading[], suite: Suite, { skipUnknown }: ImportOptions, io: Io) {
  const find = taskFinder(suite.tasks, suite);
  const known = new Map(suite.tasks.map((task) => [task.id, task]));
  const found = headings.flatMap(({ task: id, embedded, repetition, locate }, at) => {
    let task: Task;
    try {
      task = known.get(id) ?? find(id, skipUnknown ? file : locate([]));
    } catch (error) {
      if (!(error instanceof EndstateError)) throw error;
      if (skipUnknown) return [];
      const hint =
        "Give --suite the checkout that the run was made with, or add --skip-unknown to leave such trials out.";
      throw new EndstateError(error.code, error.message, { hint });
    }
    if (embedded?.world && embedded.world !== task.world.name) {
      const problem = `this trial is of ${embedded.format} ${embedded.world}, and task "${id}" of ${suite.name} is set in ${task.world.name}`;
      throw new EndstateError("bad_file", `${locate([])}: ${problem}.`, {
        hint: `Give --suite a checkout of ${embedded.format}.`,
      });
    }
    return { position: at + 1, task: task.id, repetition };
  });
  if (found.length === 0) {
    throw new EndstateError("bad_file", `${file} holds no trial of ${suite.name}.`, { hint: resultsHint() });
  }
  if (found.length < headings.length)
    io.note(`Left out ${plural(headings.length - found.length, "trial")} of unknown tasks.`);

  const byTask = groupBy(found, ({ task }) => task);
  const slots = new Map<number, Slot>();
  let k = 0;
  for (const [task, trials] of byTask) {
    trials.sort((a, b) => a.repetition - b.repetition);
    for (const [at, { position }] of trials.entries()) slots.set(position, { task, trial: at + 1 });
    k = Math.max(k, trials.length);
  }
  return { slots, k, tasks: suite.tasks.filter(({ id }) => byTask.has(id)) };
}

async function replayInto(
  writer: RunWriter,
  file: string,
  { slots, prepared, model }: { slots: ReadonlyMap<number, Slot>; prepared: readonly PreparedTask[]; model: string },
  maxSteps?: number,
): Promise<VerdictsCompared> {
  const byId = new Map(prepared.map((one) => [one.task.id, one]));
  const comparison: VerdictsCompared = { agreed: 0, disagreements: [] };
  let position = 0;
  for await (const { trial: recorded } of readResults(file)) {
    const slot = slots.get(++position);
    const task = slot && byId.get(slot.task);
    if (!slot || !task) continue;
    const id = { ...slot, condition: BASELINE, attempt: 1 };
    const ours = await reenact(task, recorded, id, maxSteps);
    for (const usage of recorded.usage) writer.addUsage({ ...id, ...usage, model });
    writer.addTranscript(ours.transcript);
    writer.addVerdict(ours.verdict);

    const { status } = ours.verdict;
    if (recorded.status === "error") continue;
    if (status === recorded.status) comparison.agreed++;
    else {
      const message = whyDifferent(recorded, ours);
      comparison.disagreements.push({ ...slot, recorded: recorded.status, status, message });
    }
  }
  return comparison;
}

function renderComparison({ agreed, disagreements }: VerdictsCompared, screen: Screen): string {
  const total = plural(agreed + disagreements.length, "recorded verdict");
  const headline = `Agrees with ${count(agreed)} of ${total}.`;
  const lines = disagreements.flatMap(({ task, trial, recorded, status, message }) => [
    `  ${printable(task)}, trial ${trial}: ${recorded} there, ${status} here`,
    ...wrap(printable(message, 400), screen.width, "    "),
  ]);
  return paragraphs([[paint(screen, lines.length > 0 ? "yellow" : "green", headline), ...lines]]);
}
