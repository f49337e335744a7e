import { type Command, Option } from "commander";
import type { RulingOptions } from "../actions/overrule.ts";
import type { RegradeOptions } from "../actions/regrade.ts";
import { addReportFlags, numberFromZero, wholeNumber } from "../flags.ts";
import { perform } from "../perform.ts";

export function addRegrade(program: Command): void {
  const command = program
    .command("regrade")
    .description("Grade stored trials again without calling the agent, or overrule one verdict")
    .argument("<run>", "a run folder")
    .option("--suite <suite>", "the corrected tasks (default: the run's own suite, as it is today)")
    .option("--judge <judge>", "a model, or `none` (default: the run's own judge)")
    .option("--judge-temperature <t>", "the judge's sampling temperature", numberFromZero)
    .option("--base-url <url>", "where the judge is served")
    .optionsGroup("To overrule one verdict:")
    .addOption(
      new Option("--overrule <verdict>", "your verdict").choices(["pass", "fail"]).conflicts(["suite", "judge"]),
    )
    .option("--task <id>", "the trial's task")
    .option("--trial <n>", "the trial's number, from 1", wholeNumber(1))
    .option("--condition <name>", "the trial's condition, in a --profile run")
    .option("--reason <text>", "why you overrule it")
    .option("--by <name>", "who rules (default: your login name)");
  addReportFlags(command).action((folder: string, options: RegradeOptions & Partial<RulingOptions>) => {
    const { overrule, task, trial, reason } = options;
    if (overrule)
      return perform(async (io) =>
        (await import("../actions/overrule.ts")).overrule(folder, { ...options, overrule }, io),
      );
    if (task ?? trial ?? reason)
      command.error("error: --task, --trial and --reason go with --overrule pass or --overrule fail.");
    return perform(async (io) => (await import("../actions/regrade.ts")).regrade(folder, options, io));
  });
}
