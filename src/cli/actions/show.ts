import { EndstateError } from "../../base/errors.ts";
import { shorten, suggest } from "../../base/words.ts";
import type { VerdictRecord } from "../../episode/records.ts";
import { earlierPasses } from "../../metrics/parting/earlier.ts";
import { SkippedTools } from "../../metrics/parting/groups.ts";
import { objectionsIn, Passes } from "../../metrics/parting/parting.ts";
import { quotesIn, shapesFor, traceOf } from "../../metrics/parting/trace.ts";
import { scoredCondition } from "../../metrics/summary.ts";
import { renderTrial, type ShownTrial } from "../../report/trial.ts";
import { type Run, readRun, taskIn } from "../../run/read.ts";
import type { Io } from "../io.ts";

export interface ShowOptions {
  readonly baseline?: string;
  readonly condition?: string;
  readonly full?: boolean;
  readonly json?: boolean;
}

const MOST_PASSES = 200;

export async function show(
  folder: string,
  name: string,
  number: string | undefined,
  options: ShowOptions,
  io: Io,
): Promise<number> {
  const run = await readRun(folder);
  const task = taskIn(run, name);
  const { condition = scoredCondition(run.manifest), baseline } = options;
  const verdicts = await verdictsOn(run, task.id, condition);
  const having = (wanted: string) => verdicts.filter(({ status }) => status === wanted);
  const verdict =
    number === undefined ? (having("fail")[0] ?? verdicts[0]) : verdicts.find(({ trial }) => trial === Number(number));
  if (!verdict) {
    const which = number === undefined ? "any trial" : `trial ${shorten(number, 20)}`;
    const hint =
      verdicts.length > 0
        ? `Its trials are ${shorten(verdicts.map(({ trial }) => trial).join(", "), 200)}.`
        : "Finish the run with --resume.";
    throw new EndstateError("not_found", `${folder} has no verdict on ${which} of task ${task.id}.`, { hint });
  }

  const earlier = baseline === undefined ? undefined : await readRun(baseline);
  const failed = verdict.status === "fail";
  const own = await run.transcriptsOf([verdict, ...(failed && !earlier ? having("pass").slice(0, MOST_PASSES) : [])]);
  const transcript = own.find(({ trial }) => trial === verdict.trial);
  const passes =
    failed && earlier
      ? ((await earlierPasses(earlier, [task], { condition, most: MOST_PASSES })).get(task.id) ?? [])
      : own.filter((one) => one !== transcript);

  const shapes = shapesFor(run.suite, task);
  const parting =
    transcript &&
    new Passes(
      passes.map((pass) => traceOf(pass, shapes)),
      shapes,
    ).partingOf(traceOf(transcript, shapes, quotesIn(verdict.findings)), objectionsIn(verdict.findings));
  const skipped = new SkippedTools();
  for (const one of verdicts) skipped.add(one);
  const shown: ShownTrial = {
    verdict,
    transcript,
    passed: having("pass").length,
    failed: having("fail").length,
    parting,
    pass: passes.find(({ trial }) => trial === parting?.pass),
    skipped: earlier ? [] : skipped.in(task.id, verdict.trial),
    baseline,
  };
  if (options.json) io.printJson(shown);
  else io.print(renderTrial(shown, { ...io.screen, full: options.full }));
  return 0;
}

async function verdictsOn(run: Run, task: string, condition: string): Promise<VerdictRecord[]> {
  const { conditions } = run.manifest;
  if (!conditions.includes(condition)) {
    throw new EndstateError("bad_option", `--condition ${condition}: ${run.folder} has no such condition.`, {
      hint: suggest(condition, conditions),
    });
  }
  const verdicts: VerdictRecord[] = [];
  for await (const verdict of run.verdicts()) {
    if (verdict.task === task && verdict.condition === condition) verdicts.push(verdict);
  }
  return verdicts.sort((a, b) => a.trial - b.trial);
}
