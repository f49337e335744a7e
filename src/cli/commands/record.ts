import { type Command, Option } from "commander";
import { repeated, wholeNumber } from "../flags.ts";
import { perform } from "../perform.ts";
import type { AcceptOptions } from "../record/accept.ts";
import type { RecordOptions } from "../record/first-run.ts";

export function addRecord(program: Command): void {
  program
    .command("record")
    .description("Run your agent on one conversation, and write what it did as a task")
    .argument("[suite]", "your project's folder or config file", ".")
    .option("--agent <agent>", "any agent that `run` takes, `app` included")
    .option("--say <text>", "a message of the customer's (repeatable; default: chat at the terminal)", repeated)
    .option("--id <id>", "the task's id, and its file's name (default: from the first message)")
    .option("--force", "write over the file of that id")
    .option("--world <name>", "the task's world, if the suite has several")
    .option("--mention <text>", "what the agent's replies must say (repeatable)", repeated)
    .addOption(
      new Option("--conversations <file>", "past chats, as JSON lines of OpenAI messages: a draft from each").conflicts(
        ["say", "id"],
      ),
    )
    .optionsGroup("Starting rows:")
    .option("--given <rows>", "a YAML file of rows by table, or the YAML itself")
    .option("--like <task>", "start from that task's world, rows and instructions")
    .option("--row <table:key>", "a row of --from, with the rows that it refers to (repeatable)", repeated)
    .option("--from <database>", "a live database, by URL or SQLite path, which is only read")
    .option("--keep-personal", "keep the e-mail addresses, phones, names and secrets of --from and --conversations")
    .optionsGroup("Models:")
    .option("--base-url <url>", "where the agent's model is served")
    .action((source: string, options: Omit<RecordOptions, "source">) =>
      perform(async (io) => (await import("../record/index.ts")).record({ ...options, source }, io)),
    );
}

export function addAccept(program: Command): void {
  program
    .command("accept")
    .description("Make a trial's outcome its task's expectation, or add drafts to the suite")
    .argument("<run...>", "a run folder, or draft files that `record` wrote")
    .option("--task <id>", "the trial's task")
    .option("--trial <n>", "the trial's number, from 1", wholeNumber(1))
    .option("--add", "keep what the task expects, and add this outcome under `anyOf` (default where it has one)")
    .addOption(new Option("--replace", "expect only this outcome, though the task has an `anyOf`").conflicts("add"))
    .option("--suite <suite>", "where the task is (default: the run's own suite, or for drafts the nearest)")
    .action((paths: string[], options: AcceptOptions) =>
      perform(async (io) => (await import("../record/accept.ts")).accept(paths, options, io)),
    );
}
