import type { Command } from "commander";
import type { ShowOptions } from "../actions/show.ts";
import { perform } from "../perform.ts";

export function addShow(program: Command): void {
  program
    .command("show")
    .description("Show one trial, and where it parts from a passing one")
    .argument("<run>", "a run folder")
    .argument("<task>", "a task's id")
    .argument("[trial]", "the trial's number (default: the first failure)")
    .option("--baseline <run>", "take the passing trial from this earlier run")
    .option("--condition <name>", "the trial's condition, in a --profile run")
    .option("--full", "shorten no message, and add each call's result")
    .option("--json", "print both trials and the parting as JSON, and nothing else")
    .action((folder: string, task: string, trial: string | undefined, options: ShowOptions) =>
      perform(async (io) => (await import("../actions/show.ts")).show(folder, task, trial, options, io)),
    );
}
