import type { Command } from "commander";
import type { ReportOptions } from "../actions/plan-report.ts";
import { addReportFlags } from "../flags.ts";
import { perform } from "../perform.ts";

export function addReport(program: Command): void {
  const command = program
    .command("report")
    .description("Show all the figures of finished runs, or write them to files")
    .argument("<run...>", "run folders");
  addReportFlags(command).action((folders: string[], options: ReportOptions) =>
    perform(async (io) => (await import("../actions/report.ts")).report(folders, options, io)),
  );
}
