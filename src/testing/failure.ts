import type { Finding } from "../grade/finding.ts";
import { renderFindings } from "../report/findings.ts";

const PLAIN = { width: 100, color: false, most: 20 };

export function findingLines(findings: readonly Finding[]): string[] {
  return renderFindings(findings, PLAIN).map((line) => `  ${line}`);
}

/** Not an AssertionError, which Jest would wrap in a diff of its own between two values that we do not have. */
export class AssertionFailure extends Error {
  override readonly name = "AssertionFailure";
}

export function failure(lines: readonly string[]): Error {
  return new AssertionFailure(lines.join("\n"));
}
