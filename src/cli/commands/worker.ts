import type { Command } from "commander";
import type { WorkerOptions } from "../../run/queue/worker.ts";
import { SUITE, wholeNumber } from "../flags.ts";
import { perform } from "../perform.ts";

export function addWorker(program: Command): void {
  program
    .command("worker")
    .description("Take trials from a `run --queue`, on this machine and with its keys")
    .argument("<suite>", SUITE)
    .requiredOption("--queue <url>", "the run's Redis, such as redis://host:6379")
    .option("--concurrency <n>", "the most trials at once here (default: as for `run`)", wholeNumber(1))
    .option("--once", "exit after one run, and do not wait for the next")
    .optionsGroup("Needed only for your own agent, or a model at your own address:")
    .option("--agent <agent>", "serve only runs of this agent")
    .option("--user <user>", "serve only runs with this customer")
    .option("--judge <judge>", "serve only runs with this judge")
    .option("--base-url <url>", "where the first model among those three is served")
    .addHelpText(
      "after",
      `
The run says which tasks, models and limits. A worker loads code, and sends keys,
only where its own command line and environment say.`,
    )
    .action((source: string, options: Omit<WorkerOptions, "source">) =>
      perform(async (io) => (await import("../actions/worker.ts")).worker({ ...options, source }, io)),
    );
}
