import type { Command } from "commander";
import type { UpOptions } from "../actions/up.ts";
import { wholeNumber } from "../flags.ts";
import { perform } from "../perform.ts";

export function addUp(program: Command): void {
  program
    .command("up")
    .description("Hold a database and the stand-ins for a service that you start yourself")
    .argument("[suite]", "a folder with an endstate.config file whose `app` has a `url`", ".")
    .option("--world <name>", "the world to hold, if the suite has several")
    .option("--port <n>", "the first of the stand-ins' ports", wholeNumber(1, 65_000), 7450)
    .option("--container", "leave out the variables that need this machine's files, so the run is unguarded")
    .addHelpText(
      "after",
      `
Start your service with the variables that this prints, and leave both running.
Then \`endstate run . --agent app\` takes its trials on it, one at a time.`,
    )
    .action((source: string, options: Omit<UpOptions, "source">) =>
      perform(async (io) => (await import("../actions/up.ts")).up({ ...options, source }, io)),
    );
}
