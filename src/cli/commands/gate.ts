import { Argument, type Command, Option } from "commander";
import { listed, repeated, wholeNumber } from "../flags.ts";
import { perform } from "../perform.ts";

const DRAFT = "a draft's id, or its key";
const KEY = "the request's idempotency key";

const reading = () => import("../gate/read.ts");
const deciding = () => import("../gate/decide.ts");
const operating = () => import("../gate/operate.ts");
const serving = () => import("../gate/serve.ts");

export function addGate(program: Command): void {
  const gate = program
    .command("gate")
    .description("Review drafts, read and verify receipts, and serve the commit gate")
    .helpCommand(false)
    .addHelpText(
      "after",
      `
Name your gate in endstate.gate.ts, whose default export is what you pass to openGate.
The commands that only read need no more than --database.`,
    );
  addQueue(gate.commandsGroup("The review queue:"));
  addOutbox(gate.commandsGroup("After a commit:"));
  addRecords(gate.commandsGroup("What happened:"));
  addUpkeep(gate.commandsGroup("Upkeep:"));
  addHost(gate.commandsGroup("For an agent that speaks MCP:"));
}

function subcommand(gate: Command, name: string, description: string): Command {
  return gate
    .command(name)
    .description(description)
    .option("--config <file>", "a module that exports the gate's options (default: endstate.gate.ts, if it is here)")
    .option("--database <address>", "a Postgres URL or a SQLite file, in place of that module's")
    .option("--json", "print JSON, and nothing else");
}

const limit = () => new Option("--limit <n>", "the most to list").argParser(wholeNumber(1, 10_000)).default(100);

function withAddress(command: Command, port: number): Command {
  return command
    .option("--port <n>", "the port, or 0 for any free one", wholeNumber(0, 65_535), port)
    .option("--host <address>", "where to listen", "127.0.0.1")
    .option("--allow-host <name>", "a host name that clients may use for this server (repeatable)", listed);
}

function withRuling(command: Command): Command {
  return command
    .argument("<draft>", DRAFT)
    .requiredOption("--changeset <hash>", "the changeset that `gate show` printed")
    .requiredOption("--reviewer <name>", "your name, for the receipt");
}

function addQueue(gate: Command): void {
  subcommand(gate, "list", "List the drafts that wait for a person")
    .addOption(limit())
    .action((options) => perform(async (io) => (await reading()).list(options, io)));
  subcommand(gate, "show", "Show a draft's request, rules, changes and conversation")
    .argument("<draft>", DRAFT)
    .action((draft, options) => perform(async (io) => (await reading()).show(draft, options, io)));
  withRuling(subcommand(gate, "approve", "Commit a waiting draft; exit with 1 if it no longer passes"))
    .option("--reason <text>", "why, for the receipt")
    .action((draft, options) => perform(async (io) => (await deciding()).approve(draft, options, io)));
  withRuling(subcommand(gate, "reject", "End a waiting draft, with nothing done"))
    .requiredOption("--reason <text>", "why, for the receipt")
    .action((draft, options) => perform(async (io) => (await deciding()).reject(draft, options, io)));
  subcommand(gate, "save", "Save a rejected draft as a regression task")
    .argument("<draft>", DRAFT)
    .argument("<file>", "a new YAML file")
    .action((draft, file, options) =>
      perform(async (io) => (await import("../gate/save.ts")).save(draft, file, options, io)),
    );
  withAddress(subcommand(gate, "review", "Serve the queue as a web page"), 8100)
    .option("--reviewer <name>", "print a sign-in link for this person (repeatable)", repeated)
    .addHelpText("after", "\nFor keys that last, or beyond loopback, set ENDSTATE_GATE_REVIEWERS to name=key,name=key.")
    .action((options) => perform(async (io) => (await serving()).review(options, io)));
}

const EFFECT_RULINGS = [
  ["retry", "Send an effect again; exit with 1 unless it arrives"],
  ["confirm", "Record that an effect did arrive, and send those after it"],
  ["abandon", "Give up an effect, and those after it"],
] as const;

