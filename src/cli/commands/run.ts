import type { Command } from "commander";
import type { RunOptions } from "../actions/run.ts";
import { addReportFlags, addSuiteFlags, listed, numberFromZero, positiveNumber, SUITE, wholeNumber } from "../flags.ts";
import { perform } from "../perform.ts";

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .description("Run each task k times, and grade the state that the agent leaves")
    .argument("<suite>", SUITE)
    .requiredOption("--agent <agent>", "who is tested, such as openai:gpt-5, app or scripted:solver")
    .option("-k <n>", "trials of each task (default: 5)", wholeNumber(1, 100_000))
    .option("--out <dir>", "the run folder (default: a new one in endstate-runs)")
    .option("--resume", "carry on the run in --out, or else the latest one like this")
    .option("--allow-changes", "resume though the agent's files have changed, and say so in every report")
    .option("--gate", "put the agent behind the commit gate, and grade what it commits")
    .option("--queue <url>", "leave the trials to `endstate worker`s, through this Redis");
  addSuiteFlags(command)
    .optionsGroup("Models:")
    .option("--user <user>", "who plays the customer: a model, or `scripted` (default: the agent's model)")
    .option("--judge <judge>", "who checks replies: a model, or `none` (default: the agent's model, for rubrics only)")
    .option("--base-url <url>", "where the agent's model is served, or else the customer's or the judge's")
    .option("--temperature <t>", "the agent's sampling temperature", numberFromZero)
    .option("--user-temperature <t>", "the customer's sampling temperature", numberFromZero)
    .option("--judge-temperature <t>", "the judge's sampling temperature", numberFromZero)
    .option("--reasoning-effort <effort>", "the agent's reasoning effort, such as low or high")
    .option("--max-tokens <n>", "the most tokens in one answer of the agent's", wholeNumber(1))
    .optionsGroup("Limits:")
    .option("--concurrency <n>", "the most trials at once (default: adapts to a model, and else 8)", wholeNumber(1))
    .option("--max-steps <n>", "model or tool calls in a trial (default: the task's, or 200)", wholeNumber(1))
    .option("--max-turns <n>", "replies to the customer in a trial (default: the task's, or 20)", wholeNumber(1))
    .option("--max-seconds <s>", "the agent's time in a trial (default: the task's, or 3600)", positiveNumber)
    .option("--budget <dollars>", "the most that the run may spend, over all its resumes", positiveNumber)
    .option("--fail-fast", "leave a task at its first failure; only pass^k and cost are then reported")
    .option("--stop-early", "stop once every --require is decided")
    .option(
      "--margin <points>",
      "the fall in pass@1 that --stop-early must rule out for no-regression (default: 5)",
      positiveNumber,
    )
    .option("--only-failed <run>", "run only the tasks that did not pass every time in that run")
    .optionsGroup("Stress:")
    .option(
      "--faults [kinds]",
      "inject faults into tool calls: timeout, 429, 500, partial, lost-reply, planted (default: all)",
      listed,
    )
    .option("--fault-rate <share>", "the share of calls that are drawn for a fault (default: 0.2)", positiveNumber)
    .option("--profile", "measure consistency, robustness, predictability and safety, in four times the trials");
  addReportFlags(command)
    .option("--otel <url>", "send OpenTelemetry spans to this OTLP/HTTP collector")
    .addHelpText(
      "after",
      `
Agents:
  openai:MODEL, anthropic:MODEL, azure:DEPLOYMENT, google:MODEL
  bedrock:MODEL, vertex:MODEL, openrouter:MODEL
  compatible:MODEL      any OpenAI-compatible server, with --base-url
  app                   your own service, as the config's "app" describes it
  ./agent.ts            your own agent, as a module
  http://localhost:3000 your own agent, as an HTTP endpoint
  "cmd:python agent.py" your own agent, as a command
  scripted:solver, scripted:sloppy, scripted:idle
                        scripts, not models, which need no key`,
    )
    .action((source: string, options: Omit<RunOptions, "source">) =>
      perform(async (io) => (await import("../actions/run.ts")).run({ ...options, source }, io)),
    );
}
