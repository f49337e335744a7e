import type { Command } from "commander";
import { perform } from "../perform.ts";

export function addCompare(program: Command): void {
  program
    .command("compare")
    .description("Say whether a change helped, task by task")
    .argument("<before>", "a run folder")
    .argument("<after>", "another run folder, of the same tasks")
    .option("--json", "print the comparison as JSON, and nothing else")
    .action((before: string, after: string, options: { json?: boolean }) =>
      perform(async (io) => (await import("../actions/compare.ts")).compare(before, after, options, io)),
    );
}
