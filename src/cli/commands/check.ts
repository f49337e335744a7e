import type { Command } from "commander";
import type { CheckOptions } from "../actions/check.ts";
import { addSuiteFlags, repeated, SUITE } from "../flags.ts";
import { perform } from "../perform.ts";

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("Find the faults of a suite's tasks, with no model")
    .argument("[suite]", SUITE, ".")
    .option("--mutate", "also spoil each task's right outcome, and list the wrong ones that pass")
    .option("--all", "show every problem, and not just the first of each kind")
    .option("--json", "print every problem as JSON, and nothing else")
    .option(
      "--require <condition>",
      'exit with 1 unless it holds: no-defects, no-problems or "mutation>=95%"',
      repeated,
    );
  addSuiteFlags(command).action((source: string, options: Omit<CheckOptions, "source">) =>
    perform(async (io) => (await import("../actions/check.ts")).check({ ...options, source }, io)),
  );
}
