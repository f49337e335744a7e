import type { Command } from "commander";
import { repeated } from "../flags.ts";
import type { InitFromOptions } from "../init/from.ts";
import { perform } from "../perform.ts";

export function addInit(program: Command): void {
  program
    .command("init")
    .description("Write a small project that runs at once")
    .argument("[dir]", "where to write it", ".")
    .option(
      "--from <database>",
      "use your own schema: a .sql file, migrations, a SQLite file or a database URL (repeatable)",
      repeated,
    )
    .option("--migrate <command>", "or make it with your own tool, such as 'npx knex migrate:latest'")
    .option("--postgres <url>", "with either, the Postgres server on which trials get their databases")
    .option("--mysql <url>", "the same for a MySQL or MariaDB server")
    .action((folder: string, options: InitFromOptions) =>
      perform(async (io) =>
        Object.keys(options).length === 0
          ? (await import("../init/index.ts")).init(folder, io)
          : (await import("../init/from.ts")).initFrom(folder, options, io),
      ),
    );
}
