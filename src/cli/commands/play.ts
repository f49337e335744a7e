import type { Command } from "commander";
import { addSuiteFlags, SUITE } from "../flags.ts";
import { perform } from "../perform.ts";
import type { PlayOptions } from "../play/index.ts";

export function addPlay(program: Command): void {
  const command = program
    .command("play")
    .description("Take the agent's seat in a task: call tools, talk, and watch the diff and the verdict")
    .argument("[suite]", SUITE, ".");
  addSuiteFlags(command)
    .optionsGroup("Models:")
    .option("--user <user>", "who plays the customer: a model, or `scripted`", "scripted")
    .option("--judge <judge>", "who answers rubrics: a model, or `none`", "none")
    .option("--base-url <url>", "where those models are served")
    .addHelpText("after", "\nType /help once inside. Lines can also be piped in.")
    .action((source: string, options: Omit<PlayOptions, "source">) =>
      perform(async (io) => (await import("../play/index.ts")).play({ ...options, source }, io)),
    );
}
