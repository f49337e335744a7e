import { type Command, InvalidArgumentError } from "commander";

export const SUITE =
  "`builtin`, your project's folder or config file, or a checkout of thinkingbox-data, tau-bench or tau2-bench";

/** Parses a whole number from `min` to `max`. */
export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER) {
  return (text: string): number => {
    if (/^-?\d+$/.test(text.trim()) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export function numberFromZero(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("Give a number of 0 or more, such as 0.5.");
}

export function positiveNumber(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text.trim()) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0, such as 2.5.");
}

/** For a flag that may be given several times. */
export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** For a flag that may be given several times, or once with commas. */
export function listed(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

/** The flags of a SuiteRequest. */
export function addSuiteFlags(command: Command): Command {
  return command
    .optionsGroup("Which tasks:")
    .option("--world <name>", "only this world's tasks (repeatable)", listed)
    .option("--task <glob>", "only tasks whose id matches, such as 'refund-*' (repeatable)", listed)
    .option("--tag <tag>", "only tasks with this tag (repeatable)", listed)
    .option("--tasks <n>", "how many tasks `builtin` generates (default: about 100 a world)", wholeNumber(1, 100_000))
    .option("--generator <n>", "an earlier version of `builtin`, to compare with its runs", wholeNumber(1))
    .option("--harness <dir>", "a checkout of microsoft/thinkingbox, for its prompts (default: beside the data)")
    .option("--seed <n>", "fixes scripts, faults and generated tasks", wholeNumber(0), 1);
}

/** The flags of ReportOptions. */
export function addReportFlags(command: Command): Command {
  return command
    .optionsGroup("Results:")
    .option("--json", "print the figures as JSON, and nothing else")
    .option("--require <condition>", "exit with 1 unless it holds, such as 'passAllK>=0.9' (repeatable)", repeated)
    .option("--baseline <run>", "an earlier run to compare with, and for --require no-regression")
    .option("--allow-unchecked <check>", "let requirements be met without this check, such as rubrics", listed)
    .option("--show <glob>", "show the failures of these tasks first (repeatable)", listed)
    .option("--prices <file>", "your own prices, in dollars per million tokens")
    .option("--html <file>", "write a report to open in a browser, with every trial")
    .option("--junit <file>", "write a JUnit report")
    .option("--markdown <file>", "write a Markdown report")
    .option("--csv <file>", "write a row for each trial");
}
