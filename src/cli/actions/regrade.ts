import type { Judge } from "../../actors/judge.ts";
import { EndstateError, messageOf } from "../../base/errors.ts";
import { sameJson } from "../../base/json.ts";
import { hasMarker } from "../../base/secrets.ts";
import { plural } from "../../base/words.ts";
import { scopeOffTheClock } from "../../episode/clock.ts";
import { gradeCutShort } from "../../episode/cut-short.ts";
import { gradeFirstStop } from "../../episode/gated/grade-stop.ts";
import { gradeTrial } from "../../episode/grade.ts";
import { type PreparedTask, prepareTasks, withSandbox } from "../../episode/prepare.ts";
import { type TranscriptRecord, trialKey, type VerdictRecord } from "../../episode/records.ts";
import { stateAfter } from "../../episode/stored-state.ts";
import type { Verdict } from "../../grade/finding.ts";
import { SPELLING } from "../../grade/slips.ts";
import type { Usage } from "../../model/usage.ts";
import { printable } from "../../report/text.ts";
import { judgeNamed } from "../../run/actors.ts";
import { describeSuite, withRecordedTimes } from "../../run/describe.ts";
import type { Manifest, TaskRecord } from "../../run/format.ts";
import { type Run, readManifest, readRun } from "../../run/read.ts";
import { recordRegrade } from "../../run/regraded.ts";
import { requireCheckWithoutJudge } from "../../run/trials.ts";
import { RunWriter } from "../../run/write.ts";
import { withSuite } from "../../suites/load.ts";
import { savedEmbedded } from "../../suites/results/embedded.ts";
import type { Suite, Task } from "../../task/task.ts";
import { shapesOf } from "../../world/world.ts";
import type { Io } from "../io.ts";
import { planReport, type ReportOptions } from "./plan-report.ts";
import { printReport } from "./report.ts";

export interface RegradeOptions extends ReportOptions {
  readonly suite?: string;
  readonly judge?: string;
  readonly baseUrl?: string;
  readonly judgeTemperature?: number;
}

interface Regrading {
  readonly tasks: ReadonlyMap<string, PreparedTask>;
  /** The tasks as the verdicts so far met them, and those that differ today. */
  readonly before: ReadonlyMap<string, TaskRecord>;
  readonly edited: ReadonlySet<string>;
  readonly judge: Judge | undefined;
  /** A judge was named, so what the earlier one said does not stand. */
  readonly asksAgain: boolean;
  readonly writer: RunWriter;
}

const AT_ONCE = 16;
const HIDDEN = "The evidence held a credential, which is not stored. Regrade with the run's environment to restore it.";

