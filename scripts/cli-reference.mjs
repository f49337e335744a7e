// Writes docs/reference/cli.md from the commands' own help. With --check, it only says whether the page is stale.
// It needs a built dist/.
import { readFileSync, writeFileSync } from "node:fs";
import { EXIT_CODES, VARIABLES } from "../dist/cli/conventions.js";
import { exit } from "../dist/cli/exit.js";
import { addReportFlags, addSuiteFlags, SUITE } from "../dist/cli/flags.js";
import { program } from "../dist/cli/program.js";

const code = (text) => `\`${text}\``;
const table = (head, rows) =>
  rows.length === 0 ? [] : [head, head.map(() => "-"), ...rows].map((cells) => `|${cells.join("|")}|`).join("\n");
const commandsOf = (parent) =>
  parent.commands.filter((one) => parent.createHelp().visibleCommands(parent).includes(one));

function meaningOf({ description, defaultValue, argChoices, mandatory }) {
  const notes = [mandatory && "required", argChoices?.join(" or "), defaultValue && `default: ${defaultValue}`];
  return notes.filter(Boolean).reduce((text, note) => `${text} (${note})`, description);
}

const rowOf = (option) => [code(option.flags), meaningOf(option)];
const isAmong = (options, option) => options.some((other) => rowOf(other).join() === rowOf(option).join());
const without = (options, others) => options.filter((option) => !isAmong(others, option));

function termOf(argument) {
  const name = argument.argChoices?.join("/") ?? `${argument.name()}${argument.variadic ? "..." : ""}`;
  return argument.required ? `<${name}>` : `[${name}]`;
}
const usageOf = (command) => code([command.name(), ...command.registeredArguments.map(termOf)].join(" "));

const GROUPS = [
  { title: "Task options", options: addSuiteFlags(program.createCommand()).options },
  { title: "Result options", options: addReportFlags(program.createCommand()).options },
];

/** An option that a group or an earlier command has is only named. */
function section(command, at, commands) {
  const groups = GROUPS.filter(({ options }) => without(options, command.options).length === 0);
  const shared = groups.map(({ title }) => `[${title.toLowerCase()}](#${title.toLowerCase().replace(" ", "-")})`);
  let own = groups.reduce((left, { options }) => without(left, options), command.options);
  for (const earlier of commands.slice(0, at)) {
    const same = own.filter((option) => isAmong(earlier.options, option));
    if (same.length < 2) continue;
    shared.push(`${same.map(({ long }) => code(long)).join(", ")} as for ${code(earlier.name())}`);
    own = without(own, same);
  }
  const described = command.registeredArguments.filter(({ description }) => description !== SUITE);
  const rows = [...described.map((argument) => [code(termOf(argument)), meaningOf(argument)]), ...own.map(rowOf)];
  return [
    `## ${command.name()}`,
    `${usageOf(command)}: ${command.description()}.${shared.length > 0 ? ` Also takes ${shared.join("; ")}.` : ""}`,
    table(["Option", "Meaning"], rows),
  ];
}

/** Small subcommands share one table, and their options another. */
function family(parent) {
  const commands = commandsOf(parent);
  const all = commands.flatMap(({ options }) => options);
  const takers = (option) => {
    const names = commands.filter(({ options }) => isAmong(options, option)).map((command) => command.name());
    return names.length === commands.length ? "all" : names.join(", ");
  };
  const distinct = all.filter((option, at) => !isAmong(all.slice(0, at), option));
  const named = commands.flatMap((command) => command.registeredArguments).filter(({ description }) => description);
  const terms = new Set(named.map((argument) => ` ${code(argument.name())} is ${argument.description}.`));
  return [
    `## ${parent.name()}`,
    `${parent.description()}.${[...terms].join("")}`,
    table(
      ["Command", "Does"],
      commands.map((command) => [usageOf(command), command.description()]),
    ),
    table(
      ["Option", "For", "Meaning"],
      distinct.map((option) => [code(option.flags), takers(option), meaningOf(option)]),
    ),
  ];
}

const simple = commandsOf(program).filter(({ commands }) => commands.length === 0);
const blocks = [
  "# Command line",
  "<!-- Generated: `npm run docs` -->",
  `A suite is ${SUITE}. \`[suite]\` defaults to the current folder.`,
  simple.map(section),
  program.commands.filter(({ commands }) => commands.length > 0).map(family),
  GROUPS.map(({ title, options }) => [`## ${title}`, table(["Option", "Meaning"], options.map(rowOf))]),
  "## Exit codes",
  table(["Code", "Meaning"], Object.entries(EXIT_CODES)),
  "## Environment variables",
  "[Models](models.md) lists the providers' own.",
  table(
    ["Variable", "Meaning"],
    Object.entries(VARIABLES).map(([name, meaning]) => [code(name), meaning]),
  ),
];
const text = `${blocks.flat(3).join("\n\n")}\n`;

const page = new URL("../docs/reference/cli.md", import.meta.url);
if (!process.argv.includes("--check")) writeFileSync(page, text);
const stale = readFileSync(page, "utf8") !== text;
if (stale) console.error("docs/reference/cli.md is stale. Run `npm run docs`.");
await exit(stale ? 1 : 0);
