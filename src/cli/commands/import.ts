import type { Command } from "commander";
import type { ImportOptions } from "../actions/import.ts";
import { addReportFlags, wholeNumber } from "../flags.ts";
import { perform } from "../perform.ts";

export function addImport(program: Command): void {
  const command = program
    .command("import")
    .description("Replay and grade the results of a ThinkingBox, τ-bench or τ²-bench run")
    .argument("<file>", "the output of `tb infer` or `tau2 run`, or a file of τ-bench trajectories")
    .requiredOption(
      "--suite <suite>",
      "the checkout of thinkingbox-data, tau-bench or tau2-bench that the run was made with",
    )
    .option("--out <dir>", "the run folder (default: a new one in endstate-runs)")
    .option("--agent <name>", "the model that was run, such as openai:gpt-4o, for reports and prices")
    .option("--max-steps <n>", "model calls in a trial (default: as in `run`)", wholeNumber(1))
    .option("--skip-unknown", "leave out trials of tasks that the suite lacks or cannot grade");
  addReportFlags(command).action((file: string, options: ImportOptions) =>
    perform(async (io) => (await import("../actions/import.ts")).importResults(file, options, io)),
  );
}
