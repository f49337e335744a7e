import type { Command } from "commander";
import { perform } from "../perform.ts";

export function addInit(program: Command): void {
  program
    .command("init")
    .description("Write a small project that runs at once")
    .argument("[dir]", "where to write it", ".")
    .action((folder: string) => perform(async (io) => (await import("../../jobs/init.ts")).init(folder, io)));
}