/** Grades stored trials again, with today's tasks and judge. The agent is not called, and no line is removed. */
export async function regrade(folder: string, options: RegradeOptions, io: Io): Promise<number> {
  const manifest = readManifest(folder);
  const reportPlan = await planReport(options, manifest);
  const source = options.suite ?? manifest.suite.source;

  // A run that names no generator was made before there were two.
  const request = {
    generator: 1,
    ...manifest.suite.draw,
    source,
    seed: manifest.seed,
    embedded: savedEmbedded(folder),
  };
  const whole = await withSuite(request, async (suite) => {
    const judge = await judgeFor(manifest, options, suite);
    const writer = new RunWriter(folder);
    try {
      const run = await readRun(folder, { pastK: true });
      const ids = new Set(run.suite.tasks.map(({ id }) => id));
      const today = await prepareTasks(
        suite.tasks.filter(({ id }) => ids.has(id)),
        { allowAmbiguous: true },
      );
      const before = new Map(run.suite.tasks.map((task) => [task.id, task]));
      const prepared = today.map((one) => withRecordedTimes(one, before.get(one.task.id)));
      for (const { task } of prepared) {
        if (!judge && !(manifest.judge && sameRubrics(before.get(task.id), task))) requireCheckWithoutJudge(task);
      }
      const described = describeSuite(prepared);
      const starts = new Map(described.record.tasks.map(({ id, start }) => [id, start]));
      const left = run.suite.tasks.filter(({ id, start }) => starts.get(id) !== start).map(({ id }) => id);
      const why = `${source} lacks them, or starts them from other rows than the agent met`;
      if (left.length === ids.size) {
        throw new EndstateError("conflict", `No task of ${folder} can be regraded: ${why}.`, {
          hint: "Name the run's own suite with --suite. A task whose rows have changed has to be run again.",
        });
      }
      if (left.length > 0) io.note(printable(`Left as they were, because ${why}: ${left.join(", ")}.`));

      const tasks = new Map(prepared.flatMap((one) => (left.includes(one.task.id) ? [] : [[one.task.id, one]])));
      const edited = new Set(
        described.record.tasks.flatMap(({ id, digest }) => (digest === before.get(id)?.digest ? [] : id)),
      );
      const asksAgain = judge !== undefined && options.judge !== undefined;
      const regrading = { tasks, before, edited, judge, asksAgain, writer };
      const { changed, regraded, hidden, errors } = await regradeAll(run, regrading);
      const checksOff = options.judge === "none" ? ["rubrics"] : asksAgain ? undefined : manifest.checksOff;
      const grading = { judge: judge?.info ?? manifest.judge, checksOff };
      recordRegrade(run, { source, suite: described, ...grading, left, whole: errors.length === 0 });
      io.note(`Regraded ${plural(regraded, "trial")}: ${plural(changed, "verdict")} changed.`);
      if (hidden > 0) io.note(`${plural(hidden, "trial")} of unchanged tasks kept an earlier verdict. ${HIDDEN}`);
      const [first] = errors;
      if (first) io.note(printable(`${plural(errors.length, "trial")} kept an earlier verdict. ${first}`));
      return left.length + errors.length === 0;
    } finally {
      writer.close();
    }
  });
  return printReport([folder], reportPlan, io, whole ? {} : { unfinished: "not every trial was regraded" });
}

function judgeFor({ judge }: Manifest, options: RegradeOptions, { published }: Suite): Promise<Judge | undefined> {
  // A run folder may come from anyone, so no key is sent to an address on its word alone.
  const address = options.judge === undefined && options.baseUrl === undefined && judge?.settings?.baseUrl;
  const readsReplies = options.judge !== undefined || judge?.settings?.readsReplies === true;
  const stored = options.judge === undefined ? judge?.settings?.temperature : undefined;
  const temperature = options.judgeTemperature ?? (typeof stored === "number" ? stored : undefined);
  if (!address)
    return judgeNamed(
      options.judge ?? judge?.name ?? "none",
      { baseUrl: options.baseUrl, temperature, published },
      readsReplies,
    );
  throw new EndstateError("bad_option", `This run's judge, ${judge.name}, was served at ${address}.`, {
    hint: "Give its address again with --base-url, or name another with --judge, or `--judge none`.",
  });
}

async function regradeAll(run: Run, regrading: Regrading) {
  const [counting, checked] = [new Map<string, VerdictRecord>(), new Map<string, VerdictRecord>()];
  for await (const verdict of run.verdictHistory()) {
    counting.set(trialKey(verdict), verdict);
    if (verdict.source !== "ruling") checked.set(trialKey(verdict), verdict);
  }
  const outcome = { regraded: 0, changed: 0, hidden: 0, errors: [] as string[] };

  const transcripts = run.transcripts()[Symbol.asyncIterator]();
  const work = async () => {
    for await (const transcript of { [Symbol.asyncIterator]: () => transcripts }) {
      const [prepared, earlier] = [regrading.tasks.get(transcript.task), counting.get(trialKey(transcript))];
      if (!prepared || !earlier) continue;
      // Cut short before it changed anything, or by 0.1.0, which kept no changes then.
      if (transcript.ending === "error" && earlier.status === "error" && transcript.changes.length === 0) continue;
      const giveUp = (error: unknown) => {
        if (error instanceof EndstateError) throw error;
        outcome.errors.push(messageOf(error));
        // The folder is about to name today's tasks and judge, and this verdict must not pass for theirs.
        regrading.writer.addVerdict({ ...earlier, notes: { ...earlier.notes, regradeFailed: true } });
      };
      if (lacksEvidence(transcript)) {
        if (regrading.asksAgain || regrading.edited.has(transcript.task)) giveUp(HIDDEN);
        else outcome.hidden++;
        continue;
      }
      const checkers = checked.get(trialKey(transcript)) ?? earlier;
      const verdict = await regradeOne(prepared, transcript, checkers, regrading).catch(giveUp);
      if (!verdict) continue;
      regrading.writer.addVerdict(verdict);
      // The last line counts, and a person's ruling outlasts any regrade.
      if (earlier.source === "ruling") regrading.writer.addVerdict({ ...earlier, unchecked: verdict.unchecked });
      else if (verdict.status !== earlier.status) outcome.changed++;
      outcome.regraded++;
    }
  };
  for (const ended of await Promise.allSettled(Array.from({ length: AT_ONCE }, work))) {
    if (ended.status === "rejected") throw ended.reason;
  }
  return outcome;
}

