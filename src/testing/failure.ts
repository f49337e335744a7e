import { AssertionError } from "node:assert";
import type { Finding } from "../grade/finding.ts";
import { renderFindings } from "../report/findings.ts";

const PLAIN = { width: 100, color: false, most: 20 };

export function findingLines(findings: readonly Finding[]): string[] {
  return renderFindings(findings, PLAIN).map((line) => `  ${line}`);
}

/** The message is the diff, so there are no values for a runner to draw another from. */
export function failure(lines: readonly string[]): Error {
  return new AssertionError({ message: lines.join("\n"), operator: "fail" });
}
