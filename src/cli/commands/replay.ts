import type { Command } from "commander";
import type { ReplayOptions } from "../actions/replay.ts";
import { addSuiteFlags, SUITE, wholeNumber } from "../flags.ts";
import { perform } from "../perform.ts";

export function addReplay(program: Command): void {
  const command = program
    .command("replay")
    .description("Run recorded calls, and grade the state that they leave")
    .argument("<suite>", SUITE)
    .argument("<file.jsonl>", "a trial on each line: { task, steps: [{ tool, args }], reply? }")
    .option("--max-steps <n>", "calls in a trial (default: the task's, or 200)", wholeNumber(1))
    .option("--json", "print a line of JSON for each trial, and nothing else");
  addSuiteFlags(command).action((source: string, file: string, options: Omit<ReplayOptions, "source">) =>
    perform(async (io) => (await import("../actions/replay.ts")).replay(file, { ...options, source }, io)),
  );
}