/** A credential could not be put back, or 0.1.0 took the password out of a URL. */
function lacksEvidence({ entries, changes, gate }: TranscriptRecord): boolean {
  return hasMarker(JSON.stringify([entries, changes, gate])) || JSON.stringify(changes).includes(":***@");
}

const sameRubrics = (before: TaskRecord | undefined, { reply }: Task) => sameJson(before?.reply.rubrics, reply.rubrics);

/** A judge may answer otherwise each time, so its word stands while the rubrics do, and its no while that rubric does. */
function standingJudgement(earlier: VerdictRecord, task: Task, { before, asksAgain }: Regrading): Verdict | undefined {
  if (asksAgain || earlier.stateOnly || earlier.status === "error") return undefined;
  const refusal = earlier.findings.find(({ by, advisory }) => by === "judge" && !advisory);
  if (refusal) return refusal.rule === undefined || task.reply.rubrics.includes(refusal.rule) ? earlier : undefined;
  return !earlier.notes?.regradeFailed && sameRubrics(before.get(task.id), task) ? earlier : undefined;
}

function regradeOne(
  prepared: PreparedTask,
  transcript: TranscriptRecord,
  earlier: VerdictRecord,
  regrading: Regrading,
): Promise<VerdictRecord> {
  const { task, condition, trial, attempt, facts, notes: earlierNotes } = earlier;
  const { judge, writer } = regrading;
  const judged = standingJudgement(earlier, prepared.task, regrading);
  // Grading finds these again. What the trial itself never reached stays unchecked.
  const unchecked = earlier.unchecked?.filter(({ check }) => !["rubrics", "claims", SPELLING].includes(check));
  const id = { task, condition, trial, attempt };
  const { regradeFailed: _failed, ...notes } = earlierNotes ?? {};
  const kept = { facts, log: earlier.log, ...(Object.keys(notes).length > 0 && { notes }), source: "regrade" } as const;
  const scope = scopeOffTheClock(new AbortController().signal, (usage: Usage) => writer.addUsage({ ...id, ...usage }));
  return withSandbox(
    prepared.task,
    async (sandbox) => {
      const { changes } = transcript;
      const rows = stateAfter(sandbox.rows, changes, shapesOf(prepared.task.world));
      const evidence = { transcript, changes, rows, unchecked, judged };
      if (transcript.ending === "error") {
        return { ...id, ...(await gradeCutShort(prepared, evidence, transcript.reason ?? "")), ...kept };
      }
      try {
        const { state: _state, ...verdict } = await gradeTrial(prepared, evidence, judge && { judge, scope });
        return { ...id, ...verdict, ...(await gradeFirstStop(prepared, transcript, sandbox.rows)), ...kept };
      } catch (error) {
        const verdict = await gradeCutShort(prepared, evidence, messageOf(error));
        if (verdict.status === "error" || error instanceof EndstateError) throw error;
        return { ...id, ...verdict, ...kept };
      }
    },
    transcript.period?.from,
  );
}
