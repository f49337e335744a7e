import { userInfo } from "node:os";
import { EndstateError } from "../../base/errors.ts";
import { hideWeakPasswords } from "../../base/secrets.ts";
import { trialKey, type VerdictRecord } from "../../episode/records.ts";
import { scoredCondition } from "../../metrics/summary.ts";
import { printable } from "../../report/text.ts";
import { type Run, readManifest, readRun, taskIn } from "../../run/read.ts";
import { RunWriter } from "../../run/write.ts";
import type { Io } from "../io.ts";
import { planReport, type ReportOptions } from "./plan-report.ts";
import { printReport } from "./report.ts";

export interface RulingOptions extends ReportOptions {
  readonly overrule: "pass" | "fail";
  readonly task?: string;
  readonly trial?: number;
  readonly condition?: string;
  readonly reason?: string;
  readonly by?: string;
}

/** Adds a person's verdict on one trial. The checker's stays in the file. */
export async function overrule(folder: string, options: RulingOptions, io: Io): Promise<number> {
  const { overrule: status, task, trial, reason } = options;
  if (task === undefined || trial === undefined || !reason?.trim()) {
    throw new EndstateError("bad_option", "--overrule needs the trial and the reason.", {
      hint: 'Add --task ID --trial N --reason "why".',
    });
  }
  const reportPlan = await planReport(options, readManifest(folder));
  const writer = new RunWriter(folder);
  try {
    const run = await readRun(folder);
    hideWeakPasswords(() => JSON.stringify(run.suite));
    const earlier = await verdictOn(run, task, trial, options.condition ?? scoredCondition(run.manifest));
    const { error: _error, equivalent: _equivalent, ...kept } = earlier;
    const ruling = { by: options.by ?? loginName(), reason, at: new Date().toISOString() };
    writer.addVerdict({ ...kept, status, source: "ruling", ruling });
    io.note(
      printable(`Trial ${trial} of ${earlier.task} was ${earlier.status}, and is ruled ${status} by ${ruling.by}.`),
    );
  } finally {
    writer.close();
  }
  return printReport([folder], reportPlan, io);
}

export async function verdictOn(run: Run, name: string, trial: number, condition: string): Promise<VerdictRecord> {
  const task = taskIn(run, name).id;
  const wanted = trialKey({ task, condition, trial });
  for await (const verdict of run.verdicts()) if (trialKey(verdict) === wanted) return verdict;
  throw new EndstateError("not_found", `${run.folder} has no verdict on trial ${trial} of ${task}.`, {
    hint: `Its trials are numbered 1 to ${run.manifest.k}, under ${run.manifest.conditions.join(", ")}.`,
  });
}

function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return "unnamed";
  }
}
