import type { Command } from "commander";
import type { ListOptions } from "../actions/list.ts";
import { addSuiteFlags, SUITE } from "../flags.ts";
import { perform } from "../perform.ts";

export function addList(program: Command): void {
  const command = program
    .command("list")
    .description("Show a suite's tasks, or one task in full")
    .argument("[suite]", SUITE, ".")
    .option("--json", "print the worlds and tasks as JSON, and nothing else")
    .option("--export <dir>", "write the tasks of `builtin` there as YAML, to edit and run");
  addSuiteFlags(command).action((source: string, options: Omit<ListOptions, "source">) =>
    perform(async (io) => (await import("../actions/list.ts")).list({ ...options, source }, io)),
  );
}
