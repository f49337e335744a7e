import { Command, CommanderError } from "commander";
import { VERSION } from "../base/version.ts";
import { addCheck } from "./commands/check.ts";
import { addCompare } from "./commands/compare.ts";
import { addGate } from "./commands/gate.ts";
import { addImport } from "./commands/import.ts";
import { addInit } from "./commands/init.ts";
import { addList } from "./commands/list.ts";
import { addPlay } from "./commands/play.ts";
import { addAccept, addRecord } from "./commands/record.ts";
import { addRegrade } from "./commands/regrade.ts";
import { addReplay } from "./commands/replay.ts";
import { addReport } from "./commands/report.ts";
import { addRun } from "./commands/run.ts";
import { addServe } from "./commands/serve.ts";
import { addShow } from "./commands/show.ts";
import { addTestHost } from "./commands/test-host.ts";
import { addUp } from "./commands/up.ts";
import { addWorker } from "./commands/worker.ts";
import { BAD_INPUT, EXIT_CODES, VARIABLES } from "./conventions.ts";
import { exit } from "./exit.ts";

const listing = (meanings: Record<string, string>) => {
  const width = Math.max(...Object.keys(meanings).map((name) => name.length));
  return Object.entries(meanings)
    .map(([name, meaning]) => `  ${name.padEnd(width)}  ${meaning}`)
    .join("\n");
};

/** @usedFromDist */
export const program = new Command("endstate")
  .description("Grade an AI agent by the state it leaves, k times over, and keep its mistakes out of production.")
  .version(VERSION)
  .showHelpAfterError("Add --help to see what this command takes.")
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .exitOverride()
  .addHelpText(
    "after",
    `
Try it, with no key and no download:
  endstate run builtin --agent scripted:sloppy

Exit codes:
${listing(EXIT_CODES)}

Environment:
${listing(VARIABLES)}`,
  );

addRun(program);
addReport(program);
addShow(program);
addCompare(program);
addRegrade(program);
addImport(program);
addInit(program);
addRecord(program);
addAccept(program);
addList(program);
addCheck(program);
addPlay(program);
addReplay(program);
addUp(program);
addServe(program);
addWorker(program);
addGate(program);
addTestHost(program);

export async function main(): Promise<never> {
  try {
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    // Commander has printed its own message.
    if (error.exitCode !== 0) return exit(BAD_INPUT);
  }
  return exit(0);
}
