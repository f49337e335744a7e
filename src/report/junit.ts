import { groupBy } from "../base/maps.ts";
import { plural } from "../base/words.ts";
import { sum } from "../metrics/arithmetic.ts";
import type { Summary, TaskSummary } from "../metrics/summary.ts";
import { unsettled } from "../metrics/tally.ts";
import { type Example, worstExamples } from "./examples.ts";
import { findingLines } from "./findings.ts";
import type { Reported } from "./reported.ts";
import { printable } from "./text.ts";
import { caveats, incompleteNote, runTitle, whoRan } from "./wording.ts";

interface TestCase {
  readonly name: string;
  readonly ms?: number;
  readonly problem?: {
    readonly tag: "failure" | "error" | "skipped";
    readonly message: string;
    readonly lines: readonly string[];
  };
}

interface TestSuite {
  readonly name: string;
  readonly summary: Summary;
  readonly cases: readonly TestCase[];
}

/** A test case for each task, which passes only if all its trials did, and one for each requirement. */
export async function renderJunit(reports: readonly Reported[]): Promise<string> {
  const suites: TestSuite[] = [];
  for (const { run, summary, requirements } of reports) {
    const prefix = reports.length > 1 ? `${summary.folder}: ` : "";
    const examples = await worstExamples(run, summary, { most: summary.tasks });
    const exampleOf = new Map(examples.map((example) => [example.task.id, example]));
    const msOf = new Map<string, number>();
    for await (const { task, facts } of run.verdicts()) msOf.set(task, (msOf.get(task) ?? 0) + facts.ms);
    for (const [world, tasks] of groupBy(summary.byTask, (task) => task.world)) {
      const cases = tasks.map((task) => ({
        ...taskCase(task, summary, exampleOf.get(task.id)),
        ms: msOf.get(task.id),
      }));
      suites.push({ name: prefix + world, summary, cases });
    }
    const cases = requirements.map(({ requirement, met, found }): TestCase => {
      return { name: requirement, ...(!met && { problem: { tag: "failure", message: found, lines: [] } }) };
    });
    const incomplete = incompleteNote(summary);
    if (incomplete) {
      const lines = summary.errorCauses.map(({ cause, trials }) => `${trials} × ${cause}`);
      cases.push({ name: "every trial is graded", problem: { tag: "error", message: incomplete, lines } });
    }
    if (cases.length > 0) suites.push({ name: `${prefix}requirements`, summary, cases });
  }
  const root = `<testsuites name="endstate" ${totals(suites.flatMap(({ cases }) => cases))}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', root, ...suites.flatMap(suiteLines), "</testsuites>", ""].join(
    "\n",
  );
}

function taskCase(task: TaskSummary, summary: Summary, example: Example | undefined): TestCase {
  if (example) {
    const { record, asked, said, findings, ruling, log } = example;
    const lines = [
      `Customer: ${asked}`,
      `Agent: ${said}`,
      ...findingLines(findings),
      ...(log ? [`App log: ${log}`] : []),
      ...(ruling ? [`Ruled by ${ruling}`] : []),
    ];
    const message = [record, findings[0]?.message].filter(Boolean).join(". ");
    return { name: task.id, problem: { tag: "failure", message, lines } };
  }
  if (summary.stoppedEarly && task.passed + task.errors === 0) {
    return { name: task.id, problem: { tag: "skipped", message: "The run stopped early.", lines: [] } };
  }
  const lacking = unsettled(task, summary);
  const message = `${plural(lacking, "trial")} of ${summary.k} not graded`;
  return { name: task.id, ...(lacking > 0 && { problem: { tag: "error", message, lines: [] } }) };
}

function suiteLines({ name, summary, cases }: TestSuite): string[] {
  const caseLines = ({ name: title, ms = 0, problem }: TestCase) => {
    const opening = `    <testcase classname="${xml(name)}" name="${xml(title)}" time="${seconds(ms)}"`;
    if (!problem) return [`${opening}/>`];
    const { tag, message, lines } = problem;
    return [
      `${opening}>`,
      `      <${tag} message="${xml(message)}">${lines.map(xml).join("\n")}</${tag}>`,
      "    </testcase>",
    ];
  };
  const notes = caveats(summary);
  const properties = [property("run", runTitle(summary)), property("who", whoRan(summary))];
  return [
    `  <testsuite name="${xml(name)}" ${totals(cases)}>`,
    `    <properties>${properties.join("")}</properties>`,
    ...cases.flatMap(caseLines),
    ...(notes.length > 0 ? [`    <system-out>${notes.map(xml).join("\n")}</system-out>`] : []),
    "  </testsuite>",
  ];
}

function property(name: string, value: string): string {
  return `<property name="${name}" value="${xml(value)}"/>`;
}

function totals(cases: readonly TestCase[]): string {
  const count = (tag: string) => cases.filter(({ problem }) => problem?.tag === tag).length;
  const time = seconds(sum(cases.map(({ ms = 0 }) => ms)));
  return `tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" time="${time}"`;
}

function seconds(ms: number): string {
  return (ms / 1000).toFixed(3);
}

function xml(text: string): string {
  return printable(text).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
