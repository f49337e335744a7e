import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { parseJsonLine, readLines } from "../../base/files/lines.ts";
import type { Json } from "../../base/json.ts";
import { plural } from "../../base/words.ts";
import { type PreparedTask, prepareTasks } from "../../episode/prepare.ts";
import { type Recording, replayTrial } from "../../episode/replay.ts";
import type { Finding, Status, Unchecked } from "../../grade/finding.ts";
import { bearsOnPasses, uncheckedText } from "../../metrics/unchecked.ts";
import { renderFindings, STATUS_MARKS } from "../../report/findings.ts";
import { paint, printable, type Screen } from "../../report/text.ts";
import type { Change, Changeset } from "../../state/changeset.ts";
import { digest } from "../../state/digest.ts";
import { changedFields, pickFields } from "../../state/rows.ts";
import { type SuiteRequest, withSuite } from "../../suites/load.ts";
import { taskFinder } from "../../suites/select.ts";
import { mailStep, outgoingCall, requestStep } from "../../task/request-syntax.ts";
import type { Task } from "../../task/task.ts";
import { callsOf } from "../../task/transcript.ts";
import type { Call } from "../../world/call.ts";
import { readAs } from "../../world/issues.ts";
import type { Io } from "../io.ts";

export interface ReplayOptions extends SuiteRequest {
  readonly json?: boolean;
  readonly maxSteps?: number;
}

const lineSchema = z.object({
  task: z.union([z.string(), z.number()]),
  steps: z.array(z.union([z.object({ tool: z.string(), args: z.custom<Json>().optional() }), requestStep, mailStep])),
  reply: z.string().nullish(),
});

interface RecordedLine {
  readonly task: Task;
  readonly steps: readonly Call[];
  readonly reply?: string | null;
  readonly number: number;
}

/** A line of `replay --json`. */
interface ReplayedLine {
  readonly task: string;
  readonly steps: readonly object[];
  readonly hash: string | null;
  /** The verdict, as a run would give it. */
  readonly status: Status;
  /** The state check alone. Null when there is no verdict. */
  readonly pass: boolean | null;
  readonly findings: readonly Finding[];
  /** For an official task, the rules of ours that it breaks. They are our reading of its policy, and no verdict. */
  readonly advice?: readonly Finding[];
  readonly equivalent?: true;
  readonly unchecked?: readonly Unchecked[];
  readonly error?: string;
}

export function replay(file: string, options: ReplayOptions, io: Io): Promise<number> {
  return withSuite(options, async (suite) => {
    const lines = await readRecordedLines(file, taskFinder(suite.chosen, suite));
    const tasks = await prepareTasks([...new Set(lines.map(({ task }) => task))]);
    const prepared = new Map(tasks.map((one) => [one.task, one]));
    const results: Pick<ReplayedLine, "pass" | "status">[] = [];
    for (const line of lines) {
      const task = prepared.get(line.task);
      if (!task) continue;
      const replayed = await replayLine(task, line, options.maxSteps);
      results.push({ pass: replayed.pass, status: replayed.status });
      if (options.json) io.printJson(withOfficialNames(replayed, line.task));
      else io.print(renderLine(replayed, line.number, io.screen));
    }
    const right = results.filter(({ pass }) => pass).length;
    const spoilt = results.filter(({ pass, status }) => pass && status === "fail").length;
    const but = spoilt > 0 ? `, but ${spoilt} of those failed another check` : "";
    if (!options.json) io.print(`\n${right} of ${plural(lines.length, "trial")} left the right state${but}.\n`);
    return results.some(({ status }) => status === "error") ? 3 : 0;
  });
}

/** Reads the whole file first, so that a bad line is named before anything is printed. */
async function readRecordedLines(file: string, find: (id: string, place: string) => Task): Promise<RecordedLine[]> {
  const hint = 'Write each line like {"task": "id", "steps": [{"tool": "name", "args": {}}]}.';
  const lines: RecordedLine[] = [];
  for await (const line of readLines(file)) {
    const place = `${file}:${line.number}`;
    const parsed = readAs(lineSchema, parseJsonLine(line, file), { locate: () => place, hint });
    const task = find(String(parsed.task), place);
    const steps = parsed.steps.map((step) => ("tool" in step ? step : outgoingCall(step)));
    lines.push({ ...parsed, task, steps, number: line.number });
  }
  if (lines.length === 0) throw new EndstateError("bad_file", `${file} holds no trial.`, { hint });
  return lines;
}

async function replayLine(
  prepared: PreparedTask,
  { task, steps, reply }: RecordedLine,
  maxSteps?: number,
): Promise<ReplayedLine> {
  const entries: Recording["entries"] = [
    ...(task.user.says === undefined ? [] : [{ kind: "user", text: task.user.says } as const]),
    ...steps.map((step) => ({ kind: "call", ...step }) as const),
    ...(reply ? [{ kind: "agent", text: reply } as const] : []),
  ];
  const { transcript, changes, verdict, state } = await replayTrial(prepared, {
    entries,
    ending: "agent_done",
    maxSteps,
    withoutReplies: typeof reply !== "string",
  });
  const { status, error } = verdict;
  if (status === "error") return { task: task.id, steps: [], hash: null, status, pass: null, findings: [], error };
  const advice = verdict.findings.filter(({ kind, advisory }) => advisory && kind === "rule_broken");
  return {
    task: task.id,
    steps: callsOf(transcript).map(({ outcome, result, changes }) => ({
      outcome,
      result,
      changes: changes.map((change) => inTraceForm(change, task)),
    })),
    hash: state?.hash ?? hashOf(changes),
    status,
    pass: state?.pass ?? false,
    findings: verdict.findings.filter((finding) => !advice.includes(finding)),
    ...(advice.length > 0 && { advice }),
    equivalent: state?.equivalent,
    unchecked: verdict.unchecked,
  };
}

/** Programs match a finding's table to the steps' changes. People read our shorter names, as in every report. */
function withOfficialNames(line: ReplayedLine, { origin }: Task): ReplayedLine {
  const tableName = origin?.tableName;
  if (!tableName) return line;
  const renamed = (finding: Finding) =>
    finding.table === undefined ? finding : { ...finding, table: tableName(finding.table) };
  return { ...line, findings: line.findings.map(renamed), advice: line.advice?.map(renamed) };
}

function inTraceForm(change: Change, { origin }: Task): object {
  const { op, before, after } = change;
  const table = origin?.tableName?.(change.table) ?? change.table;
  const key = origin?.keyName?.(change.table, change.key) ?? change.key;
  if (op === "delete") return { op, table, key };
  if (op === "insert") return { op, table, key, row: after };
  return { op, table, key, set: pickFields(after, changedFields(before, after)) };
}

/** Equal for two trials of a task when they left the same rows. */
function hashOf(changes: Changeset): string {
  return digest(changes.map(({ table, key, after }) => digest([table, key, after])).sort());
}

function renderLine(
  { task, status, findings, advice = [], unchecked = [], error }: ReplayedLine,
  number: number,
  screen: Screen,
): string {
  const [color, sign] = STATUS_MARKS[status];
  const mark = paint(screen, color, sign);
  const details = error
    ? [printable(error)]
    : [
        ...renderFindings([...findings, ...advice], { ...screen, width: screen.width - 4 }),
        ...(status === "pass" ? unchecked.filter(bearsOnPasses).map(uncheckedText) : []),
      ];
  return `${[`${mark} line ${number}  ${printable(task)}`, ...details.map((line) => `    ${line}`)].join("\n")}\n`;
}
