import { plural, showAgainst } from "../base/words.ts";
import { EQUIVALENT, type Finding, type Grader } from "../grade/finding.ts";
import { isEffectTable } from "../state/changeset.ts";
import { paint, printable, type Screen, wrap } from "./text.ts";

export const GRADERS: Readonly<Record<Grader, string>> = {
  state: "state check",
  rules: "rule check",
  claims: "claim check",
  text: "reply check",
  judge: "judge",
  check: "task's check",
  limits: "limits",
};

const LONGEST_MESSAGE = 400;

interface FindingsView extends Screen {
  /** How many findings to show, and how many characters of each. */
  readonly most?: number;
  readonly longest?: number;
}

/** Lines for a terminal: for each finding, what it is, who found it and which call did it, and then the difference. */
export function renderFindings(findings: readonly Finding[], screen: FindingsView): string[] {
  const shown = findings.slice(0, screen.most);
  const lines = shown.flatMap((finding) => [
    ...wrap(
      `${paint(screen, finding.advisory || finding.rule === EQUIVALENT ? "yellow" : "red", kindOf(finding))} ${paint(screen, "dim", sourceOf(finding))}`,
      screen.width,
    ),
    ...wrap(differenceOf(finding, screen), screen.width, "  "),
  ]);
  return [...lines, ...theRest(findings.slice(shown.length)).map((line) => paint(screen, "dim", line))];
}

function theRest(findings: readonly Finding[]): string[] {
  const count = findings.reduce((total, { more }) => total + 1 + (more?.count ?? 0), 0);
  return count > 0 ? [`and ${plural(count, "more finding")}`] : [];
}

/** A plain line for each finding, for files and logs. */
export function findingLines(findings: readonly Finding[], most = 50): string[] {
  const lines = findings
    .slice(0, most)
    .map((finding) => `${kindOf(finding)} ${sourceOf(finding)}: ${printable(finding.message, LONGEST_MESSAGE)}`);
  return [...lines, ...theRest(findings.slice(most))];
}

function kindOf({ kind, rule }: Finding): string {
  return rule === EQUIVALENT ? "same outcome" : printable(kind.replace("_", " "));
}

function sourceOf({ by, call, tool, advisory }: Finding): string {
  const where = call === undefined ? "" : ` at call ${call}${tool === undefined ? "" : `, ${tool}`}`;
  return printable(`(${GRADERS[by] ?? by}${advisory ? ", not scored" : ""})${where}`, 200);
}

function differenceOf(finding: Finding, screen: FindingsView): string {
  const { kind, rule, table, key, field, expected, actual, message, more } = finding;
  // An expected list or object may hold matchers, which the message has already put into words.
  const plain = typeof expected !== "object" || expected === null;
  // The message names a request or a mail better than its table and key do.
  const ofRow = table !== undefined && !isEffectTable(table);
  if (kind !== "wrong_value" || rule === EQUIVALENT || !ofRow || field === undefined || !plain || more) {
    return printable(message, screen.longest ?? LONGEST_MESSAGE);
  }
  const place = printable([table, key, field].filter((part) => part !== undefined).join(" "), 200);
  const value = (style: "green" | "red", of: unknown, other: unknown) =>
    paint(screen, style, printable(showAgainst(of, other)));
  return `${place}: expected ${value("green", expected, actual)}, actual ${value("red", actual, expected)}`;
}

export const STATUS_MARKS = {
  pass: ["green", "✓", "passed"],
  fail: ["red", "✗", "failed"],
  error: ["yellow", "!", "ended in an error"],
} as const;
