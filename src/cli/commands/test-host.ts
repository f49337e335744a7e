import type { Command } from "commander";
import { SUITE } from "../flags.ts";
import { perform } from "../perform.ts";

export function addTestHost(program: Command): void {
  program
    .command("test-host", { hidden: true })
    .description("Answer the pytest plugin on standard input and output")
    .argument("<suite>", SUITE)
    .action((source: string) =>
      perform(async (io) => {
        await (await import("../../testing/host/host.ts")).hostTests(source, io.catchInterrupt());
        return 0;
      }),
    );
}