function addOutbox(gate: Command): void {
  const signed = (command: Command) =>
    command.option("--reviewer <name>", "your name, for the receipt").option("--reason <text>", "why, for the receipt");
  subcommand(gate, "outbox", "List what is committed and has not reached its receiver")
    .addOption(limit())
    .action((options) => perform(async (io) => (await reading()).outbox(options, io)));
  for (const [action, description] of EFFECT_RULINGS) {
    signed(subcommand(gate, action, description))
      .argument("<effect>", "the id that `gate outbox` printed")
      .option("--tries <n>", "refuse unless it has been tried this often, as when you looked", wholeNumber(0))
      .action((id, options) => perform(async (io) => (await operating()).ruleOnEffect(action, id, options, io)));
  }
  signed(subcommand(gate, "revert", "Put a draft's rows back, by a new draft; exit with 1 unless that commits"))
    .argument("<draft>", DRAFT)
    .action((draft, options) => perform(async (io) => (await operating()).revert(draft, options, io)));
}

function addUpkeep(gate: Command): void {
  subcommand(gate, "erase", "Remove all that is recorded of a request, but its key and outcome")
    .argument("<draft>", DRAFT)
    .action((draft, options) => perform(async (io) => (await operating()).erase(draft, options, io)));
  subcommand(gate, "prune", "Erase the finished requests that are older than some days")
    .requiredOption("--keep-days <n>", "how many days to keep", wholeNumber(0, 36_500))
    .action((options) => perform(async (io) => (await operating()).prune(options, io)));
  subcommand(gate, "sql", "Print the SQL that installs or removes the gate, for your own migrations")
    .addArgument(new Argument("<what>").choices(["install", "uninstall"]))
    .option("--missing", "install only what this database lacks, as after an upgrade or a new table")
    .action((what, options) => perform(async (io) => (await operating()).sql(what, options, io)));
}

function addRecords(gate: Command): void {
  subcommand(gate, "receipts", "List receipts, newest first")
    .argument("[draft]", DRAFT)
    .addOption(limit())
    .option("--before <n>", "only receipts with a lower number", wholeNumber(1))
    .action((draft, options) => perform(async (io) => (await reading()).receipts(draft, options, io)));
  subcommand(gate, "metrics", "Print counts of drafts and effects, in Prometheus's format").action((options) =>
    perform(async (io) => (await operating()).metrics(options, io)),
  );
  subcommand(gate, "verify", "Check the chain of receipts; exit with 1 if one is edited or missing")
    .option("--head <n:hash>", "the head that an earlier check printed, which also finds a rebuilt chain")
    .action((options) => perform(async (io) => (await reading()).verify(options, io)));
}

function addHost(gate: Command): void {
  withAddress(subcommand(gate, "serve", "Serve drafts to agents over MCP"), 8200)
    .addOption(
      new Option("--stdio <key>", "serve this open draft on standard input and output, and no port").conflicts([
        "port",
        "host",
        "allowHost",
        "json",
      ]),
    )
    .addHelpText("after", "\nOver HTTP, set ENDSTATE_GATE_KEY to the host's key. Keep it from the agent.")
    .action((options) => perform(async (io) => (await serving()).serve(options, io)));
  subcommand(gate, "open", "Open a draft, for `gate serve --stdio`")
    .argument("<key>", KEY)
    .requiredOption("--request <text>", "what is to be done")
    .option("--with <file>", "a YAML or JSON file with the draft's actor, facts, expect and allow")
    .action((key, options) => perform(async (io) => (await deciding()).open(key, options, io)));
  subcommand(gate, "submit", "Check a draft and commit it; exit with 1 unless it is committed")
    .argument("<key>", KEY)
    .option("--reply <text>", "the agent's reply; also exit with 1 if it claims what is not verified")
    .action((key, options) => perform(async (io) => (await deciding()).submit(key, options, io)));
}
