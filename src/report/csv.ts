import type { VerdictRecord } from "../episode/records.ts";
import { causesOf } from "../metrics/causes.ts";
import { uncheckedIn } from "../metrics/unchecked.ts";
import { findingLines } from "./findings.ts";
import type { Reported } from "./reported.ts";
import { printable } from "./text.ts";

const HEADING =
  "run,agent,agent_kind,world,task,condition,trial,status,state_only,ending,ended_clean," +
  "turns,calls,failed_calls,changed_rows,faults,ms,signatures,findings,error,ruling,discarded_attempts,unchecked,notices";

/** Secrets are looked up once for each batch. */
const LINES_AT_ONCE = 100;

/** A line for each trial that has a verdict. */
export async function* csvLines(reports: readonly Reported[]): AsyncGenerator<string> {
  yield `${HEADING}\r\n`;
  for (const { run, summary } of reports) {
    const { agent } = run.manifest;
    const worlds = new Map(run.suite.tasks.map(({ id, world }) => [id, world]));
    const lineOf = (verdict: VerdictRecord) => {
      const { task, condition, trial, status, stateOnly = false, facts, findings, error = "", ruling } = verdict;
      const signatures = status === "fail" ? causesOf(verdict).map(({ text }) => text) : [];
      const unchecked = uncheckedIn(verdict).map(({ check, reason }) => `${check}: ${reason}`);
      const cells = [
        ...[run.folder, agent.name, agent.kind, worlds.get(task) ?? "", task, condition, trial, status, stateOnly],
        ...[facts.ending, facts.endedClean, facts.turns, facts.actions.length, facts.failedCalls, facts.changedRows],
        ...[facts.faults?.length ?? 0, Math.round(facts.ms), signatures.join(" | ")],
        ...[findingLines(findings).join(" | "), error, ruling ? `${ruling.by}: ${ruling.reason}` : ""],
        ...[verdict.attempt - 1, unchecked.join(" | "), summary.notices.join(" | ")],
      ];
      return `${cells.map(cell).join(",")}\r\n`;
    };
    const batch: VerdictRecord[] = [];
    const lines = () => batch.splice(0).map(lineOf).join("");
    for await (const verdict of run.verdicts()) if (batch.push(verdict) === LINES_AT_ONCE) yield lines();
    yield lines();
  }
}

// Excel holds at most 32,767 characters in a cell.
const LONGEST_CELL = 30_000;

function cell(value: string | number | boolean): string {
  if (typeof value !== "string") return String(value);
  // A spreadsheet runs what starts like a formula. Where its separator is a semicolon, a cell also starts after one.
  const text = printable(value, LONGEST_CELL).replace(/(^|;)(?=[\s"]{0,20}[=+\-@＝＋－＠])/g, "$1'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
