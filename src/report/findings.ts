import { plural, showValue } from "../base/words.ts";
import type { Finding, Grader } from "../grade/finding.ts";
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

/** Lines for a terminal: for each finding, what it is, who found it and which call did it, and then the difference. */
export function renderFindings(findings: readonly Finding[], screen: Screen & { readonly most?: number }): string[] {
  const shown = findings.slice(0, screen.most);
  const lines = shown.flatMap((finding) => [
    ...wrap(
      `${paint(screen, finding.advisory ? "yellow" : "red", kindOf(finding))} ${paint(screen, "dim", sourceOf(finding))}`,
      screen.width,
    ),
    ...wrap(differenceOf(finding, screen), screen.width, "  "),
  ]);
  const more = findings.length - shown.length;
  return more > 0 ? [...lines, paint(screen, "dim", `and ${plural(more, "more finding")}`)] : lines;
}

/** A finding as one plain line, for files and logs. */
export function findingLine(finding: Finding): string {
  return `${kindOf(finding)} ${sourceOf(finding)}: ${printable(finding.message, LONGEST_MESSAGE)}`;
}

function kindOf({ kind }: Finding): string {
  return printable(kind.replace("_", " "));
}

function sourceOf({ by, call, tool, advisory }: Finding): string {
  const where = call === undefined ? "" : ` at call ${call}${tool === undefined ? "" : `, ${tool}`}`;
  return printable(`(${GRADERS[by] ?? by}${advisory ? ", not scored" : ""})${where}`, 200);
}

function differenceOf({ kind, table, key, field, expected, actual, message }: Finding, screen: Screen): string {
  // An expected list or object may hold matchers, which the message has already put into words.
  const plain = typeof expected !== "object" || expected === null;
  if (kind !== "wrong_value" || table === undefined || field === undefined || !plain) {
    return printable(message, LONGEST_MESSAGE);
  }
  const place = printable([table, key, field].filter((part) => part !== undefined).join(" "), 200);
  const value = (style: "green" | "red", of: unknown) => paint(screen, style, printable(showValue(of)));
  return `${place}: expected ${value("green", expected)}, actual ${value("red", actual)}`;
}
