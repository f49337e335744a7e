import { type Command, Option } from "commander";
import type { ServeOptions } from "../actions/serve.ts";
import { addSuiteFlags, listed, numberFromZero, SUITE, wholeNumber } from "../flags.ts";
import { perform } from "../perform.ts";

const A_WEEK_IN_SECONDS = 604_800;

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .description("Serve sandboxes to other harnesses, over MCP, OpenEnv or ThinkingBox's session proxy")
    .argument("<suite>", SUITE)
    .option("--port <n>", "the port, or 0 for any free one", wholeNumber(0, 65_535), 8000)
    .option("--host <address>", "where to listen; beyond loopback, ENDSTATE_SERVE_KEY must be set", "127.0.0.1")
    .option("--allow-host <name>", "a host name that clients may use for this server (repeatable)", listed)
    .option("--proxy", "also serve ThinkingBox's session proxy, for `tb infer`")
    .addOption(
      new Option("--stdio", "serve one task over MCP on standard input and output, and no port").conflicts([
        "port",
        "host",
        "allowHost",
        "proxy",
      ]),
    )
    .option("--verdict <file>", "with --stdio, write the verdict here as JSON when the client leaves");
  addSuiteFlags(command)
    .optionsGroup("Models:")
    .option("--user <user>", "who plays the customer: a model, or `scripted`", "scripted")
    .option("--judge <judge>", "who answers rubrics: a model, or `none`", "none")
    .option("--user-temperature <t>", "the customer's sampling temperature", numberFromZero)
    .option("--judge-temperature <t>", "the judge's sampling temperature", numberFromZero)
    .option("--base-url <url>", "where those models are served")
    .optionsGroup("Limits:")
    .option("--max-sessions <n>", "the most sessions at once", wholeNumber(1), 1024)
    .option("--idle-seconds <s>", "end a session that is unused for this long", wholeNumber(1, A_WEEK_IN_SECONDS), 1800)
    .option("--max-steps <n>", "calls and replies in an episode (default: the task's, or 200)", wholeNumber(1))
    .option("--max-turns <n>", "replies to the customer in an episode (default: the task's, or 20)", wholeNumber(1))
    .action((source: string, options: Omit<ServeOptions, "source">) =>
      perform(async (io) => (await import("../actions/serve.ts")).serve({ ...options, source }, io)),
    );
}
